"""What the target has gained, added up from its steps, against git's own comparison."""

import random

import pytest
from workledger.daemon.git import objects
from workledger.daemon.git.gains import gains_since


@pytest.mark.parametrize("seed", range(6))
def test_gains_are_what_git_finds(repository, seed):
    chance, files, commits = random.Random(seed), {}, [repository.head]
    texts = ["".join(f"text {text} line {line}\n" for line in range(10)) for text in range(3)]
    for _ in range(8):
        changes = {f"{chance.choice('ab')}/{chance.choice('xyz')}": chance.choice(texts) for _ in range(2)}
        if seed % 2 and (removable := sorted(files.keys() - changes.keys())) and chance.random() < 0.4:
            changes[chance.choice(removable)] = None
        files = {name: text for name, text in (files | changes).items() if text}
        repository.write(changes)
        (repository.path / "app.py").chmod(chance.choice([0o644, 0o755]))
        commits.append(tip := repository.commit())
        for fork, edits in gains_since(repository.path, commits, tip).items():
            assert edits == objects.diff(repository.path, f"{fork}^{{tree}}", f"{tip}^{{tree}}")
