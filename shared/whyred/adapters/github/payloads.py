"""GitHub's JSON."""

from typing import Any

Json = dict[str, Any]


def field(body: Any, *keys: str) -> Any:
    """A nested value, or None if any step on the way is missing or null."""
    for key in keys:
        body = body.get(key) if isinstance(body, dict) else None
    return body
