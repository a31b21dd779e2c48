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
from whyred.model.incident import Incident
from whyred.model.repository import Repository
from whyred.model.run import RunSummary
from whyred.oncall.corrected import corrected
from whyred.oncall.facts import IncidentFacts, incident_facts
from whyred.telemetry import logger, metrics

if TYPE_CHECKING:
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
    def page_url(self) -> str | None:
        return self.dashboard_url and self.repository.incident_url(self.dashboard_url, self.incident.id)


class Topic(StrEnum):
    """What a reply is about. The values are part of stored keys."""

    UNTESTED = "untested"  # a job is green only because it no longer has to pass the failing step
    ENDING = "ending"
    RETRACTION = "retraction"  # replaces the text of an ending that proved wrong
    RELAPSE = "relapse"
    REMINDER = "reminder"


class StormLine(Model):
    """One incident in a message that many share."""

    text: str  # in the chat's own markup
    is_open: bool


@dataclass(frozen=True)
class IncidentPost:
    report: IncidentReport


@dataclass(frozen=True)
class IncidentReply:
    topic: Topic
    report: IncidentReport


@dataclass(frozen=True)
class StormPost:
    lines: Sequence[StormLine]


@dataclass(frozen=True)
class StormReply:
    topic: Topic  # an ending or a reminder, for all of its incidents at once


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


Channel = Chat
