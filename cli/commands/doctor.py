"""`doctor`."""

from pathlib import Path

from ...agents.doctor import Diagnosis, diagnose
from ..command import Call, Reply, argument, command
from ..screen import Screen, Styled
from .integration import named_tools, worktree_root


@command(
    "doctor",
    argument("tools", nargs="*", metavar="TOOL", help="only these (default: git, and the programs that are set up)"),
    examples=["doctor", "doctor codex --json"],
)
def doctor(call: Call) -> Reply:
    """It gives the fix for each fault, exits 1 if there is one, and changes no file."""
    diagnosis = diagnose(worktree_root(), Path.cwd(), named_tools(call.arguments.tools))
    _report(call.out, diagnosis)
    call.exit_code = 0 if diagnosis["ok"] else 1
    return diagnosis


def _report(out: Screen, diagnosis: Diagnosis) -> None:
    worktree, notes = None, {}
    for item in diagnosis["items"]:
        if item["worktree"] != worktree:
            out.line(Styled(worktree := item["worktree"], "bold"))
        faults = [finding for finding in item["findings"] if finding["severity"] != "note"]
        notes |= {finding["message"]: finding["fix"] for finding in item["findings"] if finding not in faults}
        doubt = "cannot tell" if any(it["severity"] == "unknown" for it in faults) else "guarded in part"
        state = Styled(doubt, "yellow") if faults else Styled("guarded", "green")
        out.line(f"  {item['tool']:<9}", state if item["runs"] else Styled("NOT GUARDED", "red"))
        for fault in faults:
            out.line("    ", fault["message"])
            out.line("    fix: ", Styled(fault["fix"], "cyan"))
    notes |= {f"{tool} is installed, and not set up": f"workledger setup {tool}" for tool in diagnosis["not_set_up"]}
    for message, fix in notes.items():
        out.commands(f"Note: {message}.", [fix])
