"""What the daemon does without being asked. Each chore only starts a task, so no request waits for it."""

from contextlib import suppress

from ..node.host import Host
from ..service.admin.following import follow_if_due
from ..service.admin.publishing import publish_if_due
from ..service.base.access import Admin
from ..service.base.request import Request


def start_chores(host: Host) -> None:
    if node := host.opened:
        admin = Admin(host, Request(id="chores", operation="chores", agent="daemon", cwd=str(node.home), secrets=None))
        for chore in (publish_if_due, follow_if_due):
            with suppress(Exception):  # the next request meets the same fault, and reports it
                chore(admin)
