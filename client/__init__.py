"""The Python API. Public: the names below, and the reply types in `workledger.client.replies`."""

from ..protocol.errors import BadInput, Failure, NotFound, Refused, WorkLedgerError
from .backlog import Backlog
from .building import Building
from .guarding import Guarding
from .history import History
from .landing import Landing
from .network import Network
from .operating import Operating
from .proposing import Proposing
from .reading import Reading
from .runs import Runs
from .task_id import TaskId

__all__ = ["BadInput", "Failure", "Ledger", "NotFound", "Refused", "TaskId", "WorkLedgerError"]


class Ledger(Proposing, Building, Landing, Guarding, Reading, Runs, Network, Operating, Backlog, History):
    """A repository's ledger, as one agent sees it.

    >>> ledger = Ledger(agent="ada")
    >>> ledger.propose("Fee logic", paths=["contracts/Fees.sol"])["id"]
    'P1'
    """
