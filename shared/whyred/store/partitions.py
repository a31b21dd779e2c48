"""Opens the partitions of `registry.py` as typed collections."""

from datetime import datetime, timedelta

from whyred.clock import Clock
from whyred.model.base import Model
from whyred.model.breakage import Breakages, PlacedSighting
from whyred.model.diagnosis import JobDiagnosis
from whyred.model.family import Family, FamilyState, Span, Start, Trouble
from whyred.model.flake import Flake, Quarantine
from whyred.model.handling import FlakeRulings, Handling
from whyred.model.incident import CauseState, Incident, IncidentRef
from whyred.model.repository import Branch, PlacedCommit, Served
from whyred.model.result import PlacedResult, Result
from whyred.model.run import Attempt, PullState, Run, RunSummary
from whyred.ports.storage import Table
from whyred.store import registry
from whyred.store.collection import Collection, Document
from whyred.store.registry import Partition

KEEP_RESULTS = timedelta(days=registry.RESULT_DAYS)
KEEP_INCIDENTS = timedelta(days=registry.INCIDENT_DAYS)


def padded(*numbers: int) -> str:
    """A sort key that orders as its numbers do."""
    return "#".join([f"{number:015}" for number in numbers])


class Counter(Model):
    spent_on: tuple[str, ...] = ()


def open_partition(
    table: Table, clock: Clock, partition: Partition, model: type[Document], *values: object
) -> Collection[Document]:
    """`values` take the places of the words in the partition's key."""
    if len(values) != partition.key.count("#"):
        raise TypeError(f"the partition {partition.key} cannot be opened with {len(values)} values")
    return Collection(table, clock, model, "#".join((partition.kind, *map(str, values))), partition.keep)


def served_repositories(table: Table, clock: Clock) -> Collection[Served]:
    """By name in lower case."""
    return open_partition(table, clock, registry.REPOSITORIES, Served)


class Store:
    """One repository's partitions. Those that several features share have a method here."""

    def __init__(self, table: Table, clock: Clock, repository: str) -> None:
        self._table, self._clock, self.repository = table, clock, repository.lower()

    def now(self) -> datetime:
        return self._clock()

    def open(self, partition: Partition, model: type[Document], *values: object) -> Collection[Document]:
        """`values` take the places of the words after `REPO` in the partition's key."""
        return open_partition(self._table, self._clock, partition, model, self.repository, *values)

    def collection(
        self, model: type[Document], kind: str, *more: object, keep: timedelta | None = KEEP_RESULTS
    ) -> Collection[Document]:
        """Open a partition that is not in the registry. For other programs: whyred itself uses `open`."""
        return Collection(
            self._table, self._clock, model, "#".join((kind, self.repository, *map(str, more))), keep
        )

    def spend(self, budget: str, *, on: str, limit: int) -> bool:
        """Takes one of today's `limit` units. Asking again for the same thing takes no second one."""

        def take(counter: Counter | None) -> Counter | None:
            spent = counter.spent_on if counter else ()
            if on in spent:
                return counter
            return Counter(spent_on=(*spent, on)) if len(spent) < limit else None

        counters = self.open(registry.BUDGETS, Counter)
        return counters.update(f"{self._clock():%Y-%m-%d}#{budget}", take) is not None

    # Facts

    def branches(self) -> Collection[Branch]:
        """By name."""
        return self.open(registry.BRANCHES, Branch)

    def commits(self) -> Collection[PlacedCommit]:
        """By `<sha>#<branch>`."""
        return self.open(registry.COMMITS, PlacedCommit)

    def history(self, branch: str) -> Collection[PlacedCommit]:
        """By `padded(seq)`; without the commits that a force push dropped."""
        return self.open(registry.HISTORY, PlacedCommit, branch)

    def runs(self) -> Collection[Run]:
        """By `padded(run id)`."""
        return self.open(registry.RUNS, Run)

    def attempts(self) -> Collection[Attempt]:
        """By `padded(run id, attempt)`."""
        return self.open(registry.ATTEMPTS, Attempt)

    def workflow_attempts(self, branch: str, workflow_id: int) -> Collection[Attempt]:
        """By `padded(seq, run number)`: each watched run's latest finished attempt."""
        return self.open(registry.WORKFLOW_ATTEMPTS, Attempt, branch, workflow_id)

    def pull_runs(self, number: int) -> Collection[Run]:
        """By `padded(run id)`."""
        return self.open(registry.PULL_RUNS, Run, number)

    def results(self, sha: str) -> Collection[Result]:
        """By `padded(run id, attempt, job id)`; of every kind of run, without steps."""
        return self.open(registry.RESULTS, Result, sha)

    def timeline(self, branch: str, family_key: str) -> Collection[PlacedResult]:
        """By `padded(seq, run number, attempt, job id)`; passes and failures of watched runs."""
        return self.open(registry.TIMELINE, PlacedResult, branch, family_key)

    def pull_timeline(self, family_key: str) -> Collection[Result]:
        """By `<finish time>#<job id>`; passes and failures on pull requests, without steps."""
        return self.open(registry.PULL_TIMELINE, Result, family_key)

    def diagnoses(self) -> Collection[JobDiagnosis]:
        """By `padded(job id)`."""
        return self.open(registry.DIAGNOSES, JobDiagnosis)

    def handling(self) -> Collection[Handling]:
        """By incident id. Has many writers: use `update`."""
        return self.open(registry.HANDLING, Handling)

    def flake_rulings(self) -> Collection[FlakeRulings]:
        """By test, or by cause key if there is no test. Has many writers: use `update`."""
        return self.open(registry.FLAKE_RULINGS, FlakeRulings)

    def quarantines(self) -> Collection[Quarantine]:
        """By `padded(issue number)`. Has many writers: use `update`."""
        return self.open(registry.QUARANTINES, Quarantine)

    # Derived for a branch

    def families(self, branch: str) -> Collection[Family]:
        """By family key."""
        return self.open(registry.FAMILIES, Family, branch)

    def family_states(self, branch: str) -> Collection[FamilyState]:
        """By family key."""
        return self.open(registry.FAMILY_STATES, FamilyState, branch)

    def troubles(self, branch: str) -> Collection[Trouble]:
        """By family key; only the families in trouble now. Holds their streaks."""
        return self.open(registry.TROUBLES, Trouble, branch)

    def spans(self, branch: str, key: str) -> Collection[Span]:
        """By `Span.id`, which begins with the first bad commit's `seq`."""
        return self.open(registry.SPANS, Span, branch, key)

    def starts(self, branch: str, seq: int) -> Collection[Start]:
        """By family key."""
        return self.open(registry.STARTS, Start, branch, seq)

    def cause_states(self, branch: str) -> Collection[CauseState]:
        """By cause key; only causes with an episode that is open or ended lately."""
        return self.open(registry.CAUSES, CauseState, branch)

    def live_incidents(self, branch: str) -> Collection[Incident]:
        """By id; those that are open or ended lately."""
        return self.open(registry.LIVE_INCIDENTS, Incident, branch)

    # Derived for the repository

    def incidents(self) -> Collection[Incident]:
        """By id; all of them."""
        return self.open(registry.INCIDENTS, Incident)

    def incident_index(self) -> Collection[IncidentRef]:
        """By `<opening time>#<id>`."""
        return self.open(registry.INCIDENT_INDEX, IncidentRef)

    def summaries(self) -> Collection[RunSummary]:
        """By `padded(run id, attempt)`; only attempts with a failed job."""
        return self.open(registry.SUMMARIES, RunSummary)

    def pulls(self) -> Collection[PullState]:
        """By `padded(number)`; only pull requests that have failed."""
        return self.open(registry.PULLS, PullState)

    def sightings(self, key: str) -> Collection[PlacedSighting]:
        """By `padded(run id)`."""
        return self.open(registry.SIGHTINGS, PlacedSighting, key)

    def breakages(self, key: str) -> Collection[Breakages]:
        """By branch."""
        return self.open(registry.BREAKAGES, Breakages, key)

    def flakes(self) -> Collection[Flake]:
        """By cause key; only causes that are flaky. Has many writers: use `update`."""
        return self.open(registry.FLAKES, Flake)
