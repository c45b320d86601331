import pytest
from support.service import ids, run
from workledger.daemon.process.chores import start_chores

LINES = [f"line {number}\n" for number in range(30)]


def text(**changed):
    return "".join(changed.get(f"at{number}", line) for number, line in enumerate(LINES))


@pytest.fixture
def push(in_process, origin, tmp_path):
    """Pushes one commit on a branch, from a clone that has no WorkLedger."""
    in_process.project.commit({"src/fees.txt": text()})
    in_process.project.git("push", "--quiet")
    hosted = origin.clone(tmp_path / "hosted")

    def push(branch, files, message="Change", start="origin/main", **environment):
        hosted.git("fetch", "--quiet")
        hosted.git("checkout", "--quiet", "-B", branch, start)
        hosted.write(files)
        hosted.git("add", "--all")
        hosted.git(
            "commit",
            "--quiet",
            "--allow-empty",
            "-m",
            message,
            "--author=Hosted <h@x.invalid>",
            environment=environment,
        )
        hosted.git("push", "--quiet", "origin", branch)
        return hosted.head

    push.clone = hosted
    return push


def branches(api, path="."):
    return sorted(it["branch"] for it in api.who(path)["outside"])


def test_branches_show_until_they_are_merged_squashed_deleted_or_old(in_process, push):
    ada, hosted, project = in_process.api("ada"), push.clone, in_process.project
    trailer = ada.propose("Own", paths=["own.txt"], take=True)["trailer"]
    push("attempt", {"own.txt": "1\n"}, f"Own\n\n{trailer}")
    push("old", {"old.txt": "1\n"}, GIT_COMMITTER_DATE=f"{int(in_process.time) - 15 * 86400} +0000")
    for name in ("merged", "deleted", "stays"):
        push(name, {f"{name}.txt": "1\n"})
    commit = push("squashed", {"src/fees.txt": text(at3="a\nb\nc\n")}, "Round the fees")
    refs = project.git("for-each-ref")
    assert branches(ada) == [f"origin/{name}" for name in ("deleted", "merged", "squashed", "stays")]
    [shown] = ada.who("src")["outside"]
    assert (shown["author"], shown["title"], shown["commit"]) == ("Hosted", "Round the fees", commit)
    assert shown["paths"] == ["src/fees.txt"] and shown["age_seconds"] < 600
    for search in ("src/fees.txt", "origin/squashed", "round fees"):
        on_board = ada._call("board_view", name="sharing", search=search)["view"]["outside"]["items"]
        assert [it["commit"] for it in on_board] == [commit]
    assert project.git("for-each-ref") == refs

    project.git("fetch", "--quiet")
    push("main", {"src/fees.txt": text(at20="meanwhile\n")})
    hosted.git("merge", "--quiet", "--no-edit", "merged")
    hosted.squash("squashed")
    hosted.git("push", "--quiet", "origin", "main", ":deleted")
    assert branches(ada) == ["origin/stays"]
    in_process.pass_time(15 * 86400)
    assert branches(ada) == []


def test_a_conflict_is_listed_noted_and_told_and_refuses_nothing(in_process, push):
    def edit(content):
        return ada._call("before_edit", paths=["src/fees.txt"], texts={"src/fees.txt": content})

    ada = in_process.api("ada")
    ada.propose("Fees", paths=["src"], take=True)
    push("fix", {"src/fees.txt": text(at3="theirs\n")})
    assert run(ada, "conflicts")["items"] == []
    apart = edit(text(at20="mine\n"))
    assert apart["notices"] == [] and "origin/fix ('Hosted'" in apart["news"]
    clash = edit(text(at3="mine\n"))
    assert clash["ok"] and clash["news"] == ""
    [note] = clash["notices"]
    assert note.startswith("conflict: ") and "origin/fix" in note and "src/fees.txt:4" in note

    in_process.project.write({"src/fees.txt": text(at3="mine\n")})
    assert edit(text(at3="mine\n", at20="more\n"))["notices"] == []
    [item] = ada.conflicts("P1")["items"]
    assert (item["kind"], item["path"], item["between"]) == ("conflict", "src/fees.txt", ["P1", "origin/fix"])
    assert "Hosted" in item["message"]


def test_the_remote_is_asked_in_the_background_only_while_agents_are_at_work(in_process, push):
    def has_seen(commit):
        start_chores(in_process.host)
        in_process.host.looking.wait()
        return commit in in_process.project.git("cat-file", "--batch-all-objects", "--batch-check")

    ada = in_process.api("ada")
    first = push("first", {"first.txt": "1\n"})
    ada.propose("Fees", paths=["src"], take=True)
    assert has_seen(first)

    second = push("second", {"second.txt": "1\n"})
    in_process.pass_time(120)
    assert not has_seen(second)
    ada.note("P1", "Still at it")
    assert has_seen(second)


def test_an_old_view_of_the_remote_is_called_old(in_process, push, tmp_path):
    ada, looking = in_process.api("ada"), in_process.host.looking
    looking.start(lambda: in_process.pass_time(1))  # a look that took a second, and earns the remote a rest
    looking.wait()
    push("fix", {"src/fees.txt": text(at3="theirs\n")})
    in_process.pass_time(4)
    assert branches(ada) == []
    old = ["The remote's branches are as they were 5 seconds ago."]
    assert ada.who(".")["notices"] == ada.conflicts()["notices"] == old

    in_process.pass_time(20)
    assert branches(ada) == ["origin/fix"]
    assert ada.who(".")["notices"] == ada.conflicts()["notices"] == []

    in_process.project.git("remote", "set-url", "origin", str(tmp_path / "gone"))
    assert branches(ada) == ["origin/fix"]
    unreachable = ["The remote cannot be reached, so its branches are as they were last seen."]
    assert ada.who(".")["notices"] == ada.conflicts()["notices"] == unreachable


def test_a_followers_own_branch_is_no_other_work(in_process, push, clone):
    in_process.api().publish()
    push("fix", {"src/fees.txt": text(at3="first\n")})
    follower = clone("--branch=fix")
    assert branches(follower.api("bob")) == ["origin/fix"]
    for name in ("overview", "sharing"):
        board = follower.api("bob")._call("board_view", name=name)
        assert [it["branch"] for it in board["view"]["outside"]["items"]] == ["origin/fix"] and board["followed"]
    edit = {"paths": ["src/fees.txt"], "texts": {"src/fees.txt": text(at3="second\n")}}
    assert follower.api("bob")._call("before_edit", **edit)["notices"] == []


def test_a_trailer_puts_a_gap_in_hand_and_closes_it_once_it_lands(in_process, push):
    ada, hosted = in_process.api("ada"), push.clone
    for title in ("Slow start", "Slow exit", "Wrong sum"):
        ada.report_gap(title)
    push("fix", {"start.txt": "1\n"}, "Start quickly\n\nWorkLedger-Fixes: G1, G99")
    ready = ada.gaps(ready=True)
    assert (ids(ready), ready["total"]) == (["G2", "G3"], 2)
    assert ada.gap("G1")["standing"] == "in_hand" and "origin/fix" in ada.gap("G1")["why_not_ready"]
    assert ada.who(".")["outside"][0]["fixes"] == ["G1"]

    undone = push("main", {"sum.txt": "1\n2\n3\n"}, "Add up\n\nWorkLedger-Fixes: G3")
    hosted.git("revert", "--no-edit", undone)
    hosted.git("merge", "--quiet", "--squash", "fix")
    hosted.git("commit", "--quiet", "--no-edit")
    hosted.git("push", "--quiet", "origin", "main")
    assert ids(ada.gaps(ready=True)) == ["G2", "G3"] and "is on origin/main" in ada.show("G1")["why_not_ready"]
    assert [notice[:12] for notice in ada.sync()["notices"]] == ["G1 is closed"]
    assert hosted.head in ada.gap("G1")["close_reason"]
    assert [it["state"] for it in ada.gaps()["items"]] == ["closed", "open", "open"]

    ada.reopen_gaps(["G1"])
    push("main", {"later.txt": "1\n"})
    assert ids(ada.gaps(ready=True)) == ["G1", "G2", "G3"]
