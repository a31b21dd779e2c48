"""Slack's Web API and incoming webhooks. Nothing is retried here: a post has no idempotency key."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from http.client import HTTPException
from itertools import count
from typing import Any

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.webhook import WebhookClient

from whyred.errors import TryLater, WhyredError
from whyred.model.base import Model
from whyred.ports.channel import ChannelRefused
from whyred.store.collection import Collection

Json = dict[str, Any]

PUBLIC_API = "https://slack.com/api"
TIMEOUT_SECONDS = 15
PAGE_SIZE = 200
MARKER_EVENT = "whyred_message"
CHANNEL_ID = re.compile(r"[CDG][A-Z0-9]+")  # names are lower case
# The bot's own channels are few, so they come first. Private ones are asked for apart, as they need a scope.
_LISTINGS = (
    ("users.conversations", {"types": "public_channel"}),
    ("users.conversations", {"types": "private_channel"}),
    ("conversations.list", {"types": "public_channel", "exclude_archived": "true"}),
)
_PAGES_AT_ONCE = 25
TRANSIENT = frozenset(
    {"ratelimited", "rate_limited", "service_unavailable", "internal_error", "fatal_error", "request_timeout"}
)


class SlackRefused(ChannelRefused):
    """Slack would refuse the same call again. `error` is its code, such as `channel_not_found`."""

    metric = "SlackRefusals"

    def __init__(self, error: str, detail: str = "") -> None:
        super().__init__(f"Slack refused: {error}" + (f" ({detail})" if detail else ""))
        self.error = error


@dataclass(frozen=True)
class Posted:
    channel: str  # always an id
    ts: str
    missed_thread: bool = False


class ChannelLookup(Model):
    """A channel's id, or how far the search for it has got."""

    id: str | None = None
    listing: int = 0  # an index of `_LISTINGS`
    cursor: str = ""


class Slack:
    def __init__(self, token: str, api_url: str = PUBLIC_API) -> None:
        self._client = WebClient(
            token.strip(), base_url=api_url.rstrip("/") + "/", timeout=TIMEOUT_SECONDS, retry_handlers=[]
        )
        self._lookups: dict[str, ChannelLookup] = {}

    def post(
        self,
        channel: str,
        text: str,
        blocks: Sequence[Json] | None,
        *,
        thread_ts: str | None = None,
        broadcast: bool = False,
        marker: str | None = None,
    ) -> Posted:
        body = {
            "channel": channel,
            **_content(text, blocks, marker),
            "unfurl_links": False,
            "unfurl_media": False,
        }
        if thread_ts:
            body |= {"thread_ts": thread_ts} | ({"reply_broadcast": True} if broadcast else {})
        answer = self._call("chat.postMessage", json=body)
        self._lookups[channel.removeprefix("#").lower()] = ChannelLookup(id=answer["channel"])
        # A reply to a deleted message is posted in the channel, with no error.
        missed_thread = bool(thread_ts and not answer.get("message", {}).get("thread_ts"))
        return Posted(answer["channel"], answer["ts"], missed_thread)

    def update(
        self, posted: Posted, text: str, blocks: Sequence[Json] | None, marker: str | None = None
    ) -> None:
        # Left out, `blocks` would keep their old content.
        body = {"channel": posted.channel, "ts": posted.ts, "blocks": [], **_content(text, blocks, marker)}
        self._call("chat.update", json=body)

    def find(
        self, channel: str, marker: str, *, oldest: datetime, thread_ts: str | None = None
    ) -> Posted | None:
        """The message posted with this marker since `oldest`, in the channel or in one thread."""
        try:
            channel_id = self.channel_id(channel)
        except SlackRefused as refusal:
            if refusal.error == "channel_not_found":
                return None  # posting there will say so
            raise
        query = {"channel": channel_id, "oldest": f"{oldest.timestamp():.6f}", "inclusive": "true"}
        query |= {"include_all_metadata": "true"} | ({"ts": thread_ts} if thread_ts else {})
        for message in self._list(
            f"conversations.{'replies' if thread_ts else 'history'}", "messages", query
        ):
            metadata = message.get("metadata") or {}
            found = metadata.get("event_type"), metadata.get("event_payload", {}).get("marker")
            if found == (MARKER_EVENT, marker) and message["ts"] != thread_ts:
                return Posted(channel_id, message["ts"])
        return None

    def check_auth(self) -> Json:
        """Who the token is (`team`, `user`, `user_id`), with its `scopes`."""
        return self._call("auth.test")

    def channel_info(self, channel: str) -> Json:
        """Slack's description of a channel: `id`, `name`, `is_member`, `is_archived`, `is_private`."""
        info: Json = self._call("conversations.info", params={"channel": self.channel_id(channel)})["channel"]
        return info

    def has_message(self, posted: Posted) -> bool:
        try:
            self._call(
                "conversations.replies", params={"channel": posted.channel, "ts": posted.ts, "limit": 1}
            )
        except SlackRefused as refusal:
            if refusal.error != "thread_not_found":
                raise
            return False
        return True

    def channel_id(self, channel: str, saved: Collection[ChannelLookup] | None = None) -> str:
        """Only posting takes a name; every other method wants the id.

        A large workspace's list outlasts the rate limit, so the search goes on where it stopped. With
        `saved`, it does so in another process too, and each call reads only a few pages.
        """
        if CHANNEL_ID.fullmatch(channel):
            return channel
        name = channel.removeprefix("#").lower()
        lookup = self._lookups.get(name) or ChannelLookup()
        if saved and not lookup.id:
            lookup = saved.get(name) or lookup
        for page in count():
            if lookup.id or lookup.listing == len(_LISTINGS):
                break
            if saved and page == _PAGES_AT_ONCE:
                raise TryLater(f"still looking for the Slack channel {channel}", seconds=1)
            self._lookups[name] = lookup = self._next_page(name, lookup)
            if saved:
                saved.put(name, lookup)
        if lookup.id:
            return lookup.id
        self._lookups.pop(name, None)  # it may be made or joined later
        if saved:
            saved.delete(name)
        raise SlackRefused("channel_not_found", channel)

    def _next_page(self, name: str, lookup: ChannelLookup) -> ChannelLookup:
        method, query = _LISTINGS[lookup.listing]
        cursor = {"cursor": lookup.cursor} if lookup.cursor else {}
        try:
            page = self._call(method, params={**query, **cursor, "limit": PAGE_SIZE})
        except SlackRefused as refusal:
            if refusal.error == "invalid_cursor" and cursor:  # cursors expire
                return ChannelLookup(listing=lookup.listing)
            if (query["types"], refusal.error) != ("private_channel", "missing_scope"):
                raise
            page = {"channels": []}
        if found := next((entry["id"] for entry in page["channels"] if entry["name"] == name), None):
            return ChannelLookup(id=found)
        if next_cursor := page.get("response_metadata", {}).get("next_cursor"):
            return ChannelLookup(listing=lookup.listing, cursor=next_cursor)
        return ChannelLookup(listing=lookup.listing + 1)

    def _list(self, method: str, key: str, query: Json) -> Iterator[Json]:
        query = {**query, "limit": PAGE_SIZE}
        while True:
            page = self._call(method, params=query)
            yield from page[key]
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                return
            query = {**query, "cursor": cursor}

    def _call(self, method: str, *, json: Json | None = None, params: Json | None = None) -> Json:
        try:
            response = self._client.api_call(method, json=json, params=params)
        except SlackApiError as error:
            raise _failure(method, error.response) from error
        except (SlackClientError, OSError, HTTPException) as error:
            raise TryLater(f"No answer from Slack to {method}: {type(error).__name__}") from error
        answer: Json = response.data if isinstance(response.data, dict) else {}
        if method == "auth.test":
            answer["scopes"] = re.findall(r"[^,\s]+", _header(response.headers, "x-oauth-scopes"))
        return answer


def post_to_webhook(url: str, text: str, blocks: Sequence[Json] | None) -> None:
    """The address is a secret, so no error repeats it."""
    client = WebhookClient(url, timeout=TIMEOUT_SECONDS, retry_handlers=[])
    try:
        response = client.send_dict(
            {**_content(text, blocks, None), "unfurl_links": False, "unfurl_media": False}
        )
    except (SlackClientError, ValueError):
        raise SlackRefused("invalid_webhook_url") from None
    except (OSError, HTTPException) as error:
        raise TryLater(f"No answer from Slack's webhook: {type(error).__name__}") from None
    if response.status_code == 429 or response.status_code >= 500:
        reason = f"Slack's webhook answered {response.status_code}"
        raise TryLater(reason, seconds=_retry_after(response.headers))
    if response.status_code >= 300:
        raise SlackRefused(response.body.strip()[:100] or f"http_{response.status_code}")


def _content(text: str, blocks: Sequence[Json] | None, marker: str | None) -> Json:
    content: Json = {"text": text} | ({"blocks": list(blocks)} if blocks else {})
    if marker:
        content["metadata"] = {"event_type": MARKER_EVENT, "event_payload": {"marker": marker}}
    return content


def _failure(method: str, response: Any) -> WhyredError:
    body = getattr(response, "data", None)
    body = body if isinstance(body, dict) else {}
    status, error = getattr(response, "status_code", 500), str(body.get("error", ""))
    # An answer without one of Slack's codes came from something in between.
    if status == 429 or status >= 500 or error in TRANSIENT or not re.fullmatch(r"\w+", error):
        seconds = _retry_after(getattr(response, "headers", {}))
        return TryLater(f"Slack answered {method} with {status} {error[:40]}".strip(), seconds=seconds)
    details = body.get("errors") or ([f"needs {body['needed']}"] if "needed" in body else [])
    return SlackRefused(error, "; ".join(map(str, details))[:300])


def _header(headers: Mapping[str, Any], name: str) -> str:
    return next((str(value) for key, value in headers.items() if key.lower() == name), "")


def _retry_after(headers: Mapping[str, Any]) -> float | None:
    value = _header(headers, "retry-after").strip()
    return float(value) if value.isdecimal() else None
