"""Function URL events as requests, and responses as what Lambda returns."""

import base64
import binascii
import gzip
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl

# Lambda refuses an answer over 6 MB, counted as JSON, so after base64 has added a third.
MAX_BODY_BYTES = 4_400_000
MAX_QUERY_CHARACTERS = 4_000
_COMPRESS_ABOVE = 1_400
_POLICY = (
    "default-src 'none'; style-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_ON_EVERY_RESPONSE = {
    "cache-control": "no-store",
    "content-security-policy": _POLICY,
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "vary": "accept-encoding",
    "x-content-type-options": "nosniff",
    "x-robots-tag": "noindex",
}


class Refusal(Exception):
    """The text is shown to the caller."""

    def __init__(self, status: HTTPStatus, text: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(text)
        self.status, self.headers = status, dict(headers or {})


@dataclass(frozen=True)
class Request:
    method: str
    path: str  # still percent-encoded
    query_string: str
    headers: Mapping[str, str]  # names in lower case
    cookies: Mapping[str, str]
    encoded_body: str
    is_base64: bool

    @classmethod
    def from_event(cls, event: Mapping[str, Any]) -> "Request":
        headers = {name.lower(): value for name, value in (event.get("headers") or {}).items()}
        cookies = event.get("cookies") or headers.get("cookie", "").split(";")
        return cls(
            method=event["requestContext"]["http"]["method"].upper(),
            path=event.get("rawPath") or "/",
            query_string=event.get("rawQueryString") or "",
            headers=headers,
            cookies=dict(cookie.strip().partition("=")[::2] for cookie in cookies),
            encoded_body=event.get("body") or "",
            is_base64=bool(event.get("isBase64Encoded")),
        )

    @property
    def body(self) -> bytes:
        try:
            return base64.b64decode(self.encoded_body) if self.is_base64 else self.encoded_body.encode()
        except (binascii.Error, UnicodeError):
            raise Refusal(HTTPStatus.BAD_REQUEST, "the request's body cannot be decoded") from None

    @property
    def query(self) -> dict[str, str]:
        """Without empty values: a form sends those for the fields that were left alone."""
        if len(self.query_string) > MAX_QUERY_CHARACTERS:
            raise Refusal(HTTPStatus.BAD_REQUEST, f"the query is over {MAX_QUERY_CHARACTERS:,} characters")
        return dict(parse_qsl(self.query_string))

    @property
    def takes_gzip(self) -> bool:
        offers = self.headers.get("accept-encoding", "").lower().replace(" ", "").split(",")
        return any(offer.partition(";")[0] == "gzip" and offer.rstrip("0.") != "gzip;q=" for offer in offers)


@dataclass
class Response:
    body: str = ""
    content_type: str = "text/html; charset=utf-8"
    status: int = HTTPStatus.OK
    headers: dict[str, str] = field(default_factory=dict)
    cookies: list[str] = field(default_factory=list)

    def for_lambda(self, request: Request) -> dict[str, Any]:
        headers = _ON_EVERY_RESPONSE | {"content-type": self.content_type} | self.headers
        body = b"" if request.method == "HEAD" else self.body.encode(errors="replace")
        compress = request.takes_gzip and len(body) > _COMPRESS_ABOVE
        if compress:
            body = gzip.compress(body, compresslevel=4)
            headers["content-encoding"] = "gzip"
        if len(body) > MAX_BODY_BYTES:
            raise Refusal(HTTPStatus.BAD_REQUEST, "the answer is too large to send: ask for less at a time")
        # As JSON, a large text could grow sixfold; base64 grows it by a known third.
        encode = compress or len(body) > MAX_BODY_BYTES // 6
        return {
            "statusCode": int(self.status),
            "headers": headers,
            "cookies": self.cookies,
            "body": (base64.b64encode(body) if encode else body).decode(),
            "isBase64Encoded": encode,
        }


def json_response(value: object, status: int = HTTPStatus.OK) -> Response:
    return Response(json.dumps(value), "application/json", status)


def redirect(path: str, cookies: list[str] | None = None) -> Response:
    return Response(status=HTTPStatus.SEE_OTHER, headers={"location": path}, cookies=cookies or [])
