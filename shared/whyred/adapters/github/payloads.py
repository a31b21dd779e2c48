"""GitHub's JSON, and the values in it that several readers must agree on."""

import re
from typing import Any

Json = dict[str, Any]

FAILED = ("failure", "timed_out")  # conclusions of a job
MERGE_QUEUE = re.compile(r"gh-readonly-queue/(?P<base>.+)/pr-(?P<number>[0-9]+)-(?P<sha>[0-9a-f]+)")


def field(body: Any, *keys: str) -> Any:
    """A nested value, or None if any step on the way is missing or null."""
    for key in keys:
        body = body.get(key) if isinstance(body, dict) else None
    return body
