"""Finds the lines that explain a failed job. Start at `engine.diagnose`."""
