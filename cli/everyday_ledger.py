"""The API for one command. Importing all its groups of methods would be a twentieth of an everyday command's time."""

from ..client.building import Building
from ..client.proposing import Proposing
from ..client.reading import Reading


class EverydayLedger(Proposing, Building, Reading):
    """It turns into a whole `Ledger` when it is asked for anything else."""

    def __getattr__(self, name: str) -> object:
        from ..client import Ledger

        self.__class__ = Ledger  # pyright: ignore[reportAttributeAccessIssue]
        return getattr(self, name)
