"""The secrets of the command being served. What a command may do never depends on who started the daemon."""

import json
import re
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from urllib.parse import urlsplit

from ...ledger.signing import Key
from ...protocol.errors import BadInput, Failure
from ...protocol.variables import KEY_FILE, KEYSTORE, KEYSTORE_PASSWORD, PRIVATE_KEY, own_secrets

KEY_VARIABLES = f"{PRIVATE_KEY}, {KEY_FILE}, or {KEYSTORE} with {KEYSTORE_PASSWORD}"
_LONGEST_KEY_FILE_BYTES = 65536

_secrets: ContextVar[Mapping[str, str] | None] = ContextVar("secrets", default=None)


@contextmanager
def using(secrets: Mapping[str, str] | None) -> Iterator[None]:
    before = _secrets.set(secrets)
    try:
        yield
    finally:
        _secrets.reset(before)


def variable(name: str) -> str | None:
    """Outside a request, the process's own."""
    secrets = _secrets.get()
    return (own_secrets() if secrets is None else secrets).get(name)


def recordable_url(typed: str, name: str, flag: str) -> str:
    """What may be written down for a URL: itself, or `$NAME` if it has any part that could be a secret."""
    url, reference = typed.strip(), f"${name}"
    if url == reference:
        return url
    url, overriding = with_scheme(url), with_scheme((variable(name) or "").strip())
    if overriding and overriding.rstrip("/") != url.rstrip("/"):
        raise BadInput(f"{name} is set to another URL, which would be used: unset it, or give {flag} '{reference}'")
    if url.startswith("/"):  # a multiaddr
        return url
    try:
        parts = urlsplit(url)
    except ValueError:
        raise BadInput(f"{flag} needs a URL such as https://host:port") from None
    if not ("@" in parts.netloc or parts.path.strip("/") not in ("", "api/v0") or parts.query or parts.fragment):
        return url
    if overriding:
        return reference
    raise BadInput(
        f"a URL with a path, query or login may hold a secret, so it is never written down: "
        f"set {name} to it, and give {flag} '{reference}'",
        code="secret_url",
    )


def resolve_url(recorded: str, name: str) -> str:
    """The variable wins where it is set, so that each machine can use its own provider."""
    if (url := variable(name) or recorded) == f"${name}":
        raise Failure(f"this ledger's URL comes from {name}, which is not set", code="no_url", delivered=False)
    return with_scheme(url.strip())


def with_scheme(url: str) -> str:
    return f"http://{url}" if re.fullmatch(r"[^/@]+:\d+/?", url) else url


def given_key() -> Key | None:
    """The member key that the caller's environment names, if any."""
    given = {name: value for name in (PRIVATE_KEY, KEY_FILE, KEYSTORE) if (value := variable(name))}
    if len(given) > 1:
        raise BadInput(f"{' and '.join(given)} each name a key: set only one", code="bad_key")
    if not given:
        return None
    [(name, value)] = given.items()
    text = value if name == PRIVATE_KEY else _read(Path(value), name)
    return _unlock(text, variable(KEYSTORE_PASSWORD) or "") if name == KEYSTORE else _parse(text, name)


def _read(file: Path, name: str) -> str:
    # No message quotes the value: a key pasted into the wrong variable would be shown.
    try:
        status = file.stat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > _LONGEST_KEY_FILE_BYTES:
            raise BadInput(f"{name} does not name a key's file", code="bad_key")
        if name == KEY_FILE and status.st_mode & 0o077:
            raise BadInput(f'other users can read the key in {name}: run chmod 600 "${name}"', code="bad_key")
        return file.read_text("utf-8-sig", "replace")
    except OSError as error:
        raise BadInput(f"cannot read the file that {name} names: {error.strerror}", code="bad_key") from None


@lru_cache(maxsize=4)
def _parse(text: str, name: str) -> Key:
    if not (found := re.fullmatch("(?:0[xX])?([0-9a-fA-F]{64})", text.strip())):
        message = f"{name} must give 64 hex digits, with or without 0x; for an encrypted key, use {KEYSTORE}"
        raise BadInput(message, code="bad_key")
    return Key(bytes.fromhex(found[1]))


@lru_cache(maxsize=4)  # unlocking is slow by design
def _unlock(keystore: str, password: str) -> Key:
    from eth_account import Account

    try:
        return Key(bytes(Account.decrypt(json.loads(keystore), password)))
    except (ValueError, LookupError, TypeError, AttributeError, NotImplementedError):
        message = f"{KEYSTORE} does not name a version 3 keystore that {KEYSTORE_PASSWORD} unlocks"
        raise BadInput(message, code="bad_key") from None
