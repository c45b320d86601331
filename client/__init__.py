"""The Python API. Public: the names below, and the reply types in `workledger.client.replies`."""

from ..protocol.errors import BadInput, Failure, NotFound, Refused, WorkLedgerError

__all__ = ["BadInput", "Failure", "Ledger", "NotFound", "Refused", "TaskId", "WorkLedgerError"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .ledger import Ledger
    from .task_id import TaskId
else:

    def __getattr__(name: str) -> type:
        """Loads the classes on first use: the hooks need only `connection`, and run around every shell command."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .ledger import Ledger
        from .task_id import TaskId

        globals().update(Ledger=Ledger, TaskId=TaskId)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
