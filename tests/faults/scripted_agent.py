"""An agent that does something at random on each turn, in a worktree of its own, and writes down the answer."""

import random
from contextlib import suppress

from workledger.client import Failure, Refused

FOLDERS = ["docs", "src/a", "src/a/x", "src/a/y", "src/b", "src/b/x", *(f"lib/{n}" for n in range(10))]
MOST_LIVE = 20


class ScriptedAgent:
    def __init__(self, name, project, answers, seed):
        self._worktree, self._answers = project.worktree(name), answers
        self._api, self._onlooker = self._worktree.api(name), self._worktree.api("onlooker")
        self._chance, self._turns = random.Random(f"{seed} {name}"), 0

    def act(self):
        self._turns += 1
        self._text = f"{self._api.agent} text {self._turns}"
        actions = {self._propose: 7, self._advance: 12, self._note: 1, self._withdraw: 1, self._reopen: 1, self._gap: 4}
        actions[self._publish] = 1
        try:
            self._live = self._api.list("live", limit=0)["items"]
            self._chance.choices([*actions], [*actions.values()])[0]() if self._live else self._propose()
        except Failure as failure:
            assert failure.code != "internal", failure.message

    def _write(self, kind, subject, action, *arguments, **options):
        return self._answers.write((self._api.agent, kind, subject), lambda: action(*arguments, **options))

    def _propose(self):
        if len(self._live) >= MOST_LIVE:
            return self._advance()
        chance, text = self._chance, self._text
        terms = {"paths": [chance.choice(FOLDERS)], "queue": chance.random() < 0.4, "body": text}
        stance = chance.choice(["default", "default", "shared", "exclusive"])
        terms |= {"share": stance == "shared", "exclusive": stance == "exclusive"}
        if not terms["queue"] and self._live and chance.random() < 0.7:
            terms["beside"] = [it["id"] for it in self._api.who(*terms["paths"])["items"]]
        if reply := self._write("proposed", text, self._api.propose, text, **terms):
            assert reply["created"]
            self._answers.proposals[reply["id"]] = text, stance

    def _note(self):
        self._write("noted", self._text, self._api.note, self._chance.choice(self._live)["id"], self._text)

    def _withdraw(self, id=None):
        id = id or self._chance.choice(self._live)["id"]
        self._write("withdrawn", id, self._api.withdraw, id, "unneeded")

    def _publish(self):
        self._answers.published.append(self._api.publish())

    def _reopen(self):
        if done := self._api.list("done", limit=5)["items"]:
            self._write("reopened", self._text, self._api.reopen, self._chance.choice(done)["id"], self._text)

    def _advance(self):
        """Mostly what can move, and sometimes what must be refused."""
        movable = [it for it in self._live if it["state"] in ("ready", "submitted", "stuck")]
        work = self._chance.choice(movable if movable and self._chance.random() < 0.9 else self._live)
        if work["state"] == "stuck":
            self._withdraw(work["id"])
        elif work["state"] == "submitted":
            self._judge(work["id"])
        else:
            self._build(work)

    def _build(self, work):
        api, id, roll = self._api, work["id"], self._chance.random()
        will_leave = roll < 0.2  # then its lease must outlast the jumps of the clock
        if not (taken := self._write("taken", id, api.take, id, lease="12h" if will_leave else "60s")):
            return
        self._answers.attempts.append(attempt := (id, taken["attempt"]))
        if will_leave:
            self._leave(*attempt)
        elif roll < 0.8:
            self._submit(taken)
        elif roll < 0.9:
            self._write("attempt_ended", id, api.release, id)

    def _submit(self, work):
        id, attempt = work["id"], work["attempt"]
        file = self._answers.files[id, attempt] = f"{work['paths'][0]}/{id}.{attempt}.txt"
        self._worktree.git("checkout", "--quiet", "--detach", "origin/main")
        self._worktree.commit({file: self._text}, f"{self._text}\n\n{work['trailer']}")
        self._write("submitted", id, self._api.submit, id)

    def _leave(self, id, attempt):
        """As a conversation's hooks do when it ends, and when it is resumed."""
        conversation = self._api._as((self._api.agent, True))
        conversation._leave()
        attempts = self._onlooker.show(id)["attempts"]
        outcome = next(it["outcome"] for it in attempts if it["attempt"] == attempt)
        assert outcome in ("paused", "withdrawn"), outcome
        if outcome == "paused":
            self._answers.paused.add((id, attempt))
            if self._chance.random() < 0.5:
                conversation._call("start_conversation")
                self._write("attempt_ended", id, self._api.release, id)

    def _judge(self, id):
        api, roll = self._api, self._chance.random()
        if roll < 0.35:
            self._write("approved", id, api.approve, id)
        elif roll < 0.45:
            self._write("rework", self._text, api.reject, id, self._text, rework=True)
        elif roll < 0.5:
            self._write("attempt_ended", id, api.reject, id, self._text)
        else:
            with suppress(Refused):
                if api.land(id)["items"][0]["outcome"] == "landed":
                    now = api.show(id)
                    self._answers.landed |= {(id, now["attempt"])} if now["state"] == "done" else set()

    def _gap(self):
        api, chance, text = self._api, self._chance, self._text
        gaps = api.gaps(limit=0)["items"][-8:]
        if not gaps or chance.random() < 0.2:
            return self._write("gap_reported", text, api.report_gap, text)
        id = chance.choice(gaps)["id"]
        changes = [
            lambda: api.amend(id, title=text, priority=chance.randrange(5)),
            lambda: api.close_gap(id, reason=chance.choice([None, text])),
            lambda: api.reopen_gaps([id]),
            lambda: api.defer_gaps([id], chance.choice([None, "2h"])),
        ]
        if chance.random() < 0.2:
            return self._write("noted", text, api.note, id, text)
        self._write("gap_changed", id, chance.choice(changes))
