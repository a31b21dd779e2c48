"""Fetches, stores and reads logs."""
