import pytest
from support.looping import outcomes, until
from workledger.client import BadInput


def test_uncommitted_files_are_never_touched_and_a_landing_that_would_waits(loop):
    project = loop.project
    project.commit({".gitignore": "c\n", "b": "old", "d": "old"})
    mine = {"README.md": "edited", "staged": "staged", "a": "untracked", "b": "edited", "c": "ignored"}
    project.write(mine | {"d": None, "loose": "loose"})
    project.git("add", "staged")
    project.git("config", "merge.autoStash", "true")
    loop.task(**{name: f"grep -q P {name}" for name in "abcde"})
    loop.configure(builder='write_claims(); run("git", "add", "--force", *proposal["paths"])')
    status = project.git("status", "--porcelain")

    reply = loop.run()
    assert reply["stopped"] == "needs_person" and outcomes(reply) == [("P5", "landed")]
    assert {name: (project.path / name).read_text() for name in mine} == mine
    assert project.git("status", "--porcelain") == status
    assert "uncommitted changes" in next(it["why"] for it in reply["left"] if it["id"] == "P2")

    project.write({"a": None, "c": None, "b": "old", "d": "old"})
    assert loop.run()["met"]
    assert len(loop.requests("builder")) == 5
    assert project.git("diff", "--cached", "--name-only") == "staged"


def test_slow_checks_run_side_by_side_and_only_what_passed_together_lands(loop):
    # Each check waits until all three are running. `a` and `b` pass alone, and fail together.
    barrier = f"touch {loop.marks}/in-$$; until test $(ls {loop.marks} | grep -c ^in-) -ge 3; do sleep 0.02; done"
    checks = {"slow": f"{barrier}; ! test -f a -a -f b"}
    loop.project.git("switch", "--create", "elsewhere")
    loop.task("a", "b", "c").configure({"checks": checks, "max_attempts": 1, "parallel_checks": 3})
    with pytest.raises(BadInput, match=r"would not run \(slow\).* are main:workledger.toml"):
        loop.run()
    loop.project.git("branch", "--force", "main", loop.project.commit())
    reply = loop.run()

    assert sorted(outcome for _, outcome in outcomes(reply)) == ["landed", "landed", "rejected"]
    landed = {*loop.project.git("ls-tree", "--name-only", "main").split()}
    assert "c" in landed and len(landed & {"a", "b"}) == 1
    assert not (loop.project.path / "c").exists()


def test_work_lands_on_the_remote_and_is_checked_again_when_that_moves(loop, tmp_path):
    remote = loop.project.add_remote(tmp_path / "remote.git")
    teammate = remote.clone(tmp_path / "teammate")
    loop.project.git("remote", "set-url", "origin", "../remote.git")
    loop.project.json("setup", "git")  # the guard sees the push
    check = f"{loop.pause('checking')}; git rev-parse HEAD >> {loop.marks}/checked"
    loop.task("a").configure({"checks": {"pause": check}})
    start = loop.project.head
    process = loop.start()
    loop.wait_for("checking")
    teammate.commit({"theirs": "x"})
    teammate.git("push")
    loop.mark("go")

    assert loop.finish(process)["met"]
    assert {"a", "theirs"} <= {*remote.git("ls-tree", "--name-only", "main").split()}
    assert (loop.marks / "checked").read_text().split()[1:] == [remote.head]
    assert loop.project.head == start


def test_a_change_may_not_break_a_met_key_result_or_conflict_with_the_target(loop):
    loop.project.commit({"a": "good", "CHANGELOG.md": "old"})
    builder = f"""
    Path("b").touch()
    if proposal["attempt"] == 1: Path("a").write_text("bad"); say(amend={{"paths": "a"}})
    if proposal["attempt"] == 2:
        Path("CHANGELOG.md").write_text("mine")
        Path({str(loop.project.path / "CHANGELOG.md")!r}).write_text("theirs")
        run("git", "-C", {str(loop.project.path)!r}, "commit", "-m", "Meanwhile", "CHANGELOG.md")
    """
    reply = loop.task("b", a="grep good a").configure(builder=builder).run()
    broken, conflicting, _ = (attempt["detail"] for attempt in reply["attempts"])
    assert broken.startswith("The check a") and "conflicts with the target in CHANGELOG.md" in conflicting
    assert reply["met"] and (loop.project.path / "a").read_text() == "good"


def test_a_stale_attempt_never_lands_even_if_the_loop_has_not_heard(loop):
    loop.task("a").configure({"checks": {"pause": loop.pause("checking")}})
    start = loop.project.head
    ada = loop.project.api("ada")
    seen = []

    def be_slow_to_hear(run_state, tasks):
        """The loop's main thread is held here while the attempt is replaced and its checks end."""
        if tasks and run_state.ours and run_state.ours["P1"]["state"] == "submitted" and not seen:
            loop.wait_for("checking")
            loop.ledger.cancel("P1")
            ada.take("P1")
            loop.mark("go")
            until(lambda: any("stale" in line for line in said))
            seen.append(loop.ledger.end_run())

    said = []
    reply = loop.run(watcher=be_slow_to_hear, say=said.append)
    assert (reply["stopped"], outcomes(reply)) == ("ended", [("P1", "stale")])
    assert loop.project.head == start and loop.ledger.show("P1")["builder"] == "ada"


def test_work_that_needs_two_verifiers_does_not_land_on_the_loops_word_alone(loop):
    loop.task("a").configure().start_run()
    loop.project.api("ada").propose("Write a", paths=["a"], key_results=["a"], verifiers=2)
    reply = loop.run()
    assert (reply["stopped"], (loop.project.path / "a").exists()) == ("needs_person", False)
    assert "needs 2 verifiers" in reply["left"][-1]["why"]


def test_a_key_result_is_not_met_by_what_a_check_wrote(loop, monkeypatch):
    monkeypatch.setenv("WORKLEDGER_MODEL_BUILDER", "silent")
    loop.task(a="grep -q good a").configure({"checks": {"format": "echo good > a"}}).project.commit()
    reply = loop.run()
    assert not reply["met"] and {outcome for _, outcome in outcomes(reply)} == {"rejected"}
    assert reply["metrics"]["models"] == ["script", "silent"]


def test_builders_share_a_file_and_a_conflict_costs_no_attempt(loop):
    loop.project.commit({"app.py": "a = 0\n\n\n\nb = 0\n"})
    proposer = """
    terms = {"A": {}, "B": {"beside": ["A"]}, "C": {"share": True}, "D": {"share": True}, "E": {"share": True}}
    say(proposals=[{"title": title, "paths": ["app.py"], "key_results": ["all"], **it} for title, it in terms.items()])
    """
    # All five start on one commit. A and E change the same line; C and D add at the same place.
    builder = """
    mark(proposal["title"])
    for title in "ABCDE": wait_for(title)
    lines = Path("app.py").read_text().split("\\n")
    place = {"A": 0, "E": 0, "B": 2}.get(proposal["title"], -1)
    lines[place] += f"# {proposal['title']}" + "\\n" * (place == -1)
    Path("app.py").write_text("\\n".join(lines))
    """
    loop.task(all="test $(grep -o '# [A-E]' app.py | wc -l) = 5")
    settings = {"checks": {"runs": "test -s app.py"}, "max_attempts": 1}
    reply = loop.configure(settings, proposer=proposer, builder=loop.agent(builder, count=5)).run()
    assert reply["met"] and sorted(outcome for _, outcome in outcomes(reply)) == [*["landed"] * 5, "rejected"]
