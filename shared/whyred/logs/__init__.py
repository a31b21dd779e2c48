"""Prepares a log for reading: decodes it, redacts it, cleans its lines and splits it into steps."""
