"""Stores verdicts, and keeps each pull request's comment up to date."""
