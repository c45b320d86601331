"""Which copy of workledger.toml applies. What one worktree has checked out must not change the team's rules."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...protocol.errors import BadInput
from ...protocol.git import git
from ...protocol.location import SETTINGS_FILE, git_folders
from ...schemas.settings import Settings, read_settings
from ..state.settings import working_copy
from .file_times import stamp
from .target import USUAL_NAMES, Target, ask, file_at, find_target, target_branch

_EARLIER_VERSIONS = 20


class Applied(NamedTuple):
    """With a `fault`, `settings` are the last that could be read, and accept nothing without a review."""

    settings: Settings
    source: str  # the working file's path, or BRANCH:workledger.toml
    fault: BadInput | None = None


class _Remembered(NamedTuple):
    applied: Applied
    marks: Mapping[Path, object]  # of the files in git's folder on which it rests


_remembered: dict[tuple[Path, Path, bytes | None], _Remembered] = {}


def applied_settings(home: Path, *others: Path) -> Applied:
    """The working file while `home` is on the target or the target has none, and else the target's copy.

    `others` are searched for a working file where `home` has none. Git runs only when something has moved.
    """
    key = home, *working_copy(home, *others)
    known = _remembered.get(key)
    if not known or any(stamp(file) != mark for file, mark in known.marks.items()):
        if len(_remembered) > 32:
            _remembered.clear()
        known = _remembered[key] = _choose(*key)
    return known.applied


def _choose(home: Path, file: Path, content: bytes | None) -> _Remembered:
    working = _read(content, str(file))
    if not (folders := git_folders(str(home))):
        return _Remembered(working, {home / ".git": None})
    own, common = map(Path, folders)
    # Marked before git is asked, so that a change meanwhile shows at the next request.
    usual = [common / place / name for place in ("refs/heads", "refs/remotes/origin") for name in USUAL_NAMES]
    watched = [own / "HEAD", own / "reftable", common / "reftable", common / "config", common / "packed-refs"]
    marks = {it: stamp(it) for it in (*watched, common / "refs/remotes/origin/HEAD", *usual)}
    folder_marks = {it: stamp(it) for it in (common / "refs/heads", common / "refs/remotes")}
    try:
        if not (target := _target(home, working.settings.target)):
            return _Remembered(working, marks | folder_marks)
        remote, branch = target_branch(home, target)
    except BadInput:  # it is not a branch, which is said wherever one is needed
        return _Remembered(working, marks | folder_marks)

    is_on_target = ask(home, "symbolic-ref", "--quiet", "HEAD") == f"refs/heads/{branch}"
    if is_on_target and not working.fault:
        # A commit there changes nothing, so of the usual names only the coming of a new one is watched.
        return _Remembered(working, {it: mark for it, mark in marks.items() if it not in usual or mark is None})

    references = [f"refs/remotes/{remote}/{branch}"] * bool(remote) + [f"refs/heads/{branch}"]
    marks |= {common / it: stamp(common / it) for it in references}
    applied = working if is_on_target else next(_committed(home, references), working)
    if applied.fault:
        versions = git(home, "rev-list", f"--max-count={_EARLIER_VERSIONS}", target.commit, "--", SETTINGS_FILE).split()
        if readable := next((it for it in _committed(home, versions) if not it.fault), None):
            applied = applied._replace(settings=_cautious(readable.settings))
    if not applied.settings.target and target != find_target(home, None, fetch=False):  # it need not name itself
        applied = applied._replace(settings=applied.settings.model_copy(update={"target": target.name}))
    return _Remembered(applied, marks)


def _target(home: Path, named: str | None) -> Target | None:
    """An old checkout may not name the target yet, where the default branch does."""
    target = find_target(home, named, fetch=False)
    if target and not named and (default := next(_committed(home, [target.commit]), None)) and default.settings.target:
        with suppress(BadInput):
            return find_target(home, default.settings.target, fetch=False)
    return target


def _committed(home: Path, revisions: list[str]) -> Iterator[Applied]:
    for revision in revisions:
        if (content := file_at(home, revision, SETTINGS_FILE)) is not None:
            yield _read(content, f"{revision.split('/', 2)[-1]}:{SETTINGS_FILE}")


def _read(content: bytes | None, source: str) -> Applied:
    try:
        return Applied(read_settings(content or b"", source), source)
    except BadInput as fault:
        return Applied(_cautious(Settings()), source, fault)


def _cautious(settings: Settings) -> Settings:
    return settings.model_copy(update={"accept": "review"})
