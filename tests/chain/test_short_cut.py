"""The short cut through simple opcodes ends every program as stock py-evm does: output, gas, logs, storage, failure."""

import random
from collections import Counter

import pytest
from workledger.ledger.embedded.computation import Computation
from workledger.ledger.embedded.pyevm import CancunComputation, CancunTransactionContext, Message
from workledger.ledger.embedded.state import State

from .programs import assemble

ADDRESS = bytes(19) + b"\x99"
EDGES = [0, 1, 2, 31, 32, 33, 255, 256, 2**64, 2**255 - 1, 2**255, 2**256 - 1]
ON_THE_STACK = """ADD MUL SUB DIV SDIV MOD SMOD EXP SIGNEXTEND LT GT SLT SGT EQ ISZERO AND OR XOR NOT BYTE SHL SHR SAR
    ADDMOD POP PC MSIZE GAS CALLDATALOAD CALLDATASIZE ADDRESS CALLER CODESIZE"""
PROGRAMS = 1500


def random_program(chance):
    words = [str(chance.choice([*EDGES, chance.getrandbits(256)])) for _ in range(chance.choice([4, 40, 40, 40]))]
    for index in range(chance.randint(1, 30)):
        offset, small = chance.randrange(700), chance.randint(1, 16)
        common = [
            *chance.choices(ON_THE_STACK.split(), k=4),
            f"DUP{small}",
            f"SWAP{small}",
            f"{offset} {chance.choice(['MLOAD', 'MSTORE', 'MSTORE8'])}",
            f"{offset % 80} CALLDATALOAD",
            f"{offset % 100} {offset} {chance.choice(['SHA3', 'LOG1', '40 MCOPY', '7 CALLDATACOPY'])}",
            f"{small % 3} {chance.choice(['SSTORE', 'SLOAD', 'TSTORE', 'TLOAD'])}",
            f"@skip{index} JUMPI 0x5B5B NOT skip{index}:",
            f"{small} loop{index}: 1 SWAP1 SUB DUP1 @loop{index} JUMPI POP",
        ]
        risky = ["MLOAD", "MSTORE", "SHA3", "JUMP", f"{offset} JUMPI", f"full{index}: 0 0 0 @full{index} JUMP"]
        words.append(chance.choice(risky if chance.random() < 0.02 else common))
    ending = [*(f"{32 * slot} MSTORE" for slot in range(4)), "MSIZE 0", chance.choice(["RETURN", "RETURN", "REVERT"])]
    code = bytearray(assemble(" ".join(words + ending)))
    if chance.random() < 0.15:  # any opcode at all, and code that ends inside a push
        code[chance.randrange(len(code))] = chance.randrange(256)
        del code[chance.randrange(len(code) * 3) :]
    return bytes(code)


def run(kind, chain, code, data, gas):
    state = State(chain.database, chain.chain_id, 0, 1, 1)
    message = Message(gas, ADDRESS, ADDRESS, 0, data, code)
    done = kind.apply_message(state, message, CancunTransactionContext(gas_price=0, origin=ADDRESS))
    # Which fault stops a frame first is no part of the EVM's state: each uses up all the gas.
    ending = "returned" if done.is_success else "failed" if done.should_burn_gas else "reverted"
    result = (ending, done.output, done.get_gas_remaining(), done.get_gas_refund(), done.get_log_entries())
    return (*result, state.effects([])), type(done.error).__name__ if done.is_error else ending


def test_each_opcode_at_the_edges(chain):
    for opcode in ON_THE_STACK.split():
        code = assemble(" ".join(f"7 {a} {b} {opcode} 0 0 LOG1" for a in EDGES for b in EDGES))
        ours, stock = (run(kind, chain, code, bytes(range(40)), 10**6) for kind in (Computation, CancunComputation))
        assert ours == stock and ours[1] == "returned", opcode


@pytest.mark.filterwarnings("ignore:SELFDESTRUCT")
def test_random_programs_end_as_in_stock_py_evm(chain):
    chance, endings = random.Random(1), Counter()
    for _ in range(PROGRAMS):
        code, data, gas = random_program(chance), chance.randbytes(chance.randrange(70)), 200_000
        expected, ending = run(CancunComputation, chain, code, data, gas)
        assert run(Computation, chain, code, data, gas)[0] == expected, code.hex()
        endings[ending] += 1
        used = gas - expected[2]
        for tight in (used, used - 1, chance.randrange(used)) if expected[2] and used else ():
            expected, ending = run(CancunComputation, chain, code, data, tight)
            assert run(Computation, chain, code, data, tight)[0] == expected, (code.hex(), tight)
            endings[ending] += 1
    faults = {"OutOfGas", "InsufficientStack", "FullStack", "InvalidJumpDestination", "InvalidInstruction"}
    assert endings.keys() >= {"returned", "Revert", *faults}
    assert endings["returned"] > PROGRAMS / 2
