"""Where a cause really broke a branch, so that its failures there are not taken for flakes."""

from datetime import datetime

from whyred.model.base import Model
from whyred.model.family import Point
from whyred.model.flake import Sighting


class Breakage(Model):
    """One episode of an incident."""

    first_bad: Point
    last_good: Point | None = None
    fixed: Point | None = None
    ended_at: datetime | None = None


class Breakages(Model):
    """One cause's breakages on one branch, oldest first."""

    branch: str
    breakages: tuple[Breakage, ...] = ()


class PlacedSighting(Sighting):
    """A sighting with its place in the history, and what else is needed to weigh it."""

    seq: int | None = None  # of its commit, or of a pull request's base, on `branch`
    run_created_at: datetime
    in_a_row: int = 1  # runs of the job, on any change, that had shown the cause since it last did not
    came_with: str | None = None  # the pull request's commits, or the branch's since its last pass
    went_with: str | None = None  # the branch's from the last failure to the next pass
    repeated: bool = False  # it failed again when the job was re-run
    wide: bool = False  # it failed in as many families of the run as open an incident
    inherited: bool = False  # the commit that it is stacked on fails the same way

    @property
    def is_consistent(self) -> bool:
        """Whether it failed too reliably on this change to be a flake."""
        return self.repeated or self.wide or self.inherited
