"""Runs the Lambda handlers on one machine: for `replay`, `serve` and the dashboard."""
