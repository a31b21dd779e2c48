"""Answers on standard output: as pages for people, and as JSON and CSV for programs."""
