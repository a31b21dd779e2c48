"""Gathers commits, diffs and owners for an incident."""
