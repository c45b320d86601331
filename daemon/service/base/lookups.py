"""From what a caller typed to the run, key result, gap or key that it names."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from ....ledger.names import clean_key, fold_name, key_hash
from ....offchain.store import BodyMissing, BodyUnavailable, hex_of
from ....protocol.errors import BadInput, NotFound
from ....protocol.identifiers import GapId
from ....protocol.text import shorten
from ....schemas.records import Record
from ...index import gaps, runs
from ...index.gaps import Gap
from ...index.proposals import Proposal
from ...state.bodies import shown
from .access import Reader, Records
from .request import parse_id

_HOW_TO_NAME_A_RUN = {"run_end": "after `run end`", "run_meet": "with --run"}


def known_run(records: Records, text: str) -> int:
    run = parse_id(text, "R")
    if not runs.by_id(records.index, run):
        raise NotFound(f"there is no run R{run}")
    return run


def chosen_run(reader: Reader, text: str | None, key_results: Sequence[str] = ()) -> int:
    """The run that is named, else the only open one that has these key results. Zero for none."""
    if text is not None:
        return 0 if text.strip().lower() == "none" else known_run(reader, text)
    found = runs.open_ids(reader.index)
    if len(found) > 1 and key_results:
        found = [run for run in found if {*map(fold_name, key_results)} <= _positions(reader, run).keys()] or found
    if len(found) > 1:
        listed = ", ".join(f"R{run}" for run in found)
        how = _HOW_TO_NAME_A_RUN.get(reader.request.operation, "with --run, or say --run none")
        raise BadInput(f"several runs are open ({listed}): name one {how}")
    return found[0] if found else 0


def required_run(reader: Reader, text: str | None, key_results: Sequence[str] = ()) -> int:
    if not (run := chosen_run(reader, text, key_results)):
        raise NotFound("no run is open: start one with `workledger run start TASK_FILE`")
    return run


def key_result_position(records: Records, run: int, name: str) -> int:
    if not run:
        raise BadInput(f"the key result {shorten(name)!r} needs a run, and none is open or named")
    if (position := _positions(records, run).get(fold_name(name))) is None:
        known = [result.name for result in runs.key_results(records.index, run)]
        raise NotFound(f"R{run} has no key result {shorten(name)!r}; it has {shorten(', '.join(known), 400)}")
    return position


def known_gap(records: Records, text: str) -> Gap:
    """By its id, or by its id in the tracker that it was imported from."""
    typed = re.sub(r"(?i)^gap:\s*", "", text.strip())
    is_own = re.fullmatch(r"(?i)G[0-9]+", typed)
    if gap := None if is_own else gaps.by_source(records.index, typed):
        return gap
    if re.fullmatch(r"\w\S*-\S+", typed):
        raise NotFound(f"no gap was imported with the id {shorten(typed)}")
    number = GapId(parse_id(typed, "G"))
    if not (gap := gaps.by_id(records.index, number)):
        raise NotFound(f"there is no gap G{number}")
    return gap


def named_gaps(records: Records, words: Iterable[str]) -> list[Gap]:
    """Words that name no gap are passed over."""
    found: dict[GapId, Gap] = {}
    for word in words:
        with suppress(BadInput, NotFound):
            gap = known_gap(records, word)
            found[gap.id] = gap
    return list(found.values())


def known_item(records: Records, text: str) -> Gap | Proposal:
    if is_proposal(text):
        return records.proposal(text)
    try:
        return known_gap(records, text)
    except BadInput:
        raise BadInput(f"{shorten(text)!r} is not the id of a proposal or gap, which looks like P1 or G1") from None


def is_proposal(text: str) -> bool:
    return bool(re.fullmatch(r"(?i)P[0-9]+", text.strip()))


def is_gap(text: str) -> bool:
    return bool(re.fullmatch(r"(?is)gap:.*|G[0-9]+", text.strip()))


def resolve_keys(records: Records, typed: Sequence[str]) -> dict[str, str]:
    """Each key's first spelling by its hash. `G1` and `gap:G1` name a gap."""
    keys: dict[str, str] = {}
    for text in typed:
        if is_gap(text):
            gap = known_gap(records, text)
            keys.setdefault(gap.key, f"gap:{gap.name}")
        else:
            keys.setdefault(key_hash(clean_key(text)), clean_key(text))
    return keys


def body_text(records: Records, text: str | None, hash: str | None) -> str:
    """A body that is given as text, or as the hash of a stored one."""
    if hash is None:
        return text or ""
    if text is not None:
        raise BadInput("give a body or the hash of one, not both")
    try:
        return records.bodies.text(hex_of(shown(hash)))
    except BodyMissing:
        raise BadInput(f"this ledger has no body {hash}: give the text in its place") from None


def require_readable(records: Records, proposal: Proposal) -> None:
    if not proposal.is_readable:
        try:
            records.bodies.record(Record, proposal.claims["document"])
        except BodyUnavailable as failure:
            if failure.code == "newer_format":
                raise
        raise BodyUnavailable(
            f"the record of {proposal.name}, {shown(proposal.claims['document'])}, cannot be read: "
            "put it back in the store and run `workledger reindex`, or withdraw the proposal",
            code="body_missing",
        )


def _positions(records: Records, run: int) -> dict[str, int]:
    return {fold_name(result.name): result.position for result in runs.key_results(records.index, run)}


def worktree_of(reader: Reader, proposal: Proposal) -> str | None:
    """The worktree of its latest attempt, if that is on this machine."""
    return reader.local.worktree_of(proposal.identity, proposal.attempt)
