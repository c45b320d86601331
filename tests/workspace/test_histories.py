"""No random history makes work done that the target's files do not hold. scripts/check_landings.py plays many more."""

from collections import Counter

import pytest
from support.histories import Stage

ONCE_WRONG = [364, 797, 2621, 8056, 11869, 13219, 22758, 36019]


@pytest.mark.parametrize(
    "seeds", [[*range(30), *ONCE_WRONG], pytest.param(range(30, 250), marks=pytest.mark.long)], ids=["quick", "long"]
)
def test_nothing_is_wrongly_done_and_most_landed_work_is(tmp_path, seeds):
    stage, answers = Stage(tmp_path), Counter()
    for seed in seeds:
        history = stage.play(seed)
        assert not history.wrong, "\n".join([f"seed {seed}", *history.log])
        for (_, is_there, answer), count in history.counts.items():
            answers[is_there, answer] += count
    assert answers["yes", "done"] > 3 * (answers["yes", "asks"] + answers["yes", "waits"])
    assert answers["no", "waits"] > len(seeds) / 2
