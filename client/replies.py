"""The types of the replies. They are defined in protocol/replies.py, so that the daemon is checked against them."""

from ..protocol.replies import *  # noqa: F403
