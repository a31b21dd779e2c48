"""Keeps the one message that the incidents of a storm share."""

from whyred.alerts.announcement import first_announcement
from whyred.alerts.routing import channel_for
from whyred.alerts.service.announcements import announcements
from whyred.alerts.service.channel_posts import ChatPosts
from whyred.alerts.service.incident_views import reports_of
from whyred.alerts.storms import Pace, Storm, place
from whyred.clock import timestamp
from whyred.config.schema import Config
from whyred.model.incident import Incident
from whyred.model.repository import Repository
from whyred.ports.channel import StormPost, StormReply, Topic
from whyred.store import registry
from whyred.store.partitions import Store, open_partition


class Storms:
    def __init__(self, repository: Repository, config: Config, store: Store, posts: ChatPosts) -> None:
        self._repository, self._config, self._store, self._posts = repository, config, store, posts
        self._chat, self._channel = posts.chat, posts.chat.name.lower()
        self._paces = open_partition(posts.table, posts.clock, registry.SLACK_PACE, Pace)
        self._storms = open_partition(posts.table, posts.clock, registry.STORMS, Storm, self._channel)

    def takes(self, incident: Incident) -> bool:
        """Fold a new incident into a storm's message, or count it as getting one of its own."""
        before, thresholds = self._paces.get(self._channel) or Pace(), self._config.thresholds
        pace, began = place(
            before, self._name(incident), thresholds, self._store.now(), can_edit=self._chat.can_edit
        )
        if pace != before:
            self._paces.put(self._channel, pace)
        # A message that cannot be edited takes no further line, so the incident waits for calmer times.
        if began and (self._chat.can_edit or self._posts.find(f"storm#{timestamp(began)}") is None):
            self._fold(timestamp(began), incident)
        return began is not None

    def forget(self, incident: Incident) -> None:
        """A post that was refused adds to no storm."""
        if pace := self._paces.get(self._channel):
            self._paces.put(self._channel, pace.without(self._name(incident)))

    def refresh(self, storm: str, incident: Incident, others: tuple[Incident, ...] = ()) -> None:
        """Take in the endings of the whole branch, so that the notices queued behind need no edit."""
        before = self._storms.get(storm) or Storm()
        live = self._store.live_incidents(incident.branch).query()
        shown_open = {name for name, line in before.lines.items() if line.is_open}
        ended = [entry for entry in live if entry.ending and self._name(entry) in shown_open]
        reports = reports_of([*ended, incident, *others], self._repository, self._config, self._store)
        lines = {self._name(report.incident): self._chat.storm_line(report) for report in reports}
        after = Storm(lines=before.lines | lines)
        if after != before:
            self._storms.put(storm, after)
        key, content = f"storm#{storm}", StormPost(list(after.lines.values()))
        sent = self._posts.edit(key, self._posts.post(key, content), content)
        if not sent.deleted and not any(line.is_open for line in after.lines.values()):
            self._posts.post(f"{key}#over#{len(after.lines)}", StormReply(Topic.ENDING), parent=sent)

    def remind(self, storm: str) -> None:
        """Remind once for all its incidents, or the reminders would be a storm of their own."""
        sent = self._posts.find(f"storm#{storm}")
        if sent and not sent.deleted:
            self._posts.post(
                f"storm#{storm}#reminder", StormReply(Topic.REMINDER), parent=sent, broadcast=True
            )

    def _fold(self, storm: str, incident: Incident) -> None:
        announced, channel, now = announcements(self._store), self._chat.name, self._store.now()
        # Their own notices are queued behind this one, and finish the work if this one is cut short.
        joined = tuple(
            other
            for other in self._store.live_incidents(incident.branch).query()
            if other.ending is None
            and channel_for(other, self._config.slack) == channel
            and announced.create(other.id, first_announcement(other, channel, now).changed(storm=storm))
        )
        announced.update(incident.id, lambda own: own and own.changed(storm=storm))
        self.refresh(storm, incident, joined)

    def _name(self, incident: Incident) -> str:
        return f"{self._store.repository}#{incident.id}"
