"""Whatever a request holds, the answer is a result or a named error, and a bad one writes nothing."""

import inspect

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from workledger.daemon.process.dispatch import answer
from workledger.daemon.process.operations import OPERATIONS as DECLARED
from workledger.daemon.service.gate.forms import AmendmentForm, ProposalForm
from workledger.protocol import wire

# Those that wait, start a server, reach out to an address or write files are tested on their own.
OPERATIONS = """propose check amend note withdraw park mark take renew release fail cancel retry submit accept reject
    verify sync gap_report gap_list gap_show gap_close run_start run_meet run_end run_list run_show intervene reason
    metrics status list show ready unclaimed who log cat interface similar check_form""".split()  # noqa: SIM905
FORMS = {"propose": ProposalForm, "check": ProposalForm, "amend": AmendmentForm}

texts = st.sampled_from(
    ["P1", "p2", "P0", "P999999999", "G1", "R1", "KR1", "none", "", " ", "src", "../x", "a\0b", "\udcff", "-x", "30m"]
) | st.sampled_from(["sha256:" + "0" * 64, "interface:A", "duplicate", "ready", "HEAD", "x" * 3000, "\x1b[2J", "'\"%"])
numbers = st.sampled_from([0, 1, -1, 256, 2**31, 2**70, 1.5])
values = (
    texts
    | st.lists(texts, max_size=2)
    | numbers
    | st.booleans()
    | st.none()
    | st.dictionaries(texts, texts, max_size=1)
)


@st.composite
def requests(draw):
    operation = draw(st.sampled_from(OPERATIONS))
    if operation in FORMS:
        fields = FORMS[operation].model_fields
        required = {name: field.is_required() for name, field in fields.items()}
    else:
        parameters = list(inspect.signature(DECLARED[operation].function).parameters.values())[1:]
        required = {parameter.name: parameter.default is parameter.empty for parameter in parameters}
    optional = draw(st.lists(st.sampled_from([*required, "unknown"]), max_size=3))
    arguments = {name: draw(texts) for name in required if required[name]} | {name: draw(values) for name in optional}
    return {"id": draw(st.uuids()).hex, "operation": operation, "arguments": arguments}


def test_no_request_breaks_the_daemon(in_process):
    api, folder = in_process.api(), str(in_process.project.path)
    api.propose("First", paths=["a"], take=True)
    api.propose("Second", paths=["b"])
    api.report_gap("A gap")

    @settings(max_examples=1200, suppress_health_check=list(HealthCheck))
    @given(requests())
    def ask(request):
        before = in_process.node.contracts.head()
        reply = answer(in_process.host, wire.decode(wire.encode(request | {"agent": "owner", "cwd": folder})))
        wire.encode(reply)
        assert reply.get("exit_code") != 1, reply
        if reply.get("exit_code") in (2, 4):
            assert in_process.node.contracts.head() == before

    ask()


def test_a_malformed_envelope_is_bad_input(in_process):
    sound = {"id": "1", "operation": "list", "agent": "ada", "cwd": "/"}
    assert "result" in answer(in_process.host, sound)
    for change in ({"agent": 1}, {"agent": ""}, {"agent": "workledger-sync"}, {"cwd": None}, {"operation": "x"}):
        assert answer(in_process.host, sound | change)["exit_code"] == 2
