"""Run git without a shell, a prompt or a repository inherited from a hook.

Arguments reach git as they are. Put a user's revision after `--end-of-options` and a user's path after `--`.
"""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
from functools import cache

from .errors import BadInput, Failure

TYPE_CHECKING = False  # importing `typing` would slow every command
if TYPE_CHECKING:
    from pathlib import Path

TIMEOUT_SECONDS = 60.0
OLDEST_VERSION = (2, 29)
_HOOKS_IN_CONFIG_VERSION = (2, 54)

# Before a command, this switches off every hook: `git_bytes` adds those that the configuration defines.
UNHOOKED = ("-c", f"core.hooksPath={os.devnull}")

# They change what a path or a patch means. Git sets the first for the hooks of `git --literal-pathspecs commit`.
_READING_VARIABLES = frozenset(
    {"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_DIFF_OPTS"}
)
# Git sets these for its hooks, and they outrank the folder that a command runs in.
REPOSITORY_VARIABLES = _READING_VARIABLES | frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_AUTHOR_DATE",
        "GIT_COMMON_DIR",
        "GIT_CONFIG_PARAMETERS",
        "GIT_DIR",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_QUARANTINE_PATH",
        "GIT_REFLOG_ACTION",
        "GIT_WORK_TREE",
    }
)
_UNATTENDED = {
    "GCM_INTERACTIVE": "never",
    "GIT_ASKPASS": "",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
    "SSH_ASKPASS_REQUIRE": "never",
}
# A user's settings that would change the output that we parse.
_PLAIN_OUTPUT = [
    word
    for setting in ("color.ui=never", "i18n.logOutputEncoding=UTF-8", "log.follow=false", "log.showSignature=false")
    for word in ("-c", setting)
]


class GitError(Failure):
    """Git failed. `status` is its exit code, or None if it could not start or ran out of time."""

    default_code = "git"
    status: int | None = None

    @property
    def outside_repository(self) -> bool:
        return "not a git repository" in self.message


def git(
    folder: Path | str,
    *arguments: str,
    input: bytes | None = None,
    timeout_seconds: float = TIMEOUT_SECONDS,
    inherit: bool = False,
) -> str:
    """Git's output less its last newline. A hook passes `inherit` to see the index that is being committed."""
    output = git_bytes(folder, *arguments, input=input, timeout_seconds=timeout_seconds, inherit=inherit)
    return os.fsdecode(output).removesuffix("\n")


def git_bytes(
    folder: Path | str,
    *arguments: str,
    input: bytes | None = None,
    timeout_seconds: float = TIMEOUT_SECONDS,
    inherit: bool = False,
) -> bytes:
    """Git's output, exactly."""
    dropped = _READING_VARIABLES if inherit else REPOSITORY_VARIABLES
    environment = {name: value for name, value in os.environ.items() if name not in dropped} | _UNATTENDED
    if UNHOOKED[1] in arguments and git_version() >= _HOOKS_IN_CONFIG_VERSION:
        environment |= _without_configured_hooks(folder)
    try:
        process = subprocess.Popen(
            ["git", *_PLAIN_OUTPUT, *arguments],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL if input is None else subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # with no terminal, ssh cannot prompt either
        )
    except ValueError as error:
        raise BadInput(f"git cannot take this text: {error}") from error
    except OSError as error:
        raise GitError(f"cannot run git in {folder}: {error}") from error
    with process:
        try:
            output, complaint = process.communicate(input, timeout_seconds)
        except subprocess.TimeoutExpired:
            raise GitError(f"git did not finish within {timeout_seconds:g} s in {folder}") from None
        finally:
            if process.returncode is None:
                _stop(process)
    if process.returncode:
        if process.returncode > 1 and arguments != ("version",):
            require_recent_git()  # callers take many a GitError for "no such thing"
        error = GitError(complaint.decode(errors="replace").strip() or f"git exited with {process.returncode}")
        error.status = process.returncode
        raise error
    return output


@cache
def git_version() -> tuple[int, ...]:
    """Major and minor, as in (2, 39)."""
    return tuple(int(part) for part in git("/", "version").split()[2].split(".")[:2])


def require_recent_git() -> None:
    if git_version() < OLDEST_VERSION:
        found, needed = (".".join(map(str, version)) for version in (git_version(), OLDEST_VERSION))
        git_version.cache_clear()  # so that a running daemon sees an upgrade
        raise Failure(f"this is git {found}, and WorkLedger needs {needed} or later: upgrade git", code="old_git")


def _without_configured_hooks(folder: Path | str) -> dict[str, str]:
    """Variables that switch off each `hook.NAME.event` by name, as git has no switch for all."""
    keys = git(folder, "config", "--list", "--name-only", "-z").split("\0")
    hooks = [key.removesuffix(".event") for key in keys if key.startswith("hook.") and key.endswith(".event")]
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(hooks))}
    for place, hook in enumerate(hooks, first):
        variables |= {f"GIT_CONFIG_KEY_{place}": f"{hook}.enabled", f"GIT_CONFIG_VALUE_{place}": "false"}
    return variables


def _stop(process: subprocess.Popen[bytes]) -> None:
    # SIGTERM first: on it git removes its lock files.
    for number in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(process.pid, number)
            process.wait(1)
