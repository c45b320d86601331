"""A numbered event of Core or the ledger."""

from typing import Any, NamedTuple

from .abi import Contract, decode_log

_SUBJECT_LETTERS = {"id": "P", "gap": "G", "run": "R"}


class Event(NamedTuple):
    contract: Contract
    sequence: int  # counts from 1 in each contract
    name: str
    time: int
    actor: str
    fields: dict[str, Any]
    block: int
    block_hash: str
    transaction: str
    number: int = 0  # its place among the events of both contracts, once it is in the index

    @property
    def subject(self) -> str | None:
        """The id of the proposal, gap or run that it is about."""
        if self.name == "Reasoned":
            return f"{self.fields['subject'][0].upper()}{self.fields['number']}"
        named = (f"{letter}{self.fields[name]}" for name, letter in _SUBJECT_LETTERS.items() if self.fields.get(name))
        return next(named, None)


def event_from_log(log: dict[str, Any], contract: Contract) -> Event | None:
    if not (decoded := decode_log(log)):
        return None
    name, fields = decoded
    stamp = fields.pop("stamp")
    return Event(
        contract=contract,
        sequence=stamp["sequence"],
        name=name,
        time=stamp["time"],
        actor=stamp["actor"],
        fields=fields,
        block=int(log["blockNumber"], 16),
        block_hash=log["blockHash"],
        transaction=log["transactionHash"],
    )
