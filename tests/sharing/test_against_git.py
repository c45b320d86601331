"""The trial merge's verdict on seeded random changes is that of a real `git merge`."""

import random
import re
from collections import Counter

import pytest
from support.git import Repository
from workledger.daemon.git.change import in_worktree
from workledger.daemon.git.target import find_target
from workledger.daemon.service.reading.sides import side_from, target_side
from workledger.daemon.workspace.line_merge import keep_both
from workledger.daemon.workspace.trial_merge import trial_merges

FILES = 60
SUFFIXES = ["txt"] * 5 + ["crlf", "bin", "union", "whole", "ours", "eol"]
ATTRIBUTES = "*.union merge=union\n*.whole -merge\n*.ours merge=keep\n*.eol text eol=crlf\n"
ACTIONS = ["edit"] * 9 + ["keep", "delete", "rename", "rename and edit"]


def line(chance, name):
    """Lines that repeat give a diff room to place a hunk in more than one way."""
    text = chance.choice(["", "}"]) if chance.random() < 0.25 else f"{name} says {chance.randrange(10**9)}"
    return text.encode() + (b"\r\n" if name.endswith(("crlf", "eol")) else b"\n")


def first_text(chance, name):
    text = b"".join(line(chance, name) for _ in range(16)) + b"the end"
    return b"\0" * name.endswith("bin") + text + chance.choice([b"", b"\n"]) * (not name.endswith("eol"))


def edited(chance, name, text):
    lines = text.splitlines(keepends=True)
    for _ in range(chance.choice([1, 1, 2])):
        at = chance.randrange(1, len(lines) + 1)
        lines[at : at + chance.choice([0, 1, 1, 2])] = [line(chance, name) for _ in range(chance.choice([0, 1, 1, 2]))]
    return b"".join(lines)


def change(repository, seed, side, actions):
    for file in sorted(repository.path.glob("f*")):
        # Now and then both sides do the very same.
        chance = random.Random(f"{seed} {file.name} {side * (random.Random(f'{seed}{file.name}').random() > 0.1)}")
        action, text = chance.choice(actions), file.read_bytes()
        if action.endswith("edit"):
            file.write_bytes(edited(chance, file.name, text))
        if action.startswith("rename"):
            file.rename(file.with_stem(f"{file.stem}{chance.choice('ab')}"))
        if action == "delete":
            file.unlink()


def stopped_files(findings):
    return {number(it.one.path) for it in findings if it.kind in ("conflict", "both_added")}


def number(path):
    return int(re.search(r"\d+", path)[0])


def compare(folder, seed):
    chance, has_moved = random.Random(seed), seed % 2
    main = Repository.create(folder / "main")
    main.git("config", "merge.keep.driver", "true")
    names = [f"f{at}.{chance.choice(SUFFIXES)}" for at in range(FILES)]
    main.commit({".gitattributes": ATTRIBUTES} | {name: first_text(chance, name) for name in names})
    one = main.add_worktree(folder / "one", "one")
    if has_moved:
        change(main, seed, "target", ["keep"] * 3 + ["edit"] * 3 + ["rename"])
        main.commit()
    other = main.add_worktree(folder / "other", "other")
    for side, repository in (("one", one), ("other", other)):
        change(repository, seed, side, ACTIONS)
        for name in {f"f{FILES + chance.randrange(4)}.txt" for _ in range(2)}:
            repository.write({name: first_text(random.Random(f"{name}{chance.randrange(2)}"), name)})
    other.commit()

    target = find_target(main.path, None, fetch=False)
    changes = [in_worktree(it.path, target) for it in (one, other)]
    mine, theirs = (side_from(it, it.edits, target) for it in changes)
    pairs = [(mine, theirs), (theirs, mine), *([(mine, target_side(changes[0], target))] if has_moved else [])]
    found, mirrored, *with_target = trial_merges(one.path, pairs)
    assert one.git("for-each-ref", "refs/workledger") == ""

    one.commit()
    one.run("merge", "--no-commit", "other")
    stopped = set(map(number, one.git("diff", "--name-only", "--diff-filter=U").split()))
    assert stopped_files(found) == stopped_files(mirrored)
    assert stopped_files(found) <= stopped
    # Git would also stop where the first side meets what the second only took from the target.
    assert stopped <= stopped_files([*found, *(it for findings in with_target for it in findings)])
    return Counter(it.kind for it in found) + Counter(clean=FILES - len(stopped))


@pytest.mark.parametrize("seeds", [range(4), pytest.param(range(4, 80), marks=pytest.mark.long)])
def test_it_stops_where_git_stops(tmp_path, seeds):
    kinds = sum((compare(tmp_path / str(seed), seed) for seed in seeds), Counter())
    assert min(kinds["conflict"], kinds["both_added"], kinds["clean"]) >= 5


def test_keeping_both_sides():
    base = b"a\nb\nc\n"
    assert keep_both(base, b"a\nX\nb\nc\n", b"a\nY\nb\nC\n") == b"a\nX\nY\nb\nC\n"
    assert keep_both(base, b"A\nb\nc\n", b"a\nB\nc\n") == b"A\nB\nc\n"
    assert keep_both(base, b"a\nB\nc\n", b"a\nY\nb\nc\n") == b"a\nY\nB\nc\n"
    assert keep_both(base, b"A\nb\nc\nX", b"A\nb\nc\nY") == b"A\nb\nc\nX\nY"
    assert keep_both(base, b"a\nX\nc\n", b"a\nY\nc\n") is None
    assert keep_both(b"\0" + base, b"\0X" + base, b"\0" + base + b"Y") is None
