import pytest
from support.git import Repository
from workledger.daemon.git.change import Origin, as_built
from workledger.daemon.git.landing.arrival import Landing, Unclear
from workledger.daemon.git.landing.fingerprint import Fingerprint, fingerprint
from workledger.daemon.git.landing.submitted import Submission, find_landings
from workledger.daemon.git.target import find_target
from workledger.schemas.records import SubmissionRecord

MARK = "P1/2/0123abcd"
TRAILER = f"WorkLedger-Attempt: {MARK}"


def stored(change):
    """As another machine reads it."""
    report = SubmissionRecord.model_validate_json(fingerprint(change).as_report().encode())
    return Fingerprint.of_report(report)


def find_landing(path, change):
    return find_landings(path, [Submission(change, MARK, "feature")], find_target(path, None, fetch=True))[0]


class Team:
    """A builder on a branch, and a maintainer in another clone of one bare remote."""

    def __init__(self, builder, folder):
        self.builder = builder
        self.remote = builder.add_remote(folder / "remote.git")
        self.maintainer = self.remote.clone(folder / "maintainer")
        self.take()
        builder.git("switch", "-c", "feature")

    def take(self):
        self.started_from = find_target(self.builder.path, None, fetch=True).commit

    def build(self, message="Build"):
        return [
            edit(self.builder, "line 5\n", "line 5\nfirst\n", message),
            self.builder.commit({"new *é.py": "new\n", "logo.png": b"\0\1"}, message),
            edit(self.builder, "first\n", "first\nsecond\n", message),
        ]

    def submit(self, within=lambda file: True):
        self.builder.git("push", "--force", "origin", "feature")
        self.maintainer.git("fetch")
        target = find_target(self.builder.path, None, fetch=True)
        return stored(as_built(self.builder.path, self.builder.head, target, Origin(self.started_from, MARK, within)))

    def move_target(self):
        edit(self.maintainer, "line 3\n", "a neighbour\nchanged\n")
        self.maintainer.git("push")

    def landing(self, change, clone=None):
        self.maintainer.git("push")
        return find_landing((clone or self.builder).path, change)


def edit(repository, old, new, message="Edit"):
    return repository.commit({"app.py": (repository.path / "app.py").read_text().replace(old, new)}, message)


@pytest.fixture
def team(repository, tmp_path):
    return Team(repository, tmp_path)


def test_merged(team):
    team.build()
    change = team.submit()
    assert change.files == ("app.py", "logo.png", "new *é.py")
    assert team.landing(change) is None
    team.move_target()
    assert team.landing(change) is None
    team.maintainer.git("merge", "--no-edit", "origin/feature")
    assert team.landing(change) == Landing("merged", change.commit)


@pytest.mark.parametrize("how", ["squashed", "rebased"])
@pytest.mark.parametrize("merges_target", [False, True])
def test_rewritten_work_is_found_by_a_clone_that_never_had_the_branch(team, tmp_path, how, merges_target):
    commits = team.build()
    team.move_target()
    if merges_target:
        team.builder.git("pull", "--no-rebase", "--no-edit", "origin", "main")
        commits.append(team.builder.commit({"last.py": "last\n"}))
    change = team.submit()
    edit(team.maintainer, "line 7\n", "another neighbour\n")
    if how == "squashed":
        team.maintainer.squash("origin/feature")
    else:
        team.maintainer.git("cherry-pick", *commits)
    landed = team.maintainer.head
    edit(team.maintainer, "second\n", "changed again later\n")
    team.maintainer.git("push", "origin", "main", ":feature")
    stranger = team.remote.clone(tmp_path / "stranger")
    assert stranger.run("cat-file", "-e", change.commit).returncode
    assert team.landing(change) == team.landing(change, stranger) == Landing(how, landed)


@pytest.mark.parametrize("how", ["squashed", "rebased"])
def test_a_single_commit_that_renames_a_file_which_the_target_changed(team, how):
    team.builder.git("mv", "app.py", "main.py")
    commit = team.builder.commit(message="Rename")
    change = team.submit()
    team.move_target()
    team.maintainer.squash("origin/feature") if how == "squashed" else team.maintainer.git("cherry-pick", commit)
    assert change.files == ("app.py", "main.py")
    assert team.landing(change) == Landing(how, team.maintainer.head)


@pytest.mark.parametrize("way", ["cherry-pick", "squash", "merge"])
def test_a_partly_landed_branch_is_not_landed_even_with_trailers(team, way):
    commits = team.build(f"Build\n\n{TRAILER}")
    change = team.submit()
    team.move_target()
    if way == "squash":
        team.maintainer.squash(commits[1], f"Part\n\n{TRAILER}")
    else:
        team.maintainer.git(way, "--no-edit", *commits[:2])
    assert team.landing(change) == Unclear("not all of its change to app.py is there", team.maintainer.head)


def test_what_a_merge_commit_added_must_land_too(team):
    commits = team.build()
    team.move_target()
    team.builder.git("pull", "--no-rebase", "--no-commit", "origin", "main")
    team.builder.commit({"added in the merge.py": "more\n"})
    change = team.submit()
    team.maintainer.git("cherry-pick", *commits)
    assert team.landing(change).why == "not all of its change to added in the merge.py is there"


@pytest.mark.parametrize(("ours", "theirs"), [("    pass\n", "pass\n"), (b"\0one", b"\0two")])
def test_a_different_change_to_the_same_file_is_not_a_landing(team, ours, theirs):
    team.builder.commit({"file": ours})
    change = team.submit()
    team.maintainer.commit({"file": theirs})
    assert team.landing(change) is None


def test_a_trailer_finds_work_that_was_edited_as_it_landed(team):
    team.build()
    change = team.submit()
    team.maintainer.commit({"other": "1"}, f"Other\n\n{TRAILER}0\nSee {TRAILER}")
    team.maintainer.commit({"other": "2"}, f"Another branch of the attempt\n\n{TRAILER}")
    assert team.landing(change) is None
    team.maintainer.git("merge", "--squash", "origin/feature")
    landed = edit(team.maintainer, "second", "better", f"Squashed\n\n    Build\n\n    {TRAILER}\n\nMore")
    assert team.landing(change) == Landing("trailer", landed)


def test_a_trailer_on_something_else_is_a_question(team):
    team.build()
    change = team.submit()
    commit = team.maintainer.commit({"app.py": "rewritten\n"}, f"Squashed\n\n{TRAILER}")
    assert team.landing(change) == Unclear("not all of its change to app.py and 2 more is there", commit)


def test_submitting_after_the_merge_counts_only_the_claimed_files(team):
    team.maintainer.commit({"theirs.py": "theirs\n"})
    team.maintainer.git("push")
    team.builder.git("pull", "origin", "main")
    assert team.submit(lambda file: file == "ours.py").empty
    team.builder.commit({"ours.py": "ours\n"})
    team.builder.git("push", "origin", "feature:main")
    team.maintainer.git("pull")
    change = team.submit(lambda file: file == "ours.py")
    assert change.files == ("ours.py",)
    assert team.landing(change) == Landing("merged", change.commit)


def test_an_untouched_head_is_empty_and_matches_no_empty_commit(team):
    assert team.submit().empty
    team.move_target()
    team.take()
    assert team.submit().empty
    team.builder.commit()
    change = team.submit()
    team.maintainer.commit()
    assert change.empty
    assert team.landing(change) is None


@pytest.mark.parametrize("how", ["squashed", "rebased"])
def test_a_later_milestone_on_the_same_branch_is_only_what_is_new(team, how):
    commits = team.build()
    team.submit()
    team.move_target()
    team.maintainer.squash("origin/feature") if how == "squashed" else team.maintainer.git("cherry-pick", *commits)
    team.maintainer.git("push")
    team.take()
    assert team.submit().empty
    commit = team.builder.commit({"second.py": "second\n"})
    change = team.submit()
    assert change.files == ("second.py",)
    assert team.landing(change) is None
    team.maintainer.git("cherry-pick", commit)
    assert team.landing(change) == Landing("rebased", team.maintainer.head)


def test_the_first_commit_of_a_repository(tmp_path):
    repository = Repository.create(tmp_path)
    commit = repository.commit({"first.py": "first\n"})
    target = find_target(tmp_path, None, fetch=False)
    change = stored(as_built(tmp_path, commit, target, Origin()))
    assert change == stored(as_built(tmp_path, commit, None, Origin()))
    assert (change.base, change.files) == (None, ("first.py",))
    assert find_landing(tmp_path, change) == Landing("merged", commit)
