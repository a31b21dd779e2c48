"""Turns a failed job's log, steps and annotations into causes."""
