"""All that the daemon asks of git."""
