"""Keeps one Slack message per incident true, and says in its thread what a person would want to hear."""

from datetime import timedelta

from whyred.adapters.slack import replies
from whyred.adapters.slack.client import SlackRefused
from whyred.adapters.slack.incident_message import incident_message
from whyred.alerts.announcement import Announcement, announcements, caught_up, first_announcement
from whyred.alerts.service.backfill import is_backfilling, wait_for_backfill
from whyred.alerts.service.channel_posts import Outlet, Sent
from whyred.alerts.service.incident_views import view_of
from whyred.alerts.service.storms import Storms
from whyred.messages.notices import IncidentChanged
from whyred.messages.sending import send_notice
from whyred.model.incident import Ending, Incident, Progress
from whyred.pipeline.workspace import Workspace
from whyred.telemetry import metrics

_JUST_NOW = timedelta(minutes=15)


def show_incident(notice: IncidentChanged, workspace: Workspace) -> None:
    incident = workspace.store.incidents().get(notice.incident_id)
    outlet = Outlet(workspace.services, notice.channel)
    if incident is None:
        return
    if not outlet.is_connected:
        raise SlackRefused("not_configured", "the Slack secret holds neither bot_token nor webhook_url")
    told = announcements(workspace.store).get(incident.id) or _begin(incident, notice.channel, workspace)
    if told is None:
        return
    if told.channel.lower() != notice.channel.lower():
        # The routes changed. Only the first channel's FIFO group may write this incident's message.
        send_notice(workspace.services.queue, notice.model_copy(update={"channel": told.channel}))
        return
    _Thread(incident, told, outlet, workspace).bring_up_to_date()


def _begin(incident: Incident, channel: str, workspace: Workspace) -> Announcement | None:
    if incident.ending and not _was_just_red(incident, workspace):
        return None
    wait_for_backfill(workspace.store)
    fresh = first_announcement(incident, channel, workspace.now())
    return announcements(workspace.store).update(incident.id, lambda other: other or fresh)


def _was_just_red(incident: Incident, workspace: Workspace) -> bool:
    """The fix's run can end before the last failing one. People who saw that red still want its cause."""
    is_recent = workspace.now() - min(incident.last_seen.at, incident.opened_at) < _JUST_NOW
    return incident.ending is Ending.FIXED and is_recent and not is_backfilling(workspace.store)


class _Thread:
    """Every step may run again after a kill: a send is named by the stored state, which changes after it."""

    def __init__(self, incident: Incident, told: Announcement, outlet: Outlet, workspace: Workspace) -> None:
        self.incident, self.told, self.outlet, self.workspace = incident, told, outlet, workspace
        self.view = view_of(incident, workspace, buttons=outlet.is_bot)
        self.storms = Storms(workspace, outlet)

    def bring_up_to_date(self) -> None:
        self._record(caught_up(self.told, self.incident, self.view.now))
        if self.told.storm:
            self.storms.refresh(self.told.storm, self.incident)
            if not self.told.relapse_due:
                if self._is_neglected():
                    self.storms.remind(self.told.storm)
                self._record(self.told.changed(posted=True, ended=self.incident.ending is not None))
                return
            self._start_over()
        parent = self._show_message()
        if parent and parent.deleted and self.told.relapse_due and not self.view.is_snoozed:
            self._start_over()
            parent = self._show_message()
        if parent and parent.deleted:  # someone wanted it gone, so its thread is left alone too
            self._record(self.told.changed(ended=self.incident.ending is not None))
        elif parent:
            self._reply(parent)

    def _reply(self, parent: Sent) -> None:
        try:
            if self.incident.ending:
                self._say_ending(parent)
            else:
                self._say_news(parent)
        except SlackRefused as refusal:
            if refusal.error != "thread_not_found":
                raise
            self.outlet.note_deleted(self._key("message", self.told.generation), parent)

    def _show_message(self) -> Sent | None:
        message, gist = incident_message(self.view), incident_message(self.view, tally=False)
        key = self._key("message", self.told.generation)
        if sent := self.outlet.find(key):
            self._record(self.told.changed(posted=True))
            return self.outlet.edit(key, sent, message, gist=gist)
        if self.incident.ending == Ending.WITHDRAWN:
            return None
        try:
            if self.storms.takes(self.incident):
                return None
            sent = self.outlet.post(key, message, gist=gist)
        except SlackRefused:
            # Nobody was told, so the incident is free to follow a mended route.
            self.storms.forget(self.incident)
            announcements(self.workspace.store).delete(self.incident.id)
            raise
        waited = self.view.now - self.incident.last_seen.at
        metrics.add_metric("SecondsToSlack", "Seconds", max(waited.total_seconds(), 0))
        self._record(self.told.changed(posted=True, ended=self.incident.ending is not None))
        return sent

    def _say_ending(self, parent: Sent) -> None:
        key = self._ending_key()
        reply = replies.ending_reply(self.view, alone=parent.ts is None)
        # A withdrawal is a correction, which is only an edit wherever edits are possible.
        is_news = self.incident.ending != Ending.WITHDRAWN or parent.ts is None
        if sent := self.outlet.find(key, parent):
            self.outlet.edit(key, sent, reply)
        elif is_news and not self.told.ended and not self.view.is_snoozed:
            self.outlet.post(key, reply, parent=parent)
        self._record(self.told.changed(ended=True))

    def _say_news(self, parent: Sent) -> None:
        view, alone = self.view, parent.ts is None
        said = self.outlet.find(self._ending_key(), parent)
        if said:
            self.outlet.edit(self._ending_key(), said, replies.retraction(view))
        if said or self.told.ended:
            self._record(self.told.changed(ended=False, retractions=self.told.retractions + 1))
        if view.is_snoozed:
            return
        episode = self.told.episode
        if self.told.relapse_due:
            self.outlet.post(
                self._key("relapse", episode), replies.relapse_reply(view), parent=parent, broadcast=True
            )
            self._record(self.told.changed(relapse_due=False))
        if any(entry.progress == Progress.UNTESTED for entry in self.incident.affected):
            key, reply = self._key("untested", episode), replies.untested_reply(view, alone=alone)
            self.outlet.edit(key, self.outlet.post(key, reply, parent=parent), reply)
        if self._is_neglected():
            self.outlet.post(
                self._key("reminder", episode),
                replies.reminder(view, alone=alone),
                parent=parent,
                broadcast=True,
            )

    def _is_neglected(self) -> bool:
        minutes = self.workspace.config.slack.remind_after_minutes
        is_mending = {entry.progress for entry in self.incident.affected} <= {
            Progress.FIXED,
            Progress.WAITING,
        }
        if (
            minutes is None
            or self.incident.ending
            or self.view.is_taken
            or self.view.is_snoozed
            or is_mending
        ):
            return False
        return self.view.now - self.told.at >= timedelta(minutes=minutes)

    def _start_over(self) -> None:
        """A relapse with no thread to be broadcast from is posted like a new incident."""
        generation = self.told.generation + 1
        self._record(self.told.changed(storm=None, posted=False, relapse_due=False, generation=generation))

    def _record(self, told: Announcement) -> None:
        if told != self.told:
            announcements(self.workspace.store).put(self.incident.id, told)
            self.told = told

    def _ending_key(self) -> str:
        return self._key("ending", self.told.episode, self.told.retractions)

    def _key(self, *parts: object) -> str:
        return "#".join(map(str, (self.workspace.repository.name.lower(), self.incident.id, *parts)))
