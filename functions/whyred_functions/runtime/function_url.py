"""Reads the events that a Lambda Function URL sends."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Self

from whyred.errors import HttpRefusal


@dataclass(frozen=True)
class UrlRequest:
    method: str
    path: str  # still percent-encoded
    query_string: str
    headers: Mapping[str, str]  # names in lower case
    cookies: Mapping[str, str]
    encoded_body: str
    is_base64: bool

    @classmethod
    def from_event(cls, event: Mapping[str, Any]) -> Self:
        headers = {name.lower(): value for name, value in (event.get("headers") or {}).items()}
        cookies = event.get("cookies") or headers.get("cookie", "").split(";")
        return cls(
            method=event.get("requestContext", {}).get("http", {}).get("method", "POST").upper(),
            path=event.get("rawPath") or "/",
            query_string=event.get("rawQueryString") or "",
            headers=headers,
            cookies=dict(cookie.strip().partition("=")[::2] for cookie in cookies),
            encoded_body=event.get("body") or "",
            is_base64=bool(event.get("isBase64Encoded")),
        )

    @property
    def body(self) -> bytes:
        text = self.encoded_body
        try:
            return base64.b64decode(text, validate=True) if self.is_base64 else text.encode()
        except ValueError:
            raise HttpRefusal(HTTPStatus.BAD_REQUEST, "the body is not valid base64 or UTF-8") from None
