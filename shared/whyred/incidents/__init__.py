"""Turns a branch's results into streaks and incidents, with their beginnings and endings."""
