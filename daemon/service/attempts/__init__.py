"""A builder's attempt, from taking work to submitting it."""
