"""Reads a Function URL event as a signed GitHub webhook."""

import base64
import codecs
import hmac
import uuid
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import parse_qs

from pydantic_core import from_json

from whyred.ports.storage import SecretName, Secrets

MAX_BODY_BYTES = 25 * 1024 * 1024  # GitHub sends nothing larger


class Refusal(Exception):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class Webhook(NamedTuple):
    event: str
    delivery: str
    payload: dict[str, Any]


def read_webhook(event: Mapping[str, Any], secrets: Secrets) -> Webhook:
    if event.get("requestContext", {}).get("http", {}).get("method", "POST") != "POST":
        raise Refusal(405, "webhooks are sent with POST")
    headers = {name.lower(): value for name, value in (event.get("headers") or {}).items()}
    body = _raw_body(event)
    _verify(body, headers.get("x-hub-signature-256"), secrets)
    if not headers.get("x-github-event"):
        raise Refusal(400, "the X-GitHub-Event header is missing")
    delivery = headers.get("x-github-delivery") or str(uuid.uuid4())
    return Webhook(headers["x-github-event"], delivery[:64], _payload(body))


def _raw_body(event: Mapping[str, Any]) -> bytes:
    text = event.get("body") or ""
    try:
        body = base64.b64decode(text, validate=True) if event.get("isBase64Encoded") else text.encode()
    except ValueError:
        raise Refusal(400, "the body is not valid base64 or UTF-8") from None
    if len(body) > MAX_BODY_BYTES:
        raise Refusal(413, "the body is larger than 25 MB")
    return body


def _verify(body: bytes, signature: str | None, secrets: Secrets) -> None:
    # A second look, past the cache, because the secret may have been set or rotated a moment ago.
    for fresh in (False, True):
        secret = secrets.get(SecretName.WEBHOOK, fresh=fresh)
        keys = [key for name in ("current", "previous") if (key := secret.get(name))]
        if keys and not signature:
            raise Refusal(401, "the X-Hub-Signature-256 header is missing; give the webhook a secret")
        if any(_signed_with(key, body, signature or "") for key in keys):
            return
    if not keys:
        raise Refusal(500, "no webhook secret is configured, so no delivery is accepted")
    raise Refusal(401, "the X-Hub-Signature-256 signature does not match the webhook secret")


def _signed_with(key: str, body: bytes, signature: str) -> bool:
    expected = "sha256=" + hmac.new(key.encode(), body, "sha256").hexdigest()
    return hmac.compare_digest(expected.encode(), signature.lower().encode(errors="replace"))


def _payload(body: bytes) -> dict[str, Any]:
    """By what the body holds: proxies rewrite the content type."""
    try:
        if body.startswith(b"payload="):
            body = parse_qs(body.decode(), errors="strict", max_num_fields=10)["payload"][0].encode()
        # Unlike `json`, this refuses half surrogates and endless nesting, which no later step could handle.
        payload = from_json(body.removeprefix(codecs.BOM_UTF8))
    except (ValueError, KeyError) as error:
        raise Refusal(400, f"the body is neither JSON nor a form with JSON in `payload`: {error}") from None
    if not isinstance(payload, dict):
        raise Refusal(400, "the body's JSON is not an object")
    return payload
