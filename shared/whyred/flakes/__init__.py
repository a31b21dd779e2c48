"""Recognises flaky tests and quarantines them."""
