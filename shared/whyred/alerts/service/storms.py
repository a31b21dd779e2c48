"""Past so many new incidents in a few minutes, a channel gets one message for all the rest."""

from datetime import datetime, timedelta

from pydantic import Field

from whyred.adapters.slack import markup
from whyred.adapters.slack.storm_message import StormLine, storm_line, storm_message
from whyred.alerts.announcement import Announcement, announcements, first_announcement
from whyred.alerts.routing import channel_for
from whyred.alerts.service.channel_posts import Outlet
from whyred.alerts.service.incident_views import view_of
from whyred.clock import timestamp
from whyred.model.base import Model
from whyred.model.incident import Incident
from whyred.pipeline.workspace import Workspace
from whyred.store import registry
from whyred.store.partitions import open_partition


class Pace(Model):
    posts: dict[str, datetime] = Field(default_factory=dict)  # incidents lately given a message of their own
    storm_began: datetime | None = None


class Storm(Model):
    lines: dict[str, StormLine] = Field(default_factory=dict)  # by repository and incident, oldest first


class Storms:
    """A channel may serve many repositories, so these items belong to none."""

    def __init__(self, workspace: Workspace, outlet: Outlet) -> None:
        self._workspace, self._outlet = workspace, outlet
        services, channel = workspace.services, outlet.channel.lower()
        self._paces = open_partition(services.table, services.clock, registry.SLACK_PACE, Pace)
        self._storms = open_partition(services.table, services.clock, registry.STORMS, Storm, channel)

    def takes(self, incident: Incident) -> bool:
        """Folds a new incident into a storm's message, or counts it as getting one of its own."""
        thresholds, now = self._workspace.config.thresholds, self._workspace.now()
        window, channel = timedelta(minutes=thresholds.storm_minutes), self._outlet.channel.lower()
        pace = self._paces.get(channel) or Pace()
        posts = {name: at for name, at in pace.posts.items() if now - at < window}
        if self._name(incident) in posts:
            return False
        began = pace.storm_began if pace.storm_began and now - pace.storm_began < window else None
        is_storm = began is not None and self._outlet.is_bot  # a webhook's message takes no further line
        if len(posts) < thresholds.storm_incidents and not is_storm:
            self._paces.put(channel, Pace(posts={**posts, self._name(incident): now}, storm_began=began))
            return False
        if began is None:
            began = now
            self._paces.put(channel, Pace(posts=posts, storm_began=began))
        storm = timestamp(began)
        # A webhook's message cannot take another line, so the incident waits for a notice in calmer times.
        if self._outlet.is_bot or self._outlet.find(f"storm#{storm}") is None:
            self._fold(storm, incident)
        return True

    def forget(self, incident: Incident) -> None:
        """A post that Slack refused adds to no storm."""
        channel = self._outlet.channel.lower()
        if pace := self._paces.get(channel):
            posts = {name: at for name, at in pace.posts.items() if name != self._name(incident)}
            self._paces.put(channel, Pace(posts=posts, storm_began=pace.storm_began))

    def refresh(self, storm: str, incident: Incident, others: tuple[Incident, ...] = ()) -> None:
        """Takes in the endings of the whole branch, so that the notices queued behind need no edit."""
        before = self._storms.get(storm) or Storm()
        live = self._workspace.store.live_incidents(incident.branch).query()
        shown_open = {name for name, line in before.lines.items() if line.is_open}
        ended = [entry for entry in live if entry.ending and self._name(entry) in shown_open]
        members = [*ended, incident, *others]
        lines = {self._name(entry): storm_line(view_of(entry, self._workspace)) for entry in members}
        after = Storm(lines=before.lines | lines)
        if after != before:
            self._storms.put(storm, after)
        key = f"storm#{storm}"
        message = storm_message(list(after.lines.values()), kept_up=self._outlet.is_bot)
        sent = self._outlet.edit(key, self._outlet.post(key, message), message)
        if not sent.deleted and not any(line.is_open for line in after.lines.values()):
            over = markup.message("✅ All the incidents that shared one message are over.")
            self._outlet.post(f"{key}#over#{len(after.lines)}", over, parent=sent)

    def remind(self, storm: str) -> None:
        """Once for all its incidents, or the reminders would be a storm of their own."""
        sent = self._outlet.find(f"storm#{storm}")
        if sent and not sent.deleted:
            text = "⏰ Of the incidents that share one message, there are some that nobody has taken."
            self._outlet.post(f"storm#{storm}#reminder", markup.message(text), parent=sent, broadcast=True)

    def _fold(self, storm: str, incident: Incident) -> None:
        store, slack = self._workspace.store, self._workspace.config.slack
        told, channel = announcements(store), self._outlet.channel
        waiting = [
            other
            for other in store.live_incidents(incident.branch).query()
            if other.ending is None and channel_for(other, slack) == channel
        ]
        # Their own notices are queued behind this one, and finish the work if this one is cut short.
        joined = tuple(other for other in waiting if told.create(other.id, self._folded(other, storm)))
        told.update(incident.id, lambda own: own and own.changed(storm=storm))
        self.refresh(storm, incident, joined)

    def _folded(self, incident: Incident, storm: str) -> Announcement:
        return first_announcement(incident, self._outlet.channel, self._workspace.now()).changed(storm=storm)

    def _name(self, incident: Incident) -> str:
        return f"{self._workspace.repository.name.lower()}#{incident.id}"
