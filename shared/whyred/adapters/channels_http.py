"""Posts JSON to a feed. Nothing is retried here. No error repeats the address, which may be secret."""

from collections.abc import Mapping
from http.client import HTTPException
from urllib.request import HTTPHandler, HTTPSHandler, OpenerDirector, ProxyHandler, Request

from whyred.errors import TryLater
from whyred.ports.channel import ChannelRefused

# Short, because a destination that hangs takes up one of `notify`'s few workers.
TIMEOUT_SECONDS = 5


def post_json(destination: str, url: str, body: bytes, headers: Mapping[str, str] | None = None) -> None:
    # With no handler for redirects, the signature or key goes only to the configured address.
    opener = OpenerDirector()
    for handler in (ProxyHandler(), HTTPSHandler() if url.startswith("https:") else HTTPHandler()):
        opener.add_handler(handler)
    usual = {"Content-Type": "application/json", "User-Agent": "whyred"}
    try:
        with opener.open(
            Request(url, body, {**usual, **(headers or {})}), timeout=TIMEOUT_SECONDS
        ) as response:
            status, retry_after = response.status, response.headers.get("Retry-After", "").strip()
    except ValueError:
        raise ChannelRefused(f"the address of {destination} is not valid") from None
    except (OSError, HTTPException) as error:
        raise TryLater(f"no answer from {destination}: {type(error).__name__}") from None
    if status in (408, 429) or status >= 500:
        seconds = float(retry_after) if retry_after.isdecimal() else None
        raise TryLater(f"{destination} answered {status}", seconds=seconds)
    if status >= 300:
        raise ChannelRefused(f"{destination} answered {status}")
