"""Strict imitations of GitHub and Slack that speak HTTP on loopback, for replays and tests."""
