"""Names the guard in the committed settings of lefthook and pre-commit, which overwrite git's own hook files."""

import json
import re
from pathlib import Path
from textwrap import indent
from typing import Any

import tomlkit
import yaml

from ..protocol.errors import BadInput
from ..protocol.hooks import GUARD_CALL, LEFTHOOK_COMMANDS_FILE, manager_settings
from ..protocol.programs import FIND_PROGRAM
from .edits import Edits, change_lists, line_ending, with_block, without_block
from .recipes import NOT_INSTALLED

_IN_BRACKETS = re.compile(r"\[\s*# workledger:begin.*?# workledger:end\s*", re.DOTALL)


def change_managers(edits: Edits, *, add: bool) -> None:
    if file := manager_settings(str(edits.root), "lefthook"):
        _change_lefthook(edits, Path(file), add)
    if file := manager_settings(str(edits.root), "pre-commit"):
        _change_yaml_list(edits, Path(file), "repos", _pre_commit_hooks(), add)


def _change_lefthook(edits: Edits, file: Path, add: bool) -> None:
    extends = {"extends": [LEFTHOOK_COMMANDS_FILE]}
    if file.suffix == ".json":
        edits.change_json(file, lambda document: change_lists(document, extends, add=add))
    elif file.suffix == ".toml":
        try:
            document = tomlkit.parse(text := edits.read(file))
            change_lists(document, extends, add=add)
        except (ValueError, AttributeError, TypeError) as error:
            raise BadInput(f"{file} cannot take an `extends` list ({error}): mend it first") from None
        changed = document.as_string()  # with the blank line that tomlkit put after our key, if that came first
        edits.write(file, changed.lstrip("\r\n") if text.startswith("extends") else changed)
    else:
        _change_yaml_list(edits, file, "extends", LEFTHOOK_COMMANDS_FILE, add)
    edits.change_block(edits.root / LEFTHOOK_COMMANDS_FILE, _marked(_yaml(_lefthook_commands())), add=add)


def _lefthook_commands() -> dict[str, Any]:
    commands = {
        "pre-commit": {"run": _command("pre-commit")},
        "commit-msg": {"run": _command("commit-msg") + ' "{1}"'},
        # Without a file of its own to name, lefthook skips it when the branch that is pushed is not the current one.
        "pre-push": {
            "run": _command("pre-push") + " # {files}",
            "files": f"echo {LEFTHOOK_COMMANDS_FILE}",
            "use_stdin": True,
        },
    }
    return {name: {"commands": {"workledger": command}} for name, command in commands.items()}


def _pre_commit_hooks() -> dict[str, Any]:
    """No pre-push hook: pre-commit tells one of only the first branch that is pushed."""
    hooks = [
        {"id": f"workledger-{name}", "name": "workledger", "entry": _command(name), "language": "system"}
        | {"stages": [name], "always_run": True, "pass_filenames": name == "commit-msg", "verbose": True}
        for name in ("pre-commit", "commit-msg")
    ]
    return {"repo": "local", "hooks": hooks}


def _command(name: str) -> str:
    """Only a refusal stops git: a program that is missing or broken must not."""
    run = f'"$workledger" {GUARD_CALL} {name} -- "$@"; [ $? -ne 3 ]'
    either = f'if [ -x "$workledger" ]; then {run}; else echo "{NOT_INSTALLED}" >&2; fi'
    return f"sh -c 'workledger={FIND_PROGRAM}; {either}' workledger"


def _change_yaml_list(edits: Edits, file: Path, key: str, item: Any, add: bool) -> None:
    """Puts `item` first in a top-level list, between marks. Every other byte of the file stays."""
    text = edits.read(file)
    theirs = without_block(_IN_BRACKETS.sub("[", text), _marked(""), file, is_appended=False)
    if not add:
        return edits.write(file, theirs)
    try:
        if item in ((yaml.safe_load(text) or {}).get(key) or []):
            return
        before = yaml.safe_load(theirs) or {}
        text = _with_item(theirs, key, item, file)
        if yaml.safe_load(text) != before | {key: [item, *(before.get(key) or [])]}:
            raise ValueError(f"`{key}` is not a plain list")
    except (yaml.YAMLError, ValueError, AttributeError, TypeError) as error:
        raise BadInput(f"{file} cannot take one more entry in `{key}` ({error}): mend it first") from None
    edits.write(file, text)


def _with_item(text: str, key: str, item: Any, file: Path) -> str:
    top, ending = yaml.compose(text, yaml.SafeLoader), line_ending(text)
    name, items = next(((name, value) for name, value in (top.value if top else []) if name.value == key), (None, None))
    if not name or not items:
        at = text.rfind("\n", 0, top.start_mark.index) + 1 if top else 0
        return with_block(text, _marked(_yaml({key: [item]})), file, at=at or int(text.startswith("\ufeff")))
    is_list = isinstance(items, yaml.SequenceNode)
    if is_list and items.flow_style:
        at = items.start_mark.index + 1
        opened = f"{text[:at]}{ending}  {text[at:]}"
        return with_block(opened, _marked(f"  {json.dumps(item)},\n"), file, at=at + len(ending))
    lines = indent(_yaml([item]), " " * (items.start_mark.column if is_list else 2))
    return with_block(text, _marked(lines), file, at=text.index("\n", name.end_mark.index) + 1)


def _yaml(value: Any) -> str:
    return yaml.safe_dump(value, sort_keys=False, width=1000)


def _marked(lines: str) -> str:
    return f"# workledger:begin\n{lines}# workledger:end\n"
