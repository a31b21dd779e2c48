"""Checks a webhook's signature, keeps the fields that whyred needs, and queues them."""
