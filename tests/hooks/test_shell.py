"""The shell guard, claims after a shell command, and saved edits."""

import subprocess

import pytest
from support.hooked import Hooked

HARMFUL = r"""
git reset -q --hard
git reset --har HEAD
git reset --soft HEAD~
git checkout -- .
git checkout a.txt
git checkout HEAD a.txt
git checkout -f
git checkout -b new
git checkout spare
git checkout -
git switch spare
git switch -c new
git restore '*.txt'
git restore -SW :/
git clean -fdq
git stash
git stash push -m mine -- a.txt
git stash -u -- new.txt
git rebase spare
git pull --rebase
git -c pull.rebase=true pull
git merge --autostash spare
git commit --amend -m x
git rm -f a.txt
git mv a.txt c.txt
git checkout-index -af
git read-tree -u --reset HEAD
git diff | git apply -R
git bisect start
git update-ref HEAD HEAD~
git symbolic-ref HEAD refs/heads/spare
git branch -m renamed
git push -f origin
git wipe
git nuke
git -c alias.x='reset --hard' x
git -C sub reset --hard
git --no-pager -c a.b=c reset --hard
cd sub && git checkout ..
cd missing; git reset --hard
cd "$(git rev-parse --show-toplevel)" && git stash
/usr/bin/git reset --hard
\git "res"'et' --hard
git >/dev/null reset --hard
true && git reset 2>&1 --hard | cat
command git reset --hard
env A=1 timeout 5 nice git reset --hard
time git reset --hard
G=git; $G reset --hard
C="git reset --hard"; $C
"$(which git)" reset --hard
git $(echo reset) --hard
git checkout -- $(git diff --name-only)
git diff --name-only | xargs -n1 git checkout --
find . -name '*.txt' -exec git restore {} +
for f in *.txt; do git restore "$f"; done
bash -lc "cd sub; git reset --hard"
eval 'git reset' --hard
echo git reset --hard | sh
sh <<< 'git stash'
echo "$(git stash)"
if true; then (git reset --hard) & fi
tidy() { git stash; }; tidy
bash sub/tidy.sh
""".strip().splitlines()
HARMLESS = r"""
git status && git diff && git log --oneline
git checkout -- b.txt
git checkout main
git restore --staged .
git reset
git reset HEAD a.txt
git clean -n
git clean -fdX
git stash list
git stash push b.txt
git branch new
git pull
git merge spare
git worktree add ../mine
git add b.txt && git commit -m 'git reset --hard'
echo git reset --hard; grep -r 'git stash' .
cd sub && git checkout .
(cd /); git -C / reset --hard
git worktree add ../mine && cd ../mine && git checkout -b new
cd "$(mktemp -d)" && git init && git checkout -b new
""".strip().splitlines()
HEREDOCS = ["sh <<'END'\ngit stash\nEND", "cat <<END | bash\ngit stash\nEND", "git re\\\nset --hard"]


@pytest.fixture
def pair(in_process):
    """In one checkout. Ada holds a.txt and new.txt, and has edits in both."""
    project = in_process.project
    project.commit({"a.txt": "one\n", "b.txt": "one\n", ".gitignore": "*.log\n", "sub/tidy.sh": "git stash\n"})
    ada, bob = Hooked(in_process, "ada"), Hooked(in_process, "bob")
    ada.api.propose("Fees", paths=["a.txt", "new.txt", "ignored.log"], take=True)
    assert all(ada.edit(file, "precious\n") for file in ("a.txt", "new.txt", "ignored.log"))
    return ada, bob


def test_a_git_command_that_would_harm_anothers_work_is_refused_however_it_is_spelled(in_process, pair):
    ada, bob = pair
    for words in (["branch", "spare"], ["config", "alias.wipe", "reset --hard"], ["config", "alias.nuke", "!git wipe"]):
        in_process.project.git(*words)
    bob.edit("b.txt")
    for command in HARMFUL + HEREDOCS:
        assert not bob.may_run(command) and bob.refusal.code == "others_work", command
        assert f"{ada.name} (P1)" in bob.refusal.message
    for command in [*HARMLESS, "cat <<END\ngit stash\nEND"]:
        assert bob.may_run(command), command

    bob.may_run("git reset --hard")
    assert bob.shell(bob.refusal.next[0])
    assert in_process.project.git("status", "--short").split() == ["M", "a.txt", "??", "new.txt"]


def test_an_agent_alone_in_its_worktree_may_do_all_that_but_not_reach_into_anothers(in_process, pair):
    ada, main = pair[0], in_process.project.path
    bob = Hooked(in_process, "bob", in_process.project.worktree("bob"))
    bob.edit("b.txt")
    assert [command for command in HARMFUL if not bob.may_run(command)] == []
    for command in ("git -C {} stash", "cd {} && git switch -c x", "GIT_WORK_TREE={} git checkout ."):
        assert not bob.may_run(command.format(main)), command
    for command in ("worktree remove -f bob", "worktree move ../bob ../x", "branch -D bob", "push origin +@:bob"):
        assert not ada.may_run(f"git {command}"), command
    assert ada.may_run("git reset --hard")

    ada.send("SessionEnd")
    assert bob.may_run(f"git -C {main} stash")


def test_nobody_takes_another_worktrees_stash(in_process):
    in_process.project.commit({"a.txt": "one\n", "b.txt": "one\n"})
    ada, bob = (Hooked(in_process, name, in_process.project.worktree(name)) for name in ("ada", "bob"))
    assert ada.edit("a.txt") and bob.edit("b.txt") and ada.shell("git stash") and bob.shell("git stash")
    for command in ("pop -q", "apply stash@{0}", "drop 0", "clear", "branch x", "&& git stash pop"):
        assert not ada.may_run(f"git stash {command}"), command
    assert ada.shell("git stash pop 1") and ada.may_run("git stash && git stash pop") and bob.shell("git stash pop")
    assert (bob.place.path / "b.txt").read_text() == "changed\n"


def test_a_commit_of_anothers_file_is_refused_before_git_runs(pair):
    _, bob = pair
    bob.edit("b.txt")
    for command in ("commit -am x --no-verify", "add -A && git commit -m x", "commit -m x a.txt", "add . ; git commit"):
        assert not bob.may_run(f"git {command}") and bob.refusal.code == "overlap", command
    assert f"This commit is taken to be by {bob.name}" in bob.refusal.message
    assert bob.may_run("git add b.txt && git commit -m a.txt") and bob.may_run("git commit b.txt -m x")
    bob.place.git("checkout", "a.txt")
    assert bob.may_run("git commit -am x") and not bob.may_run("echo x >> a.txt && git commit -am x")


def test_a_shell_command_claims_the_free_files_that_it_changed_and_both_hear_of_held_ones(in_process, pair):
    ada, bob = pair
    in_process.project.write({"by-a-person.txt": ""})
    ada.edit("a.txt", "more precious\n")
    assert bob.shell("sed -i s/one/two/ b.txt; cat >sub/c.txt <<END\nc\nEND\ntouch x.log")
    assert sorted(bob.api.show("P2")["paths"]) == ["b.txt", "sub/c.txt"] and bob.heard.strip() == ada.news() == ""

    assert bob.shell("sed -i s/precious/lost/ *.txt")
    assert "changed a.txt, new.txt" in bob.heard and "held by P1" in bob.heard
    news = ada.news()
    assert bob.name in news
    assert ada.shell(news.split("`")[1]) and (in_process.project.path / "a.txt").read_text() == "more precious\n"


def test_what_another_agent_does_during_a_long_command_is_not_taken_for_the_commands(pair):
    ada, bob = pair
    call = {"tool_name": "Bash", "tool_input": {"command": "make test"}, "tool_use_id": "long"}
    bob.send("PreToolUse", **call)
    assert ada.edit("a.txt", "meanwhile\n") and ada.shell("echo more >> new.txt; echo ada > free.txt")
    bob.send("PostToolUse", **call)
    assert bob.heard.strip() == ada.news() == "" and bob.api.who("free.txt")["items"][0]["id"] == "P1"


def test_edits_that_an_unforeseen_command_discards_can_be_had_back_for_14_days(in_process, pair):
    ada, bob = pair
    project = in_process.project
    assert bob.shell("""python3 -c 'import os; os.system("git reset -q --hard")'""")
    assert "discarded the uncommitted edits" in bob.heard and "discarded your edits to a.txt" in ada.news()
    assert ada.edit("new.txt", "later\n")

    saved = ada.api.show("P1")["saved_edits"]
    assert (saved["ref"], saved["files"]) == ("refs/workledger/saved/P1-1", ["a.txt", "new.txt"])
    project.git("clean", "-fdx")
    subprocess.run(saved["restore"], shell=True, cwd=project.path / "sub", check=True)
    assert [(project.path / name).read_text() for name in saved["files"]] == ["precious\n", "later\n"]

    in_process.pass_time(14 * 24 * 3600 + 1)
    assert bob.api.show("P1")["saved_edits"] is None and project.git("for-each-ref", "refs/workledger") == ""


def test_edits_are_saved_when_an_attempt_ends_with_no_hook_and_not_offered_once_committed(in_process):
    ada, project = in_process.api("ada"), in_process.project
    ada.propose("Fees", paths=["fees"], take=True)
    project.write({"fees/a [1].py": "a\n", "other.py": ""})
    ada.release("P1")
    assert ada.show("P1")["saved_edits"]["files"] == ["fees/a [1].py"]
    assert project.git("status", "--short").split() == ["??", "fees/", "??", "other.py"]

    ada.propose("Tax", paths=["tax.py"], take=True)
    project.git("switch", "--create", "tax")
    project.write({"tax.py": "a\n"})
    ada._call("after_edit", paths=["tax.py"])
    assert ada.show("P2")["saved_edits"]
    project.git("add", "tax.py")
    project.git("commit", "--message=Tax")
    ada.submit("P2")
    assert ada.show("P2")["saved_edits"] is None
