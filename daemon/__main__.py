"""`python -m workledger.daemon STATE_FOLDER`, which clients run for themselves."""

import sys

from ..protocol.errors import WorkLedgerError
from .process.launcher import launch

try:
    launch(sys.argv[1])
except (OSError, WorkLedgerError) as error:
    sys.exit(str(error))
