"""Stores evidence of flakes, and keeps quarantines in step with their issues."""
