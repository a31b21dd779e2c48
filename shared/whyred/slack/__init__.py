"""Slack: its Web API and the messages whyred sends."""
