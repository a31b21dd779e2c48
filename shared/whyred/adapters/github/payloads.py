"""GitHub's JSON."""

from typing import Any

from whyred.messages.deliveries import FAILED, MERGE_QUEUE

__all__ = ["FAILED", "MERGE_QUEUE", "Json", "field"]

Json = dict[str, Any]


def field(body: Any, *keys: str) -> Any:
    """A nested value, or None if any step on the way is missing or null."""
    for key in keys:
        body = body.get(key) if isinstance(body, dict) else None
    return body
