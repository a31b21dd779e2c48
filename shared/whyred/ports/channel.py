"""Where alerts go. whyred says what to tell, in typed values, and each adapter lays that out in its own way.

Every call may raise `TryLater` in an outage, and `ChannelRefused` when it is declined for good.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from whyred.errors import WhyredError
from whyred.model.base import Model
from whyred.model.handling import Handling
from whyred.model.incident import Incident, IncidentKind
from whyred.model.repository import Repository
from whyred.model.run import RunSummary
from whyred.oncall.corrected import corrected
from whyred.oncall.facts import IncidentFacts, incident_facts
from whyred.telemetry import logger, metrics

if TYPE_CHECKING:
    from whyred.oncall.offers import Offer
    from whyred.oncall.pages.elements import Page


class ChannelRefused(WhyredError):
    """The call had no effect, and the same call would be refused again."""

    metric = "ChannelRefusals"

    def count(self, channel: str) -> None:
        logger.error("a channel refused a call", channel=channel, reason=str(self))
        metrics.add_metric(self.metric, "Count", 1)


class MessageDeleted(ChannelRefused):
    """Someone deleted the message that was to be edited or replied to."""


@dataclass(frozen=True)
class IncidentReport:
    """All that a channel may show of an incident. People's corrections are applied to `incident`."""

    incident: Incident
    repository: Repository
    now: datetime
    handling: Handling = field(default_factory=Handling)
    summary: RunSummary | None = None  # of the run in which it first failed
    people: Mapping[str, str] = field(default_factory=dict)  # a login or team -> its id in the chat
    dashboard_url: str | None = None
    buttons: bool = False
    can_rerun: bool = False
    on_call: str | None = None  # an id in the chat
    offers: Sequence["Offer"] | None = None  # the buttons; None: those that need no setting but `can_rerun`

    def __post_init__(self) -> None:
        object.__setattr__(self, "incident", corrected(self.incident, self.handling))

    @cached_property
    def facts(self) -> IncidentFacts:
        return incident_facts(self.incident, self.handling, self.now)

    @property
    def is_snoozed(self) -> bool:
        return self.handling.snoozed_until is not None and self.handling.snoozed_until > self.now

    @property
    def is_taken(self) -> bool:
        return self.handling.taken_by is not None

    @property
    def mentions(self) -> tuple[str, ...]:
        """The chat ids of those who should hear of it: an accused author, or with no suspect its owners."""
        facts = self.facts
        found = self.incident.investigation
        is_investigated = self.incident.kind is not IncidentKind.BREAK or (found and not found.pending)
        if facts.ending is None and facts.accuses:
            return self._ids([facts.suspects[0].author or ""])
        if facts.ending is None and facts.blame is None and is_investigated:
            return self._ids(facts.owners) or ((self.on_call,) if self.on_call else ())
        return ()

    def id_of(self, login: str) -> str | None:
        name = login.removeprefix("@").lower()
        return next((id_ for key, id_ in self.people.items() if key.removeprefix("@").lower() == name), None)

    def _ids(self, logins: Sequence[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, map(self.id_of, logins))))

    @property
    def log_url(self) -> str:
        return self.repository.job_url(self.incident.sample.run_id, self.incident.sample.job_id)

    @property
    def page_url(self) -> str | None:
        return self.dashboard_url and self.repository.incident_url(self.dashboard_url, self.incident.id)


class Topic(StrEnum):
    """What a reply is about. The values are part of stored keys."""

    UNTESTED = "untested"  # a job is green only because it no longer has to pass the failing step
    ENDING = "ending"
    RETRACTION = "retraction"  # replaces the text of an ending that proved wrong
    STILL_OPEN = "still-open"  # follows a retraction, because an edit notifies nobody
    RELAPSE = "relapse"
    BISECTION = "bisection"
    OVERTURNED = "overturned"  # later results cleared the culprit that a bisection had named
    REVERT = "revert"
    MENTION = "mention"  # the message has come to mention someone, by an edit
    REMINDER = "reminder"
    ESCALATION = "escalation"


class StormLine(Model):
    """One incident in a message that many share."""

    text: str  # in the chat's own markup; empty if the incident is only counted
    is_open: bool
    jobs: int = 0


@dataclass(frozen=True)
class IncidentPost:
    report: IncidentReport


@dataclass(frozen=True)
class IncidentReply:
    topic: Topic
    report: IncidentReport
    mentions: tuple[str, ...] = ()  # chat ids, for an escalation


@dataclass(frozen=True)
class StormPost:
    lines: Sequence[StormLine]


@dataclass(frozen=True)
class StormReply:
    topic: Topic  # an ending, a reminder or an escalation, for all of its incidents at once
    mentions: tuple[str, ...] = ()


@dataclass(frozen=True)
class DigestPost:
    heading: str
    page: "Page"


Content = IncidentPost | IncidentReply | StormPost | StormReply | DigestPost


class MessageAddress(NamedTuple):
    channel_id: str
    message_id: str


class Fingerprint(NamedTuple):
    """Hashes of a message as it would look. Equal hashes mean that no edit is needed."""

    whole: str
    essentials: str  # without the details that stay true when they are old, such as a count of failures


class Chat(ABC):
    """A channel that people read: one message for each incident, with replies under it."""

    name: str
    can_edit: bool  # False: it cannot thread or search either, and each reply must stand alone

    @abstractmethod
    def post(
        self, content: Content, marker: str, thread: MessageAddress | None = None, *, broadcast: bool = False
    ) -> MessageAddress | None:
        """Post with a marker that `find` can see. `broadcast` shows a reply in the channel too."""

    @abstractmethod
    def edit(self, address: MessageAddress, content: Content, marker: str) -> bool:
        """Return False if the message takes no more edits."""

    @abstractmethod
    def find(self, marker: str, since: datetime, thread: MessageAddress | None) -> MessageAddress | None:
        """Return the message that was posted with this marker, if it can be found."""

    @abstractmethod
    def fingerprint(self, content: Content) -> Fingerprint: ...

    @abstractmethod
    def storm_line(self, report: IncidentReport) -> StormLine: ...


class IncidentChange(StrEnum):
    """What an event says of an incident. The values are stored, and name the webhook's events."""

    OPENED = "opened"
    UPDATED = "updated"  # its jobs, suspects, owners or the like
    TAKEN = "taken"
    SNOOZED = "snoozed"
    ENDED = "ended"
    REOPENED = "reopened"  # its ending proved wrong, or a person reopened it
    RELAPSED = "relapsed"  # it was really over, and then failed again


class FeedEvent(NamedTuple):
    id: str  # the same each time that one event is sent again
    sequence: int  # rises with each event about the incident
    change: IncidentChange
    report: IncidentReport


class FeedSettings(NamedTuple):
    """What a feed's adapter is built from."""

    name: str  # "<kind>:<name>"
    secret: str
    url: str | None  # from `alerts.urls`


class Feed(ABC):
    """A channel that a program reads: one event for each change, in order, and each at least once."""

    @abstractmethod
    def __init__(self, settings: FeedSettings) -> None:
        """Raise `ChannelRefused` if the settings cannot work."""

    @abstractmethod
    def send(self, event: FeedEvent) -> None: ...

    @abstractmethod
    def check(self) -> str:
        """Try the destination without alerting anyone, and say what that showed."""


Channel = Chat | Feed
