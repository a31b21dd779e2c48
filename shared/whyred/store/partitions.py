"""The table's layout: every partition that the pipeline derives from, with its sort key."""

from datetime import timedelta

from whyred.clock import Clock
from whyred.model.base import Model
from whyred.model.breakage import Breakages, PlacedSighting
from whyred.model.diagnosis import JobDiagnosis
from whyred.model.family import Family, FamilyState, Span, Start, Trouble
from whyred.model.flake import Flake, Quarantine
from whyred.model.handling import Handling
from whyred.model.incident import CauseState, Incident, IncidentRef
from whyred.model.repository import Branch, PlacedCommit, Served
from whyred.model.result import PlacedResult, Result
from whyred.model.run import Attempt, PullState, Run, RunSummary
from whyred.ports.storage import Table
from whyred.store.collection import Collection, Document

KEEP_RESULTS = timedelta(days=90)
KEEP_FLAKES = timedelta(days=30)
KEEP_INCIDENTS = timedelta(days=400)


def padded(*numbers: int) -> str:
    """A sort key that orders as its numbers do."""
    return "#".join([f"{number:015}" for number in numbers])


class Counter(Model):
    spent_on: tuple[str, ...] = ()


def served_repositories(table: Table, clock: Clock) -> Collection[Served]:
    """By name in lower case."""
    return Collection(table, clock, Served, "repositories")


class Store:
    """One repository's partitions. Each is keyed `<kind>#<repository>[#<more>]`."""

    def __init__(self, table: Table, clock: Clock, repository: str) -> None:
        self._table, self._clock, self._repository = table, clock, repository.lower()

    def collection(
        self, model: type[Document], kind: str, *more: object, keep: timedelta | None = KEEP_RESULTS
    ) -> Collection[Document]:
        """Also for what a single function keeps to itself."""
        pk = "#".join((kind, self._repository, *map(str, more)))
        return Collection(self._table, self._clock, model, pk, keep)

    def spend(self, budget: str, *, on: str, limit: int) -> bool:
        """Takes one of today's `limit` units. Asking again for the same thing takes no second one."""

        def take(counter: Counter | None) -> Counter | None:
            spent = counter.spent_on if counter else ()
            if on in spent:
                return counter
            return Counter(spent_on=(*spent, on)) if len(spent) < limit else None

        counters = self.collection(Counter, "budgets", keep=timedelta(days=3))
        return counters.update(f"{self._clock():%Y-%m-%d}#{budget}", take) is not None

    # Facts

    def branches(self) -> Collection[Branch]:
        """By name."""
        return self.collection(Branch, "branches", keep=None)

    def commits(self) -> Collection[PlacedCommit]:
        """By `<sha>#<branch>`."""
        return self.collection(PlacedCommit, "commits", keep=KEEP_INCIDENTS)

    def history(self, branch: str) -> Collection[PlacedCommit]:
        """By `padded(seq)`; without the commits that a force push dropped."""
        return self.collection(PlacedCommit, "history", branch, keep=KEEP_INCIDENTS)

    def runs(self) -> Collection[Run]:
        """By `padded(run id)`."""
        return self.collection(Run, "runs")

    def attempts(self) -> Collection[Attempt]:
        """By `padded(run id, attempt)`."""
        return self.collection(Attempt, "attempts")

    def workflow_attempts(self, branch: str, workflow_id: int) -> Collection[Attempt]:
        """By `padded(seq, run number)`: each watched run's latest finished attempt."""
        return self.collection(Attempt, "workflow", branch, workflow_id)

    def pull_runs(self, number: int) -> Collection[Run]:
        """By `padded(run id)`."""
        return self.collection(Run, "pull-runs", number)

    def results(self, sha: str) -> Collection[Result]:
        """By `padded(run id, attempt, job id)`; of every kind of run, without steps."""
        return self.collection(Result, "results", sha)

    def timeline(self, branch: str, family_key: str) -> Collection[PlacedResult]:
        """By `padded(seq, run number, attempt, job id)`; passes and failures of watched runs."""
        return self.collection(PlacedResult, "timeline", branch, family_key)

    def pull_timeline(self, family_key: str) -> Collection[Result]:
        """By `<finish time>#<job id>`; passes and failures on pull requests, without steps."""
        return self.collection(Result, "pull-timeline", family_key, keep=KEEP_FLAKES)

    def diagnoses(self) -> Collection[JobDiagnosis]:
        """By `padded(job id)`."""
        return self.collection(JobDiagnosis, "diagnoses")

    def handling(self) -> Collection[Handling]:
        """By incident id. Has many writers: use `update`."""
        return self.collection(Handling, "handling", keep=KEEP_INCIDENTS)

    def quarantines(self) -> Collection[Quarantine]:
        """By `padded(issue number)`. Has many writers: use `update`."""
        return self.collection(Quarantine, "quarantines", keep=None)

    # Derived for a branch

    def families(self, branch: str) -> Collection[Family]:
        """By family key."""
        return self.collection(Family, "families", branch)

    def family_states(self, branch: str) -> Collection[FamilyState]:
        """By family key."""
        return self.collection(FamilyState, "family-states", branch)

    def troubles(self, branch: str) -> Collection[Trouble]:
        """By family key; only the families in trouble now. Holds their streaks."""
        return self.collection(Trouble, "troubles", branch)

    def spans(self, branch: str, key: str) -> Collection[Span]:
        """By `Span.id`, which begins with the first bad commit's `seq`."""
        return self.collection(Span, "spans", branch, key)

    def starts(self, branch: str, seq: int) -> Collection[Start]:
        """By family key."""
        return self.collection(Start, "starts", branch, seq)

    def cause_states(self, branch: str) -> Collection[CauseState]:
        """By cause key; only causes with an episode that is open or ended lately."""
        return self.collection(CauseState, "causes", branch, keep=None)

    def live_incidents(self, branch: str) -> Collection[Incident]:
        """By id; those that are open or ended lately."""
        return self.collection(Incident, "live", branch, keep=None)

    # Derived for the repository

    def incidents(self) -> Collection[Incident]:
        """By id; all of them."""
        return self.collection(Incident, "incidents", keep=KEEP_INCIDENTS)

    def incident_index(self) -> Collection[IncidentRef]:
        """By `<opening time>#<id>`."""
        return self.collection(IncidentRef, "incident-index", keep=KEEP_INCIDENTS)

    def summaries(self) -> Collection[RunSummary]:
        """By `padded(run id, attempt)`; only attempts with a failed job."""
        return self.collection(RunSummary, "summaries")

    def pulls(self) -> Collection[PullState]:
        """By `padded(number)`; only pull requests that have failed."""
        return self.collection(PullState, "pulls")

    def sightings(self, key: str) -> Collection[PlacedSighting]:
        """By `padded(run id)`."""
        return self.collection(PlacedSighting, "sightings", key, keep=KEEP_FLAKES)

    def breakages(self, key: str) -> Collection[Breakages]:
        """By branch."""
        return self.collection(Breakages, "breakages", key)

    def flakes(self) -> Collection[Flake]:
        """By cause key; only causes that are flaky. Has many writers: use `update`."""
        return self.collection(Flake, "flakes", keep=KEEP_FLAKES)
