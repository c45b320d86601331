"""Founding, joining, serving and looking after a ledger."""
