"""Tells a run or a pull request which of its failures are its own."""
