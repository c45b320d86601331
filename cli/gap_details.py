"""A gap in full, as `show` and `take` print it."""

from __future__ import annotations

from . import views
from .screen import Screen, Styled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..client.replies import GapDetail

_SHOWN_ELSEWHERE = ("comments", "issue_type", "assignee", "parent", "defer_until")


def shown(out: Screen, gap: GapDetail) -> None:
    out.line(Styled(gap["id"], "bold"), f": {gap['title']} (", views.state_of(gap), ")")
    out.fields(
        [
            ("not offered", gap["why_not_ready"] and Styled(gap["why_not_ready"], "yellow")),
            ("closed", gap["close_reason"]),
            ("reported by", None if gap["source"] else ", ".join(gap["reporters"])),
            ("imported" if gap["source"] else "reported", gap["created_at"]),
            ("priority", gap["priority"]),
            *views.kinds(gap),
            ("paths", gap["paths"]),
            ("assignee", gap["assignee"]),
            ("proposal", gap["proposal"]),
            ("depends on", views.advice(gap["depends_on"])),
            ("blocks", ", ".join(gap["blocks"] + gap["dependents"])),
            ("source", gap["source"]),
            ("problem", [Styled(problem, "red") for problem in gap["problems"]]),
            ("body", gap["body"] if out.verbose else None),
        ]
    )
    if gap["body_text"]:
        out.heading("Description")
        out.block(gap["body_text"], "  ")
    if gap["children"]:
        out.heading(f"Children: {views.progress(gap)}")
        out.table([views.similar_row(child) for child in gap["children"]], indent="  ")
    _comments(out, gap)
    if details := {name: value for name, value in gap["details"].items() if name not in _SHOWN_ELSEWHERE}:
        out.heading("As it was imported")
        out.fields((name.replace("_", " "), value.splitlines()) for name, value in details.items())


def fixed(out: Screen, gap: GapDetail, proposal_body: str) -> None:
    """For the builder of a proposal that fixes it. A text that is the proposal's own is not printed twice."""
    fields = [("depends on", views.advice(gap["depends_on"])), ("assignee", gap["assignee"])]
    text = gap["body_text"] if gap["body"] != proposal_body else None
    if text or any(value for _, value in fields):
        out.heading(f"{gap['id']}{f' ({source})' if (source := gap['source']) else ''}: {gap['title']}")
        out.fields(fields)
    if text:
        out.block(text, "  ")
    _comments(out, gap)


def _comments(out: Screen, gap: GapDetail) -> None:
    for note in gap["notes"]:
        out.heading(
            ", ".join(filter(None, (f"Comment on {gap['id']} from {note['agent'] or 'someone'}", note["time"])))
        )
        out.block(note["text"], "  ")
