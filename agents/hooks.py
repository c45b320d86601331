"""What each tool tells its hook. Every edit passes through here, so it imports next to nothing."""

from __future__ import annotations

import json
import os

from ..protocol.errors import BadInput, Failure
from ..protocol.location import SETTINGS_FILE, locate
from ..protocol.programs import HOOK_FILES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

EDIT_HOOKS = tuple(HOOK_FILES)
GIT_HOOKS = ("pre-commit", "commit-msg", "pre-push")
UNREACHABLE = ("allow", "block")

_READERS = ("Read", "NotebookRead", "Grep", "Glob", "LS")
_SAME_PROCESS_GOES_ON = ("clear", "resume")
_PATCH_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


class Edit:
    """One call of an edit hook. `paths` are absolute."""

    def __init__(self, payload: bytes) -> None:
        try:
            event = json.loads(payload)
            self.cwd = os.path.abspath(event.get("cwd") or next(iter(event.get("workspace_roots") or ["."])))
            is_end = event.get("hook_event_name") in ("SessionEnd", "sessionEnd")
            self.ends_session = is_end and event.get("reason") not in _SAME_PROCESS_GOES_ON
            named = [] if event.get("tool_name") in _READERS else _named_paths(event.get("tool_input") or {})
            self.paths = [os.path.join(self.cwd, path) for path in named]
        except (ValueError, AttributeError, TypeError, RecursionError) as error:
            raise Failure(f"standard input is not the JSON of a tool call: {error}", code="bad_hook_input") from None

    def by_worktree(self) -> dict[str, list[str]]:
        """An agent that started in one worktree may edit in another, and the claim belongs there."""
        cwd = self.cwd if os.path.isdir(self.cwd) else "."
        home, groups = locate(cwd), {}
        for path in self.paths:
            place = locate(os.path.dirname(path)) if "\0" not in path else home
            is_ours = place.state == home.state or (place.has_ledger and not home.has_ledger)
            moves = is_ours and place.root != home.root and not os.environ.get("WORKLEDGER_DIR")
            folder = place.root if moves and place.root else cwd
            groups.setdefault(folder, []).append(path)
        return groups


def _named_paths(tool_input: Any) -> list[str]:
    if path := tool_input.get("file_path") or tool_input.get("notebook_path") or tool_input.get("path"):
        return [path]
    patch = tool_input.get("command") or ""
    lines = (patch if isinstance(patch, str) else "\n".join(patch)).split("\n")
    paths, is_in_update = [], False
    for line in lines:
        # Codex allows an indented header, except among an update's lines, where a leading space marks unchanged text.
        if (header := line if is_in_update else line.lstrip()).startswith(_PATCH_HEADERS):
            paths.append(header.partition(": ")[2].strip())
            is_in_update = header.startswith(("*** Update", "*** Move"))
    return paths


def pushed_ranges(root: str, listing: str) -> list[str]:
    """From what git gives a pre-push hook. A branch that is new to the remote is set against the target."""
    from ..protocol.git import git

    ranges = []
    for line in listing.splitlines():
        fields = line.rsplit(" ", 3)
        if len(fields) == 4 and fields[1].strip("0") and fields[2].startswith("refs/heads/"):
            _, new, _, old = fields
            is_known = git(root, "rev-list", "--ignore-missing", "--max-count=1", "--end-of-options", old)
            ranges.append(f"{old}..{new}" if is_known else new)
    return ranges


def amended_trailers(root: str) -> list[str]:
    """Those that `commit --amend -m` would drop. Git tells a hook of an amendment only by keeping the author's date."""
    from ..protocol.git import git

    shown = "--format=@%ad%n%(trailers:key=WorkLedger-Attempt)"
    date, *trailers = git(root, "log", "-1", "--ignore-missing", "--date=raw", shown, "HEAD", "--").split("\n")
    return trailers if date == os.environ.get("GIT_AUTHOR_DATE") else []


def add_trailers(root: str, message_file: str, trailers: list[str]) -> None:
    """An empty message or an untouched template is how a person calls a commit off, so it stays as it is."""
    from ..protocol.git import git, git_bytes

    if not trailers:
        return
    with open(message_file, "rb") as file:
        message = file.read().partition(b"------------------------ >8")[0]
    message = git_bytes(root, "stripspace", "--strip-comments", input=message)
    if message and message != _template(root):
        options = ["--in-place", "--no-divider", "--if-exists=addIfDifferent", *(f"--trailer={it}" for it in trailers)]
        git(root, "interpret-trailers", *options, os.path.abspath(message_file))


def _template(root: str) -> bytes:
    from ..protocol.git import git, git_bytes

    name = git(root, "config", "--type=path", "--default=", "commit.template")
    if not os.path.isfile(path := os.path.join(root, name)):
        return b""
    with open(path, "rb") as file:
        return git_bytes(root, "stripspace", "--strip-comments", input=file.read())


def when_unreachable(folder: str) -> str | None:
    """The `unreachable` setting. None where the repository has no settings, and so does not use a ledger."""
    import tomllib

    location = locate(folder)
    try:
        with open(os.path.join(location.root or folder, SETTINGS_FILE), encoding="utf-8-sig") as file:
            choice = tomllib.loads(file.read()).get("guard", {}).get("unreachable", "allow")
    except FileNotFoundError:
        return "allow" if location.has_ledger else None
    except (ValueError, AttributeError):
        return "allow"  # the daemon has named the fault, and mending the file takes an edit
    if choice not in UNREACHABLE:
        raise BadInput(f'{SETTINGS_FILE}: guard.unreachable must be "allow" or "block", not {choice!r:.40}')
    return choice
