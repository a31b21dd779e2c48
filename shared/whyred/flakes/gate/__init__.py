"""Decides whether a failed test command may pass because all its failures are quarantined."""
