"""What the daemon does without being asked. A long chore only starts a task, so no request waits for it."""

from contextlib import suppress

from ...protocol.location import BLOCK_FILE
from ..node.host import Host
from ..service.admin.following import follow_if_due
from ..service.admin.publishing import publish_if_due
from ..service.base.access import Admin
from ..service.base.request import Request
from ..service.reading.outside import look_outside


def start_chores(host: Host) -> None:
    if node := host.opened:
        admin = Admin(host, Request(id="chores", operation="chores", agent="daemon", cwd=str(node.home), secrets=None))
        for chore in (_leave_word_for_hooks, publish_if_due, follow_if_due, _look_outside_if_used):
            with suppress(Exception):  # the next request meets the same fault, and reports it
                chore(admin)


def _look_outside_if_used(admin: Admin) -> None:
    if admin.host.was_used:
        admin.host.was_used = False
        look_outside(admin, waits=False)


def _leave_word_for_hooks(admin: Admin) -> None:
    """A hook that cannot reach the daemon cannot ask which settings apply."""
    file, blocks = admin.state / BLOCK_FILE, admin.settings.guard.get("unreachable") == "block"
    if blocks != file.exists():
        file.touch() if blocks else file.unlink()
