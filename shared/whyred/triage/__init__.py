"""Decisions, as pure functions of results in commit order."""
