"""Short, stable names for texts."""

import hashlib


def short_hash(text: str, length: int) -> str:
    """The start of its SHA-256. Stored keys are made of these, so the method is part of the format."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]
