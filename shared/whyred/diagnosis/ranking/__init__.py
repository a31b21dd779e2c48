"""Chooses the lines that explain a failure. Start at `scoring.rank`."""
