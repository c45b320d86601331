"""What we use of py-evm, imported without the BLS curves: Cancun lacks them, and they are much of its import time."""

import importlib
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .. import libraries  # noqa: F401 (py-evm uses them too, and they have one way in)

_CURVES = "eth.precompiles.bls12_381"


class _Deferred(ModuleType):
    """Hands out functions that import the real ones when called, so other users of py-evm lose nothing."""

    def __getattr__(self, name: str) -> Callable[[Any], Any]:
        if name.startswith("__"):
            raise AttributeError(name)
        return lambda computation: getattr(importlib.import_module(_CURVES), name)(computation)


_stand_in = sys.modules.setdefault(_CURVES, _Deferred(_CURVES))
try:
    from eth._utils.address import generate_contract_address
    from eth.exceptions import FullStack, InsufficientStack, InvalidJumpDestination, OutOfGas, Revert
    from eth.vm.code_stream import CodeStream
    from eth.vm.forks.cancun.computation import CancunComputation
    from eth.vm.forks.cancun.transaction_context import CancunTransactionContext
    from eth.vm.message import Message
    from eth.vm.stack import Stack
finally:
    if isinstance(_stand_in, _Deferred):
        del sys.modules[_CURVES]

__all__ = [
    "CancunComputation",
    "CancunTransactionContext",
    "CodeStream",
    "FullStack",
    "InsufficientStack",
    "InvalidJumpDestination",
    "Message",
    "OutOfGas",
    "Revert",
    "Stack",
    "generate_contract_address",
]
