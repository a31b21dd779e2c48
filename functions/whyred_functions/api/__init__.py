"""Answers people and scripts: the dashboard, the JSON API, and Slack's commands and buttons."""
