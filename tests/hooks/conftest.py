import pytest
from workledger.client import identity
from workledger.protocol.programs import CONVERSATION_VARIABLES, PROGRAMS


@pytest.fixture(autouse=True)
def process(monkeypatch):
    """Whatever runs the tests is no agent program, until a test calls this with one and its process's name."""
    for variable in (*CONVERSATION_VARIABLES, "WORKLEDGER_AGENT"):
        monkeypatch.delenv(variable, raising=False)

    def run_under(program, name=None):
        monkeypatch.setattr(identity, "_nearest_program", lambda: program and (PROGRAMS[program], name))

    run_under(None)
    return run_under
