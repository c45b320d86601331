"""What merges, and may still be wrong."""

from pathlib import Path

import pytest
from workledger.daemon.git.blobs import Blob
from workledger.daemon.workspace.sides import FileChange, Side
from workledger.daemon.workspace.trial_merge import trial_merges
from workledger.protocol import limits

FEES = "def fee(amount):\n    cents = amount\n    cents += 1\n    cents += 2\n    return cents\n\n\ndef tax(): ...\n"
GO = "package fees\n\nfunc Fee(a int) int { return a }\n"
USE = "import fees\nfees.fee(1)\n"


@pytest.fixture
def found(bare_project):
    def side(files):
        def blob(text):
            return None if text is None else Blob.holding(Path(), text.encode())

        return Side("", tuple(FileChange(path, path, blob(old), blob(new)) for path, (old, new) in files.items()))

    def found(one, other):
        [findings] = trial_merges(bare_project.path, [(side(one), side(other))])
        return [(it.kind, it.path, it.symbol) for it in findings]

    return found


def fees(old, new):
    return {"fees.py": (FEES, FEES.replace(old, new))}


def test_one_function_changed_in_two_places(found):
    start, end = fees("= amount", "= amount * 100"), fees("return cents", "return cents // 100")
    assert found(start, end) == [("same_symbol", "fees.py", "fee")]
    assert found(start, fees("\n\n\ndef tax", "\n\n\ndef new(): ...\n\n\ndef tax")) == []
    assert found(start, {"fees.py": (FEES, end["fees.py"][1] + "def broken(:\n")}) == []


def test_a_new_use_of_what_the_other_takes_away(found):
    user, broken = {"bill.py": ("", USE)}, [("broken_use", "bill.py", "fee")]
    for breaker in (fees("def fee(", "def charge("), fees("(amount)", "(amount, rate)"), {"fees.py": (FEES, None)}):
        assert found(breaker, user) == found(user, breaker) == broken
    for harmless in ("(amount, rate=1)", "(amount: int) -> int", "(\n    amount,\n)"):
        assert found(fees("(amount)", harmless), user) == []
    for old, new in [
        (USE, USE.replace("1", "2")),
        ("", "import fees\n# fee\nprint('fee', fee=1)\n"),
        ("", "import fees\ndef fee(): ...\nfee()\n"),
        ("", "import other\nother.fee()\n"),
    ]:
        assert found(fees("def fee(", "def charge("), {"bill.py": (old, new)}) == []


def test_a_go_function_may_move_within_its_package(found):
    user = {"fees/b.go": (None, "package fees\n\nvar b = Fee(1)\n")}
    removed = {"fees/a.go": (GO, "package fees\n")}
    assert found(removed, user) == [("broken_use", "fees/b.go", "Fee")]
    assert found({"fees/a.go": (GO, GO.replace(") int", ") (int, error)"))}, user) == found(removed, user)
    assert found(removed | {"fees/c.go": (None, GO)}, user) == []


def test_new_files(found):
    def kinds(one, other):
        return [kind for kind, _, _ in found({one: (None, "a")}, {other: (None, "b")})]

    assert kinds("db/0002_emails.sql", "db/0002_orders.sql") == kinds("V2__a.sql", "V02__b.sql") == ["same_number"]
    assert kinds("db/0002_a.sql", "db/0003_b.sql") == kinds("a/1_a.sql", "b/1_b.sql") == []
    assert kinds("2024-01-05-a.md", "2024-02-01-b.md") == kinds("1a2b_a.py", "1f3c_b.py") == []
    assert kinds("a", "a") == kinds("a", "a/b") == kinds("a/b", "a") == ["conflict"]


def test_a_file_past_the_limit_is_judged_whole(found):
    for size, kinds in ((100, []), (limits.MERGED_BYTES, [("conflict", "a.txt", None)])):
        text = "x\n" * (size // 2)
        assert found({"a.txt": (text, f"first\n{text}")}, {"a.txt": (text, f"{text}last\n")}) == kinds


def test_a_parameter_added_on_a_line_of_its_own_changes_the_signature(found):
    old = FEES.replace("(amount)", "(\n    amount,\n)")
    breaker = {"fees.py": (old, old.replace("amount,\n", "amount,\n    rate,\n"))}
    assert found(breaker, {"bill.py": ("", USE)}) == [("broken_use", "bill.py", "fee")]
