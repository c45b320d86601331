"""A proposal in full, as `show` and `take` print it."""

from __future__ import annotations

from . import gap_details, views
from .screen import Screen, Styled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..client.replies import Attempt, Attention, Briefing, Interface, Proposal


_OUTCOMES = {"lapsed": "its lease ran out", "paused": "its agent exited", "returned": "rejected at no cost"}
_SETBACKS = {"rework": "sent back", "returned": _OUTCOMES["returned"]}


def taken(out: Screen, briefing: Briefing, agent: str | None, start: tuple[str, list[str]] | None = None) -> None:
    """`start` is what to do before building, and its commands."""
    details(out, briefing)
    out.line()
    if start:
        out.commands(*start)
    if briefing["trailer"]:
        out.line("End your commit messages with this line, so that the work is found after a squash:")
        out.line("  ", briefing["trailer"])
    out.commands("When it is committed:", [views.as_agent(f"workledger submit {briefing['id']}", agent)])


def details(out: Screen, briefing: Briefing) -> None:
    failures = briefing["failures"]
    shows_approvals = (briefing["verifiers"] > 1 or briefing["approvals"]) and briefing["state"] != "done"
    out.fields(
        [
            ("author", briefing["author"]),
            ("run", briefing["run"]),
            ("priority", briefing["priority"]),
            *views.claims(briefing),
            ("milestone", _milestones(briefing)),
            ("builder", briefing["builder"] and f"{briefing['builder']}, attempt {briefing['attempt']}"),
            ("attempt", [attempt_line(attempt) for attempt in briefing["attempts"] if _is_worth_telling(attempt)]),
            ("builds on", briefing["on"] and briefing["on"]["id"]),
            ("saved edits", _saved_edits(briefing)),
            ("lease ends", briefing["lease_expires"]),
            ("failures", f"{failures} of {briefing['max_attempts']} allowed" if failures else None),
            ("approvals", f"{briefing['approvals']} of {briefing['verifiers']}" if shows_approvals else None),
            ("must pass", ", ".join(briefing["required_checks"])),
            ("waiting", [Styled(wait["message"], "yellow") for wait in briefing["waiting_on"]]),
            ("unblocks", ", ".join(briefing["dependents"])),
            *submission(out, briefing),
            ("doubt", [Styled(doubt, "yellow") for doubt in (briefing["submission"] or {}).get("doubts", [])]),
            ("flagged", [Styled(flag, "yellow") for flag in briefing["flags"]]),
            ("problem", [Styled(problem, "red") for problem in briefing["problems"]]),
            ("body", briefing["body"] if out.verbose else None),
        ]
    )
    if briefing["body_text"]:
        out.heading("Description")
        out.block(briefing["body_text"], "  ")
    for gap in briefing["gaps"]:
        gap_details.fixed(out, gap, briefing["body"])
    for note in briefing["notes"]:
        out.heading(f"Note from {note['agent']}, {note['time']}")
        out.block(note["text"], "  ")
    for setback in briefing["rejections"]:
        outcome = _SETBACKS.get(setback["outcome"], setback["outcome"])
        out.heading(f"Attempt {setback['attempt']} {outcome} ({setback['agent']}, {setback['time']})")
        out.block(setback["text"], "  ")
    for needed in briefing["interfaces"]:
        out.line()
        interface(out, needed)


def attention(out: Screen, items: list[Attention], total: int = 0) -> None:
    if items:
        out.heading("Needs a person")
    for item in items:
        out.line("  ", Styled(item["why"], "green" if item["kind"] == "land" else "yellow"))
        for step in item["next"]:
            out.line("    ", Styled(step, "cyan"))
    if total > len(items):
        out.line(Styled(f"  {total - len(items):,} more: `workledger board` lists them all.", "dim"))


def attempt_line(attempt: Attempt) -> str:
    """Who built it and how it ended, then where its work is."""
    worktree, commit, landed = attempt["worktree"], attempt["commit"], attempt["landed"]
    parts = [
        f"{attempt['attempt']} by {attempt['builder']}",
        attempt["outcome"] and _OUTCOMES.get(attempt["outcome"], attempt["outcome"]),
        landed and f"landed as {landed[:7]}",
        attempt["branch"] and f"branch {attempt['branch']}",
        commit and not landed and f"commit {commit[:7]}",
        "its worktree is gone" if attempt["worktree_gone"] else worktree and f"in {worktree}",
        f"last active {attempt['last_activity']}",
    ]
    return ", ".join(filter(None, parts))


def _saved_edits(briefing: Briefing) -> list[str]:
    if not (saved := briefing["saved_edits"]):
        return []
    return [f"of attempt {saved['attempt']}, kept until {saved['until']}. To get them back:", saved["restore"]]


def submission(out: Screen, briefing: Briefing) -> list[tuple[str, object]]:
    if not (submitted := briefing["submission"]):
        return []
    commit = submitted["commit"]
    published = [
        f"{item['name']}, with a stub for INTERFACE.md" if item["stub"] else item["name"]
        for item in submitted["interfaces"]
    ]
    return [
        ("commit", commit if out.verbose or not commit else commit[:7]),
        ("publishes", published),
        ("result", submitted["result"] if out.verbose else None),
        ("verification", submitted["verifications"]),
        ("submission", submitted["hash"] if out.verbose else None),
    ]


def interface(out: Screen, interface: Interface) -> None:
    stub = "; its document is a stub" if interface["stub"] else ""
    title = f"Interface {interface['name']}, version {interface['version']}"
    out.line(Styled(title, "bold"), f" (from {interface['proposal']}{stub})")
    if out.verbose:
        out.fields([("hash", interface["hash"])])
    out.block(interface["document"], "  ")
    for source in interface["sources"]:
        out.heading(source["path"])
        out.block(source["content"], "  ")


def _is_worth_telling(attempt: Attempt) -> bool:
    return bool(attempt["outcome"] or attempt["commit"] or attempt["last_activity"] != attempt["began_at"])


def _milestones(proposal: Proposal) -> list[str]:
    """The milestones with the present one marked; nothing where there is only the usual one."""
    titles = dict(enumerate(proposal["milestones"], 1))
    if proposal["milestone"] == 0:
        titles = {0: "Publish the interface", **titles}
    elif len(titles) < 2:
        return []
    present = None if proposal["state"] in ("done", "withdrawn") else proposal["milestone"]
    return [f"{number}. {title}" + ("  <- now" if number == present else "") for number, title in titles.items()]
