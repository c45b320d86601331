"""Proposing work, and the gaps and runs that it serves."""
