"""Decides what to post, where and when."""
