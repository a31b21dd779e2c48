"""Starts those runs and records what they show."""
