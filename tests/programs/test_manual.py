import json
import re

from support.tools import CHECKOUT


def test_the_manual_names_the_versions_that_are_run():
    pinned = [*json.loads((CHECKOUT / "tests/programs/package.json").read_text())["dependencies"].values()]
    pinned += re.findall(r"(?m)^pre.commit==(.*)", (CHECKOUT / "constraints.txt").read_text())
    assert sorted(re.findall(r"\| (\d+\.\d+\.\d+) \|", (CHECKOUT / "docs/setup.md").read_text())) == sorted(pinned)
