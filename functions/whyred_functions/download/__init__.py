"""Adds each run's context, and stores failed jobs' logs."""
