"""The ledger's rules, stated a second time and as plainly as possible. It imports nothing of the product.

Each operation takes the Python API's arguments. It gives the set of every refusal code that applies, of which the
ledger may name any one, and changes nothing unless that set is empty.
"""

import copy
import pickle
import re
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

OWNER = "owner"
DAY_SECONDS = 24 * 3600
SHARED = {"changelog.md"}


def plain(text):
    return re.sub(r"[ _-]", "", text.lower())


def key_of(text):
    return text.removeprefix("gap:") if re.fullmatch(r"(gap:)?G\d+", text) else plain(text)


def overlap(ours, theirs):
    def parts(path):
        return [] if path == "." else re.split("/|::", path)

    pairs = ((parts(one), parts(other)) for one in ours - SHARED for other in theirs - SHARED)
    return any(one[: len(other)] == other[: len(one)] for one, other in pairs)


def mingle(one, other):
    """Whether their stances let them overlap, unasked."""
    return "shared" in (one.stance, other.stance) and "exclusive" not in (one.stance, other.stance)


def codes(**applies):
    return {code for code, does in applies.items() if does}


@dataclass
class Work:
    id: str
    author: str
    title: str = ""
    request: object = None
    run: str = "none"
    key_results: tuple = ()
    paths: set = field(default_factory=set)
    provides: set = field(default_factory=set)
    needs: set = field(default_factory=set)
    after: set = field(default_factory=set)
    stance: str = "default"
    beside: set = field(default_factory=set)  # who has agreed to overlap it, or it them
    priority: int = 2
    milestone: int = 1
    last_milestone: int = 1
    max_attempts: int = 3
    verifiers: int = 1
    phase: str = "open"  # or building, submitted, done, withdrawn
    attempt: int = 0
    failures: int = 0
    builder: str | None = None
    lease_seconds: int = 0
    lease_end: int = 0
    touched: int = 0
    flagged: bool = False
    base: tuple = ()  # the work that its latest attempt was started on, and that work's milestone
    follows_base: bool = False  # it is told what becomes of its base, until that is first accepted
    taken: dict = field(default_factory=dict)  # each agent's latest attempt
    built_by: set = field(default_factory=set)
    approved_by: set = field(default_factory=set)
    offered: dict = field(default_factory=dict)  # interface sources, as submitted
    published: dict = field(default_factory=dict)

    @property
    def is_live(self):
        return self.phase not in ("done", "withdrawn")

    @property
    def is_in_hand(self):
        return self.phase in ("building", "submitted")

    @property
    def interfaces(self):
        return {key for key in self.provides if key.startswith("interface:")}


@dataclass
class Gap:
    title: str
    closed: bool = False


class Facts:
    """What is so, and what follows from it."""

    def __init__(self, now):
        self.now = now
        self.works = {}
        self.gaps = {}
        self.unmet_key_results = {}  # of open runs
        self.run_count = 0
        self.delivered_by = {}
        self.versions = {}
        self.sources = {}  # the interfaces in the workspace

    @property
    def live(self):
        return [work for work in self.works.values() if work.is_live]

    def holder(self, key):
        return next((work for work in self.live if key in work.provides), None)

    def interface(self, key):
        providers = [self.holder(key), self.works.get(self.delivered_by.get(key))]
        return next((work.published[key] for work in providers if work and key in work.published), None)

    def unmet(self, work):
        def is_there(key):
            return key in self.delivered_by or self.interface(key) or (key in self.gaps and self.gaps[key].closed)

        needs = {key for key in work.needs - work.provides if not is_there(key)}
        return needs | {id for id in work.after if self.works[id].is_live}

    def bases(self, work):
        """The unaccepted work under its latest attempt, nearest first."""
        base = work.base and self.works[work.base[0]]
        return [base.id, *self.bases(base)] if base and base.is_live and base.milestone <= work.base[1] else []

    def ahead(self, work):
        found = (self.works.get(target) or self.holder(target) for target in self.unmet(work))
        return {other.id for other in found if other}

    def waits_beyond(self, work, bases):
        found = (self.works.get(target) or self.holder(target) for target in self.unmet(work))
        return any(not other or other.id not in bases for other in found)

    def behind(self, id):
        """All that wait for it, directly or not."""
        waits, found = {work.id: self.ahead(work) for work in self.live}, set()
        while more := {other for other, ahead in waits.items() if ahead & {id, *found}} - found:
            found |= more
        return found

    def has_cycle(self):
        try:
            TopologicalSorter({work.id: self.ahead(work) for work in self.live}).prepare()
        except CycleError:
            return True
        return False

    def state(self, work, bases=()):
        has_lapsed = work.phase == "building" and self.now >= work.lease_end
        if work.phase != "open" and not has_lapsed:
            return work.phase
        if work.failures + has_lapsed >= work.max_attempts:
            return "stuck"
        return "waiting" if self.waits_beyond(work, bases) else "ready"

    def ready(self):
        works = [work for work in self.live if self.state(work) == "ready"]
        return [work.id for work in sorted(works, key=lambda work: (work.priority, -len(self.behind(work.id))))]

    def unclaimed(self):
        served = {(work.run, name) for work in self.live for name in work.key_results}
        asked = [name for run, names in self.unmet_key_results.items() for name in names if (run, name) not in served]
        needed = {key for work in self.live for key in self.unmet(work) - work.after}
        keys = needed | {id for id, gap in self.gaps.items() if not gap.closed}
        return sorted([*map(plain, asked), *(plain(key) for key in keys if not self.holder(key))])

    def gap_state(self, id):
        return "closed" if self.gaps[id].closed else "claimed" if self.holder(id) else "open"


class Rules(Facts):
    def apply(self, operation, agent, **arguments):
        """The refusal codes, and the ledger after the operation. This one is left as it was."""
        new = pickle.loads(pickle.dumps(self))  # a deep copy, many times quicker
        if "id" in arguments and arguments["id"] in new.works:
            arguments["work"] = new.works[arguments.pop("id")]
        refusals = getattr(new, operation)(agent, **arguments) or set()
        if refusals == {"no_interface"}:  # the one refusal that counts as an attempt
            return refusals, new
        if refusals:
            return refusals, self
        for work in new.live:
            if work.id in self.works and self.unmet(self.works[work.id]) - new.unmet(work):
                work.touched = new.now  # the time that it waited is not neglect
            is_held = work.builder == agent and new.state(work) == "building"
            if is_held and work.lease_end - new.now < work.lease_seconds / 2:
                new._lease(work, work.lease_seconds)
        return refusals, new

    def propose(self, agent, title, run, key_results=(), milestones=(), max_attempts=3, verifiers=1, **terms):
        work = Work(f"P{len(self.works) + 1}", agent, run=run, key_results=key_results)
        work.last_milestone, work.max_attempts, work.verifiers = len(milestones) or 1, max_attempts, verifiers
        terms |= self._fixing_titled_gap(title, terms)
        asked = terms | {"key_results": key_results, "milestones": milestones}
        asked = {name: set(map(plain, value)) if isinstance(value, list) else value for name, value in asked.items()}
        asked = {name: value for name, value in asked.items() if value or name == "priority"}
        work.request = (agent, plain(title), run, max_attempts, verifiers, asked)
        if any(other.request == work.request for other in self.live):
            return None
        self.works[work.id] = work
        refusals = self._gate(agent, work, copy.deepcopy(work), title, **terms)
        work.milestone = 0 if work.interfaces else 1
        if run == "none":
            return refusals
        serves = self.unmet_key_results.get(run, set()) & {*key_results} or self._open_gaps() & work.provides
        return refusals | codes(run_ended=run not in self.unmet_key_results, unneeded=not serves)

    def amend(self, agent, work, title=None, drop_paths=(), drop_needs=(), drop_after=(), attempt=None, **terms):
        if not (title or drop_paths or drop_needs or drop_after or terms):
            return {"bad_input"}
        refusals = set() if self._runs(agent, work) else self._as_latest_builder(agent, work, attempt)
        refusals |= codes(not_ready=work.phase not in ("open", "building"))
        old = copy.deepcopy(work)
        for held, dropped in (
            (work.paths, {path.lower() for path in drop_paths}),
            (work.needs, set(map(key_of, drop_needs))),
            (work.after, set(drop_after)),
        ):
            refusals |= codes(bad_input=dropped - held)
            held -= dropped
        terms |= self._fixing_titled_gap(title or "", terms)
        refusals |= self._gate(agent, work, old, title or work.title, **terms)
        refusals |= codes(bad_input=work.interfaces != old.interfaces)
        if work.phase == "building" and self.unmet(work) - old.needs - {*self.bases(work)}:
            self._end(work, counts=False)
        return refusals

    def _gate(self, agent, work, old, title, paths=(), provides=(), fixes=(), needs=(), after=(), **other):
        before, supersedes = other.get("before", ()), other.get("supersedes", ())
        others = [it for it in self.live if it is not work]
        claimed = set(map(key_of, [*provides, *fixes])) - work.provides
        work.title, work.priority, work.touched = plain(title), other.get("priority", work.priority), self.now
        work.paths |= {path.lower() for path in paths}
        work.provides |= claimed
        work.needs |= set(map(key_of, needs))
        work.after |= set(after)
        going_behind = [self.works[id] for id in before if self.works[id].is_live]
        refusals = codes(
            bad_input=not (work.paths or work.provides)
            or any(self.works[id].phase != "done" for id in supersedes)
            or {it.id for it in going_behind} - self.behind(work.id),
            taken=any(it.is_in_hand for it in going_behind),
            duplicate=any(it.title == work.title or it.provides & claimed for it in others),
            delivered=any(self.delivered_by[key] not in supersedes for key in claimed & self.delivered_by.keys()),
            unneeded=claimed & self.gaps.keys() - self._open_gaps() - self.delivered_by.keys(),
        )
        for follower in going_behind:
            follower.after.add(work.id)
        refusals |= codes(bad_input={*other.get("beside", ())} & {*after, *before, work.id})
        return refusals | self._overlaps(agent, work, old, **other) | codes(cycle=self.has_cycle())

    def _overlaps(self, agent, work, old, beside=(), share=False, exclusive=False, queue=False, **_):
        work.stance = "shared" if share else "exclusive" if exclusive else work.stance
        named = [self.works[id] for id in beside if self.works[id].is_live]
        barred = [it for it in named if it.stance == "exclusive" and agent != OWNER and it.id not in work.beside]
        work.beside |= {it.id for it in named}
        in_the_way = []
        for it in self.live:
            if it is work or not overlap(work.paths, it.paths) or work.id in it.after or it.id in work.after:
                continue
            is_new = overlap(work.paths - old.paths, it.paths)
            allows = it.stance == "shared" or mingle(work, it) or not (is_new or it.id in old.after)
            if queue and it.id not in work.beside and (is_new or not allows):
                work.after.add(it.id)
            elif not allows and it.id not in work.beside:
                in_the_way.append(it)
            elif not mingle(work, it):
                work.beside.add(it.id)
        for id in work.beside:
            self.works[id].beside.add(work.id)
        return codes(overlap=in_the_way or barred, bad_input=share and exclusive)

    def withdraw(self, agent, work, reason="abandoned"):
        refusals = codes(not_allowed=reason == "abandoned" and not self._runs(agent, work), not_ready=not work.is_live)
        work.phase, work.flagged = "withdrawn", False
        self._flag_started_on(work)
        self._flag(work, work.provides)
        return refusals

    def park(self, agent, work):
        idle_seconds = self.now - max(work.touched, work.lease_end)
        is_abandoned = self.state(work) in ("ready", "stuck") and idle_seconds >= DAY_SECONDS
        self._gap_titled(work.title)
        return codes(not_allowed=not is_abandoned and not self._runs(agent, work)) | self.withdraw(OWNER, work)

    def take(self, agent, work=None, lease="30m", on=None):
        if not work and not self.ready():
            return {"nothing_ready"}
        work = work or self.works[self.ready()[0]]
        bases = [on, *self.bases(self.works[on])] if on else []
        if on and (refusals := self._as_base(self.works[on], work) or codes(cycle=work.id in bases)):
            return refusals
        if (state := self.state(work, bases)) != "ready":
            return {"taken" if state in ("building", "submitted") else "not_ready"}
        if work.phase == "building":
            self._end(work, counts=True)
        work.base, work.follows_base = (on, self.works[on].milestone) if on else (), bool(on)
        work.phase, work.builder, work.lease_seconds = "building", agent, int(lease.removesuffix("m")) * 60
        work.attempt = work.taken[agent] = work.attempt + 1
        work.built_by.add(agent)
        return self._lease(work, work.lease_seconds)

    def renew(self, agent, work, attempt=None):
        self._lease(work, work.lease_seconds)
        return self._as_builder(agent, work, attempt) | codes(not_ready=work.phase == "submitted")

    def release(self, agent, work, attempt=None):
        return self._as_builder(agent, work, attempt) or self._end(work, counts=False)

    def fail(self, agent, work, reason, attempt=None):
        return self._as_builder(agent, work, attempt) or self._end(work, counts=True)

    def cancel(self, agent, work):
        refusals = codes(not_allowed=not self._runs(agent, work), not_ready=not work.is_in_hand)
        return refusals or self._end(work, counts=False)

    def retry(self, agent, work):
        refusals = codes(not_ready=self.state(work) != "stuck")
        self._end(work, counts=False)
        work.failures = 0
        return refusals

    def submit(self, agent, work, attempt=None):
        if refusals := self._as_builder(agent, work, attempt):
            return refusals
        if work.milestone == 0 and work.interfaces - self.sources.keys():
            self._end(work, counts=True)
            return {"no_interface"}
        work.phase, work.approved_by = "submitted", set()
        self._flag_started_on(work)
        work.offered = {key: self.sources[key] for key in work.interfaces & self.sources.keys()}
        return None

    def accept(self, agent, work):
        if refusals := self._as_judge(agent, work) | codes(not_allowed=agent in work.approved_by):
            return refusals
        work.approved_by.add(agent)
        if len(work.approved_by) < work.verifiers:
            return None
        if work.base and (self.bases(work) or self.unmet(work)):
            return {"base_not_landed"}
        for key, source in work.offered.items() - work.published.items():
            work.published[key], self.versions[key] = source, self.versions.get(key, 0) + 1
            self._flag(work, {key} if self.versions[key] > 1 else set())
        self._vacate(work)
        work.flagged, work.base, work.follows_base = False, (), False
        for other in self._started_on(work):
            other.follows_base = False
        if work.milestone < work.last_milestone:
            work.milestone, work.failures, work.built_by = work.milestone + 1, 0, set()
            return None
        work.phase = "done"
        self.delivered_by |= dict.fromkeys(work.provides, work.id)
        for id in work.provides & self.gaps.keys():
            self.gaps[id].closed = True
        return None

    def reject(self, agent, work, reason, rework=False, counts=True):
        refusals = self._as_judge(agent, work) | codes(not_ready=rework and self.waits_beyond(work, self.bases(work)))
        self._end(work, counts=counts and not rework)
        if rework:
            work.phase = "building"
            self._lease(work, work.lease_seconds)
        return refusals

    def reopen(self, agent, work):
        if work.phase != "done":
            return {"not_ready"}
        refusals = codes(
            duplicate=any(map(self.holder, work.provides)),
            delivered=any(self.delivered_by.get(key, work.id) != work.id for key in work.provides),
        )
        if any(other.title == work.title for other in self.live):
            work.title += plain(f"({work.id}, reopened)")
        for other in self.live:
            other.flagged |= work.id in other.after or bool(other.needs & work.provides)
            if not overlap(work.paths, other.paths) or work.id in other.after or other.id in work.after:
                continue
            if other.stance == "exclusive" and agent != OWNER and other.id not in work.beside:
                work.after.add(other.id)
            else:
                work.beside.add(other.id)
                other.beside.add(work.id)
        work.phase, work.failures, work.touched, work.request = "open", 0, self.now, None
        for key in work.provides:
            self.delivered_by.pop(key, None)
        for id in work.provides & self.gaps.keys():
            self.gaps[id].closed = False
        return refusals

    def report_gap(self, agent, title, found_in=None, blocks=False):
        id = self._gap_titled(plain(title))
        if not blocks:
            return None
        work = self.works[found_in]
        is_free_to = self._runs(agent, work) and (work.phase != "building" or agent not in work.taken)
        refusals = set() if is_free_to else self._as_latest_builder(agent, work, None)
        refusals |= codes(not_ready=work.phase not in ("open", "building"))
        if id not in work.needs:
            work.needs.add(id)
            work.touched = self.now
        if work.phase == "building" and id in self.unmet(work):
            self._end(work, counts=False)
        return refusals | codes(cycle=self.has_cycle())

    def close_gap(self, agent, id):
        was_closed, self.gaps[id].closed = self.gaps[id].closed, True
        for work in self.live:
            work.touched = self.now if id in work.needs else work.touched
        return codes(not_ready=was_closed)

    def reopen_gaps(self, agent, ids):
        refusals = codes(not_ready=self._open_gaps() & {*ids})
        for id in ids:
            self.gaps[id].closed = False
            self.delivered_by.pop(id, None)
        return refusals

    def start_run(self, agent, task):
        self.run_count += 1
        self.unmet_key_results[f"R{self.run_count}"] = {key_result["id"] for key_result in task["key_results"]}

    def meet(self, agent, key_result, run, met):
        names = self.unmet_key_results[run]
        (names.discard if met else names.add)(key_result)

    def end_run(self, agent, run):
        del self.unmet_key_results[run]

    def _runs(self, agent, work):
        return agent in (work.author, OWNER)

    def _as_builder(self, agent, work, attempt):
        if not work.is_in_hand or not (attempt or agent in work.taken):
            return {"stale_attempt"}
        return self._as_latest_builder(agent, work, attempt)

    def _as_latest_builder(self, agent, work, attempt):
        number = attempt or work.taken.get(agent)
        if number and number != work.attempt:
            return {"stale_attempt"}
        return codes(not_allowed=agent != work.builder)

    def _as_base(self, base, work):
        is_related = base.id in self.ahead(work) | work.beside or mingle(base, work)
        return codes(not_ready=base.phase != "submitted" or not is_related)

    def _as_judge(self, agent, work):
        return {"not_ready"} if work.phase != "submitted" else codes(self_acceptance=agent in work.built_by)

    def _lease(self, work, seconds):
        work.lease_end, work.touched = self.now + seconds, self.now

    def _vacate(self, work):
        work.phase, work.lease_end, work.touched, work.approved_by = "open", 0, self.now, set()

    def _end(self, work, *, counts):
        self._vacate(work)
        self._flag_started_on(work)
        work.failures += counts

    def _flag_started_on(self, base):
        for work in self._started_on(base):
            work.flagged |= work.is_in_hand

    def _started_on(self, base):
        return [work for work in self.live if work.follows_base and work.base[0] == base.id]

    def _flag(self, cause, keys):
        for work in self.live:
            work.flagged |= work is not cause and bool(work.needs & keys)

    def _open_gaps(self):
        return {id for id, gap in self.gaps.items() if not gap.closed}

    def _open_gaps_titled(self, title):
        return [id for id, gap in self.gaps.items() if not gap.closed and gap.title == title]

    def _fixing_titled_gap(self, title, terms):
        """Work with an open gap's title claims that gap, unless it names one with that title."""
        fixes, titled = terms.get("fixes", []), self._open_gaps_titled(plain(title))
        is_named = any(self.gaps[id].title == plain(title) for id in map(key_of, fixes))
        return {} if is_named or not titled else {"fixes": [*fixes, titled[0]]}

    def _gap_titled(self, title):
        id = next(iter(self._open_gaps_titled(title)), f"G{len(self.gaps) + 1}")
        self.gaps.setdefault(id, Gap(title))
        return id
