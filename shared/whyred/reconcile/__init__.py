"""Finds what webhooks missed, and starts the work that only the passing of time calls for."""
