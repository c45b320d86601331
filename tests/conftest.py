import functools
import os
import signal

import pytest
from hypothesis import settings
from support.anvil import anvil
from support.git import ISOLATED
from support.in_process import InProcess
from support.kubo import kubo
from support.project import Project
from support.tools import CHECKOUT, missing
from workledger.protocol.codes import CODES
from workledger.protocol.errors import WorkLedgerError

HUNG_SECONDS = 300

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    folder = CHECKOUT.parent / "shared/data"
    return folder if folder.is_dir() else missing("the outside data in ../shared/data")


@pytest.fixture(scope="session")
def reference(shared_data):
    """The reference schema's validator for a format."""
    from support.idkmesh import reference_checker

    return lambda name: reference_checker(shared_data, name)


@pytest.fixture(scope="session")
def anvil_url():
    """One chain for many ledgers. A test that rewinds it or changes how it mines starts its own."""
    with anvil() as url:
        yield url


@pytest.fixture(scope="session")
def kubo_url(tmp_path_factory):
    with kubo(tmp_path_factory.mktemp("kubo")) as url:
        yield url


@pytest.fixture(autouse=True, scope="session")
def isolated_environment():
    """Daemons that the API starts inherit this process's environment."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("WORKLEDGER_", "GIT_", "PYTHONDONTWRITE"))]:
            patch.delenv(name)
        for name, value in ISOLATED.items():
            patch.setenv(name, value)
        yield


@pytest.fixture(autouse=True, scope="session")
def interruptible_children():
    """A shell starts a background job with SIGINT ignored, and the programs that tests interrupt would inherit that."""
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True, scope="session")
def patient_service():
    """The service waits only seconds for git. In this process, a slow machine must not change its answers."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("workledger.daemon.service.base.patience.PATIENCE_SECONDS", HUNG_SECONDS)
        patch.setattr("workledger.daemon.service.reading.outside._PATIENCE_SECONDS", HUNG_SECONDS)
        patch.setattr("workledger.daemon.service.admin.following._FIRST_HOOK_SECONDS", HUNG_SECONDS)
        waits = {"hook": 0, "read": HUNG_SECONDS, "verdict": HUNG_SECONDS}
        patch.setattr("workledger.daemon.service.admin.following._REMOTE_SECONDS", waits)
        yield


@pytest.fixture(autouse=True)
def only_listed_error_codes():
    """Fails a test in which an error is made, or comes from a daemon, with a code that protocol/codes.py lacks."""
    make, codes = WorkLedgerError.__init__, set()

    @functools.wraps(make)
    def record(error, /, *arguments, **details):
        make(error, *arguments, **details)
        codes.add(error.code)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(WorkLedgerError, "__init__", record)
        yield
    assert codes.difference(*CODES.values()) == set()


@pytest.fixture
def bare_project(tmp_path):
    """A repository with one commit and no ledger yet."""
    project = Project.create(tmp_path / "repository")
    project.commit({"README.md": "A project\n"}, "Start")
    yield project
    project.api().stop_daemon()


@pytest.fixture
def project(bare_project):
    """A repository with a fresh ledger, whose workledger.toml is committed."""
    bare_project.api().init()
    bare_project.commit(message="Name the ledger")
    return bare_project


@pytest.fixture
def in_process(bare_project):
    """As `project`, with no daemon: use `in_process.api(agent)`, and `in_process.project` for git."""
    ledger = InProcess(bare_project)
    bare_project.commit(message="Name the ledger")
    yield ledger
    ledger.host.close()
