"""Milestone 0's search: find an interface's source and its document anywhere in the workspace."""

import functools
import os
import posixpath
import stat
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...protocol import limits
from ...protocol.errors import BadInput, Refused
from ..git.worktree import listed_files
from .declarations import SUFFIXES, Evidence, spellings, weigh
from .interface_document import is_about, write_stub

_INSTALLED_FOLDERS = {".git", ".workledger", ".venv", "venv", "node_modules", "__pycache__"}
_MOST_LISTED = 10


@dataclass(frozen=True)
class FoundInterface:
    sources: list[tuple[str, bytes]]
    document: str
    document_path: str | None
    stub: bool


def find_interface(
    worktree: Path,
    name: str,
    named_files: Sequence[str] = (),
    prefer: Callable[[str], bool] | None = None,
) -> FoundInterface:
    """`named_files`, absolute or from the root of `worktree`, replace the search; a Markdown one is the document."""
    root = worktree.resolve()
    name = name.removeprefix("interface:")
    prefer = prefer or (lambda _: False)
    named = dict(_read_named(root, file) for file in named_files)
    documents = [(path, _text(content)) for path, content in named.items() if path.lower().endswith(".md")]
    sources = [(path, content) for path, content in named.items() if not path.lower().endswith(".md")]
    if len(documents) > 1:
        raise BadInput(f"an interface has one document: name only one of {', '.join(path for path, _ in documents)}")

    paths = _list_files(root)
    sources = sources or [_search_source(root, paths, name, prefer)]
    document = documents[0] if documents else _search_document(root, paths, name, sources[0][0], prefer)
    if document is None:
        return FoundInterface(sources, write_stub(name, sources), None, stub=True)
    return FoundInterface(sources, document[1], document[0], stub=False)


def _search_source(root: Path, paths: list[str], name: str, prefer: Callable[[str], bool]) -> tuple[str, bytes]:
    wanted = spellings(name)
    found = [
        ((evidence, prefer(path)), path, content)
        for path, content in _read(root, [path for path in paths if path.lower().endswith(SUFFIXES)])
        if (evidence := weigh(path, content, wanted)) is not Evidence.NONE
    ]
    if not found:
        raise Refused(
            f"no source for the interface {name}: looked in every file that git does not ignore for an interface, "
            f"trait, protocol, class or contract named {name} or I{name}, and for a source, proto or OpenAPI file "
            "of that name. Write it, or name its files with --source FILE",
            code="no_interface",
        )
    best = max(rank for rank, _, _ in found)
    winners = [(path, content) for rank, path, content in found if rank == best]
    if len(winners) > 1:
        candidates = [path for path, _ in winners]
        raise BadInput(
            f"{len(candidates)} files could be the interface {name} ({', '.join(candidates[:_MOST_LISTED])}): "
            "name the right ones with --source FILE",
            code="ambiguous_interface",
            candidates=candidates,
        )
    return winners[0]


def _search_document(
    root: Path, paths: list[str], name: str, source: str, prefer: Callable[[str], bool]
) -> tuple[str, str] | None:
    """Of the documents about this interface, the one nearest to its source."""
    wanted = spellings(name)
    candidates = [path for path in paths if path.lower().endswith("interface.md")]
    documents = [(path, _text(content)) for path, content in _read(root, candidates)]

    def distance(document: tuple[str, str]) -> tuple[bool, int]:
        steps = posixpath.relpath(f"/{document[0]}", posixpath.dirname(f"/{source}")).count("/")
        return not prefer(document[0]), steps

    return min((document for document in documents if is_about(document[1], wanted)), key=distance, default=None)


def _list_files(root: Path) -> list[str]:
    if (listed := listed_files(root)) is not None:
        return listed
    paths: list[str] = []
    for folder, children, files in os.walk(root):
        children[:] = set(children) - _INSTALLED_FOLDERS
        paths += [Path(folder, file).relative_to(root).as_posix() for file in files]
    return sorted(paths)


def _read(root: Path, paths: list[str]) -> Iterator[tuple[str, bytes]]:
    """The regular files among `paths` that could be stored as a body and are reached by no link."""
    is_real = functools.cache(lambda folder: os.path.realpath(folder) == folder)
    for path in paths:
        file = os.path.join(root, path)
        try:
            status = os.lstat(file)
            if stat.S_ISREG(status.st_mode) and status.st_size <= limits.BODY_BYTES and is_real(os.path.dirname(file)):
                with open(file, "rb") as stream:
                    yield path, stream.read()
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            continue  # git still lists a tracked file that was deleted


def _read_named(root: Path, file: str) -> tuple[str, bytes]:
    try:
        real = Path(os.path.realpath(root / file))
        if not real.is_relative_to(root):
            raise BadInput(f"--source {file} lies outside the workspace {root}")
        if not real.is_file():
            raise BadInput(f"--source {file} is not a file in {root}")
        limits.require_at_most(real.stat().st_size, limits.BODY_BYTES, f"bytes in {file}", "name a smaller file")
        return real.relative_to(root).as_posix(), real.read_bytes()
    except (OSError, ValueError) as error:
        raise BadInput(f"--source {file} cannot be read: {error}") from error


def _text(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace")
