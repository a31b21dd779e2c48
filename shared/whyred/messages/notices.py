"""What `notify` is told. A notice names what changed; `notify` reads its present state."""

from typing import Annotated, Literal

from pydantic import Field

from whyred.messages.base import Message


class IncidentChanged(Message):
    """`notify` decides where it goes, and sends an `IncidentRouted` for each destination."""

    kind: Literal["incident_changed"] = "incident_changed"
    incident_id: str
    channel: str | None = None  # not read; earlier releases routed before they queued


class IncidentRouted(Message):
    kind: Literal["incident_routed"] = "incident_routed"
    incident_id: str
    channel: str  # a destination
    escalate_to: tuple[str, ...] = ()  # chat ids of those whom an escalation has reached


class BranchChanged(Message):
    """Its streaks or incidents changed."""

    kind: Literal["branch_changed"] = "branch_changed"
    branch: str


class PullChanged(Message):
    kind: Literal["pull_changed"] = "pull_changed"
    number: int


class FlakeChanged(Message):
    kind: Literal["flake_changed"] = "flake_changed"
    key: str


class QuarantineChanged(Message):
    kind: Literal["quarantine_changed"] = "quarantine_changed"
    issue: int


class RerunRequested(Message):
    """A failed attempt finished, or a person asked for it to run again."""

    kind: Literal["rerun_requested"] = "rerun_requested"
    run_id: int
    attempt: int
    by: str | None = None  # None: only if the rules for automatic re-runs allow it


class DigestDue(Message):
    kind: Literal["digest_due"] = "digest_due"
    channel: str
    slot: str  # the scheduled local time, ISO 8601


Notice = Annotated[
    IncidentChanged
    | IncidentRouted
    | BranchChanged
    | PullChanged
    | FlakeChanged
    | QuarantineChanged
    | RerunRequested
    | DigestDue,
    Field(discriminator="kind"),
]
