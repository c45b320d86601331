"""Keeps labels, links and each gap's standing in step with the events, so that asking what is ready reads no graph."""

from ...ledger.names import fold_name
from ...protocol.replies import Standing
from ...schemas.records import GapRecord, ProposalRecord
from . import gaps
from .index import Index

_FOREVER = gaps.LATEST_DATE + 1

# What Beads itself never offers, and the two kinds of record by which it tracks other issues.
_NOT_WORK_TYPES = {"agent", "role", "rig", "message", "gate", "molecule", "merge-request", "convoy", "event"}
_NOT_WORK_LABELS = {f"gt:{kind}" for kind in _NOT_WORK_TYPES}  # older exports have these in place of the type
_NOT_WORK_STATUSES = ("pinned", "template", "ephemeral")


def not_work_kind(gap: GapRecord) -> str | None:
    """The type, label or status that says that a gap is no work."""
    marks = [*_NOT_WORK_TYPES & {gap.type}, *sorted(_NOT_WORK_LABELS.intersection(gap.labels))]
    return next(iter(marks), gap.status if gap.status in _NOT_WORK_STATUSES else None)


def own_standing(gap: GapRecord) -> Standing:
    """As far as the gap's own fields say. A status that a team made up, such as `review`, counts as in hand."""
    if not_work_kind(gap):
        return "not_work"
    if gap.status in ("blocked", "deferred"):
        return "blocked" if gap.status == "blocked" else "deferred"
    return "in_hand" if gap.assignee or gap.status != "open" else "ready"


class Readiness:
    def __init__(self, index: Index) -> None:
        self._index = index

    def arrived(self, name: str, portable_id: str) -> None:
        """Links that dangled lead to this gap from now on. Follow it with `changed`."""
        statement = "UPDATE links INDEXED BY links_dangling SET target = ? WHERE reference = ? AND target IS NULL"
        self._index.run(statement, name, portable_id)

    def changed(self, name: str, record: GapRecord | ProposalRecord) -> None:
        """After a gap's or a proposal's fields changed, or it opened, closed, or was claimed or given up."""
        index, is_live = self._index, self._is_live(name)
        index.run("DELETE FROM labels WHERE item = ?", name)
        for label in record.labels:
            index.insert("labels", label=fold_name(label), item=name)

        former = index.rows("DELETE FROM links WHERE item = ? RETURNING kind, target", name)
        parents = [target for kind, target in former if kind == "parent"]
        blockers = record.blockers if isinstance(record, GapRecord) else []
        for kind, references in (("parent", record.parents), ("blocker", blockers)):
            for reference in references:
                target = gaps.named(index, reference)
                lives = {"item_live": is_live, "target_live": self._is_live(target)}
                index.insert("links", item=name, kind=kind, reference=reference, target=target, **lives)
                parents += [target] if kind == "parent" else []

        turned = "UPDATE links SET target_live = ?2 WHERE target = ?1 AND target_live != ?2 RETURNING item"
        self.settle([*sorted(index.column(turned, name, is_live)), *filter(None, parents), name])

    def settle(self, names: list[str]) -> None:
        """Works out these gaps' standing again, and that of the children to which they pass a change on."""
        pending = list(dict.fromkeys(names))
        while pending:
            if (name := pending.pop()).startswith("G") and self._settle(name):
                pending += gaps.linked_to(self._index, name, "parent", only_live=True)

    def _settle(self, name: str) -> bool:
        """Whether what its children inherit has changed."""
        index, id = self._index, int(name[1:])
        (gap,) = index.rows(
            """SELECT closed, holder, own_standing, defer_until, standing, blocked, ready_at,
                EXISTS (SELECT 1 FROM links WHERE item = ?2 AND kind = 'blocker' AND target_live) AS waits,
                EXISTS (SELECT 1 FROM links WHERE target = ?2 AND kind = 'parent' AND item_live = 1) AS has_children
            FROM gaps CROSS JOIN keys USING (key) WHERE id = ?1""",
            id,
            name,
        )
        parents = index.rows(
            "SELECT blocked, ready_at FROM links CROSS JOIN gaps ON id = substr(target, 2) "
            "WHERE item = ? AND kind = 'parent' AND target GLOB 'G*'",
            name,
        )
        own = gap["own_standing"]
        blocked = bool(gap["waits"]) or any(parent["blocked"] for parent in parents)
        ready_at = max([_FOREVER if own == "deferred" else gap["defer_until"], *(it["ready_at"] for it in parents)])
        if gap["closed"]:
            blocked, ready_at = False, 0
        reasons = {
            "closed": gap["closed"],
            "claimed": gap["holder"],
            "not_work": own == "not_work",
            "blocked": blocked or own == "blocked",
            "deferred": ready_at == _FOREVER,
            "in_hand": own == "in_hand",
            "parent": gap["has_children"],
        }
        standing = next((reason for reason, holds in reasons.items() if holds), "ready")
        is_passed_on = (blocked, ready_at) != (gap["blocked"], gap["ready_at"])
        if is_passed_on or standing != gap["standing"]:
            index.update("gaps", id, standing=standing, blocked=blocked, ready_at=ready_at)
        if standing != gap["standing"]:
            index.run("UPDATE standings SET gaps = gaps - 1 WHERE standing = ?", gap["standing"])
            index.run("INSERT INTO standings VALUES (?, 1) ON CONFLICT DO UPDATE SET gaps = gaps + 1", standing)
        return is_passed_on

    def _is_live(self, name: str | None) -> bool:
        if not name:
            return False
        live = "NOT closed FROM gaps" if name.startswith("G") else "phase NOT IN ('done', 'withdrawn') FROM proposals"
        return bool(self._index.value(f"SELECT {live} WHERE id = ?", int(name[1:])))
