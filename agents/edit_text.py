"""What a tool call would leave in each file, so that the guard can try the merge before the edit is made."""

from __future__ import annotations

import os

from ..protocol import limits

TYPE_CHECKING = False  # every edit passes through here, and importing `typing` would slow it
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
_END_OF_FILE = "*** End of File"


def texts_after(tool_input: dict[str, Any], cwd: str) -> dict[str, str | None]:
    """By absolute path. None stands for a deleted file, and a file whose text cannot be told is left out."""
    try:
        if path := _first(tool_input, "file_path", "filePath", "path"):
            file = os.path.join(cwd, path)
            texts = {file: _edited(file, tool_input)}
        else:
            texts = _patched(_first(tool_input, "command", "patchText", "input") or "", cwd)
        return {file: text for file, text in texts.items() if text is None or _can_be_merged(text)}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}  # the tool may still manage, as some match loosely: the guard then judges by the file


def _first(fields: dict[str, Any], *names: str) -> Any:
    """Programs spell one field in different ways."""
    return next((fields[name] for name in names if fields.get(name) is not None), None)


def _can_be_merged(text: str) -> bool:
    return len(text.encode()) <= limits.MERGED_BYTES and "\0" not in text


def _read(file: str) -> str:
    if not os.path.isfile(file) or os.path.getsize(file) > limits.MERGED_BYTES:
        raise ValueError(f"{file} is missing or too large")
    with open(file, encoding="utf-8", newline="") as stream:
        return stream.read()


def _edited(file: str, tool_input: dict[str, Any]) -> str:
    if (content := _first(tool_input, "content", "contents")) is not None:
        return content
    text = _read(file) if os.path.exists(file) else ""
    for edit in tool_input.get("edits") or [tool_input]:
        old, new = _first(edit, "old_string", "oldString"), _first(edit, "new_string", "newString")
        if text.count("\r\n") * 2 > text.count("\n"):  # the model sees and writes plain line feeds
            old, new = (part.replace("\r\n", "\n").replace("\n", "\r\n") for part in (old, new))
        is_for_all = _first(edit, "replace_all", "replaceAll", "allow_multiple", "expected_replacements")
        if not (old in text and (is_for_all or text.count(old) == 1)):
            raise ValueError("the old text is not there exactly once")
        text = text.replace(old, new)
    return text


def _patched(patch: str | list[str], cwd: str) -> dict[str, str | None]:
    """For the `apply_patch` format of Codex and OpenCode."""
    texts: dict[str, str | None] = {}
    source = ""
    for header, lines in _sections(patch if isinstance(patch, str) else "\n".join(patch)):
        action, _, path = header.partition(": ")
        file = os.path.join(cwd, path.strip())
        if action == "*** Add File":
            texts[file] = "".join(f"{line[1:]}\n" for line in lines if line.startswith("+"))
        elif action == "*** Delete File":
            texts[file] = None
        elif action == "*** Update File":
            source, texts[file] = file, _updated(texts.get(file) or _read(file), lines)
        else:
            moved, texts[source] = texts.get(source), None
            texts[file] = _updated(moved or "", lines)
    return texts


def _sections(patch: str) -> list[tuple[str, list[str]]]:
    sections: list[tuple[str, list[str]]] = []
    is_in_update = False
    for line in patch.replace("\r\n", "\n").partition("\n*** End Patch")[0].split("\n"):
        # A header may be indented, except among an update's lines, where a leading space marks unchanged text.
        if (header := line if is_in_update else line.lstrip()).startswith(_HEADERS):
            sections.append((header, []))
            is_in_update = header.startswith(("*** Update", "*** Move"))
        elif sections:
            sections[-1][1].append(line)
    return sections


def _updated(text: str, patch: list[str]) -> str:
    lines = text.removesuffix("\n").split("\n") if text else []
    ending = "\r" if text.count("\r\n") * 2 > text.count("\n") else ""
    position = 0
    for anchor, chunk in _chunks(patch):
        if anchor:
            position = _find(lines, [anchor], position) + 1
        is_at_end = chunk[-1:] == [_END_OF_FILE]
        chunk = chunk[:-1] if is_at_end else chunk
        old = [line[1:] for line in chunk if not line.startswith("+")]
        new = [line[1:] + ending for line in chunk if not line.startswith("-")]
        if not old:
            lines += new
            continue
        start = _find(lines, old, max(position, len(lines) - len(old)) if is_at_end else position)
        lines[start : start + len(old)] = new
        position = start + len(new)
    return "".join(f"{line}\n" for line in lines) if patch else text


def _chunks(patch: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Each with the line after which it is looked for."""
    anchor, chunk = "", []
    for line in [*patch, "@@"]:
        if not line.startswith("@@"):
            chunk.append(line)
            continue
        while chunk and not chunk[-1]:
            chunk.pop()
        yield anchor, chunk
        anchor, chunk = line[3:], []


def _find(lines: list[str], wanted: list[str], start: int) -> int:
    """Exactly if it can, else without regard to white space, as the tool does."""
    for trim in (str, str.rstrip, str.strip):
        trimmed, pattern = list(map(trim, lines)), list(map(trim, wanted))
        for at in range(start, len(lines) - len(wanted) + 1):
            if trimmed[at] == pattern[0] and trimmed[at : at + len(pattern)] == pattern:
                return at
    raise ValueError("the patch does not fit the file")
