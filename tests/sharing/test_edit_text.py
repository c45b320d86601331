import pytest
from workledger.agents.edit_text import texts_after
from workledger.protocol import limits

TEXT = "def a():\n    return 1\n\ndef b():\n    return 1\n"
EDITED = "def a():\n    return 1\n\ndef b():\n    return 2\n"
OLD, NEW = "b():\n    return 1", "b():\n    return 2"
UPDATE = "*** Begin Patch\n*** Update File: a.py\n{}@@ def b():\n-    return 1\n+    return 2\n*** End Patch\n"


@pytest.fixture
def after(tmp_path):
    def after(tool_input, text=TEXT):
        (tmp_path / "a.py").write_bytes(text if isinstance(text, bytes) else text.encode())
        return {path.removeprefix(f"{tmp_path}/"): it for path, it in texts_after(tool_input, str(tmp_path)).items()}

    return after


@pytest.mark.parametrize(
    "tool_input",
    [
        {"file_path": "a.py", "old_string": OLD, "new_string": NEW, "replace_all": False},
        {"filePath": "a.py", "oldString": OLD, "newString": NEW},
        {
            "file_path": "a.py",
            "edits": [{"old_string": OLD, "new_string": "X"}, {"old_string": "X", "new_string": NEW}],
        },
        {"command": UPDATE.format("")},
        {"command": ["apply_patch", UPDATE.format("")]},
        {"patchText": UPDATE.format("").replace("@@ def b():", "@@").replace("*** End", "*** End of File\n*** End")},
    ],
)
def test_each_programs_edit_gives_the_same_text_and_keeps_line_endings(after, tool_input):
    assert after(tool_input) == {"a.py": EDITED}
    assert after(tool_input, TEXT.replace("\n", "\r\n")) == {"a.py": EDITED.replace("\n", "\r\n")}


def test_whole_files(after):
    assert after({"file_path": "new.py", "content": ""}) == {"new.py": ""}
    assert after({"file_path": "new.py", "old_string": "", "new_string": "x"}) == {"new.py": "x"}
    everywhere = {"file_path": "a.py", "old_string": "1", "new_string": "2", "replace_all": True}
    assert after(everywhere) == {"a.py": TEXT.replace("1", "2")}
    assert after({"command": UPDATE.format("*** Move to: b.py\n")}) == {"a.py": None, "b.py": EDITED}
    patch = "*** Begin Patch\n*** Add File: b.py\n+x\n+\n*** Delete File: a.py\n*** End Patch"
    assert after({"command": patch}) == {"a.py": None, "b.py": "x\n\n"}


def test_a_text_that_cannot_be_told_is_left_out(after):
    edit = {"file_path": "a.py", "old_string": OLD, "new_string": NEW}
    assert after(edit | {"old_string": "return 1"}) == after(edit | {"old_string": "absent"}) == {}
    assert after(edit, b"\xff" + TEXT.encode()) == after(edit, "\0" + TEXT) == {}
    assert after(edit, TEXT + "#" * limits.MERGED_BYTES) == {}
    assert after({"command": UPDATE.format("")}, "other\n") == {}
    assert after({"notebook_path": "a.py", "new_source": ""}) == after({"file_path": "a.py", "content": 1}) == {}
