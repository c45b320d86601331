"""The audit: every check in turn, on the files as they are. It mends nothing, and writes may go on meanwhile."""

from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from ...ledger.embedded.chain import EmbeddedChain
from ...ledger.embedded.replay import verify
from ...ledger.events import Event
from ...protocol.location import LEDGER_FILE
from ..chain.anchors import LOST_FILE, Anchor, cursor_of, find_anchors
from ..chain.formats import require_known_contracts
from ..index import comparison
from ..index.index import Index
from ..node.node import Clock, open_store
from ..state.bodies import Bodies
from ..state.config import CHAIN_FILE, INDEX_FILE, KEYS_FOLDER, LOCAL_FILE, read_config
from ..state.keyring import address_in
from ..state.local import Local
from ..state.worktrees import WorktreeNames
from .body_check import check_bodies
from .chain_check import OTHER_NODE, check_code, check_signatures, executed_copy
from .findings import Findings
from .sources import Sources

_RESTORE = "stop the daemon, move the state folder away, run `workledger restore` on an export, and put keys/ back"
_REINDEX = "run `workledger reindex`"
_ROLLED_BACK = f"put the newer chain back, or restore a newer export; to accept the loss, {_REINDEX}"
_STEPS = ("blocks", "events", "contracts", "bodies", "index_events")


def audit(state: Path, clock: Clock, anchors: list[Anchor]) -> Findings:
    with TemporaryDirectory(prefix="workledger-audit-") as scratch, ExitStack() as opened:
        run = _Audit(state, Path(scratch), opened)
        run.check_local()
        run.copy_index()  # before the chain's head is fixed, so that a sound index is never ahead of it
        if sources := run.open(clock):
            # A store that is elsewhere gets an empty cache, so that it is asked for every body.
            is_elsewhere = sources.config.ipfs or sources.config.served
            store = open_store(Path(scratch) if is_elsewhere else state, sources.config, sources.rpc)
            run.check_history(run.check_blocks(sources), Bodies(store), anchors)
    findings = run.findings
    if unreached := [step for step in _STEPS if step not in findings.checked and step not in run.excused]:
        words = ", ".join(step.removesuffix("_events") for step in unreached)
        findings.not_checked.append(f"because of the faults: {words}")
    return findings


class _Audit:
    def __init__(self, state: Path, scratch: Path, opened: ExitStack) -> None:
        self.findings = Findings()
        self.excused: set[str] = set()  # steps that do not apply here
        self._state = state
        self._scratch = scratch
        self._opened = opened
        self._addresses: set[str] = set()  # of this machine's keys
        self._index: Path | None = None
        self._cursor: Anchor | None = None
        self._chain = str(state / CHAIN_FILE)
        self._chain_remedy = _RESTORE

    def check_local(self) -> None:
        file, copy = self._state / LOCAL_FILE, self._scratch / LOCAL_FILE
        remedy = "stop the daemon and delete the file; builders then name their attempts with --attempt"
        with self.findings.checking("state", file, remedy):
            if file.exists():
                comparison.copy_sound(file, copy)
                Local(copy, WorktreeNames(copy.parent, copy.parent)).close()
        for key in sorted(self._state.glob(f"{KEYS_FOLDER}/*.json")):
            with self.findings.checking("state", key, "put it back from your backup of the keys"):
                self._addresses.add(address_in(key))

    def copy_index(self) -> None:
        file, copy = self._state / INDEX_FILE, self._scratch / INDEX_FILE
        with self.findings.checking("index", file, _REINDEX):
            if file.exists():
                comparison.copy_sound(file, copy)
                with closing(Index(copy)) as index:
                    if comparison.is_in_use(index):
                        self._index, self._cursor = copy, cursor_of(index)
                        return
            self._excuse("index_events", "the index: there is none of this version, and the next command builds it")

    def open(self, clock: Clock) -> Sources | None:
        config = None
        with self.findings.checking(
            "state", self._state / LEDGER_FILE, "delete what is left of it, and run `workledger init`"
        ):
            config = read_config(self._state)
        if config:
            if config.rpc:
                self._chain, self._chain_remedy = f"the chain {config.chain_id}", OTHER_NODE
            with self.findings.checking("chain", self._chain, self._chain_remedy):
                sources = self._opened.enter_context(closing(Sources.open(self._state, config, clock)))
                self.findings.anchor = str(sources.anchor)
                return sources
        return None

    def check_blocks(self, sources: Sources) -> Sources:
        """Gives what the other checks should read."""
        with self.findings.checking("chain", self._chain, self._chain_remedy):
            if isinstance(sources.rpc, EmbeddedChain):
                for message in verify(sources.rpc):
                    self.findings.add("chain", self._chain, message, self._chain_remedy)
            elif sources.blocks_can_be_executed:
                copy = self._opened.enter_context(executed_copy(sources, self._scratch / CHAIN_FILE))
                sources = Sources(sources.config, copy)
            else:
                self._excuse("blocks", "the network's blocks and their execution: its own nodes vouch for those")
                return sources
            if not any(fault.kind == "chain" for fault in self.findings.faults):
                self.findings.checked |= {"blocks": sources.anchor.block + 1, "signatures": sources.anchor.block}
        return sources

    def check_history(self, sources: Sources, bodies: Bodies, anchors: list[Anchor]) -> None:
        findings, events = self.findings, None
        with findings.checking("chain", self._chain, self._chain_remedy):
            self._check_anchors(sources, anchors)
            require_known_contracts(sources.contracts)
            events = list(sources.events())
            findings.checked["events"] = len(events)
            if not sources.blocks_can_be_executed:
                check_signatures(findings, sources.contracts, events)
            check_code(findings, sources, [event for event in events if event.name == "UpgradeAuthorized"])
        if events is None:
            return
        has_words = False
        with findings.checking("body", "the store", "mend the store, and audit again"):
            has_words = check_bodies(findings, self._state, sources.config, bodies, events, self._addresses)
        if self._index and "bodies" in findings.checked:
            with findings.checking("index", self._state / INDEX_FILE, _REINDEX):
                self._check_index(self._index, sources, bodies, events, has_words)

    def _check_anchors(self, sources: Sources, anchors: list[Anchor]) -> None:
        for anchor in anchors:
            if message := anchor.contradiction(sources.contracts):
                remedy = "make sure that the anchor is this ledger's, then restore an export that holds its block"
                self.findings.add("anchor", anchor, message, remedy)
        self.findings.checked["anchors"] = len(anchors)
        if (lost := self._state / LOST_FILE).exists():
            with self.findings.checking("state", lost, _REINDEX):
                for anchor in find_anchors(lost.read_text("ascii")):
                    self._is_on_chain(anchor, sources)

    def _is_on_chain(self, seen: Anchor, sources: Sources) -> bool:
        if message := seen.contradiction(sources.contracts):
            self.findings.add("rollback", self._chain, f"the index has seen {seen}, but {message}", _ROLLED_BACK)
        return not message

    def _check_index(self, copy: Path, sources: Sources, bodies: Bodies, events: list[Event], has_words: bool) -> None:
        if self._cursor and not self._is_on_chain(self._cursor, sources):
            return
        seen = [event for event in events if self._cursor and event.block <= self._cursor.block]
        for message in comparison.differences(copy, seen, bodies, with_words=has_words):
            self.findings.add("index", self._state / INDEX_FILE, message, _REINDEX)
        self.findings.checked["index_events"] = len(seen)
        if not has_words:
            self.findings.not_checked.append("the index's titles, claims and search tables, until the bodies are back")

    def _excuse(self, step: str, reason: str) -> None:
        self.excused.add(step)
        self.findings.not_checked.append(reason)
