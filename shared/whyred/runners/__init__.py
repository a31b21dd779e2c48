"""Finds machines that fail every job, and pools that keep jobs waiting."""
