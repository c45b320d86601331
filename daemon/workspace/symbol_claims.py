"""Gives a claim on `file::symbol` the symbol's full name, from the code as it is in the worktree."""

from pathlib import Path

from ...ledger.paths import SYMBOL
from ...protocol import limits
from ...protocol.errors import BadInput
from ...protocol.identifiers import CanonicalPath
from ...protocol.text import few
from .canonical import Canonical


def resolve_symbol(worktree: Path, claim: Canonical) -> Canonical:
    file, _, typed = claim.path.partition(SYMBOL)
    if not typed:
        return claim
    from .grammars import grammar_of  # a first read need not wait for the parsers

    name, names = typed.replace(SYMBOL, "."), _names_in(worktree / file)
    if names is None:
        why = "does not parse, or is too large" if grammar_of(file) else "is in a language whose symbols are not known"
        return Canonical(claim.path, f"{file} {why}, so only the trial merge protects {typed}")
    if name in names:
        return claim
    matches = sorted(it for it in names if it.endswith(f".{name}"))
    if len(matches) > 1:
        raise BadInput(f"{claim.path} could be {few(matches, 10)}: name one of them in full")
    if matches:
        return Canonical(CanonicalPath(f"{file}{SYMBOL}{matches[0]}"), claim.notice or f"{claim.path} is {matches[0]}")
    return Canonical(claim.path, claim.notice or f"{file} has no {typed} yet, so it is claimed as a new symbol")


def _names_in(file: Path) -> set[str] | None:
    from .symbols import symbols_of

    try:
        if file.is_symlink() or not file.is_file():
            return set()
        with file.open("rb") as stream:
            symbols = symbols_of(file.name, stream.read(limits.MERGED_BYTES + 1))
    except OSError:
        return None
    return None if symbols is None else {symbol.name for symbol in symbols}
