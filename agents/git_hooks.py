"""Puts the guard in git's hooks, ahead of whatever they already do."""

import os
import re
from pathlib import Path

from ..protocol.errors import Refused
from ..protocol.hooks import GUARD_CALL, KEPT_BY_PRE_COMMIT, manager_of, manager_settings
from ..protocol.programs import FIND_PROGRAM, GIT_HOOKS
from .edits import Edits, with_block, without_block
from .hook_managers import change_managers
from .recipes import NOT_INSTALLED

_SHEBANG = "#!/bin/sh\n"
_SHELL_SCRIPT = re.compile(r"#!.*\b(?:sh|bash|dash|zsh|ksh)\b.*\n")
_READS_OWN_NAME = re.compile(r"basename\b.{0,20}(?:\$\{?0|argv\[0\]|PROGRAM_NAME)|\$\{0##|argv\[0\]\)\.name")
_KEPT = ".before-workledger"
_KEPT_BY_LEFTHOOK = ".old"
_RUN_KEPT = f'[ ! -x "$0{_KEPT}" ] || exec "$0{_KEPT}" "$@"\n'


def change_git_hooks(edits: Edits, folder: Path, *, add: bool) -> None:
    """A hook file that no manager has written gets the guard too, so that it runs before the manager is installed."""
    change_managers(edits, add=add)
    husky = folder.parent if manager_of(str(folder / "pre-commit")) == "husky" else edits.root / ".husky"
    for name in GIT_HOOKS:
        hook, kept = folder / name, folder / (name + KEPT_BY_PRE_COMMIT)
        if husky.is_dir() and husky.resolve() != folder.resolve():
            (_add_for_husky if add else _remove)(edits, husky / name)
        manager = manager_of(str(hook))
        if not add:
            for file in (hook, kept, folder / (name + _KEPT_BY_LEFTHOOK)):
                _remove(edits, file)
        elif manager == "pre-commit" and name == "pre-push":
            _add(edits, kept)
        elif manager == "husky" or (manager and manager_settings(str(edits.root), manager)):
            _remove(edits, hook)  # an earlier release wrote here
        else:
            _add(edits, hook)


def _add_for_husky(edits: Edits, hook: Path) -> None:
    """Husky gives the file to `sh`, whatever its mode and first line."""
    text, block = edits.read(hook), _block(hook)
    if not text:
        _add(edits, hook)
    elif GUARD_CALL not in text or block.splitlines()[0] in text:
        edits.write(hook, with_block(text, block, hook, at=text.find("\n") + 1 if text.startswith("#!") else 0))


def _add(edits: Edits, hook: Path) -> None:
    text, block = edits.read(hook), _block(hook)
    shebang = _SHELL_SCRIPT.match(text)
    is_ours = block.splitlines()[0] in text
    if not os.path.lexists(hook):
        edits.write(hook, _SHEBANG + block)
    elif is_ours or (shebang and os.access(hook, os.X_OK) and not hook.is_symlink()):
        edits.write(hook, with_block(text, block, hook, at=shebang.end() if shebang else 0))
        if not os.access(hook, os.X_OK):
            edits.contents.setdefault(hook, text)
    elif GUARD_CALL in text:
        return  # it calls the guard itself
    elif os.access(hook, os.X_OK) and _READS_OWN_NAME.search(text):
        raise Refused(
            f"{hook} acts on its own name, so it cannot be moved aside: have it run `workledger {GUARD_CALL} NAME` "
            "with the hook's name, arguments and input, and stop on exit code 3. Then run setup again",
            code="not_allowed",
        )
    else:
        # Another language, a link or a hook that is switched off: it is kept whole, and run after the guard.
        kept = hook.with_name(hook.name + _KEPT)
        if os.path.lexists(kept):
            raise Refused(f"both {hook} and {kept} exist: delete the one that you do not use", code="not_allowed")
        edits.moves.append((hook, kept))
        edits.contents[hook] = _SHEBANG + block + _RUN_KEPT
    edits.programs.add(hook)


def _remove(edits: Edits, hook: Path) -> None:
    text, kept = edits.read(hook), hook.with_name(hook.name + _KEPT)
    rest = without_block(text, _block(hook), hook, is_appended=False)
    if rest == _SHEBANG + _RUN_KEPT and os.path.lexists(kept):
        edits.moves.append((kept, hook))
    elif rest != text:
        edits.write(hook, "" if rest in (_SHEBANG, _SHEBANG + _RUN_KEPT) else rest)


def _block(hook: Path) -> str:
    """Only a refusal stops git: a program that is missing or broken must not."""
    name = hook.stem
    run, before, after = f'"$workledger" {GUARD_CALL} {name}', "", ""
    if name == "commit-msg":
        run += ' -- "$1"'
    elif name == "pre-push":  # the rest of the hook reads the same input
        run = f"printf '%s\\n' \"$workledger_pushed\" | {run}"
        before = "workledger_pushed=$(cat)\n"
        after = '[ -z "$workledger_pushed" ] || exec <<WORKLEDGER\n$workledger_pushed\nWORKLEDGER\n'
    otherwise = "" if name == "commit-msg" else f'else\n  echo "{NOT_INSTALLED}" >&2\n'
    return f"""\
# workledger:begin
{before}workledger={FIND_PROGRAM} || true
if [ -x "$workledger" ]; then
  {run} || [ $? -ne 3 ] || exit 1
{otherwise}fi
{after}# workledger:end
"""
