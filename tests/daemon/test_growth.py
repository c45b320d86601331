"""The everyday commands do no more in SQLite on a large ledger than on a small one."""

import itertools


def enlarge(index, first, count):
    """Copies the rows of P2, which is done, P3, which is ready, and P4, which waits for P3, to ids far ahead."""
    copies = f"WITH RECURSIVE copies (shift) AS (SELECT {first} UNION ALL SELECT shift + 10 FROM copies LIMIT {count})"

    def copy(table, which, **changed):
        columns = ", ".join(changed.get(it, it) for it in index.column("SELECT name FROM pragma_table_info(?)", table))
        index.run(f"{copies} INSERT INTO {table} SELECT {columns} FROM copies, {table} WHERE {which}")

    copy("proposals", "id IN (2, 3, 4)", id="id + shift")
    shifted = {"proposal": "proposal + shift", "blocker": "blocker + shift", "target": "'P' || (blocker + shift)"}
    copy("dependencies", "proposal = 4", **shifted)
    copy("events", "subject = 'P2' AND name = 'Submitted'", number="-shift", subject="'P' || (2 + shift)")


def test_no_everyday_command_reads_every_proposal(in_process):
    ada, bob, owner, git = in_process.api("ada"), in_process.api("bob"), in_process.api(), in_process.project
    numbers, index, steps = itertools.count(), in_process.node.index, []

    def propose(api, **terms):
        return api.propose(f"Part {(number := next(numbers))}", paths=[f"{number}.py"], **terms)

    def finish():
        work = propose(bob, take=True)
        git.commit({work["paths"][0]: ""})
        bob.submit(work["id"])
        owner.accept(work["id"])

    def cost(command):
        steps.clear()
        command()
        return len(steps)

    propose(bob, take=True)
    finish()
    propose(ada, after=[propose(ada)["id"]])
    commands = {
        **{name: getattr(bob, name) for name in ("status", "prime", "ready", "list", "log", "conflicts", "sync")},
        "list building": lambda: bob.list("building"),
        "show": lambda: bob.show("P1"),
        "who": lambda: bob.who("0.py"),
        "guard": lambda: bob.guard("0.py"),
        "propose --after": lambda: propose(bob, after=["P3"]),
        "take, submit and accept": finish,
    }
    index.connection.set_progress_handler(lambda: steps.append(1), 100)
    enlarge(index, 1000, 120)  # enough to fill every page of a reply
    small = {name: cost(command) for name, command in commands.items()}
    enlarge(index, 10_000, 5000)
    large = {name: cost(command) for name, command in commands.items()}
    assert {name: (small[name], it) for name, it in large.items() if it > 1.5 * small[name] + 30} == {}
