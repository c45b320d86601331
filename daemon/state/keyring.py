"""This machine's keys: its member's, and one for each agent name."""

import hashlib
import json
import threading
import unicodedata
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, NoReturn

from ...ledger.signing import Key
from ...protocol import limits
from ...protocol.errors import BadInput, Failure
from ...protocol.files import write_durably
from ...protocol.identifiers import AgentName
from ...protocol.text import shorten
from .environment import KEY_VARIABLES

SYNC_AGENT = AgentName("workledger-sync")
VERIFY_AGENT = AgentName("workledger-verify")
_MEMBER_FILE = "member.json"


def clean_agent_name(text: str) -> AgentName:
    name = unicodedata.normalize("NFC", text).strip()
    limits.require_at_most(len(name.encode()), limits.NAME_BYTES, "bytes in an agent's name", "choose a shorter one")
    if not name or not name.isprintable():
        raise BadInput(f"{shorten(text)!r} cannot be an agent's name: it must be printable, and not empty")
    if name.casefold() in (SYNC_AGENT, VERIFY_AGENT):
        raise BadInput(f"the name {name} is kept for WorkLedger's own verdicts: choose another")
    return AgentName(name)


class _Entry(NamedTuple):
    name: AgentName
    address: str
    key: Key | None  # None where it is kept elsewhere


class Keyring:
    """`given` finds a member key that is kept elsewhere. Where it finds one, that wins over the folder's."""

    def __init__(self, folder: Path, given: Callable[[], Key | None] = lambda: None) -> None:
        self._folder = folder
        self._given = given
        self._lock = threading.Lock()
        self._agents: dict[Path, _Entry] = {}

    @classmethod
    def create(cls, folder: Path, member_name: AgentName, elsewhere: Key | None = None) -> "Keyring":
        """Of a key that is kept `elsewhere`, only the address is written. No key is lost: it may have been funded."""
        folder.mkdir(mode=0o700, exist_ok=True)
        file = folder / _MEMBER_FILE
        kept = _read(file).key if file.exists() else None
        if not elsewhere or (kept and kept.address == elsewhere.address):
            _write(file, member_name, kept or Key.generate())
            return cls(folder)
        if kept:
            _write(folder / f"former-member-{kept.address}.json", member_name, kept)
        write_durably(file, json.dumps({"name": member_name, "address": elsewhere.address}).encode())
        return cls(folder, lambda: elsewhere)

    @cached_property
    def _entry(self) -> _Entry:
        """Read on first use: a ledger that was restored without its keys can still be read."""
        return _read(self._folder / _MEMBER_FILE)

    @property
    def has_member(self) -> bool:
        return "_entry" in vars(self) or (self._folder / _MEMBER_FILE).exists()

    @property
    def member_name(self) -> AgentName:
        return self._entry.name

    @property
    def member(self) -> Key:
        if not (key := self._given() or self._entry.key):
            message = f"the key of this machine's member, {self._entry.address}, is not kept here: set {KEY_VARIABLES}"
            raise Failure(message, code="no_key")
        return key

    @property
    def member_address(self) -> str:
        return key.address if (key := self._given()) else self._entry.address

    def is_member(self, name: str) -> bool:
        """Names ignore case, so that `Ada` cannot accept the work of `ada`."""
        return name.casefold() == self.member_name.casefold()

    def address_of(self, name: str) -> str | None:
        if self.has_member and self.is_member(name):
            return self.member_address
        return key.address if (key := self.find(name)) else None

    def name_with(self, address: str) -> AgentName | None:
        """The ledger may know it by another name: the owner names members, and two machines' agents may share one."""
        if self.has_member and address == self.member_address:
            return self.member_name
        if name := self._known_name(address):
            return name
        for file in set(self._folder.glob("agent-*.json")) - self._agents.keys():
            self._agents[file] = _read(file)
        return self._known_name(address)

    def _known_name(self, address: str) -> AgentName | None:
        return next((entry.name for entry in list(self._agents.values()) if entry.address == address), None)

    def find(self, name: str) -> Key | None:
        return self._find(name) if self.has_member else None

    def _find(self, name: str) -> Key | None:
        if self.is_member(name):
            return self.member
        if (file := self._file(name)) not in self._agents:
            if not file.exists():
                return None
            self._agents[file] = _read(file)
        return self._agents[file].key or _damaged(file)

    def find_or_make(self, name: AgentName) -> Key:
        with self._lock:
            if not (key := self._find(name)):
                _write(self._file(name), name, key := Key.generate())
            return key

    def _file(self, name: str) -> Path:
        return self._folder / f"agent-{hashlib.sha256(name.casefold().encode()).hexdigest()[:32]}.json"


def address_in(file: Path) -> str:
    if (entry := _read(file)).key:
        entry.key.require_whole()
    return entry.address


def _write(file: Path, name: AgentName, key: Key) -> None:
    write_durably(file, json.dumps({"name": name, "address": key.address, "secret": key.secret.hex()}).encode())


def _read(file: Path) -> _Entry:
    try:
        content = json.loads(file.read_bytes())
        key = Key(bytes.fromhex(content["secret"]), content.get("address")) if "secret" in content else None
        return _Entry(content["name"], key.address if key else content["address"], key)
    except FileNotFoundError:
        raise Failure(f"{file} is missing: to write, put {file.parent} back from your backup", code="no_key") from None
    except (ValueError, KeyError, TypeError, BadInput):
        _damaged(file)


def _damaged(file: Path) -> NoReturn:
    raise Failure(f"the key {file} is damaged: put it back from your backup", code="no_key") from None
