"""Decides when one more run would settle a question."""
