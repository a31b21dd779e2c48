"""A commit's results, read through a model that skips what a list does not show."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from whyred.model.base import Model
from whyred.model.result import Cause, Outcome
from whyred.oncall.questions.reader import Reader
from whyred.store import registry

MOST_RESULTS_OF_A_COMMIT = 5000


class BriefResult(Model):
    job_id: int
    run_id: int
    run_number: int
    attempt: int = 1
    workflow_id: int
    workflow: str
    name: str
    branch: str | None = None
    outcome: Outcome
    finished_at: datetime
    causes: tuple[Cause, ...] = ()
    excused: bool = False

    @property
    def job(self) -> str:
        return f"{self.workflow} / {self.name}"

    @property
    def ran(self) -> bool:
        return self.outcome is Outcome.PASSED or self.outcome is Outcome.FAILED


class Tally(Model):
    passed: int = 0
    failed: int = 0
    cancelled: int = 0
    skipped: int = 0


def results_of(reader: Reader, sha: str, branch: str | None = None) -> list[BriefResult]:
    """Return a commit's results, oldest first. With a branch, only those of that branch's watched runs."""
    stored = reader.store.open(registry.RESULTS, BriefResult, sha)
    results = stored.query(descending=True, limit=MOST_RESULTS_OF_A_COMMIT)[::-1]
    return [result for result in results if result.branch == branch] if branch else results


def standing(results: Iterable[BriefResult]) -> list[BriefResult]:
    """Return each job's newest result. A later skip or cancellation does not replace a pass or a failure."""
    newest: dict[tuple[int, str], BriefResult] = {}
    for result in results:
        job = result.workflow_id, result.name
        before = newest.get(job)
        if before is None or _replaces(result, before):
            newest[job] = result
    return list(newest.values())


def tally(results: Iterable[BriefResult]) -> Tally:
    return Tally(**Counter(result.outcome.value for result in results))


def _replaces(result: BriefResult, before: BriefResult) -> bool:
    # Two jobs of one attempt can share a name; the one that failed is the news.
    if (result.run_id, result.attempt) == (
        before.run_id,
        before.attempt,
    ) and before.outcome is Outcome.FAILED:
        return False
    return result.ran or not before.ran
