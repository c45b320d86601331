"""Automatic proposals, which the guard makes for an agent that edits without proposing."""
