"""The arms with a ledger. Every verdict comes from a real daemon, its edit hook and `land`."""

import re
from pathlib import Path
from typing import Any

import tomlkit
from edit_hook import EditHook
from measuring import daemon_process
from workledger.client import Ledger, Refused, TaskId

from .agent import Agent
from .clock import Turns
from .plain import CHECK, PlainGit
from .tasks import INTERFACE, Edit, Piece, Step, Task


class OwnFiles(PlainGit):
    """The default stance: work that overlaps is refused, and then queued."""

    def __init__(self, task: Task, target: Path) -> None:
        super().__init__(task, target)
        self._owner = Ledger(target, "owner")
        self._pieces: dict[str, Piece] = {}  # by proposal
        self._ids: dict[tuple[Agent, Piece], str] = {}  # what each agent has taken, or has seen ready
        self._gaps: dict[Piece, str] = {}

    def open(self) -> None:
        (self.target / "workledger.toml").write_text(tomlkit.dumps({"checks": {"compiles": CHECK}}))
        (task_file := self.target / "task.toml").write_text(tomlkit.dumps(self.task.definition))
        self._owner.init()
        self._hook = EditHook.install(self.target)
        self._owner.start_run(task_file, TaskId.from_task(task_file))

    def close(self) -> None:
        self._owner.stop_daemon()

    def server_cpu_seconds(self) -> float:
        return sum(daemon_process(self.target).cpu_times()[:4])

    def look(self, agent: Agent) -> tuple[list[Piece], set[str]]:
        live = self._ledger(agent).list("live", limit=0)["items"]
        ready = {self._pieces[it["id"]]: it["id"] for it in live if it["state"] == "ready"}
        self._ids = {key: id for key, id in self._ids.items() if key[0] is not agent}
        self._ids |= {(agent, piece): id for piece, id in ready.items()}
        return list(ready), {proposal["title"] for proposal in live}

    def claim(self, agent: Agent, piece: Piece) -> Turns[bool]:
        if (agent, piece) in self._ids:
            return (yield from self.resume(agent, piece))
        for more in ({}, {"queue": True}):
            yield agent.turn()
            try:
                proposal = self._ledger(agent).propose(agent.title(piece), **self._terms(agent, piece) | more)
            except Refused as refusal:
                if refusal.code not in ("overlap", "duplicate", "delivered", "unneeded"):
                    raise
                self.counts["refused"] += 1
                if refusal.code != "overlap":
                    break
            else:
                self.counts["proposals"] += 1
                self._pieces[proposal["id"]], self._ids[agent, piece] = piece, proposal["id"]
                return proposal["state"] == "ready" and self._take(agent, piece)  # as `propose --take` does
        agent.left_alone.add(piece)
        return False

    def steps_left(self, agent: Agent, piece: Piece) -> tuple[Step, ...]:
        return piece.steps[self._ledger(agent).show(self._ids[agent, piece])["milestone"] if piece.publishes else 0 :]

    def resume(self, agent: Agent, piece: Piece) -> Turns[bool]:
        yield agent.turn()
        return self._take(agent, piece)

    def report_gap(self, agent: Agent, piece: Piece, gap: Piece) -> Turns[None]:
        yield agent.turn()
        found_in = self._ids[agent, piece]
        self._gaps[gap] = self._ledger(agent).report_gap(gap.title, paths=[gap.path], found_in=found_in, blocks=True)[
            "id"
        ]

    def clear_edit(self, agent: Agent, piece: Piece, edit: Edit) -> Turns[None]:
        fields = {"content": edit.new} if edit.old is None else {"old_string": edit.old, "new_string": edit.new}
        while (answer := self._hook.ask(agent.name, agent.worktree, edit.file, **fields)).is_blocked:
            if not (others := re.findall(r"--resolves (P\d+)", answer.text)):
                raise RuntimeError(answer.text)
            self.counts["refused_later"] += 1
            yield agent.turn()
            self._ledger(agent).amend(self._ids[agent, piece], resolves=others)
            yield agent.turn()

    def drop(self, agent: Agent, piece: Piece) -> None:
        self._owner.withdraw(self._ids[agent, piece], "duplicate")
        self.counts["withdrawals"] += 1

    def land(self, agent: Agent, piece: Piece, step: Step) -> bool:
        ledger, id = self._ledger(agent), self._ids[agent, piece]
        ledger.submit(id)
        (result,) = ledger.land(id)["items"]
        if result["outcome"] not in ("landed", "conflict"):
            raise RuntimeError(result)
        return result["outcome"] == "landed"

    def _terms(self, agent: Agent, piece: Piece) -> dict[str, Any]:
        """An agent that has its own title for a piece has its own key too. Only the interface has a given name."""
        key = INTERFACE if piece.publishes else "work:" + "-".join(re.findall(r"\w+", agent.title(piece)))
        return {
            "paths": [piece.path],
            "provides": [key],
            "needs": [INTERFACE] if piece.needs else [],
            "key_results": [piece.key_result] if piece.key_result else [],
            "fixes": [self._gaps[piece]] if piece in self._gaps else [],
        }

    def _take(self, agent: Agent, piece: Piece) -> bool:
        try:
            self._ledger(agent).take(self._ids[agent, piece])
        except Refused as refusal:
            if refusal.code not in ("taken", "not_ready"):
                raise
            self.counts["refused_later"] += 1
            return False
        return True

    def _ledger(self, agent: Agent) -> Ledger:
        return Ledger(agent.worktree, agent.name)


class OneQueue(OwnFiles):
    """Every proposal claims the whole repository, and queues. The fix of a gap goes first, as all wait for it."""

    def _terms(self, agent: Agent, piece: Piece) -> dict[str, Any]:
        live = self._ledger(agent).list("live", limit=0)["items"] if piece in self._gaps else []
        return super()._terms(agent, piece) | {"paths": ["."], "queue": True, "before": [it["id"] for it in live]}


class SharedFiles(OwnFiles):
    """Every proposal has `--share`. An agent whose edit is refused goes on, and resolves the conflict as it lands."""

    def _terms(self, agent: Agent, piece: Piece) -> dict[str, Any]:
        return super()._terms(agent, piece) | {"share": True}
