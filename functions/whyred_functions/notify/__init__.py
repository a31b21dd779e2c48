"""Makes Slack and GitHub show the present state."""
