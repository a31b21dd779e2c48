"""Posts to Slack exactly once and edits only what differs, although a post has no idempotency key.

The intent is recorded before a post and the answer after it. An intent with no answer means that the post
may have got through, so it is looked for by its marker first. Where looking is impossible (an incoming
webhook, no history scope) it is sent again: an alert seen twice is better than one never seen.
"""

import json
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import TypeVar

from whyred.adapters.slack.client import Posted, SlackRefused, post_to_webhook
from whyred.adapters.slack.markup import SlackMessage
from whyred.hashing import short_hash
from whyred.model.base import Model
from whyred.ports.services import Services
from whyred.ports.storage import SecretName
from whyred.store import registry
from whyred.store.partitions import open_partition
from whyred.telemetry import logger, metrics

# Slack takes about 50 edits a minute, and a busy branch adds a failure to the tally far more often.
MINOR_EDIT_GAP = timedelta(minutes=5)
_CLOCK_SKEW = timedelta(minutes=5)
_BAD_BLOCKS = ("invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long")
_NO_MORE_EDITS = ("cant_update_message", "edit_window_closed")

Answer = TypeVar("Answer")


class Sent(Model):
    at: datetime  # of the first try, then of the last write
    done: bool = False
    channel_id: str = ""
    ts: str | None = None  # None: it went through an incoming webhook
    digest: str = ""  # empty while an edit is in doubt
    gist: str = ""
    frozen: bool = False  # Slack takes no more edits of it
    deleted: bool = False


def count_refusal(refusal: SlackRefused, channel: str) -> None:
    logger.error("Slack refused a call", channel=channel, reason=str(refusal))
    metrics.add_metric("SlackRefusals", "Count", 1)


class Outlet:
    """One channel. Its FIFO group makes the caller the only writer."""

    def __init__(self, services: Services, channel: str) -> None:
        self.channel = channel
        self._slack, self._clock = services.slack, services.clock
        self._webhook = None if self._slack else services.secrets.get(SecretName.SLACK).get("webhook_url")
        self._sent = open_partition(
            services.table, services.clock, registry.SLACK_POSTS, Sent, channel.lower()
        )

    @property
    def is_connected(self) -> bool:
        return bool(self._slack or self._webhook)

    @property
    def is_bot(self) -> bool:
        """Only a bot can edit, reply in a thread and have buttons."""
        return self._slack is not None

    def find(self, key: str, parent: Sent | None = None) -> Sent | None:
        """The message, if it reached Slack."""
        return self._confirmed(key, self._sent.get(key), parent)

    def post(
        self,
        key: str,
        message: SlackMessage,
        *,
        parent: Sent | None = None,
        broadcast: bool = False,
        gist: SlackMessage | None = None,
    ) -> Sent:
        earlier = self._sent.get(key)
        if sent := self._confirmed(key, earlier, parent):
            return sent
        if earlier is None:
            self._sent.put(key, Sent(at=self._clock()))
        try:
            posted = self._or_text_alone(message, lambda form: self._send(key, form, parent, broadcast))
        except SlackRefused:
            if earlier is None:  # certainly not posted, so the next try need not search
                self._sent.delete(key)
            raise
        sent = Sent(
            at=self._clock(),
            done=True,
            channel_id=posted.channel if posted else "",
            ts=posted.ts if posted else None,
            digest=_digest(message),
            gist=_digest(gist or message),
        )
        self._sent.put(key, sent)
        return sent

    def edit(self, key: str, sent: Sent, message: SlackMessage, *, gist: SlackMessage | None = None) -> Sent:
        """`gist` is the message without details that stay true when old: a change in those alone can wait."""
        slack, ts, digest, essence = self._slack, sent.ts, _digest(message), _digest(gist or message)
        if slack is None or ts is None or sent.frozen or sent.deleted or digest == sent.digest:
            return sent
        if essence == sent.gist and self._clock() - sent.at < MINOR_EDIT_GAP:
            return sent
        # If the state changed back after an edit that went unrecorded, Slack would keep the wrong one.
        self._sent.put(key, sent.model_copy(update={"digest": "", "gist": ""}))
        posted, marker = Posted(sent.channel_id, ts), self._marker(key)
        outcome: dict[str, object] = {"at": self._clock(), "digest": digest, "gist": essence}
        try:
            self._or_text_alone(message, lambda form: slack.update(posted, form.text, form.blocks, marker))
        except SlackRefused as refusal:
            outcome = {
                "digest": "",
                "gist": "",
                "deleted": refusal.error == "message_not_found",
                "frozen": refusal.error in _NO_MORE_EDITS,
            }
            if not outcome["deleted"]:
                count_refusal(refusal, self.channel)
        sent = sent.model_copy(update=outcome)
        self._sent.put(key, sent)
        return sent

    def note_deleted(self, key: str, sent: Sent) -> None:
        self._sent.put(key, sent.model_copy(update={"deleted": True}))

    def _confirmed(self, key: str, sent: Sent | None, parent: Sent | None) -> Sent | None:
        if sent is None or sent.done:
            return sent
        if self._slack is None:
            return None
        channel, thread = (parent.channel_id, parent.ts) if parent and parent.ts else (self.channel, None)
        try:
            posted = self._slack.find(
                channel, self._marker(key), oldest=sent.at - _CLOCK_SKEW, thread_ts=thread
            )
        except SlackRefused as refusal:
            count_refusal(refusal, self.channel)
            return None
        if posted is None:
            return None
        sent = Sent(at=sent.at, done=True, channel_id=posted.channel, ts=posted.ts)
        self._sent.put(key, sent)
        return sent

    def _send(self, key: str, message: SlackMessage, parent: Sent | None, broadcast: bool) -> Posted | None:
        if self._slack is None:
            post_to_webhook(self._webhook or "", message.text, message.blocks)
            return None
        channel, thread = (parent.channel_id, parent.ts) if parent and parent.ts else (self.channel, None)
        return self._slack.post(
            channel,
            message.text,
            message.blocks,
            thread_ts=thread,
            broadcast=broadcast,
            marker=self._marker(key),
        )

    def _or_text_alone(self, message: SlackMessage, write: Callable[[SlackMessage], Answer]) -> Answer:
        try:
            return write(message)
        except SlackRefused as refusal:
            if refusal.error not in _BAD_BLOCKS or not message.blocks:
                raise
            count_refusal(refusal, self.channel)
            return write(SlackMessage(message.text))

    def _marker(self, key: str) -> str:
        return short_hash(f"{self.channel.lower()}\n{key}", 24)


def _digest(message: SlackMessage) -> str:
    return short_hash(json.dumps([message.text, message.blocks]), 24)
