"""GitHub's webhooks and REST API. Nothing is imported here, so that intake loads only what it uses."""
