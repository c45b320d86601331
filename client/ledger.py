"""The one class of the Python API, put together from its groups of methods."""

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


class Ledger(Proposing, Building, Landing, Guarding, Reading, Runs, Network, Operating, Backlog, History):
    """A repository's ledger, as one agent sees it.

    >>> ledger = Ledger(agent="ada")
    >>> ledger.propose("Fee logic", paths=["contracts/Fees.sol"])["id"]
    'P1'
    """
