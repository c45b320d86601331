"""Turns the ledger's events into messages for the agents that they concern."""

import logging
import threading

from ....ledger.events import Event
from ....protocol.errors import Failure, WorkLedgerError
from ....protocol.text import block, command, one_line, shorten
from ....schemas.records import InterfaceRecord, VerdictRecord
from ...index import news
from ...index.proposals import Proposal
from ..base.access import Reader
from ..base.messages import tell, tell_address
from ..base.saved_edits import KEPT_SECONDS, save_edits

_QUOTED_CHARACTERS = 1500
_ENDS_AN_ATTEMPT = ("AttemptEnded", "Paused", "Submitted", "Withdrawn")
_FOLLOWED = (*_ENDS_AN_ATTEMPT, "Noted", "Reworked", "Reopened", "InterfacePublished")
_FIRST_LOOK_SECONDS = 3600  # a ledger from an earlier release has a long past, which is no news
_ENDINGS = {
    "cancelled": "cancelled your attempt at",
    "rejected": "rejected your work on",
    "returned": "sent back your work on",
    "paused": "took over",
    "lapsed": "took over",
}

_log = logging.getLogger(__name__)
_following = threading.Lock()


def follow_events(reader: Reader) -> None:
    """Saves the edits of attempts that have ended, and leaves the messages of the events that are new."""
    inbox = reader.local.inbox
    if inbox.cursor == reader.index.last_event_number():
        return
    with _following:
        cursor, last = inbox.cursor, reader.index.last_event_number()
        since = reader.now - (_FIRST_LOOK_SECONDS if cursor is None else KEPT_SECONDS)
        for event in news.events_between(reader.index, cursor or 0, last, since, _FOLLOWED):
            try:
                _follow(reader, event, reader.proposal(event.fields["id"]))
            except WorkLedgerError as error:
                _log.warning("could not follow event %s: %s", event.number, error.message)
        inbox.move_cursor(last)


def _follow(reader: Reader, event: Event, proposal: Proposal) -> None:
    progress = event.fields.get("progress")
    if event.name in _ENDS_AN_ATTEMPT:
        save_edits(reader, proposal, progress["attempt"] if progress else proposal.attempt)
    actor, key = one_line(reader.name_of(event.actor)), f"{event.transaction} {event.contract} {event.sequence}"
    if event.name == "InterfacePublished":
        name = reader.bodies.record(InterfaceRecord, event.fields["document"]).name
        for needer in news.needing(reader.index, reader.now, event.fields["key"]):
            text = (
                f"{proposal.name} has published an interface that {needer.name} needs: `{command('interface', name)}`"
            )
            tell(reader, needer, text, key)
        return
    listener = progress["builder"] if progress else _answerable_at(reader, proposal, event)
    if listener != event.actor and (text := _wording(reader, event, proposal)):
        tell_address(reader, listener, f"{actor} {text}", key)


def _answerable_at(reader: Reader, proposal: Proposal, event: Event) -> str:
    """Who had it in hand when this happened, else its author."""
    earlier = [it for it in reader.index.history(proposal.name) if it.number < event.number and "progress" in it.fields]
    if earlier and earlier[-1].fields["progress"]["phase"] in ("building", "submitted"):
        return earlier[-1].fields["progress"]["builder"]
    return proposal.author


def _wording(reader: Reader, event: Event, proposal: Proposal) -> str | None:
    """What its actor did."""
    id = proposal.name
    if event.name == "Noted":
        return f"left a note on {id}.{_quoted(reader, event, proposal)}"
    if event.name == "Withdrawn":
        return f"withdrew {id} ({event.fields['reason']}). It claims nothing now, and is not to be built."
    if event.name == "Reworked":
        return f"sent {id} back to you. It is still yours: submit it again.{_quoted(reader, event, proposal)}"
    if event.name == "Reopened":
        return f"reopened {id}, which you built.{_quoted(reader, event, proposal)}"
    if event.name == "AttemptEnded" and (verb := _ENDINGS.get(event.fields["outcome"])):
        again = "" if verb == "took over" else f" To work on it again takes `{command('take', id)}`."
        return f"{verb} {id}. It is no longer yours.{again}{_quoted(reader, event, proposal)}"
    return None


def _quoted(reader: Reader, event: Event, proposal: Proposal) -> str:
    if not int(hash := event.fields["note"], 16):
        return ""
    try:
        text = reader.bodies.text(hash) if event.name == "Noted" else reader.bodies.record(VerdictRecord, hash).text
    except Failure:
        return f" Its words cannot be read yet: see `{command('show', proposal.name)}`."
    rest = f"\n  `{command('show', proposal.name)}` has the rest." if len(text) > _QUOTED_CHARACTERS else ""
    return "".join(f"\n  > {line}" for line in block(shorten(text, _QUOTED_CHARACTERS)).split("\n")) + rest
