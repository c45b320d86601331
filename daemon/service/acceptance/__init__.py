"""Judging submitted work: evidence, checks, verdicts and landing."""
