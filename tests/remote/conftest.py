import pytest
from support.in_process import InProcess
from support.project import Project


@pytest.fixture
def origin(in_process, tmp_path):
    """The bare remote of `in_process`."""
    return in_process.project.add_remote(tmp_path / "origin.git")


@pytest.fixture
def clone(origin, tmp_path):
    """Makes a clone that has no ledger yet, with its service in this process."""
    made = []

    def make(*options):
        path = tmp_path / f"clone-{len(made)}"
        origin.git("clone", "--quiet", *options, origin.path.as_uri(), path)
        made.append(InProcess(Project(path), founds=False))
        return made[-1]

    yield make
    for ledger in made:
        ledger.project.api().stop_daemon()
        ledger.host.close()
