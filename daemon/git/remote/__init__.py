"""What travels through the git remote: the published ledger, and other people's branches."""
