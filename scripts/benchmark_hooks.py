"""Times the hooks as `setup claude` installs them, shell included, and a warm read through the MCP SDK's client."""

import argparse
import json
import os
import statistics
import sys
import time
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters
from measuring import PROGRAM, machine, scratch_ledger, time_process
from workledger.client import Ledger

READS = {"status": {}, "who": {"paths": ["held/0/a.py"]}, "show": {"id": "P1"}}


def time_hooks(folder: Path, runs: int) -> dict[str, float]:
    """The cases take turns, so that a change in the machine's load falls on all of them."""
    hooks = json.loads((folder / ".claude/settings.json").read_text())["hooks"]
    command = hooks["PreToolUse"][0]["hooks"][0]["command"]

    def edit(agent: str, file: str) -> float:
        payload = {"cwd": str(folder), "tool_name": "Edit", "tool_input": {"file_path": str(folder / file)}}
        os.environ["WORKLEDGER_AGENT"] = agent
        return time_process(["sh", "-c", command], folder, json.dumps(payload).encode())

    def shell(event: str, line: str) -> float:
        payload = {"hook_event_name": event, "session_id": "one", "tool_name": "Bash", "tool_input": {"command": line}}
        os.environ.pop("WORKLEDGER_AGENT", None)
        return time_process(["sh", "-c", command], folder, json.dumps(payload | {"cwd": str(folder)}).encode())

    opening = {"session_id": "one", "cwd": str(folder), "tool_input": {"file_path": "idle.py"}}
    time_process(["sh", "-c", command], folder, json.dumps(opening).encode())  # the idle agent has work in hand
    rounds = [
        {
            "python -c pass": time_process([sys.executable, "-c", "pass"], folder),
            **{
                f"idle, {moment} `{line}` (at most 2)": shell(event, line)
                for line in ("ls -l", "make test", "git status")
                for moment, event in (("before", "PreToolUse"), ("after", "PostToolUse"))
            },
            "own path (at most 2)": edit("builder", "held/0/a.py"),
            "claim: extends the work in hand (at most 8)": edit("builder", f"src/more_{run}.py"),
            "claim: a new agent's first edit (at most 8)": edit(f"agent-{run}", f"src/first_{run}.py"),
        }
        for run in range(runs)
    ]
    return {name: statistics.median(times[name] for times in rounds) for name in rounds[0]}


async def time_reads(folder: Path, runs: int) -> dict[str, float]:
    medians = {}
    async with Client(StdioServerParameters(command=PROGRAM, args=["mcp", "--as", "reader"], cwd=folder)) as client:
        for tool, arguments in READS.items():
            times = []
            for _ in range(runs + 1):
                started = time.perf_counter()
                if (result := await client.call_tool(tool, arguments)).is_error:
                    raise SystemExit(f"{tool} failed: {result.content}")
                times.append((time.perf_counter() - started) * 1000)
            medians[tool] = statistics.median(times[1:])
    return medians


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=21)
    parser.add_argument("--proposals", type=int, default=200, help="live proposals on the ledger")
    given = parser.parse_args()
    with scratch_ledger() as folder:
        time_process([PROGRAM, "setup", "claude"], folder)
        for number in range(given.proposals):
            Ledger(folder, "builder").propose(f"Work {number}", paths=[f"held/{number}"], take=number == 0)
        print(f"{machine()}; {given.proposals} proposals; medians of {given.runs}")
        hooks = time_hooks(folder, given.runs)
        for name, milliseconds in hooks.items():
            print(f"{name:<46} {milliseconds:7.1f} ms  {milliseconds / hooks['python -c pass']:4.1f} times")
        for tool, milliseconds in anyio.run(time_reads, folder, given.runs * 5).items():
            print(f"{f'MCP {tool} (under 20 ms)':<46} {milliseconds:7.1f} ms")


if __name__ == "__main__":
    main()
