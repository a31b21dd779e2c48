"""Versioned queue messages, named in the past tense."""
