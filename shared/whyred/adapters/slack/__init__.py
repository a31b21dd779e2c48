"""Slack's Web API, and whyred's messages in Block Kit."""
