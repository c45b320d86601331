"""An open ledger, and the daemon's hold on it."""
