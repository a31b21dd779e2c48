"""Slack's Web API and an incoming webhook, with Slack's limits and its `ok: false`."""

import json
import math
import re
import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from urllib.parse import parse_qsl

from whyred.adapters.slack.client import CHANNEL_ID
from whyred.clock import Clock, timestamp
from whyred.hashing import short_hash
from whyred_cli.standins.faults import Faults
from whyred_cli.standins.server import Json, StandIn, StandInRequest, StandInResponse, json_response
from whyred_cli.standins.slack_blocks import MAX_TOTAL_CHARACTERS, block_faults, total_characters

POST_BURST = 5
UPDATES_PER_MINUTE = 50
LISTINGS_PER_MINUTE = 20
MAX_POSTED_TEXT = 40_000  # longer text is cut, silently
MAX_UPDATED_TEXT = 4_000
SCOPES = "chat:write,chat:write.public,channels:read,channels:history,groups:read,groups:history,commands"
WEBHOOK_METHOD = "incoming-webhook"
WEBHOOK_CHANNEL = "webhook"
_READS_HISTORY = ("conversations.history", "conversations.replies")


class _NotOk(Exception):
    def __init__(self, error: str, **more: object) -> None:
        self.error, self.more = error, more


class _Throttled(Exception):
    def __init__(self, seconds: int) -> None:
        self.seconds = seconds


class _Bucket:
    def __init__(self, burst: int, per_second: float) -> None:
        self._burst, self._per_second = burst, per_second
        self._level, self._at = float(burst), -math.inf

    def take(self, now: datetime) -> None:
        elapsed = max(now.timestamp() - self._at, 0)
        self._level, self._at = min(self._burst, self._level + elapsed * self._per_second), now.timestamp()
        if self._level < 1 - 1e-6:
            raise _Throttled(math.ceil((1 - self._level) / self._per_second))
        self._level -= 1


@dataclass
class _Channel:
    id: str
    name: str
    is_member: bool = True
    messages: dict[str, Json] = field(default_factory=dict)  # by ts, replies too
    posts: _Bucket = field(default_factory=lambda: _Bucket(POST_BURST, 1))


class SlackStandIn(StandIn):
    """With `channels=None`, a channel exists from the first time it is used.

    `messages` holds each top-level message as it stands: `channel`, `channel_name`, `ts`, `at`, `text`,
    `blocks`, `metadata`, `edits` (a count) and `replies`, which have `thread_ts` and `reply_broadcast`.
    """

    def __init__(
        self,
        clock: Clock,
        channels: Iterable[str] | None = None,
        *,
        faults: Faults | None = None,
        rate_limits: bool = True,
        port: int = 0,
    ) -> None:
        super().__init__(clock, faults, port)
        self.token = f"standin-{secrets.token_hex(12)}"
        self.messages: list[Json] = []
        self.refusals: dict[str, str] = {}  # channel -> the error that a write there gets, e.g. `is_archived`
        self.scopes = SCOPES.split(",")
        self._any_channel, self._rate_limits = channels is None, rate_limits
        self._channels: dict[str, _Channel] = {}
        self._updates = _Bucket(UPDATES_PER_MINUTE, UPDATES_PER_MINUTE / 60)
        self._listings = _Bucket(LISTINGS_PER_MINUTE, LISTINGS_PER_MINUTE / 60)
        self._webhook_path = f"/services/T0/B0/{secrets.token_hex(12)}"
        self._last_ts = 0
        for name in channels or ():
            self._add_channel(name)
        self._methods: dict[str, Callable[[Json, datetime], Json]] = {
            "auth.test": lambda *_: {"team": "Stand-in", "team_id": "T0", "user": "whyred", "user_id": "U0"},
            "chat.postMessage": self._post,
            "chat.update": self._update,
            "conversations.history": self._history,
            "conversations.replies": self._replies,
            "conversations.list": self._list,
            "users.conversations": lambda args, _: self._channels_page(args, only_joined=True),
            "conversations.info": lambda args, _: {"channel": self._describe(self._by_id(args))},
        }

    @property
    def webhook_url(self) -> str:
        return self.url + self._webhook_path

    def add_public_channels(self, names: Iterable[str]) -> None:
        """Adds channels that the bot has not joined, and can post in all the same."""
        for name in names:
            self._add_channel(name).is_member = False

    def delete(self, ts: str) -> None:
        """Removes a message, as an administrator might."""
        self.messages[:] = [message for message in self.messages if message["ts"] != ts]
        for channel in self._channels.values():
            channel.messages.pop(ts, None)

    def _is_write(self, request: StandInRequest) -> bool:
        return request.path.endswith(("/chat.postMessage", "/chat.update", self._webhook_path))

    def _rate_limited(self, seconds: int) -> StandInResponse:
        return json_response({"ok": False, "error": "ratelimited"}, 429, {"Retry-After": str(seconds)})

    def _answer(self, request: StandInRequest) -> StandInResponse:
        is_webhook = request.path.startswith("/services/")
        method = WEBHOOK_METHOD if is_webhook else request.path.removeprefix("/api").lstrip("/")
        self.requests[method] += 1
        try:
            args = _arguments(request)
            response = self._webhook(request, args) if is_webhook else self._call(method, request, args)
        except _Throttled as throttled:
            return self._rate_limited(throttled.seconds)
        except _NotOk as refusal:
            if is_webhook:
                return StandInResponse(404 if refusal.error == "no_service" else 400, refusal.error.encode())
            return json_response({"ok": False, "error": refusal.error, **refusal.more})
        if self._is_write(request):
            self.writes.append({"at": timestamp(request.now), "method": method, "body": args})
        return response

    def _call(self, method: str, request: StandInRequest, args: Json) -> StandInResponse:
        if method not in self._methods:
            raise _NotOk("unknown_method")
        if request.token != self.token:
            raise _NotOk("invalid_auth" if request.token else "not_authed")
        if method in _READS_HISTORY and "channels:history" not in self.scopes:
            raise _NotOk("missing_scope", needed="channels:history")
        answer = self._methods[method](args, request.now)
        return json_response({"ok": True, **answer}, headers={"x-oauth-scopes": ",".join(self.scopes)})

    def _webhook(self, request: StandInRequest, args: Json) -> StandInResponse:
        if request.path != self._webhook_path:
            raise _NotOk("no_service")
        self._post({**args, "channel": self._add_channel(WEBHOOK_CHANNEL).id}, request.now)
        return StandInResponse(200, b"ok", {"Content-Type": "text/html"})

    def _post(self, args: Json, now: datetime) -> Json:
        channel = self._writable(self._by_name_or_id(str(args.get("channel", ""))))
        content = _content(args)
        if not isinstance(args.get("thread_ts", ""), str):  # as a number, a ts loses digits
            raise _NotOk("thread_not_found")
        # A reply to a deleted message goes to the channel, with no error.
        parent = channel.messages.get(args.get("thread_ts", ""))
        if self._rate_limits:
            channel.posts.take(now)
        self._last_ts = max(self._last_ts + 1, round(now.timestamp() * 1e6))
        ts = f"{self._last_ts // 10**6}.{self._last_ts % 10**6:06}"
        message: Json = {"channel": channel.id, "channel_name": channel.name, "ts": ts, "at": timestamp(now)}
        channel.messages[ts] = message = {**message, "blocks": [], "metadata": None, "edits": 0, **content}
        if parent is None:
            message["replies"] = []
            self.messages.append(message)
        else:
            parent = channel.messages.get(parent.get("thread_ts", ""), parent)
            message |= {"thread_ts": parent["ts"], "reply_broadcast": _is_true(args.get("reply_broadcast"))}
            parent["replies"].append(message)
        return {"channel": channel.id, "ts": ts, "message": _shown(message, args)}

    def _update(self, args: Json, now: datetime) -> Json:
        channel = self._writable(self._by_id(args))
        message = self._message(channel, args.get("ts"), "message_not_found")
        content = _content(args)
        if len(content["text"]) > MAX_UPDATED_TEXT:
            raise _NotOk("msg_too_long")
        if self._rate_limits:
            self._updates.take(now)
        message |= {**content, "edits": message["edits"] + 1}
        return {"channel": channel.id, "ts": message["ts"], "text": message["text"]}

    def _history(self, args: Json, _: datetime) -> Json:
        messages = _since(reversed(self._by_id(args).messages.values()), args)
        in_channel = [_shown(message, args) for message in messages if message.get("reply_broadcast", True)]
        return _page("messages", in_channel, args)

    def _replies(self, args: Json, _: datetime) -> Json:
        parent = self._message(self._by_id(args), args.get("ts"), "thread_not_found")
        thread = [parent, *_since(parent.get("replies", []), args)]
        return _page("messages", [_shown(message, args) for message in thread], args)

    def _list(self, args: Json, now: datetime) -> Json:
        if self._rate_limits:
            self._listings.take(now)
        return self._channels_page(args, only_joined=False)

    def _channels_page(self, args: Json, *, only_joined: bool) -> Json:
        channels = self._channels.values() if "public_channel" in args.get("types", "public_channel") else []
        listed = [
            entry
            for entry in map(self._describe, channels)
            if (entry["is_member"] or not only_joined)
            and not (entry["is_archived"] and _is_true(args.get("exclude_archived")))
        ]
        return _page("channels", listed, args)

    def _add_channel(self, name_or_id: str) -> _Channel:
        channel_id = _id_of(name_or_id)
        return self._channels.setdefault(
            channel_id, _Channel(channel_id, name_or_id.removeprefix("#").lower())
        )

    def _by_name_or_id(self, name_or_id: str) -> _Channel:
        if _id_of(name_or_id) in self._channels or (self._any_channel and name_or_id.removeprefix("#")):
            return self._add_channel(name_or_id)
        raise _NotOk("channel_not_found")

    def _by_id(self, args: Json) -> _Channel:
        if not CHANNEL_ID.fullmatch(str(args.get("channel"))):
            raise _NotOk("channel_not_found")
        return self._by_name_or_id(args["channel"])

    def _refusal(self, channel: _Channel) -> str | None:
        return next((error for name, error in self.refusals.items() if _id_of(name) == channel.id), None)

    def _writable(self, channel: _Channel) -> _Channel:
        if error := self._refusal(channel):
            raise _NotOk(error)
        return channel

    def _describe(self, channel: _Channel) -> Json:
        refusal = self._refusal(channel)
        state = {
            "is_archived": refusal == "is_archived",
            "is_member": channel.is_member and refusal != "not_in_channel",
        }
        return {"id": channel.id, "name": channel.name, "is_channel": True, "is_private": False, **state}

    @staticmethod
    def _message(channel: _Channel, ts: object, error: str) -> Json:
        if not isinstance(ts, str) or ts not in channel.messages:  # as a number, a ts loses digits
            raise _NotOk(error)
        return channel.messages[ts]


def _id_of(name_or_id: str) -> str:
    if CHANNEL_ID.fullmatch(name_or_id):
        return name_or_id
    return "C" + short_hash(name_or_id.removeprefix("#").lower(), 10).upper()


def _arguments(request: StandInRequest) -> Json:
    try:
        if "json" in request.headers.get("Content-Type", ""):
            return {**request.query, **json.loads(request.body)}
        form = request.query | dict(parse_qsl(request.body.decode()))
        return {
            key: json.loads(text) if key in ("blocks", "metadata") else text for key, text in form.items()
        }
    except (ValueError, TypeError) as error:
        raise _NotOk("invalid_json") from error


def _content(args: Json) -> Json:
    if not (args.get("text") or args.get("blocks") or args.get("attachments")):
        raise _NotOk("no_text")
    content: Json = {"text": str(args.get("text") or "")[:MAX_POSTED_TEXT]}
    if args.get("blocks") is not None:
        if errors := list(block_faults(args["blocks"])):
            raise _NotOk("invalid_blocks", errors=errors)
        if total_characters(args["blocks"]) > MAX_TOTAL_CHARACTERS:
            raise _NotOk("msg_blocks_too_long")
        content["blocks"] = args["blocks"]
    metadata = args.get("metadata")
    # Slack drops invalid metadata and posts all the same.
    if isinstance(metadata, dict) and re.fullmatch(r"[\w-]+", str(metadata.get("event_type", "")), re.ASCII):
        content["metadata"] = metadata
    return content


def _shown(message: Json, args: Json) -> Json:
    shown: Json = {key: message[key] for key in ("ts", "text", "blocks", "thread_ts") if key in message}
    if metadata := message["metadata"]:
        in_full = _is_true(args.get("include_all_metadata"))
        shown["metadata"] = metadata if in_full else {"event_type": metadata["event_type"]}
    return {"type": "message", "user": "U0", "bot_id": "B0", **shown}


def _since(messages: Iterable[Json], args: Json) -> list[Json]:
    oldest, inclusive = float(args.get("oldest", 0)), _is_true(args.get("inclusive"))
    return [m for m in messages if float(m["ts"]) > oldest or (inclusive and float(m["ts"]) == oldest)]


def _page(key: str, items: list[Json], args: Json) -> Json:
    if not str(args.get("cursor", 0)).isdecimal():
        raise _NotOk("invalid_cursor")
    start = int(args.get("cursor", 0))
    end = start + min(int(args.get("limit", 100)), 999)
    cursor = str(end) if end < len(items) else ""
    return {key: items[start:end], "has_more": bool(cursor), "response_metadata": {"next_cursor": cursor}}


def _is_true(value: object) -> bool:
    return value in (True, "true", "1")
