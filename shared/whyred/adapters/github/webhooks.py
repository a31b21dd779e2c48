"""Checks a webhook's signature and reads its body."""

import codecs
import hmac
import uuid
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import parse_qs

from pydantic_core import from_json

from whyred.errors import HttpRefusal
from whyred.ports.storage import SecretName, Secrets

MAX_BODY_BYTES = 25 * 1024 * 1024  # GitHub sends nothing larger


class Webhook(NamedTuple):
    event: str
    delivery: str
    payload: dict[str, Any]


def read_webhook(headers: Mapping[str, str], body: bytes, secrets: Secrets) -> Webhook:
    if len(body) > MAX_BODY_BYTES:
        raise HttpRefusal(413, "the body is larger than 25 MB")
    _verify(body, headers.get("x-hub-signature-256"), secrets)
    if not headers.get("x-github-event"):
        raise HttpRefusal(400, "the X-GitHub-Event header is missing")
    delivery = headers.get("x-github-delivery") or str(uuid.uuid4())
    return Webhook(headers["x-github-event"], delivery[:64], _payload(body))


def _verify(body: bytes, signature: str | None, secrets: Secrets) -> None:
    # A second look, past the cache, because the secret may have been set or rotated a moment ago.
    for fresh in (False, True):
        secret = secrets.get(SecretName.WEBHOOK, fresh=fresh)
        keys = [key for name in ("current", "previous") if (key := secret.get(name))]
        if keys and not signature:
            raise HttpRefusal(401, "the X-Hub-Signature-256 header is missing; give the webhook a secret")
        if any(_signed_with(key, body, signature or "") for key in keys):
            return
    if not keys:
        raise HttpRefusal(500, "no webhook secret is configured, so no delivery is accepted")
    raise HttpRefusal(401, "the X-Hub-Signature-256 signature does not match the webhook secret")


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
        raise HttpRefusal(
            400, f"the body is neither JSON nor a form with JSON in `payload`: {error}"
        ) from None
    if not isinstance(payload, dict):
        raise HttpRefusal(400, "the body's JSON is not an object")
    return payload
