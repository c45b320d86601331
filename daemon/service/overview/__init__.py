"""The whole ledger at a glance: status, the briefing for a new conversation, and the board's data."""
