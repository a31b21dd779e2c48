"""Posts each of a chat's messages once, and edits it only when it would look different."""

from datetime import datetime, timedelta
from functools import partial

from pydantic import ConfigDict, Field

from whyred.alerts.service.posting_once import CLOCK_SKEW, PostRecord, confirmed, post_once
from whyred.clock import Clock
from whyred.hashing import short_hash
from whyred.ports.channel import ChannelRefused, Chat, Content, MessageAddress, MessageDeleted
from whyred.ports.storage import Table
from whyred.store import registry
from whyred.store.partitions import open_partition

# Slack takes about 50 edits a minute, and a busy branch adds to the count of failures far more often.
MINOR_EDIT_GAP = timedelta(minutes=5)


class Sent(PostRecord):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    at: datetime  # of the first try, then of the last write
    done: bool = False
    channel_id: str = ""
    ts: str | None = None  # the message's id; None in a chat that cannot edit
    # The message's `Fingerprint`. Both are empty while it is unknown whether an edit got through.
    digest: str = ""
    essentials: str = Field(default="", validation_alias="gist", serialization_alias="gist")
    frozen: bool = False  # it takes no more edits
    deleted: bool = False

    @property
    def is_answered(self) -> bool:
        return self.done

    @property
    def address(self) -> MessageAddress | None:
        return MessageAddress(self.channel_id, self.ts) if self.ts else None


class ChatPosts:
    """One chat's messages, by key. The chat's FIFO group makes the caller the only writer."""

    def __init__(self, chat: Chat, table: Table, clock: Clock) -> None:
        self.chat, self.table, self.clock = chat, table, clock
        self._sent = open_partition(table, clock, registry.SLACK_POSTS, Sent, chat.name.lower())

    def find(self, key: str, parent: Sent | None = None) -> Sent | None:
        """Return the message, if it reached the chat."""
        return confirmed(self._sent, key, partial(self._search, key, parent))

    def post(
        self, key: str, content: Content, *, parent: Sent | None = None, broadcast: bool = False
    ) -> Sent:
        def send(_: Sent) -> Sent:
            address = self.chat.post(
                content, self._marker(key), parent.address if parent else None, broadcast=broadcast
            )
            channel_id, ts = address or ("", None)
            whole, essentials = self.chat.fingerprint(content)
            return Sent(
                at=self.clock(), done=True, channel_id=channel_id, ts=ts, digest=whole, essentials=essentials
            )

        find, intent = partial(self._search, key, parent), Sent(at=self.clock())
        return post_once(self._sent, key, intent, find=find, send=send, without_effect=(ChannelRefused,))

    def edit(self, key: str, sent: Sent, content: Content) -> Sent:
        if not self.chat.can_edit or sent.address is None or sent.frozen or sent.deleted:
            return sent
        whole, essentials = self.chat.fingerprint(content)
        can_wait = essentials == sent.essentials and self.clock() - sent.at < MINOR_EDIT_GAP
        if whole == sent.digest or can_wait:
            return sent
        # If the state changed back after an edit that went unrecorded, the chat would keep the wrong text.
        in_doubt = self._record(key, sent, digest="", essentials="")
        try:
            was_edited = self.chat.edit(sent.address, content, self._marker(key))
        except MessageDeleted:
            return self.note_deleted(key, in_doubt)
        except ChannelRefused as refusal:
            refusal.count(self.chat.name)
            return in_doubt
        if not was_edited:
            return self._record(key, in_doubt, frozen=True)
        return self._record(key, sent, at=self.clock(), digest=whole, essentials=essentials)

    def note_deleted(self, key: str, sent: Sent) -> Sent:
        return self._record(key, sent, deleted=True)

    def _search(self, key: str, parent: Sent | None, intent: Sent) -> Sent | None:
        try:
            found = self.chat.find(
                self._marker(key), intent.at - CLOCK_SKEW, parent.address if parent else None
            )
        except ChannelRefused as refusal:
            refusal.count(self.chat.name)
            return None
        return (
            Sent(at=intent.at, done=True, channel_id=found.channel_id, ts=found.message_id) if found else None
        )

    def _record(self, key: str, sent: Sent, **changes: object) -> Sent:
        changed = sent.model_copy(update=changes)
        self._sent.put(key, changed)
        return changed

    def _marker(self, key: str) -> str:
        return short_hash(f"{self.chat.name.lower()}\n{key}", 24)
