"""JSON for the bodies of local requests and answers."""

import json

from pydantic_core import PydanticSerializationError, to_json


def json_bytes(value: object) -> bytes:
    """Several times faster than `json`, which is left with the half surrogates that a recording may hold."""
    try:
        return to_json(value)
    except PydanticSerializationError:
        return json.dumps(value).encode()
