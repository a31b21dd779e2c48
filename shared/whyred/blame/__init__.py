"""Finds the commit and the people behind an incident."""
