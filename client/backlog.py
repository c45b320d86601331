"""The backlog: working its gaps, bringing in another tracker's issues, and leaving with them."""

from __future__ import annotations

import os

from ..protocol import limits
from ..protocol.errors import BadInput
from .connection import Connection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from types import ModuleType
    from typing import Any

    from ..schemas.backlog.reading import Entry
    from .replies import ExportedBacklog, Gap, Imported, Page, ReportedGap

    Progress = Callable[[int, int], None] | None

_DIFFERENCES = {
    "closed": "closed in {tracker}, so its gap is now closed too",
    "reopened": "reopened in {tracker}, so its gap is open again",
    "updated": "changed in {tracker}, and so here: {fields}",
    "claimed": "closed in {tracker}, but a proposal has claimed its gap, which stays open",
    "not_allowed": "closed or reopened in {tracker}, but only a verifier may do that to its gap",
    "closed_here": "open in {tracker}, and its gap stays closed",
    "reopened_here": "closed in {tracker}, but its gap was reopened here and stays open",
    "conflict": "changed both in {tracker} and here, so its gap keeps its own: {fields}",
    "edited": "changed in {tracker}: run `workledger upgrade`, and then import it again",
}


class Backlog(Connection):
    def report_gap(
        self,
        title: str,
        *,
        paths: Sequence[str | os.PathLike[str]] = (),
        body: str | None = None,
        body_hash: str | None = None,
        priority: int | None = None,
        labels: Sequence[str] = (),
        type: str | None = None,
        parent: str | None = None,
        after: Sequence[str] = (),
        found_in: str | None = None,
        blocks: bool = False,
        attempt: int | None = None,
    ) -> ReportedGap:
        """Reports work outside one's claims. With `blocks`, the proposal `found_in` waits until the gap closes."""
        return self._call(
            "gap_report",
            title=title,
            paths=paths,
            body=body,
            body_hash=body_hash,
            priority=priority,
            labels=labels,
            type=type,
            parent=parent,
            after=after,
            found_in=found_in,
            blocks=blocks,
            attempt=self._attempt(found_in or "", attempt),
        )

    def report_gaps(self, file: str | os.PathLike[str], *, progress: Progress = None, **defaults: Any) -> Page[Gap]:
        """Files each item of a file of proposals as a gap, which locks nothing. A malformed file writes nothing.

        `defaults` are arguments of `report_gap` that fill in what an item leaves out.
        """
        from pathlib import Path

        from ..schemas.backlog.plan import PlanItem, read_plan

        given = {name: value for name, value in defaults.items() if value or value == 0}
        plan, ids = read_plan(Path(file)), dict[int | str | None, str]()

        def request(item: PlanItem) -> dict[str, Any]:
            """Without the items that it names and that are not filed yet."""
            after = [ids.get(name, name) for name in item.after if isinstance(name, str) or name in ids]
            parent = item.parent if isinstance(item.parent, str) else ids.get(item.parent)
            links = {name: value for name, value in (("after", after), ("parent", parent)) if value}
            return given | item.fields | links | {"terms": item.terms, "from_root": True}

        self._call("check_gaps", requests=[request(item) for item in plan], places=[item.place for item in plan])
        items = []
        for item in plan:
            items.append(self._call("gap_report", **request(item)))
            ids[item.number] = items[-1]["id"]
            if progress:
                progress(len(items), len(plan))
        # Filing a child changed its parent's standing.
        parents = {item["parent"] for item in items}
        items = [item | self._call("gap_show", id=item["id"]) if item["id"] in parents else item for item in items]
        return {"items": items, "total": len(items)}

    def close_gap(self, id: str, *, reason: str | None = None) -> Gap:
        return self.close_gaps([id], reason=reason)["items"][0]

    def close_gaps(self, ids: Sequence[str], *, reason: str | None = None) -> Page[Gap]:
        """Closes gaps that need no fix, as a verifier. If one of them is closed already, none is changed."""
        return self._call("gap_close", ids=ids, reason=reason)

    def reopen_gaps(self, ids: Sequence[str]) -> Page[Gap]:
        """Opens closed gaps again, ends a deferral, and drops the status and assignee that an import brought."""
        return self._call("gap_reopen", ids=ids)

    def defer_gaps(self, ids: Sequence[str], until: str | None = None) -> Page[Gap]:
        """Keeps gaps and their children from being offered: until a date, for a duration, or until `reopen_gaps`."""
        return self._call("gap_defer", ids=ids, until=until)

    def import_beads(self, file: str | os.PathLike[str], *, progress: Progress = None) -> Imported:
        """Makes a gap of each issue in a Beads export; closed issues become closed gaps.

        Run again, it takes up what changed in Beads and not here. A line that cannot be imported is listed in
        `skipped` and spoils no other. `progress` gets the number of issues done, and the total.
        """
        from ..schemas.backlog import beads

        return self._import(file, beads, progress)

    def import_github(self, file: str | os.PathLike[str], *, progress: Progress = None) -> Imported:
        """As `import_beads`, for what `gh issue list --json` writes. Issue 12 has the source id `gh-12`."""
        from ..schemas.backlog import github

        return self._import(file, github, progress)

    def export_beads(self, file: str | os.PathLike[str], *, force: bool = False) -> ExportedBacklog:
        """Writes every gap and live proposal as Beads' JSON Lines. Only `force` replaces a file."""
        import json
        from pathlib import Path

        from ..protocol.files import writing_durably

        path = Path(os.path.realpath(os.path.join(self._location.cwd, file)))
        if path.exists() and not force:
            raise BadInput(f"{path} exists: name another file, or add --force to replace it", code="file_exists")
        reply: ExportedBacklog = {"file": str(path), "issues": 0, "problems": []}
        try:
            with writing_durably(path, None) as stream:
                part = {"last": "G0"}
                while (part := self._call("export_issues", after=part["last"]))["items"]:
                    for issue in part["items"]:
                        stream.write(json.dumps(issue, ensure_ascii=False, separators=(",", ":")).encode() + b"\n")
                    reply["issues"] += len(part["items"])
                    reply["problems"] += part["problems"]
        except OSError as error:
            raise BadInput(f"{path}: cannot be written: {error.strerror}") from None
        return reply

    def _import(self, file: str | os.PathLike[str], format: ModuleType, progress: Progress) -> Imported:
        from ..schemas.backlog.reading import read_file

        try:
            export = format.read_export(read_file(file, format.WRITER))
        except BadInput as error:
            raise BadInput(f"{os.fspath(file)}: {error.message}", code=error.code) from None
        entries: list[Entry] = export.entries
        ids = {entry.id for entry in entries}
        reply: Imported = {
            "total": len(entries),
            "imported": 0,
            "open": 0,
            "closed": 0,
            "already_imported": 0,
            "differences": [],
            "dangling": [{"source": it.id, "depends_on": id} for it in entries for id in it.links if id not in ids],
            "skipped": [{"line": it.line, "reason": it.reason, "fault": it.is_fault} for it in export.skipped],
            "ready": 0,
        }
        done = 0
        # Open issues go first, so that they get the short ids.
        for batch in _batches(sorted(entries, key=lambda entry: entry.closed)):
            answer = self._call("import_gaps", issues=[it.fields for it in batch], partial=format.IS_PARTIAL)
            reply["ready"] = answer["ready"]
            for entry, result in zip(batch, answer["items"], strict=True):
                _tally(reply, entry, result, format.TRACKER)
                if progress:
                    progress(done := done + 1, len(entries))
        return reply


def _batches(entries: list[Entry]) -> Iterator[list[Entry]]:
    """As many as fit one transaction and one request. There is always one, so that a missing ledger is noticed."""
    batch: list[Entry] = []
    size_bytes = 0
    for entry in entries:
        if len(batch) == limits.IMPORTED_GAPS or size_bytes + entry.size_bytes > limits.BODY_BYTES:
            yield batch
            batch, size_bytes = [], 0
        batch.append(entry)
        size_bytes += entry.size_bytes
    yield batch


def _tally(reply: Imported, entry: Entry, result: dict[str, Any], tracker: str) -> None:
    gap, outcomes = result["gap"], result["outcomes"]
    if "imported" in outcomes:
        reply["imported"] += 1
        reply["closed" if entry.closed else "open"] += 1
    elif "other_issue" in outcomes:
        reason = f"the id {entry.id} already belongs to {gap}, which has another title and creation time"
        reply["skipped"].append({"line": entry.line, "reason": reason, "fault": True})
    else:
        reply["already_imported"] += 1
        for kind, fields in outcomes.items():
            message = _DIFFERENCES[kind].format(tracker=tracker, fields=", ".join(fields))
            reply["differences"].append(
                {"source": entry.id, "id": gap, "kind": kind, "fields": fields, "message": message}
            )
