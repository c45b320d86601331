import pytest


class Team:
    """A ledger in the test's process, whose builders each work on a branch in a worktree of their own."""

    def __init__(self, ledger):
        self.api = ledger.api
        self.main = ledger.project
        self.lead = ledger.api("lead")
        self.marks = self.main.path.parent / "marks"
        self.marks.mkdir()
        self.trees = {}

    def settle(self, settings="", files=None, **checks):
        """Commits settings, checks and files on the main branch."""
        file = self.main.path / "workledger.toml"
        table = "".join(f"{name} = '''{command}'''\n" for name, command in checks.items())
        file.write_text(f"{settings}\n{file.read_text()}" + f"\n[checks]\n{table}" * bool(checks))
        self.main.commit(files)

    def builder(self, name):
        if name not in self.trees:
            self.trees[name] = self.main.worktree(name, "main")
        return self.api(name, self.trees[name].path)

    def submit(self, name, files, **terms):
        builder = self.builder(name)
        id = builder.propose(f"Work of {name}", take=True, **{"paths": list(files)} | terms)["id"]
        self.trees[name].commit(files)
        return builder.submit(id)

    def merge(self, name):
        self.main.git("merge", "--no-ff", "--no-edit", name)

    def states(self):
        return [item["state"] for item in self.lead.list()["items"]]

    def land(self, *ids):
        return {item["id"]: item for item in self.lead.land(*ids)["items"]}


@pytest.fixture
def team(in_process):
    return Team(in_process)
