"""Changes to a repository's files, worked out in full before any is made."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..protocol.errors import BadInput, Refused
from ..protocol.files import write_for_user


@dataclass
class Edits:
    """Nothing is written outside `folders`, through a link or otherwise."""

    root: Path
    folders: list[Path]
    contents: dict[Path, str | None] = field(default_factory=dict)  # None deletes the file
    moves: list[tuple[Path, Path]] = field(default_factory=list)  # made first
    programs: set[Path] = field(default_factory=set)

    def is_inside(self, file: Path) -> bool:
        return any(file.resolve().is_relative_to(folder) for folder in self.folders)

    def read(self, file: Path) -> str:
        """Empty for a missing file. Bytes that are not UTF-8 are written back as they were."""
        if file in self.contents:
            return self.contents[file] or ""
        return file.read_bytes().decode(errors="surrogateescape") if file.exists() else ""

    def write(self, file: Path, text: str) -> None:
        """Empty text deletes the file."""
        if text == self.read(file):
            return
        if not self.is_inside(file):
            raise Refused(
                f"{file} leads outside the repository, to {file.resolve()}, so nothing was changed", code="not_allowed"
            )
        self.contents[file] = text if text or file.is_symlink() else None

    def change_block(self, file: Path, block: str, *, add: bool) -> None:
        self.write(file, (with_block if add else without_block)(self.read(file), block, file))

    def change_json(self, file: Path, change: Callable[[dict[str, Any]], None]) -> None:
        """Keeps the file's indentation and line endings, and leaves it alone if its meaning stays the same."""
        text = self.read(file).removeprefix("\ufeff")
        try:
            before, document = (json.loads(text) if text.strip() else {} for _ in range(2))
            change(document)
        except ValueError as error:
            raise BadInput(
                f"{file} is not valid JSON ({error}): mend it, or take out its comments, and try again"
            ) from None
        except (AttributeError, TypeError):
            raise BadInput(f"{file} does not have the shape that its tool documents: mend it first") from None
        if document != before:
            indent = match[1] if (match := re.search(r"\n([ \t]+)", text)) else "  "
            written = json.dumps(document, indent=indent, ensure_ascii=False) + "\n" if document else ""
            self.write(file, written.replace("\n", line_ending(text)))

    def apply(self) -> list[Path]:
        """Gives the files that changed."""
        for source, destination in self.moves:
            source.replace(destination)
        for file, text in self.contents.items():
            if text is None:
                file.unlink(missing_ok=True)
                self._remove_empty_folders(file.parent)
            else:
                write_for_user(file, text.encode(errors="surrogateescape"))
                if file in self.programs:
                    file.chmod(file.stat().st_mode | 0o111)
        return list(dict.fromkeys([*self.contents, *(destination for _, destination in self.moves)]))

    def _remove_empty_folders(self, folder: Path) -> None:
        while self.root in folder.parents and ".git" not in folder.relative_to(self.root).parts:
            if folder.is_symlink() or any(folder.iterdir()):
                return
            folder.rmdir()
            folder = folder.parent


def change_lists(settings: dict[str, Any], ours: dict[str, Any], *, add: bool) -> None:
    """Adds or removes the items of each list in `ours`, which has the shape of `settings`."""
    for key, wanted in ours.items():
        if not add and not settings.get(key):
            continue
        settings.setdefault(key, type(wanted)())
        present = settings[key]
        if isinstance(wanted, dict):
            change_lists(present, wanted, add=add)
        elif add:
            present.extend([item for item in wanted if item not in present])
        else:
            for item in (item for item in wanted if item in present):
                present.remove(item)
        if not present:
            del settings[key]


def line_ending(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def with_block(text: str, block: str, file: Path, *, at: int | None = None) -> str:
    """`block`, whose first and last lines are its marks, in place of an older one, else at `at` or at the end."""
    ending = line_ending(text)
    lines = block.replace("\n", ending)
    if found := _find_block(text, block, file):
        return text[: found[0]] + lines + text[found[1] :]
    if at is not None:
        return text[:at] + lines + text[at:]
    return text + ending + lines if text else lines


def without_block(text: str, block: str, file: Path, *, is_appended: bool = True) -> str:
    if not (found := _find_block(text, block, file)):
        return text
    before, after = text[: found[0]], text[found[1] :]
    ending = line_ending(text)
    has_separator = is_appended and (not after or before.endswith(ending * 2))
    return (before.removesuffix(ending) if has_separator else before) + after


def _find_block(text: str, block: str, file: Path) -> tuple[int, int] | None:
    first, *_, last = block.splitlines()
    if not (start := re.search(rf"(?:^|(?<=\A\ufeff))[ \t]*{re.escape(first)}", text, re.MULTILINE)):
        return None
    if not (end := re.compile(rf"{re.escape(last)}(\r?\n)?").search(text, start.end())):
        raise BadInput(f"{file} has the line {first!r} and no {last!r} after it: put that back or delete both")
    return start.start(), end.end()
