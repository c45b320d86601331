import pytest
from workledger.daemon.service.base.access import Reader
from workledger.daemon.service.base.request import Request
from workledger.daemon.service.base.units import forbidden_by
from workledger.protocol.errors import BadInput, NotFound, Refused


def test_a_unit_goes_only_to_a_builder_that_has_its_capabilities(in_process, propose_unit):
    _, unit = propose_unit(requirements__capabilities=["Python", "docker"])
    ada = in_process.api("ada")
    ada.propose("Plain work", paths=["docs"])
    with pytest.raises(Refused) as refusal:
        ada.take("P1", can=["python"])
    assert refusal.value.details["next"] == ["workledger take P1 --can python --can docker"]

    plain = ada.take()
    assert (plain["id"], plain["unit"]) == ("P2", None)
    with pytest.raises(NotFound, match="P1 needs --can Python --can docker"):
        ada.take()

    in_process.project.write({"workledger.toml": '[agents.ada]\ncan = ["docker"]\n[agents.cy]\ncan = 7\n'})
    with pytest.raises(BadInput, match=r"agents\.cy\.can"):
        in_process.api("cy").take()
    with pytest.raises(NotFound):
        in_process.api("bob").take(can=["python"])
    assert ada.take(can=["PYTHON"])["unit"] == unit


def test_proposing_and_taking_at_once_needs_the_capabilities_too(propose_unit):
    left, _ = propose_unit(requirements__capabilities=["gpu"], options={"take": True})
    assert left["state"] == "ready" and "not taken" in left["notices"][0]
    taken, _ = propose_unit(requirements__capabilities=["gpu"], options={"take": True, "can": ["gpu"]})
    assert (taken["id"], taken["state"]) == ("P1", "building")


def test_forbidden_paths_cover_folders_and_globs(in_process, propose_unit):
    propose_unit(paths=["src"], constraints__forbidden_paths=["./src/Secret/", "*.pem", "src/*/keys/**", "setup.py"])
    root = str(in_process.project.path)
    context = Reader(in_process.host, Request(id="1", operation="guard", agent="ada", cwd=root, root=root))
    files = ["src/secret/a", "src/secrets", "src/a/b.pem", "src/a/keys/k", "src/keys/k", "setup.py::f", "src/setup.py"]
    found = [forbidden_by(context, context.proposal("P1"), file) for file in files]
    assert found == ["./src/Secret/", None, "*.pem", "src/*/keys/**", None, "setup.py", None]


def test_a_submission_that_touches_a_forbidden_path_says_so(in_process, propose_unit):
    propose_unit(paths=["src"], constraints__forbidden_paths=["*.pem"])
    ada = in_process.api("ada")
    ada.take()
    in_process.project.commit({"src/a.py": "", "key.pem": ""})
    assert "forbids: key.pem" in ada.submit("P1")["notices"][0]
    assert "forbids: key.pem" in in_process.api().show("P1")["submission"]["doubts"][0]


@pytest.mark.parametrize("flags", [{"verifiers": 1}, {"max_attempts": 99}, {"checks": ["other"]}])
def test_a_flag_cannot_weaken_a_unit(propose_unit, flags):
    with pytest.raises(BadInput, match="change the unit instead"):
        propose_unit(options={"unit": "unit/one"} | flags, verification_policy__minimum_independent_verifiers=2)
