"""Random operations for the state machine, from so few names that they often collide.

A move is an operation, an agent and the Python API's arguments.
"""

from support.rules import OWNER

AGENTS = [OWNER, "ada", "bob", "cy"]
JUDGES = ["vera", "walt"]
PATHS = ["src", "src/a", "SRC/A", "src/ab", "src/a/x.py", "src/a/x.py::f", "src/a/x.py::g", "web", "CHANGELOG.md"]
INTERFACES = ["interface:Account", "interface:Fee-Table", "interface:fee_table"]
KEYS = [*INTERFACES, "work:fee-logic", "work:FeeLogic", "issue:12"]
GAP_TITLES = ["The pool leaks", "the-pool-leaks", "No tests", "Old docs"]
REWORK, FREE = {"rework": True}, {"counts": False}
TASK = {"objective": "Ship", "key_results": [{"id": name, "description": name} for name in ("KR1", "KR2")]}


def some(random, chance, choices, most=1):
    choices = sorted(choices)
    return random.sample(choices, min(random.randint(1, most), len(choices))) if random.random() < chance else []


def given(**arguments):
    return {name: value for name, value in arguments.items() if value}


def any_work(random, model):
    return random.choice(model.live if model.live and random.random() < 0.9 else list(model.works.values()))


def terms(random, model, scale):
    done = [work.id for work in model.works.values() if work.phase == "done"]
    wanted = [key for work in model.live for key in model.unmet(work) - work.after if not model.holder(key)]
    return given(
        paths=some(random, 0.85 * scale, PATHS, 2) + some(random, 0.02, ["."]),
        provides=some(random, 0.25 * scale, KEYS, 2) or some(random, 0.3, {*wanted} - model.gaps.keys()),
        fixes=some(random, 0.5, {*wanted} & model.gaps.keys()) or some(random, 0.1, model.gaps),
        needs=some(random, 0.25, [*KEYS, *model.gaps]),
        after=some(random, 0.2, model.works, 2),
        supersedes=some(random, 0.2, done) or some(random, 0.02, model.works),
        queue=random.random() < 0.3,
        beside=some(random, 0.15, [work.id for work in model.live], 2) or some(random, 0.02, model.works),
        share=random.random() < 0.15,
        exclusive=random.random() < 0.12,
        priority=random.choice([None, None, None, 1, 3]),
    )


def title(random, model):
    return random.choice(["Work {}", "work_{}"]).format(random.randint(1, 12 * len(model.works) + 4))


def propose(random, model):
    run = random.choice(["none", *model.unmet_key_results, *some(random, 0.1, ["R1"][: model.run_count])])
    plan = given(
        key_results=some(random, 0.7 * (run != "none"), ["KR1", "KR2"]),
        milestones=random.choice([None, None, None, ["First", "Second"]]),
        max_attempts=random.choice([None, 1, 2]),
        verifiers=random.choice([None, None, None, 2]),
    )
    return (
        "propose",
        random.choice(AGENTS),
        {"title": title(random, model), "run": run} | plan | terms(random, model, 1),
    )


def amend(random, model):
    work = any_work(random, model)
    drops = given(
        title=title(random, model) if random.random() < 0.15 else None,
        drop_paths=some(random, 0.25, work.paths) + some(random, 0.03, PATHS),
        drop_needs=some(random, 0.3, work.needs),
        drop_after=some(random, 0.4, work.after),
    )
    agent = random.choice([work.author, work.author, work.builder or OWNER, random.choice(AGENTS)])
    return "amend", agent, {"id": work.id} | drops | terms(random, model, 0.4)


def report_gap(random, model):
    work = random.choice([it for it in model.live if it.phase == "building"] or [any_work(random, model)])
    agent = random.choice([work.builder or work.author] * 3 + AGENTS[:2])
    return (
        "report_gap",
        agent,
        {"title": random.choice(GAP_TITLES), "found_in": work.id, "blocks": random.random() < 0.7},
    )


def _on(work, operation, agent):
    reason = {"reason": "It does not work"} if operation in ("fail", "reject") else {}
    return operation, agent, {"id": work.id} | reason


def advance(random, model):
    """What someone would plausibly do next."""
    moving = [work for work in model.live if model.state(work) != "waiting"]
    if not moving:
        return towards_the_end(model) or propose(random, model)
    work = random.choice([work for work in moving if work.is_in_hand] * 2 + moving)
    match model.state(work):
        case "building":
            return _on(work, random.choice(["submit"] * 5 + ["fail", "fail", "release", "renew"]), work.builder)
        case "submitted":
            return _on(work, random.choice(["accept"] * 4 + ["reject"]), random.choice([*JUDGES * 3, *AGENTS]))
        case "stuck":
            return _on(work, "retry", random.choice(AGENTS))
    return "take", random.choice(AGENTS), given(id=random.choice([work.id, None]), lease=random.choice([None, "90m"]))


def towards_a_submission(random, model):
    for state, operation in (("building", "submit"), ("ready", "take")):
        if found := [work for work in model.live if model.state(work) == state]:
            work = random.choice(found)
            return _on(work, operation, work.builder or random.choice(AGENTS))
    return advance(random, model)


def build_on(random, model):
    """Starts on submitted work, mostly where that is allowed."""
    submitted = [work for work in model.live if work.phase == "submitted"]
    if not submitted:
        return advance(random, model)
    base = random.choice(submitted)
    near = [work for work in model.live if base.id in model.ahead(work) | work.beside and not work.is_in_hand]
    if not near:
        terms = {"title": title(random, model), "run": "none", "paths": [f"lib/{len(model.works)}"]}
        return "propose", random.choice(AGENTS), terms | {random.choice(["after", "beside"]): [base.id]}
    work = random.choice(near * 4 + [any_work(random, model)])
    return "take", random.choice(AGENTS), {"id": work.id, "on": base.id}


def take_back(random, model):
    """Sends a submission back at no cost, or reopens what is finished."""
    moves = [("reopen", {"id": any_work(random, model).id})]
    for work in model.works.values():
        if work.phase == "done":
            moves.append(("reopen", {"id": work.id}))
        elif work.phase == "submitted":
            moves += [("reject", {"id": work.id, "reason": "Not yet"} | how) for how in (REWORK, FREE)]
    moves += [("reopen_gaps", {"ids": [id]}) for id in some(random, 1, model.gaps)]
    (operation, arguments), agent = random.choice(moves), random.choice([*JUDGES, OWNER])
    if model.apply(operation, agent, **arguments)[1].has_cycle():  # only a person could finish that
        return advance(random, model)
    return operation, agent, arguments


def meddle(random, model):
    """Anything, by anyone, whatever the state."""
    work = random.choice([work for work in model.live if work.attempt] + [any_work(random, model)])
    attempts = ["renew", "release", "fail", "submit"]
    operation = random.choice([*attempts, "take", "cancel", "retry", "accept", "reject", "park", "park", "withdraw"])
    _, agent, arguments = _on(work, operation, random.choice([*AGENTS, *work.taken, *work.taken]))
    if operation in attempts and work.attempt and random.random() < 0.3:
        arguments["attempt"] = random.randint(1, work.attempt)
    if operation == "withdraw":
        arguments["reason"] = random.choice(["abandoned", "duplicate"])
    return operation, agent, arguments


def oversee(random, model):
    moves = [("close_gap", {"id": id}) for id in some(random, 1, model.gaps)]
    for run in model.unmet_key_results:
        moves += [("meet", {"key_result": name, "run": run, "met": random.random() < 0.7}) for name in ("KR1", "KR2")]
        moves.append(("end_run", {"run": run}))
    if not model.unmet_key_results:
        moves.append(("start_run", {"task": TASK}))
    operation, arguments = random.choice(moves)
    return operation, OWNER, arguments


def towards_the_end(model):
    """A move that brings all work nearer to done, and gives none of it up. None if there is no such move."""
    for work in model.live:
        match model.state(work):
            case "ready":
                return _on(work, "take", "ada")
            case "building":
                return _on(work, "submit", work.builder)
            case "submitted" if work.base and (model.bases(work) or model.unmet(work)):
                return "reject", JUDGES[0], {"id": work.id, "reason": "Start afresh"} | FREE
            case "submitted":
                return _on(work, "accept", next(judge for judge in JUDGES if judge not in work.approved_by))
            case "stuck":
                return _on(work, "retry", OWNER)
        for key in sorted(model.unmet(work) - work.after):
            if not model.holder(key):
                return "propose", OWNER, {"title": f"Provide {key}", "run": "none", "provides": [key]}
    return None
