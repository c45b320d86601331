"""Every answer that the scripted agents got, and what the ledger and the target must hold afterwards.

Each acknowledged write is there once, no refused one is, and one that was reported as a failure is there at most once.
"""

import threading
from collections import Counter
from itertools import groupby

from workledger.client import BadInput, Failure, NotFound, Refused
from workledger.ledger.abi import Call

UNASKED = {"member_added", "renewed", "paused", "accepted", "gap_opened", "founded", "configured"}
KNOWN_BY_TEXT = {"proposed", "noted", "gap_reported", "reopened", "rework"}
# One call may give any of several events. `approve` gives `landed` if the work was approved and has been merged.
SAME_CALL = {"landed": "approved", **dict.fromkeys(("gap_amended", "gap_closed", "gap_reopened"), "gap_changed")}


class Answers:
    def __init__(self):
        self.acknowledged, self.in_doubt = Counter(), Counter()  # of (agent, kind of event, its text or subject)
        self.proposals = {}  # title and stance, by id
        self.attempts = []  # (id, number), for each take
        self.files = {}  # that each (id, attempt) committed
        self.paused, self.landed = set(), set()  # of (id, attempt)
        self.published = []  # each reply
        self._lock = threading.Lock()

    def write(self, identity, action):
        """The reply, or None if it was refused or failed."""
        refusal = (identity[0], "refused", identity[2]) if identity[1] == "proposed" else None
        try:
            reply = action()
        except (Refused, NotFound, BadInput):
            reply, outcome, identities = None, self.acknowledged, [refusal]
        except Failure as failure:
            assert failure.code != "internal", failure.message
            reply, outcome, identities = None, self.in_doubt, [identity, refusal]
        else:
            outcome, identities = self.acknowledged, [identity]
        with self._lock:
            outcome.update(filter(None, identities))
        return reply

    def count(self):
        with self._lock:
            return self.acknowledged.total()

    def by_kind(self):
        kinds = Counter(kind for _, kind, _ in self.acknowledged.elements())
        stances = Counter(stance for _, stance in self.proposals.values())
        return (
            kinds + stances + Counter(paused=len(self.paused), landed=len(self.landed), published=len(self.published))
        )

    def check(self, api, node, remote):
        """`api` and `node` are of a new process's view of the ledger."""
        api.sync()
        log, proposals = api.log(limit=0)["items"], api.list(limit=0)["items"]
        transactions = groupby(filter(_was_asked_for, log), lambda event: event["block"])
        written = Counter(_identity(next(events)) for _, events in transactions)
        assert self.acknowledged - written == Counter(), "lost"
        assert written - self.acknowledged - self.in_doubt == Counter(), "doubled, or written though refused"
        assert len(set(self.attempts)) == len(self.attempts), "two takers were given one attempt"
        assert self.proposals.items() <= {it["id"]: (it["title"], it["stance"]) for it in proposals}.items()
        assert [it["state"] for it in proposals] == [
            node.contracts.call(Call("WorkLedger", "stateOf", (number + 1,))) for number in range(len(proposals))
        ]
        self._check_pauses(log)
        self._check_landings(log, remote)
        _check_never_built_at_once(log, {it["id"]: it for it in proposals})
        gaps, ready = api.gaps(limit=0)["items"], api.ready(limit=0)
        api.reindex()
        assert (api.list(limit=0)["items"], api.log(limit=0)["items"]) == (proposals, log)
        assert (api.gaps(limit=0)["items"], api.ready(limit=0)) == (gaps, ready)

    def check_published(self, api, follower, remote):
        """No kill keeps the next publish from working, and a new clone then gets the whole ledger."""
        last = api.publish()
        assert {it["commit"] for it in self.published} <= set(remote.git("rev-list", last["ref"]).split())
        assert (last["missing"], api.audit(*{it["anchor"] for it in self.published})["faults"]) == ([], [])
        assert follower.log(limit=0)["items"] == api.log(limit=0)["items"]

    def _check_pauses(self, log):
        last, pauses = {}, set()
        for event in (it for it in log if it["event"] in ("paused", "renewed")):
            assert (last.get(_attempt(event)), event["event"]) != ("paused", "paused"), "paused twice"
            last[_attempt(event)] = event["event"]
            pauses |= {_attempt(event)} if event["event"] == "paused" else set()
        assert self.paused <= pauses, "a pause was lost"

    def _check_landings(self, log, remote):
        on_target = set(remote.git("ls-tree", "-r", "--name-only", "main").splitlines())
        latest, accepted = {}, set()
        for event in log:
            if event["event"] == "submitted":
                latest[event["subject"]] = _attempt(event)
            elif event["event"] == "accepted":
                accepted.add(latest[event["subject"]])
        assert self.landed <= accepted, "a landing was lost"
        assert [it for it in accepted if self.files[it] not in on_target] == [], "done, and not on the target"
        merged = [line.split()[1] for line in remote.git("log", "--merges", "--format=%P", "main").splitlines()]
        assert len(set(merged)) == len(merged), "merged twice"


def _attempt(event):
    return event["subject"], event["details"]["attempt"]


def _was_asked_for(event):
    is_takeover = event["details"].get("outcome") in ("lapsed", "paused")
    return event["event"] not in UNASKED and not is_takeover and event["agent"].startswith("agent")


def _identity(event):
    kind = event["event"]
    if kind == "refused":
        return event["agent"], kind, event["summary"].partition(": ")[2].partition(" (")[0]
    return event["agent"], SAME_CALL.get(kind, kind), event["summary" if kind in KNOWN_BY_TEXT else "subject"]


def _check_never_built_at_once(log, proposals):
    """Unless one has named the other, or a stance lets them. Reopening work ends no attempt that began after it."""
    in_hand, named, already_running = {}, set(), {}

    def may_go_beside(newer, holder):
        stance = proposals[holder]["stance"]
        has_seen = (newer, holder) in named or proposals[newer]["stance"] == "shared"
        return stance == "shared" or (stance == "default" and has_seen)

    def overlap(*ids):
        shorter, longer = sorted(proposals[id]["paths"][0] + "/" for id in ids)
        return longer.startswith(shorter)

    for event in log:
        id = event["subject"]
        if event["event"] == "stance":
            named |= {(id, other) for other in event["summary"].partition("beside ")[2].split(", ")}
        elif event["event"] == "reopened":
            already_running[id] = set(in_hand.values())
        elif event["event"] == "taken":
            others = [it for it, attempt in in_hand.items() if attempt not in already_running.get(id, ())]
            assert not [it for it in others if overlap(id, it) and not may_go_beside(id, it) | may_go_beside(it, id)]
            in_hand[id] = _attempt(event)
        elif event["event"] in ("attempt_ended", "accepted", "withdrawn"):
            in_hand.pop(id, None)
