"""Keeps an incident's message in a chat true, and posts the replies that `alerts/thread.py` asks for."""

from whyred.alerts import thread
from whyred.alerts.announcement import Announcement, caught_up, first_announcement
from whyred.alerts.service.announcements import announcements
from whyred.alerts.service.backfill import is_backfilling, wait_for_backfill
from whyred.alerts.service.channel_posts import ChatPosts, Sent
from whyred.alerts.service.incident_views import reports_of
from whyred.alerts.service.storms import Storms
from whyred.alerts.thread import DueReply, Silence
from whyred.config.schema import Config
from whyred.messages.notices import IncidentChanged
from whyred.messages.outbox import Outbox
from whyred.model.incident import Ending
from whyred.ports.channel import (
    ChannelRefused,
    IncidentPost,
    IncidentReply,
    IncidentReport,
    MessageDeleted,
    Topic,
)
from whyred.store.partitions import Store
from whyred.telemetry import logger, metrics


def show_incident(
    notice: IncidentChanged, config: Config, store: Store, outbox: Outbox, posts: ChatPosts
) -> None:
    incident = store.incidents().get(notice.incident_id)
    if incident is None:
        return
    announcement = announcements(store).get(incident.id)
    if announcement is None:
        if reason := thread.why_not_posted(incident, store.now(), is_backfilling=is_backfilling(store)):
            logger.debug("not posted", incident=incident.id, reason=reason)
            return
        wait_for_backfill(store)
        fresh = first_announcement(incident, notice.channel, store.now())
        announcement = announcements(store).update(incident.id, lambda other: other or fresh) or fresh
    if announcement.channel.lower() != notice.channel.lower():
        # The routes changed. Only the first channel's FIFO group may write this incident's message.
        outbox.to_notify(notice.model_copy(update={"channel": announcement.channel}))
        return
    (report,) = reports_of([incident], notice.repository, config, store)
    _Thread(report, announcement, config, store, posts).bring_up_to_date()


class _Thread:
    """Every step may run again after a kill: a post is named by the stored state, which changes after it."""

    def __init__(
        self,
        report: IncidentReport,
        announcement: Announcement,
        config: Config,
        store: Store,
        posts: ChatPosts,
    ) -> None:
        self.report, self.incident, self.announcement = report, report.incident, announcement
        self.store, self.posts, self.remind_after = store, posts, config.slack.remind_after_minutes
        self.storms = Storms(report.repository, config, store, posts)

    def bring_up_to_date(self) -> None:
        self._store(caught_up(self.announcement, self.incident, self.report.now))
        is_over = self.incident.ending is not None
        if storm := self.announcement.storm:
            self.storms.refresh(storm, self.incident)
            if not self.announcement.relapse_due:
                if thread.is_neglected(self.announcement, self.report, self.remind_after):
                    self.storms.remind(storm)
                self._record(posted=True, ended=is_over)
                return
            self._start_over()
        parent = self._show_message()
        if parent and parent.deleted and self.announcement.relapse_due and not self.report.is_snoozed:
            self._start_over()
            parent = self._show_message()
        if parent and parent.deleted:  # someone wanted it gone, so its thread is left alone too
            self._record(ended=is_over)
        elif parent:
            try:
                (self._say_ending if is_over else self._say_news)(parent)
            except MessageDeleted:
                self.posts.note_deleted(self._message_key(), parent)

    def _show_message(self) -> Sent | None:
        key, content = self._message_key(), IncidentPost(self.report)
        if sent := self.posts.find(key):
            self._record(posted=True)
            return self.posts.edit(key, sent, content)
        if self.incident.ending is Ending.WITHDRAWN:
            return None
        try:
            if self.storms.takes(self.incident):
                return None
            sent = self.posts.post(key, content)
        except ChannelRefused:
            # Nobody was told, so the incident is free to follow a mended route.
            self.storms.forget(self.incident)
            announcements(self.store).delete(self.incident.id)
            raise
        waited = self.report.now - self.incident.last_seen.at
        metrics.add_metric("SecondsToSlack", "Seconds", max(waited.total_seconds(), 0))
        self._record(posted=True, ended=self.incident.ending is not None)
        return sent

    def _say_ending(self, parent: Sent) -> None:
        if not self._rewrite_ending(Topic.ENDING, parent):
            due = thread.ending_reply(self.announcement, self.report, can_edit=self.posts.chat.can_edit)
            self._reply(due if isinstance(due, Silence) else [due], parent)
        self._record(ended=True)

    def _say_news(self, parent: Sent) -> None:
        if self._rewrite_ending(Topic.RETRACTION, parent) or self.announcement.ended:
            self._record(ended=False, retractions=self.announcement.retractions + 1)
        self._reply(thread.news(self.announcement, self.report, self.remind_after), parent)

    def _rewrite_ending(self, topic: Topic, parent: Sent) -> bool:
        """Return False if no reply has said that this episode ended."""
        key = self._key(thread.ending_key(self.announcement))
        if sent := self.posts.find(key, parent):
            self.posts.edit(key, sent, IncidentReply(topic, self.report))
        return sent is not None

    def _reply(self, replies: list[DueReply] | Silence, parent: Sent) -> None:
        if isinstance(replies, Silence):
            logger.debug("no reply", incident=self.incident.id, reason=replies)
            return
        for reply in replies:
            key, content = self._key(reply.key), IncidentReply(reply.topic, self.report)
            sent = self.posts.post(key, content, parent=parent, broadcast=reply.broadcast)
            if reply.topic is Topic.UNTESTED:  # it lists jobs, and more may follow
                self.posts.edit(key, sent, content)
            if reply.topic is Topic.RELAPSE:
                self._record(relapse_due=False)

    def _start_over(self) -> None:
        """A relapse with no thread to be broadcast from is posted like a new incident."""
        self._record(storm=None, posted=False, relapse_due=False, generation=self.announcement.generation + 1)

    def _record(self, **changes: object) -> None:
        self._store(self.announcement.changed(**changes))

    def _store(self, announcement: Announcement) -> None:
        if announcement != self.announcement:
            announcements(self.store).put(self.incident.id, announcement)
            self.announcement = announcement

    def _message_key(self) -> str:
        return self._key(f"message#{self.announcement.generation}")

    def _key(self, part: str) -> str:
        return f"{self.store.repository}#{self.incident.id}#{part}"
