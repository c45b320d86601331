"""The trial merge in the edit, commit and range guards."""

import json

import pytest
from support.hooked import Hooked
from support.service import error_of, run
from support.sharing import APP, Agent

PATCH = "*** Begin Patch\n*** Update File: app.py\n@@\n-{}\n+{}\n*** End Patch"
TOOLS = {
    "claude": lambda old, new: ("Edit", {"file_path": "app.py", "old_string": old, "new_string": new}),
    "codex": lambda old, new: ("apply_patch", {"command": PATCH.format(old, new)}),
    "cursor": lambda old, new: ("Write", {"file_path": "app.py", "content": APP.replace(old, new)}),
    "gemini": lambda old, new: ("replace", {"file_path": "app.py", "old_string": old, "new_string": new}),
    "opencode": lambda old, new: ("edit", {"file_path": "app.py", "oldString": old, "newString": new}),
}


@pytest.fixture
def pair(in_process):
    in_process.project.commit({"app.py": APP, "logo.png": b"\0logo"})
    return Agent(in_process, "ada"), Agent(in_process, "bob")


def test_the_same_lines_are_refused_and_quoted_and_the_rest_is_noted_once(pair):
    ada, bob = pair
    ada.edit("app.py", "return 'run'", "return 1\n        # \x1b[2J")
    refusal = error_of(bob.change, "run")
    assert (refusal.code, refusal.conflicts[0]["proposal"]) == ("overlap", "P1")
    assert refusal.conflicts[0]["lines"] == [">         return 1", r">         # \x1b[2J"]
    assert "app.py:8" in refusal.message and bob.api.list()["total"] == 1
    assert error_of(bob.api.guard, "app.py").code == "overlap"  # its text is unknown

    [note] = bob.edit("app.py", "start = 'run'", "start = 0")
    assert note.startswith("same_symbol: P2 and P1") and "Flask.run" in note
    assert bob.edit("app.py", "start = 0", "start = 1") == []
    assert [message.partition(":")[0] for message in ada.messages()] == ["same_symbol"]
    ada.edit("app.py", "import os\n", "import os\nimport re\n")
    assert bob.edit("app.py", "import os\n", "import os\nimport sys\n")[0].startswith("both_added")
    assert "not tried until you commit" in bob.api.guard("app.py")["notices"][0]

    bob.change("route")
    assert "P2 gives way" in ada.change("route")[0]  # it claimed the file first
    assert [(it["kind"], it["path"], it["between"]) for it in bob.api.conflicts("p2")["items"]] == [
        ("conflict", "app.py", ["P1", "P2"]),
        ("both_added", "app.py", ["P1", "P2"]),
    ]


@pytest.mark.parametrize("program", TOOLS)
def test_each_programs_hook_tries_the_merge(in_process, pair, monkeypatch, program):
    ada, bob = pair
    ada.change("run")
    monkeypatch.setenv("WORKLEDGER_AGENT", "bob")
    hooked = Hooked(in_process, "a conversation", bob.tree, program)

    def answer(method):
        tool, fields = TOOLS[program](f"        return '{method}'", "        return 0")
        return json.dumps(hooked.send("PreToolUse", tool_name=tool, tool_input=fields))

    assert "deny" not in answer("route")
    assert "deny" in (refusal := answer("run")) and ">         return 'ada'" in refusal


def test_an_agent_with_no_proposal_is_offered_one_command_to_go_on(pair):
    ada, bob = pair
    ada.change("run")
    run(bob.api, error_of(bob.change, "run").next[0])
    assert "P2 has said that it will resolve" in bob.change("run")[0]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"app.py": APP.replace("return 'run'", "return 2")}, "same lines"),
        ({"app.py": None}, "deletes"),
        ({"logo.png": b"\0bob"}, "line by line"),
    ],
)
def test_what_a_shell_wrote_is_tried_at_the_commit_and_in_a_range(pair, files, words):
    ada, bob = pair
    ada.api.propose("First", paths=["app.py", "logo.png"], take=True)
    bob.api.propose("Second", paths=["app.py", "logo.png"], beside=["P1"], take=True)
    ada.change("run")
    ada.tree.write({"logo.png": b"\0ada"})
    bob.tree.write({"app.py": APP.replace("return 'route'", "return 2")})
    bob.commit()
    assert bob.api.guard(range="main..HEAD")["proposals"] == ["P2"]

    bob.tree.write(files)
    assert words in error_of(bob.commit).message
    bob.tree.commit()
    refusal = error_of(bob.api.guard, range="main..HEAD")
    assert words in refusal.message
    run(bob.api, refusal.next[0])
    assert bob.api.guard(range="main..HEAD")["ok"]


def test_stances_decide_before_any_merge_is_tried(in_process, pair):
    ada, bob = pair
    ada.api.propose("Mine alone", paths=["app.py"], exclusive=True, take=True)
    assert not any("--beside" in step for step in error_of(bob.change, "route").next)
    ada.api.withdraw("P1", "abandoned")
    ada.change("run")
    settings = in_process.project.path / "workledger.toml"
    settings.write_text("share = false\n" + settings.read_text())
    assert error_of(bob.change, "route").code == "overlap"


def test_in_one_checkout_a_file_has_one_writer(in_process, pair):
    ada, _ = pair
    eve = Agent(in_process, "eve", ada.tree)
    ada.change("run")
    assert error_of(eve.change, "route").code == "overlap"
    eve.api.propose("Routes", paths=["app.py"], beside=["P1"], priority=0, take=True)
    assert "in this checkout" in error_of(eve.change, "route").message
    assert ada.change("teardown") == []
    in_process.project.commit({"app.py": APP.replace("return 'run'", "return 'landed'")})
    assert [it["between"] for it in eve.api.conflicts()["items"]] == [["P1", "target"]]
    assert eve.api.show("P2")["conflicts"] == eve.messages() == []


def test_line_endings_that_git_converts_are_no_change(pair):
    ada, bob = pair
    ada.change("run")
    bob.tree.git("config", "core.autocrlf", "true")
    bob.tree.write({"app.py": APP.replace("\n", "\r\n")})
    assert bob.change("route") == []
    assert "same lines" in error_of(bob.change, "run").message


def test_notes_between_different_files(pair):
    ada, bob = pair
    ada.edit("app.py", "def url_for", "def build_url")
    ada.edit("db/0002_emails.sql", "", "select 1;\n")
    assert "Flask.url_for" in bob.edit("views.py", "", "def view(app):\n    return app.url_for()\n")[0]
    assert "db/0002_emails.sql" in bob.edit("db/0002_orders.sql", "", "select 2;\n")[0]
    assert [it["kind"] for it in ada.api.conflicts()["items"]] == ["broken_use", "same_number"]


def test_a_symbol_claim_means_the_code(pair):
    ada, bob = pair
    reply = ada.api.propose("Links", paths=["app.py::url_for", "app.py::Flask.later"], take=True)
    assert reply["paths"] == ["app.py::Flask.url_for", "app.py::Flask.later"]
    assert "new symbol" in reply["notices"][1]
    for path in ("app.py::Flask.url_for", "app.py::Flask::url_for", "app.py::url_for", "app.py::Flask"):
        assert error_of(bob.api.propose, "Too", paths=[path]).code == "overlap"
    bob.api.propose("Routes", paths=["app.py::route"], take=True)

    assert bob.change("route") == bob.change("run") == bob.edit("app.py", "import os", "import re") == []
    assert bob.api.show("P2")["paths"] == ["app.py::Flask.route", "app.py::Flask.run"]
    assert error_of(bob.change, "url_for").conflicts[0]["held"] == "app.py::Flask.url_for"
    added = error_of(bob.edit, "app.py", "    def teardown", "    def later(self): ...\n    def teardown")
    assert added.conflicts[0]["held"] == "app.py::Flask.later"
    bob.tree.write({"app.py": APP.replace("return 'url_for'", "return 1")})
    assert error_of(bob.commit).conflicts[0]["held"] == "app.py::Flask.url_for"

    ada.tree.write({"app.py": APP + "class Blueprint:\n    def route(self): ...\n"})
    assert "Blueprint.route, Flask.route" in error_of(ada.api.propose, "Which", paths=["app.py::route"]).message
    assert ada.api.amend("P1", drop_paths=["app.py::url_for"])["paths"] == ["app.py::Flask.later"]


def test_a_conflict_with_the_target_is_said_early_and_is_nobody_elses_fault(in_process, pair):
    ada, _ = pair
    ada.change("run")
    in_process.project.commit({"app.py": APP.replace("return 'run'", "return 'landed'")})
    [told] = ada.messages()
    assert "P1 and the target both change the same lines" in told and ada.messages() == []
    assert Agent(in_process, "eve").change("route") == []
    ada.commit()
    for reply in (ada.api.show("P1"), ada.api.status(), ada.api.submit("P1")):
        assert [(it["kind"], it["between"]) for it in reply["conflicts"]] == [("conflict", ["P1", "target"])]
    assert ada.api.conflicts()["total"] == 1


def test_conflicts_lists_shared_files(pair):
    for agent in pair:
        agent.api.propose(f"Work of {agent.name}", paths=[agent.name], take=True)
        assert agent.edit("CHANGELOG.md", "", f"{agent.name}\n") == []
    assert [it["path"] for it in pair[0].api.conflicts()["items"]] == ["CHANGELOG.md"]
