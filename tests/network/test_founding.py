"""init --rpc: keys, secrets, funds, and clones that join by themselves."""

import json
import tomllib
from contextlib import closing

import pytest
from eth_account import Account
from support.anvil import CHAIN_ID, FREE_GAS, anvil
from support.faulty_proxy import early_receipts, result
from support.networks import admit, ask, clone_of, found_on, fund
from workledger.client import BadInput, Failure, NotFound, Refused
from workledger.ledger.deployment import most_deployment_gas
from workledger.ledger.remote import RemoteChain
from workledger.ledger.signing import Key

SECRET = "s3cr3tPr0viderKey"


def raised(kind, call, *arguments, **options):
    with pytest.raises(kind) as caught:
        call(*arguments, **options)
    return caught.value


def files_holding(project, text):
    return [file for file in project.path.rglob("*") if file.is_file() and text.encode() in file.read_bytes()]


def balance(url, address):
    return int(ask(url, "eth_getBalance", address, "latest"), 16)


def test_init_names_the_address_to_fund_and_then_works(bare_project, machine, anvil_url):
    api = machine(bare_project).api()
    failure = raised(Failure, api.init, rpc=anvil_url.removeprefix("http://"))
    address = failure.details["address"]
    assert failure.code == "unfunded" and address in failure.message and "WORKLEDGER_PRIVATE_KEY" in failure.message
    assert not (bare_project.path / "workledger.toml").exists()

    fund(anvil_url, address)
    before = int(ask(anvil_url, "eth_blockNumber"), 16)
    reply = api.init(rpc=anvil_url)
    blocks = range(before + 1, int(ask(anvil_url, "eth_blockNumber"), 16) + 1)
    used = sum(int(ask(anvil_url, "eth_getBlockByNumber", hex(number), False)["gasUsed"], 16) for number in blocks)
    with closing(RemoteChain(anvil_url)) as chain:
        assert used <= most_deployment_gas(chain) < 1.2 * used
    assert (reply["created"], reply["address"], reply["member"]) == (True, address, True)
    assert "no IPFS" in reply["notices"][0]
    named = tomllib.loads((bare_project.path / "workledger.toml").read_text())["ledger"]
    assert named == {"chain_id": CHAIN_ID, "core": reply["core"], "first_block": blocks[-1], "rpc": anvil_url}
    assert (bare_project.state / "keys/member.json").stat().st_mode & 0o777 == 0o600
    assert api.init(rpc=anvil_url) == reply | {"created": False}
    assert {event["agent"] for event in api.log()["items"]} == {"owner", "Core"}


def test_a_real_daemon_uses_each_commands_own_secrets_and_writes_none_down(bare_project, proxy):
    key, url = Key.generate(), f"{proxy.url}/v2/{SECRET}"
    fund(proxy.url, key.address)
    refusal = bare_project.refused("init", "--rpc", url, expect=2)
    assert refusal["code"] == "secret_url" and SECRET not in str(refusal)

    reach = {"WORKLEDGER_RPC_URL": url}
    both = reach | {"WORKLEDGER_PRIVATE_KEY": f"0x{key.secret.hex()}\n"}
    reply = bare_project.json("init", "--rpc", url, env=both)
    assert (reply["rpc"], reply["address"]) == ("$WORKLEDGER_RPC_URL", key.address)
    pid = bare_project.api().daemon_status()["pid"]
    bare_project.json("--as", "ada", "propose", "First", "--path", "a", env=both)

    assert "WORKLEDGER_RPC_URL" in bare_project.json("list")["stale"]
    no_url = bare_project.refused("--as", "ada", "note", "P1", "Hello", expect=1)
    assert (no_url["code"], no_url["fate"]) == ("no_url", "not_written")
    no_key = bare_project.refused("note", "P1", "Hello", env=reach, expect=1)
    assert no_key["code"] == "no_key" and key.address in no_key["message"]
    assert "stale" not in bare_project.json("--as", "ada", "note", "P1", "An agent has its own key", env=reach)
    other = Key.generate()
    changed = bare_project.refused("note", "P1", "Hello", env=both | {"WORKLEDGER_PRIVATE_KEY": other.secret.hex()})
    assert other.address in changed["owner_must_run"]

    with proxy.outage():
        down = bare_project.cli("note", "P1", "Hello", env=both)
    assert down.returncode == 1 and SECRET not in down.stdout + down.stderr
    assert bare_project.api().daemon_status()["pid"] == pid
    assert files_holding(bare_project, SECRET) == files_holding(bare_project, key.secret.hex()) == []


def test_a_key_may_come_from_a_file_or_a_keystore(home, away, tmp_path, monkeypatch):
    key = Key.generate()
    plain, store = tmp_path / "key", tmp_path / "keystore.json"
    plain.write_text(f"\ufeff{key.secret.hex().upper()}\r\n")
    store.write_text(json.dumps(Account.encrypt(key.secret, "open sesame", kdf="pbkdf2", iterations=8)))
    monkeypatch.chdir(tmp_path)

    def address(**variables):
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(f"WORKLEDGER_{name}", value)
            return away.api("bob").init()["address"]

    own = address()
    plain.chmod(0o644)
    assert "chmod 600" in raised(BadInput, address, KEY_FILE="key").message
    plain.chmod(0o600)
    assert address(KEY_FILE="key") == address(KEYSTORE="keystore.json", KEYSTORE_PASSWORD="open sesame") == key.address
    assert address(PRIVATE_KEY="") == own != key.address
    for variables in (
        {"KEYSTORE": "keystore.json", "KEYSTORE_PASSWORD": "wrong"},
        {"KEYSTORE": "key"},
        {"KEY_FILE": key.secret.hex()},
        {"PRIVATE_KEY": key.secret.hex()[1:]},
        {"PRIVATE_KEY": key.secret.hex(), "KEY_FILE": "key"},
    ):
        error = raised(BadInput, address, **variables)
        assert error.code == "bad_key" and key.secret.hex()[1:] not in error.message


def test_a_fresh_clone_reads_at_once_and_writes_only_while_it_is_a_member(home, away, anvil_url):
    owner, bob, helper = home.api(), away.api("bob"), away.api("helper")
    owner.propose("First", paths=["a"])
    assert [item["id"] for item in bob.list()["items"]] == ["P1"]
    assert "(unreadable" in bob.show("P1")["title"]  # there is no IPFS

    height = ask(anvil_url, "eth_blockNumber")
    for write in (lambda: bob.propose("Second", paths=["b"], body="Mine"), lambda: helper.take("P1")):
        refusal = raised(Refused, write)
        address = refusal.details["address"]
        assert refusal.code == "not_allowed" and f"`workledger member add {address} --name bob`" in refusal.message
    assert ask(anvil_url, "eth_blockNumber") == height and not list(away.project.state.glob("bodies/*"))

    owner.add_member(address, name="bob", roles=["proposer"])
    unfunded = raised(Failure, helper.propose, "Second", paths=["b"])
    assert (unfunded.code, unfunded.details["fate"]) == ("unfunded", "not_written") and address in unfunded.message
    assert unfunded.message.count("nothing was written") == 1
    fund(anvil_url, address)
    assert helper.propose("Second", paths=["b"])["id"] == "P2"
    assert "builder" in raised(Refused, helper.take, "P1").message
    assert raised(Refused, bob.add_member, Key.generate().address).code == "not_allowed"
    listed = [(item["name"], item["roles"], item["sponsor"]) for item in owner.members()["items"]]
    assert listed[0] == ("bob", ["proposer"], None) and listed[2] == ("helper", ["proposer"], "bob")

    owner.add_member(address, roles=["proposer", "builder"])
    assert helper.take("P1")["state"] == "building"  # it was enrolled while its member could not build
    assert "release P1 --attempt 1" in raised(Refused, helper.take, "P1").message
    agent = away.node.keyring.address_of("helper")
    assert "agent of bob" in raised(BadInput, owner.add_member, agent).message

    assert owner.remove_member("bob")["roles"] == []
    assert [item["name"] for item in owner.members()["items"]] == ["owner"]
    assert raised(Refused, helper.note, "P2", "Still here").details["address"] == address


def test_member_commands_refuse_what_is_not_a_member_or_an_address(in_process):
    owner, key = in_process.api(), Key.generate()
    mistyped = "0x70997970C51812dc3A010C7d01b50e0d17dc79c8"
    for typed, hint in [("bob", "40 hex"), ("0x" + "0" * 40, "zero"), (mistyped, "checksum")]:
        assert hint in raised(BadInput, owner.add_member, typed).message
    assert key.secret.hex() not in raised(BadInput, owner.add_member, key.secret.hex()).message
    raised(BadInput, owner.add_member, key.address, roles=["king"])
    raised(NotFound, owner.remove_member, key.address)
    raised(BadInput, owner.remove_member, "owner")
    assert raised(Refused, in_process.api("ada").add_member, key.address).code == "not_allowed"
    owner.add_member(mistyped[:-2] + "C8", name="Laptop", roles=["verifier"])
    assert owner.add_member(mistyped.lower()[2:]) == owner.members()["items"][0]
    assert owner.members()["items"][0]["roles"] == ["verifier"]


def test_a_wrong_chain_or_an_unknown_contract_gets_a_plain_message(home, away, proxy):
    settings = away.project.path / "workledger.toml"
    named, core = settings.read_text(), home.node.config.core
    for old, new, code in [(f"= {CHAIN_ID}", "= 5", "wrong_chain"), (core, Key.generate().address, "unknown_contract")]:
        settings.write_text(named.replace(old, new))
        assert raised(Failure, away.api().status).code == code
    settings.write_text(named.replace(core, "nonsense"))
    assert "workledger.toml" in raised(BadInput, away.api().status).message
    assert not away.host.has_ledger

    home.host.close()
    proxy.inject("eth_chainId", result("0x5"), times=None)
    assert "is chain 5" in home.api().status()["stale"]
    assert raised(Failure, home.api().propose, "First", paths=["a"]).code == "wrong_chain"
    assert proxy.requests[-1]["method"] == "eth_chainId"


def test_a_typed_url_is_never_silently_overridden_by_a_variable(bare_project, machine, proxy, anvil_url, monkeypatch):
    api = machine(bare_project).api()
    for variable, typed in (("WORKLEDGER_RPC_URL", {"rpc": anvil_url}), ("WORKLEDGER_IPFS_URL", {"ipfs": anvil_url})):
        with monkeypatch.context() as patch:
            patch.setenv(variable, proxy.url)
            assert variable in raised(BadInput, api.init, **typed).message
    assert proxy.requests == []


def test_init_refuses_a_flag_that_the_existing_ledger_does_not_match(home, anvil_url, proxy):
    for asked in ({"rpc": anvil_url}, {"ipfs": anvil_url}, {"case_sensitive": True}):
        assert raised(Refused, home.api().init, **asked).code == "ledger_exists"
    assert not home.api().init(rpc=proxy.url)["created"]


def test_status_says_when_the_settings_name_another_ledger(home):
    assert home.api().status()["notices"] == []
    settings = home.project.path / "workledger.toml"
    settings.write_text(settings.read_text().replace(home.node.config.core, Key.generate().address))
    for reply in (home.api().status(), home.api().init()):
        assert "names another ledger" in reply["notices"][0]


def test_sync_says_when_it_may_not_accept_what_has_landed(in_process):
    owner, ada = in_process.api(), in_process.api("ada")

    def land(name):
        id = ada.propose(name, paths=[name], take=True)["id"]
        in_process.project.commit({name: name})
        ada.submit(id)
        return owner.sync()

    assert len(land("first")["items"]) == 1
    owner.remove_member("workledger-sync")
    assert "P2 has landed, but" in land("second")["notices"][0]
    owner.remove_member("ada")
    assert "--as" in raised(Refused, ada.note, "P2", "Still here").message


def test_an_agent_is_topped_up_with_bounded_amounts(home, anvil_url):
    ada = home.api("ada")
    ada.propose("First", paths=["a"])
    address = home.node.keyring.address_of("ada")
    assert 0 < balance(anvil_url, address) <= 5 * 10**16

    ask(anvil_url, "anvil_setBalance", address, "0x0")
    home.project.configure("agent_funds = 0.000001")
    failure = raised(Failure, ada.note, "P1", "Too dear")
    assert "agent_funds" in failure.message and balance(anvil_url, address) == 0
    settings = home.project.path / "workledger.toml"
    settings.write_text(settings.read_text().replace("0.000001", "0.0005"))
    ada.note("P1", "Paid for")
    assert 0 < balance(anvil_url, address) <= 5 * 10**14


def test_where_gas_is_free_nobody_needs_funds(bare_project, machine):
    with anvil(*FREE_GAS) as url:
        home = machine(bare_project)
        home.api().init(rpc=url)
        assert home.api("ada").propose("First", paths=["a"], take=True)["state"] == "building"
        assert balance(url, home.node.keyring.address_of("ada")) == 0


def test_a_clone_of_an_embedded_ledger_is_pointed_to_join(in_process, machine):
    away = machine(clone_of(in_process.project, "away")).api()
    assert "workledger join URL" in raised(Refused, away.init).message
    assert "workledger join URL" in raised(NotFound, away.status).message


def test_bodies_travel_through_ipfs_and_one_that_came_late_is_read_later(
    bare_project, machine, anvil_url, kubo_url, proxy, monkeypatch, eventually
):
    home = machine(bare_project)
    with proxy.outage():
        assert raised(Failure, home.api().init, ipfs=proxy.url).code == "store_unreachable"
    found_on(bare_project, anvil_url, kubo_url, api=home.api())
    away = machine(clone_of(bare_project, "away"))
    admit(home.api(), bob := away.api("bob"), anvil_url)
    first = home.api().propose("Fee rounding", paths=["fees"], body="Round half to even")

    with proxy.outage(), monkeypatch.context() as patch:
        patch.setenv("WORKLEDGER_IPFS_URL", proxy.url)
        assert "(unreadable" in bob.list()["items"][0]["title"]
        failure = raised(Failure, bob.propose, "Second", paths=["b"])
        assert (failure.code, failure.details["fate"]) == ("store_unreachable", "not_written")
    eventually(lambda: bob.list()["items"][0]["title"] == "Fee rounding")
    assert bob.cat(first["body"]) == b"Round half to even"
    assert bob.similar("half to even")["items"][0]["id"] == "P1"
    assert away.node.index.column("SELECT hash FROM unread") == []


def test_ipfs_can_be_added_later_as_the_manual_says(home, machine, proxy, kubo_url, tmp_path):
    home.api().propose("Before IPFS", paths=["a"])
    settings = home.project.path / "workledger.toml"
    settings.write_text(f'{settings.read_text()}ipfs = "{kubo_url}"\n')
    home.project.commit()
    home.api().export(tmp_path / "bodies.zip")
    home.api().join(proxy.url)
    home.api().restore(tmp_path / "bodies.zip")
    assert machine(clone_of(home.project, "later")).api("bob").show("P1")["title"] == "Before IPFS"


def test_receipts_that_come_before_their_block_is_sealed(bare_project, machine, proxy):
    api = machine(bare_project).api()
    fund(proxy.url, raised(Failure, api.init, rpc=proxy.url).details["address"])
    proxy.inject("*", early_receipts(), times=None)
    assert api.init(rpc=proxy.url)["created"]
    assert api.propose("Fees", paths=["fees.py"], take=True)["state"] == "building"
