"""Keeps the one message that the incidents of a storm share.

Each change takes in a batch of the incident's neighbours too. Their own notices then find nothing to do,
so a thousand incidents cost a few dozen edits.
"""

from collections.abc import Iterable
from itertools import islice

from whyred.alerts.announcement import first_announcement
from whyred.alerts.routing import destinations
from whyred.alerts.service.announcements import Announcements
from whyred.alerts.service.channel_posts import ChatPosts
from whyred.alerts.service.incident_views import reports_of
from whyred.alerts.storms import Pace, Storm, by_importance, place
from whyred.alerts.thread import DueReply
from whyred.clock import timestamp
from whyred.config.schema import Config
from whyred.hashing import short_hash
from whyred.model.incident import Incident, IncidentKind
from whyred.model.repository import Repository
from whyred.ports.channel import IncidentReport, MessageDeleted, StormLine, StormPost, StormReply, Topic
from whyred.store import registry
from whyred.store.partitions import Store, open_partition

BATCH = 100


class Storms:
    """A storm is named by the time at which it began."""

    def __init__(self, repository: Repository, config: Config, store: Store, posts: ChatPosts) -> None:
        self._repository, self._config, self._store, self._posts = repository, config, store, posts
        self._chat, self._channel = posts.chat, posts.chat.name.lower()
        self._paces = open_partition(posts.table, posts.clock, registry.SLACK_PACE, Pace)
        self._storms = open_partition(posts.table, posts.clock, registry.STORMS, Storm, self._channel)
        self._announcements = Announcements(store, self._channel)

    def takes(self, report: IncidentReport) -> bool:
        """Fold a new incident into a storm's message. Return False if it is to get one of its own."""
        if report.incident.kind is IncidentKind.MERGE_QUEUE:  # it stops everyone, however few its jobs
            return False
        name, width, can_edit = self._name(report.incident), len(report.facts.jobs), self._chat.can_edit
        before = self._paces.get(self._channel) or Pace()
        pace, began = place(before, name, width, self._config.thresholds, report.now, can_edit=can_edit)
        if pace != before:
            self._paces.put(self._channel, pace)
        if began is None:
            return False
        storm_id = timestamp(began)
        storm = self._storms.get(storm_id) or Storm(apart=pace.widths)
        waiting = self._reports(self._waiting_behind(report.incident))
        if self._set_apart(storm_id, storm, report, rivals=waiting):
            return False
        # A message that cannot be edited takes no further line, so the incident waits for calmer times.
        if can_edit or self._posts.find(f"storm#{storm_id}") is None:
            self._fold(storm_id, storm, report, waiting)
        return True

    def forget(self, incident: Incident) -> None:
        """A post that was refused adds to no storm."""
        if pace := self._paces.get(self._channel):
            self._paces.put(self._channel, pace.without(self._name(incident)))

    def line_hash(self, report: IncidentReport) -> str:
        return short_hash(self._chat.storm_line(report).model_dump_json(), 12)

    def keeps(self, storm_id: str, report: IncidentReport) -> bool:
        """Bring a folded incident's line up to date. Return False if it has become the storm's widest."""
        storm, name = self._storms.get(storm_id) or Storm(), self._name(report.incident)
        if self._set_apart(storm_id, storm, report):
            return False
        has_just_ended = report.incident.ending and name in storm.lines and storm.lines[name].is_open
        others = self._reports(self._open_neighbours(storm, name)) if has_just_ended else []
        self._show(storm_id, storm, storm.with_lines(self._lines([report, *others])))
        # Not those that are still open: their own notices must see whether they have become the widest.
        self._note_shown(storm_id, [each for each in others if each.incident.ending])
        return True

    def release(self, storm_id: str, incident: Incident) -> None:
        """Take out the line of an incident that is to be posted anew."""
        storm = self._storms.get(storm_id) or Storm()
        self._show(storm_id, storm, storm.without_line(self._name(incident)))

    def reply(self, storm_id: str, reply: DueReply) -> None:
        """Remind or escalate once for all its incidents, or the replies would be a storm of their own."""
        key = "#".join((reply.topic, *reply.mentions))
        self._reply(storm_id, key, StormReply(reply.topic, reply.mentions), broadcast=reply.broadcast)

    def _set_apart(
        self, storm_id: str, storm: Storm, report: IncidentReport, rivals: Iterable[IncidentReport] = ()
    ) -> bool:
        """If the incident is the storm's widest, note that it gets its own message."""
        name, width = self._name(report.incident), len(report.facts.jobs)
        if name not in storm.apart:
            if report.incident.ending or not storm.with_lines(self._lines(rivals)).is_widest(name, width):
                return False
            # Those that have a message may have spread since.
            posted = self._reports(self._incidents(storm.apart))
            widths = {self._name(each.incident): len(each.facts.jobs) for each in posted}
            if not storm.with_apart(widths).is_widest(name, width):
                return False
        self._show(storm_id, storm, storm.without_line(name).with_apart({name: width}))
        return True

    def _fold(
        self, storm_id: str, storm: Storm, report: IncidentReport, waiting: list[IncidentReport]
    ) -> None:
        # The widest of those waiting is left to its own notice, if that may give it a message.
        widest = max(waiting, key=lambda each: len(each.facts.jobs), default=None)
        if widest and storm.is_widest(self._name(widest.incident), len(widest.facts.jobs)):
            waiting = [each for each in waiting if each is not widest]
        reports = {each.incident.id: each for each in (report, *waiting)}
        known = self._announcements.get_many([report.incident.id])
        folded = {
            id_: (known.get(id_) or first_announcement(each.incident, self._chat.name, each.now)).changed(
                storm=storm_id
            )
            for id_, each in reports.items()
        }
        self._announcements.put_many(folded)  # if the rest is cut short, their own notices finish it
        self._show(storm_id, storm, storm.with_lines(self._lines(reports.values())))
        self._note_shown(storm_id, reports.values())

    def _note_shown(self, storm_id: str, reports: Iterable[IncidentReport]) -> None:
        """Spare the incidents' own notices from reading the storm."""
        hashes = {report.incident.id: self.line_hash(report) for report in reports}
        known = self._announcements.get_many(hashes)
        self._announcements.put_many(
            {
                id_: each.changed(storm_line=hashes[id_])
                for id_, each in known.items()
                if each.storm == storm_id
            }
        )

    def _show(self, storm_id: str, before: Storm, storm: Storm) -> None:
        if storm != before:
            self._storms.put(storm_id, storm)
        key, lines = f"storm#{storm_id}", [storm.lines[name] for name in by_importance(storm.lines)]
        sent = self._posts.post(key, StormPost(lines)) if lines else self._posts.find(key)
        if sent:
            self._posts.edit(key, sent, StormPost(lines))
        if lines and not any(line.is_open for line in lines):
            self._reply(storm_id, f"over#{len(lines)}", StormReply(Topic.ENDING))

    def _reply(self, storm_id: str, key: str, reply: StormReply, *, broadcast: bool = False) -> None:
        parent = self._posts.find(f"storm#{storm_id}")
        if parent and not parent.deleted:
            try:
                self._posts.post(f"storm#{storm_id}#{key}", reply, parent=parent, broadcast=broadcast)
            except MessageDeleted:
                self._posts.note_deleted(f"storm#{storm_id}", parent)

    def _waiting_behind(self, incident: Incident) -> list[Incident]:
        """Return open incidents that opened next after this one, and are on their way to this chat."""
        if incident.relapses:  # it may have opened long ago, among incidents that went elsewhere
            return []
        rows = self._store.incident_index().query(
            first=f"{timestamp(incident.opened_at)}#{incident.id}", limit=BATCH
        )
        ids = [row.id for row in rows if not row.ending and row.id != incident.id]
        announced, now = self._announcements.get_many(ids), self._store.now()
        return [
            other
            for other in self._store.incidents().get_many(id_ for id_ in ids if id_ not in announced).values()
            if other.ending is None
            and other.kind is not IncidentKind.MERGE_QUEUE
            and self._channel in map(str.lower, destinations(other, self._config, now))
        ]

    def _open_neighbours(self, storm: Storm, name: str) -> list[Incident]:
        """Return those that are shown as open next after this one, which often end with it."""
        names = [each for each in by_importance(storm.lines) if storm.lines[each].is_open]
        position = names.index(name)
        return self._incidents([*names[position + 1 :], *names[:position]])

    def _incidents(self, names: Iterable[str]) -> list[Incident]:
        """Return a batch of those that are this repository's."""
        prefix = f"{self._store.repository}#"
        ids = (name.removeprefix(prefix) for name in names if name.startswith(prefix))
        return list(self._store.incidents().get_many(islice(ids, BATCH)).values())

    def _reports(self, incidents: list[Incident]) -> list[IncidentReport]:
        return reports_of(incidents, self._repository, self._config, self._store)

    def _lines(self, reports: Iterable[IncidentReport]) -> dict[str, StormLine]:
        return {self._name(report.incident): self._chat.storm_line(report) for report in reports}

    def _name(self, incident: Incident) -> str:
        return f"{self._store.repository}#{incident.id}"
