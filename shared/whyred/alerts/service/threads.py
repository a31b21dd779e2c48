"""Keeps an incident's message in a chat true, and posts the replies that `alerts/thread.py` asks for."""

from dataclasses import replace
from datetime import datetime, timedelta

from whyred.alerts import thread
from whyred.alerts.announcement import Announcement, caught_up, first_announcement
from whyred.alerts.service.announcements import Announcements
from whyred.alerts.service.channel_posts import ChatPosts, Sent
from whyred.alerts.service.incident_views import reports_of
from whyred.alerts.service.storms import Storms
from whyred.alerts.service.timers import set_timer
from whyred.alerts.silence import Silence
from whyred.alerts.thread import DueReply
from whyred.config.schema import Config
from whyred.messages.base import Envelope
from whyred.messages.notices import IncidentChanged, IncidentRouted
from whyred.model.incident import Ending
from whyred.oncall.offers import offered_actions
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


def show_incident(notice: IncidentRouted, config: Config, store: Store, posts: ChatPosts) -> None:
    incident = store.incidents().get(notice.incident_id)
    if incident is None:
        return
    announcements = Announcements(store, notice.channel)
    announcement = announcements.get(incident.id)
    if announcement is None:
        if reason := thread.why_not_posted(incident, store.now(), is_backfilling=False):
            logger.debug("not posted", incident=incident.id, reason=reason)
            return
        announcement = first_announcement(incident, notice.channel, store.now())
        announcements.put(incident.id, announcement)
    (report,) = reports_of([incident], notice.repository, config, store)
    report = replace(report, offers=offered_actions(report.incident, report.handling, report.facts, config))
    _Thread(notice, report, announcement, config, store, posts).bring_up_to_date()


class _Thread:
    """Every step may run again after a kill: a post is named by the stored state, which changes after it."""

    def __init__(
        self,
        notice: IncidentRouted,
        report: IncidentReport,
        announcement: Announcement,
        config: Config,
        store: Store,
        posts: ChatPosts,
    ) -> None:
        self.notice, self.report, self.incident, self.announcement = (
            notice,
            report,
            report.incident,
            announcement,
        )
        self.store, self.posts, self.remind_after = store, posts, config.slack.remind_after_minutes
        self.announcements = Announcements(store, notice.channel)
        self.storms = Storms(report.repository, config, store, posts)
        self.storm_lasts = timedelta(minutes=config.thresholds.storm_minutes)
        self.is_over = self.incident.ending is not None

    def bring_up_to_date(self) -> None:
        self._store(caught_up(self.announcement, self.incident, self.report.now))
        remind_at = thread.reminder_time(self.announcement, self.report, self.remind_after)
        if isinstance(remind_at, datetime) and remind_at > self.report.now:
            self._look_again_at(remind_at)
        if self.announcement.storm and self._stays_in_storm(self.announcement.storm):
            return
        parent = self._show_message()
        if parent and not parent.deleted:
            try:
                (self._say_ending if self.is_over else self._say_news)(parent)
                return
            except MessageDeleted:
                parent = self.posts.note_deleted(self._message_key(), parent)
        # Someone wanted the message gone, so it stays away unless the whole channel must hear something.
        if parent and thread.needs_new_message(self._news()):
            self._start_over()
            if parent := self._show_message():
                self._say_news(parent)
        elif parent:
            self._record(ended=self.is_over)

    def _stays_in_storm(self, storm: str) -> bool:
        line = self.storms.line_hash(self.report)
        if thread.is_back(self.announcement, self.report):
            self.storms.release(storm, self.incident)
        elif line == self.announcement.storm_line or self.storms.keeps(storm, self.report):
            self._record(posted=True, ended=self.is_over, storm_line=line)
            for reply in thread.calls_for_help(
                self.announcement, self.report, self.remind_after, self.notice.escalate_to
            ):
                self.storms.reply(storm, reply)
                self._note_said(reply)
            return True
        self._start_over()
        return False

    def _show_message(self) -> Sent | None:
        key, content = self._message_key(), IncidentPost(self.report)
        if sent := self.posts.find(key):
            self._note_posted()
            return self.posts.edit(key, sent, content)
        if self.incident.ending is Ending.WITHDRAWN:
            return None
        try:
            if self.storms.takes(self.report):
                if not self.posts.chat.can_edit:  # the storm's message may have had no room for it
                    self._look_again_at(self.report.now + self.storm_lasts)
                return None
            sent = self.posts.post(key, content)
        except ChannelRefused:
            # Nobody was told, so the incident is free to follow a mended route.
            self.storms.forget(self.incident)
            self.announcements.delete(self.incident.id)
            raise
        waited = self.report.now - self.incident.last_seen.at
        metrics.add_metric("SecondsToSlack", "Seconds", max(waited.total_seconds(), 0))
        self._note_posted(ended=self.is_over)
        return sent

    def _say_ending(self, parent: Sent) -> None:
        if not self._rewrite_ending(Topic.ENDING, parent):
            due = thread.ending_reply(self.announcement, self.report, can_edit=self.posts.chat.can_edit)
            self._reply(due if isinstance(due, Silence) else [due], parent)
        self._record(ended=True, correction_due=False)

    def _say_news(self, parent: Sent) -> None:
        if self._rewrite_ending(Topic.RETRACTION, parent) or self.announcement.ended:
            self._record(ended=False, retractions=self.announcement.retractions + 1, correction_due=True)
        self._reply(self._news(), parent)

    def _news(self) -> list[DueReply] | Silence:
        return thread.news(self.announcement, self.report, self.remind_after, self.notice.escalate_to)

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
            key, content = self._key(reply.key), IncidentReply(reply.topic, self.report, reply.mentions)
            sent = self.posts.post(key, content, parent=parent, broadcast=reply.broadcast)
            if reply.topic is Topic.UNTESTED:  # it lists jobs, and more may follow
                self.posts.edit(key, sent, content)
            else:
                self._note_said(reply)

    def _look_again_at(self, due: datetime) -> None:
        envelope = Envelope(correlation_id=self.notice.correlation_id, repository=self.notice.repository)
        set_timer(self.store, due, IncidentChanged(**envelope, incident_id=self.incident.id))

    def _note_posted(self, **changes: object) -> None:
        said = self.announcement.said
        if said is None:
            said = tuple(reply.key for reply in thread.findings(self.announcement, self.report))
        self._record(posted=True, said=said, **changes)

    def _note_said(self, reply: DueReply) -> None:
        self._store(thread.after_reply(self.announcement, reply))

    def _start_over(self) -> None:
        """Have the incident posted as if it were new."""
        generation = self.announcement.generation + 1
        self._record(
            storm=None,
            posted=False,
            relapse_due=False,
            correction_due=False,
            ended=False,
            said=None,
            generation=generation,
        )

    def _record(self, **changes: object) -> None:
        self._store(self.announcement.changed(**changes))

    def _store(self, announcement: Announcement) -> None:
        if announcement != self.announcement:
            self.announcements.put(self.incident.id, announcement)
            self.announcement = announcement

    def _message_key(self) -> str:
        return self._key(f"message#{self.announcement.generation}")

    def _key(self, part: str) -> str:
        return f"{self.store.repository}#{self.incident.id}#{part}"
