"""What a request's query and body say, and responses in the form that Lambda returns."""

import base64
import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl

from whyred.errors import HttpRefusal
from whyred_functions.runtime.function_url import UrlRequest

# Lambda refuses an answer over 6 MB, counted as JSON, so after base64 has added a third.
MAX_BODY_BYTES = 4_400_000
MAX_QUERY_CHARACTERS = 40_000  # a pasted part of a log, percent-encoded
MAX_POSTED_BYTES = 64_000
FORM_TOKEN_FIELD = "csrf"
_WBITS_FOR_GZIP = 16 + 15  # a gzip header, and the largest window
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


class Request(UrlRequest):
    @property
    def query(self) -> dict[str, str]:
        if len(self.query_string) > MAX_QUERY_CHARACTERS:
            raise HttpRefusal(
                HTTPStatus.BAD_REQUEST, f"the query is over {MAX_QUERY_CHARACTERS:,} characters"
            )
        return _filled_fields(self.query_string)

    @property
    def form(self) -> dict[str, str]:
        return _filled_fields(self._posted.decode(errors="replace"))

    @property
    def json(self) -> dict[str, Any]:
        try:
            fields = json.loads(self._posted.strip() or b"{}")
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise HttpRefusal(HTTPStatus.BAD_REQUEST, "the body is not a JSON object")
        return fields

    @property
    def _posted(self) -> bytes:
        if len(body := self.body) > MAX_POSTED_BYTES:
            raise HttpRefusal(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"the body is over {MAX_POSTED_BYTES:,} bytes"
            )
        return body

    @property
    def takes_gzip(self) -> bool:
        offers = self.headers.get("accept-encoding", "").lower().replace(" ", "").split(",")
        return any(offer.partition(";")[0] == "gzip" and offer.rstrip("0.") != "gzip;q=" for offer in offers)


@dataclass
class Response:
    body: str | Iterable[str] = ""  # in parts, if it may be too large to hold
    content_type: str = "text/html; charset=utf-8"
    status: int = HTTPStatus.OK
    headers: dict[str, str] = field(default_factory=dict)
    cookies: list[str] = field(default_factory=list)
    advice_if_too_large: str = "ask for less at a time"

    def for_lambda(self, request: Request) -> dict[str, Any]:
        headers = _ON_EVERY_RESPONSE | {"content-type": self.content_type} | self.headers
        texts = () if request.method == "HEAD" else [self.body] if isinstance(self.body, str) else self.body
        parts: Iterator[bytes] = (text.encode(errors="replace") for text in texts)
        is_short = isinstance(self.body, str) and len(self.body) <= _COMPRESS_ABOVE
        if compress := request.takes_gzip and not is_short and request.method != "HEAD":
            parts = _compressed(parts)
            headers["content-encoding"] = "gzip"
        body = bytearray()
        for part in parts:
            body += part
            if len(body) > MAX_BODY_BYTES:
                raise HttpRefusal(
                    HTTPStatus.BAD_REQUEST, f"the answer is too large to send: {self.advice_if_too_large}"
                )
        # As JSON, a large text could grow sixfold; base64 grows it by a known third.
        encode = compress or len(body) > MAX_BODY_BYTES // 6
        return {
            "statusCode": int(self.status),
            "headers": headers,
            "cookies": self.cookies,
            "body": (base64.b64encode(body) if encode else body).decode(),
            "isBase64Encoded": encode,
        }


def _filled_fields(encoded: str) -> dict[str, str]:
    """Leave out blank values: a form sends those for the fields that were left alone."""
    return {name: value for name, value in parse_qsl(encoded) if value.strip()}


def _compressed(parts: Iterable[bytes]) -> Iterator[bytes]:
    compressor = zlib.compressobj(level=4, wbits=_WBITS_FOR_GZIP)
    yield from map(compressor.compress, parts)
    yield compressor.flush()


def json_response(value: object, status: int = HTTPStatus.OK) -> Response:
    return Response(json.dumps(value), "application/json", status)


def redirect(path: str, cookies: list[str] | None = None) -> Response:
    return Response(status=HTTPStatus.SEE_OTHER, headers={"location": path}, cookies=cookies or [])
