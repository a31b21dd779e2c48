"""GitHub's REST API. Nothing is imported here: intake needs none of it."""
