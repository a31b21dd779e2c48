"""A Slack channel, reached with a bot's token or through an incoming webhook."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from datetime import datetime
from typing import Any, TypeVar, assert_never

from whyred.adapters.slack import replies
from whyred.adapters.slack.client import ChannelLookup, Posted, Slack, SlackRefused, post_to_webhook
from whyred.adapters.slack.incident_message import incident_message
from whyred.adapters.slack.incident_view import IncidentView
from whyred.adapters.slack.markup import SlackMessage
from whyred.adapters.slack.pages import page_message
from whyred.adapters.slack.storm_message import storm_line, storm_message, storm_reply
from whyred.hashing import short_hash
from whyred.ports import channel as port
from whyred.ports.channel import Content, Fingerprint, IncidentReport, MessageAddress, StormLine
from whyred.store.collection import Collection

_BAD_BLOCKS = ("invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long")
_NO_MORE_EDITS = ("cant_update_message", "edit_window_closed")
_DELETED = ("message_not_found", "thread_not_found")

Written = TypeVar("Written")


class SlackChannel(port.Chat):
    def __init__(
        self, name: str, bot: Slack | None, webhook_url: str | None, lookups: Collection[ChannelLookup]
    ) -> None:
        if not (bot or webhook_url):
            raise SlackRefused("not_configured", "the Slack secret holds neither bot_token nor webhook_url")
        self.name, self.can_edit = name, bot is not None
        self._bot, self._webhook_url, self._lookups = bot, webhook_url or "", lookups

    def post(
        self, content: Content, marker: str, thread: MessageAddress | None = None, *, broadcast: bool = False
    ) -> MessageAddress | None:
        if (bot := self._bot) is None:
            message = self._message(content, alone=True)
            self._write(message, lambda form: post_to_webhook(self._webhook_url, form.text, form.blocks))
            return None
        channel, thread_ts = thread or (self.name, None)

        def send(form: SlackMessage) -> Posted:
            return bot.post(
                channel, form.text, form.blocks, thread_ts=thread_ts, broadcast=broadcast, marker=marker
            )

        is_sure_of_thread = thread is not None and _check_thread(bot, thread)
        with _noticing_deletion():
            posted = self._write(self._message(content, alone=not is_sure_of_thread), send)
        if posted.missed_thread:
            if is_sure_of_thread:  # it was deleted a moment ago
                whole = self._message(content, alone=True)
                bot.update(posted, whole.text, whole.blocks, marker)
            raise port.MessageDeleted("the message that was replied to has been deleted")
        return MessageAddress(posted.channel, posted.ts)

    def edit(self, address: MessageAddress, content: Content, marker: str) -> bool:
        if (bot := self._bot) is None:
            return False
        try:
            with _noticing_deletion():
                self._write(
                    self._message(content),
                    lambda form: bot.update(Posted(*address), form.text, form.blocks, marker),
                )
        except SlackRefused as refusal:
            if refusal.error not in _NO_MORE_EDITS:
                raise
            refusal.count(self.name)
            return False
        return True

    def find(self, marker: str, since: datetime, thread: MessageAddress | None) -> MessageAddress | None:
        if self._bot is None:
            return None
        try:
            channel, thread_ts = thread or (self._bot.channel_id(self.name, self._lookups), None)
            posted = self._bot.find(channel, marker, oldest=since, thread_ts=thread_ts)
        except SlackRefused as refusal:
            if refusal.error in ("channel_not_found", *_DELETED):
                return None  # posting there will say so
            raise
        return MessageAddress(posted.channel, posted.ts) if posted else None

    def fingerprint(self, content: Content) -> Fingerprint:
        whole = _hash(self._message(content))
        if isinstance(content, port.IncidentPost):
            return Fingerprint(whole, _hash(incident_message(self._view(content.report), tally=False)))
        return Fingerprint(whole, whole)

    def storm_line(self, report: IncidentReport) -> StormLine:
        return storm_line(self._view(report))

    def _message(self, content: Content, *, alone: bool = False) -> SlackMessage:
        """`alone` makes a reply name its incident, for where it may have no message above it."""
        match content:
            case port.IncidentPost():
                return incident_message(self._view(content.report))
            case port.IncidentReply():
                return replies.reply(content.topic, self._view(content.report), content.mentions, alone=alone)
            case port.StormPost():
                return storm_message(content.lines, kept_up=self.can_edit)
            case port.StormReply():
                return storm_reply(content.topic, content.mentions)
            case port.DigestPost():
                return page_message(content.page, heading=content.heading)
            case _:
                assert_never(content)

    def _view(self, report: IncidentReport) -> IncidentView:
        values: dict[str, Any] = {field.name: getattr(report, field.name) for field in fields(report)}
        values["buttons"] = self.can_edit
        return IncidentView(**values)

    def _write(self, message: SlackMessage, send: Callable[[SlackMessage], Written]) -> Written:
        """Send the message, or its one-line summary if Slack refuses the layout."""
        try:
            return send(message)
        except SlackRefused as refusal:
            if refusal.error not in _BAD_BLOCKS or not message.blocks:
                raise
            refusal.count(self.name)
            return send(SlackMessage(message.text))


def _check_thread(bot: Slack, thread: MessageAddress) -> bool:
    """Raise `MessageDeleted` if the thread's message is gone. Return False if the bot may not look."""
    try:
        exists = bot.has_message(Posted(*thread))
    except SlackRefused:
        return False
    if not exists:
        raise port.MessageDeleted("the message to reply to has been deleted")
    return True


@contextmanager
def _noticing_deletion() -> Iterator[None]:
    try:
        yield
    except SlackRefused as refusal:
        if refusal.error in _DELETED:
            raise port.MessageDeleted(str(refusal)) from refusal
        raise


def _hash(message: SlackMessage) -> str:
    return short_hash(json.dumps([message.text, message.blocks]), 24)
