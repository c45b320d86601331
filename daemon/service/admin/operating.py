"""Looking after the daemon and its index."""

import sqlite3

from ...chain.anchors import LOST_FILE
from ...state.config import INDEX_FILE, LOCAL_FILE, require_config
from ...state.database import is_damaged, remove_database
from ..base.access import Admin
from ..base.operation import Json, operation


@operation("ping", is_activity=False)
def ping(admin: Admin) -> Json:
    return {"block": admin.node.scanner.cursor}


@operation("reindex", needs_ledger=False)
def reindex(admin: Admin) -> Json:
    host = admin.host
    with host.lock:
        require_config(host.state)
        if is_damaged(local := host.state / LOCAL_FILE):
            host.close()
            local.replace(f"{local}.damaged")
            remove_database(local)
        try:
            host.node().scanner.rebuild()
            is_mended = host.node().index.is_well_formed()
        except (sqlite3.DatabaseError, ValueError, TypeError, LookupError):  # too damaged even to be emptied
            is_mended = False
        if not is_mended:
            host.close()
            remove_database(host.state / INDEX_FILE)
        node = host.node()
        (host.state / LOST_FILE).unlink(missing_ok=True)
    return {"events": node.index.last_event_number(), "blocks": node.scanner.cursor - node.config.first_block + 1}
