"""What people did about an incident, and what they corrected. People write these; `track` only reads them."""

from datetime import datetime
from typing import Annotated, Literal, TypeVar

from pydantic import Field

from whyred.model.base import Model
from whyred.model.blame import Suspect
from whyred.model.result import Cause, JobRef


class Note(Model):
    by: str
    at: datetime
    text: str


class Correction(Model):
    """Something a person said that overrules whyred. Undoing keeps the record, and says who undid it."""

    by: str
    at: datetime
    undone_by: str | None = None
    undone_at: datetime | None = None

    @property
    def in_force(self) -> bool:
        return self.undone_at is None


# `kind` has no default in these, because default values are not stored.


class CulpritNamed(Correction):
    kind: Literal["culprit"]
    culprit: Suspect | None  # None: no commit is to blame
    episode: int = 0  # the incident's `relapses` at the time; a relapse has its own culprit


class MergedIn(Correction):
    """Kept with the incident that lives on."""

    kind: Literal["merge"]
    incident_id: str  # of the incident that was merged into this one
    keys: tuple[str, ...]  # of that incident's causes


class SplitOff(Correction):
    """These causes are an incident of their own, and the rest keep this incident's id."""

    kind: Literal["split"]
    keys: tuple[str, ...]


class Reopened(Correction):
    kind: Literal["reopen"]
    # Reopening clears the closing from `Handling`, and undoing puts it back.
    closed_by: str | None = None
    closed_at: datetime | None = None


class Assigned(Correction):
    kind: Literal["assign"]
    to: str
    previous: str | None = None  # who had the incident before


class LinePicked(Correction):
    """The line of a job's log that really explains the failure."""

    kind: Literal["line"]
    job: JobRef
    line_number: int
    line: str
    first_excerpt_line: int
    excerpt: tuple[str, ...]


AnyCorrection = Annotated[
    CulpritNamed | MergedIn | SplitOff | Reopened | Assigned | LinePicked, Field(discriminator="kind")
]
Kind = TypeVar("Kind", bound=Correction)


class Handling(Model):
    """Stored apart from the incident, so that deriving the incident again cannot overwrite it."""

    taken_by: str | None = None
    taken_at: datetime | None = None
    snoozed_by: str | None = None
    snoozed_until: datetime | None = None
    closed_by: str | None = None
    closed_at: datetime | None = None
    notes: tuple[Note, ...] = ()
    corrections: tuple[AnyCorrection, ...] = ()  # oldest first

    def in_force(self, kind: type[Kind]) -> list[Kind]:
        """Return the corrections of one kind that were not undone, oldest first."""
        return [each for each in self.corrections if isinstance(each, kind) and each.in_force]

    def latest(self, kind: type[Kind]) -> Kind | None:
        return next(reversed(self.in_force(kind)), None)


class FlakeRuling(Correction):
    """A person's word on whether a test is flaky, which outweighs the evidence."""

    flaky: bool


class FlakeRulings(Model):
    """Every ruling on one test, or on one failure that has no test."""

    name: str  # the test, or the cause's key
    causes: tuple[Cause, ...] = ()  # with which it was known to fail at the last ruling
    rulings: tuple[FlakeRuling, ...] = ()  # oldest first

    @property
    def current(self) -> FlakeRuling | None:
        return next((ruling for ruling in reversed(self.rulings) if ruling.in_force), None)
