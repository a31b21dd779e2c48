"""Within one run: which results stand in an attempt, and which failures only follow from others."""

import re
from collections.abc import Collection, Iterator, Sequence

from whyred.category import Category
from whyred.model.result import Cause, Outcome, Result
from whyred.model.run import Attempt

# Jobs that only collect the others' results, so that one check can be required.
_GATE_NAME = re.compile(
    r"(?i)(?<![a-z])(?:all[ _-]?(?:checks|green|jobs|tests|done|good|ok)|alls[ _-]green|conclusion|gate|"
    r"merge[ _-]?ok|required|results?|status|success|summary|passed|ci[ _-]?(?:ok|done|complete))(?![a-z])"
)
_GATE_SECONDS = 60


def standing_results(results: Sequence[Result], attempt: int) -> list[Result]:
    """Return each job's newest result up to an attempt. A partial re-run leaves the other jobs' standing."""
    so_far = [result for result in results if result.attempt <= attempt]
    newest = {result.name: result.attempt for result in sorted(so_far, key=lambda result: result.attempt)}
    standing = (result for result in so_far if result.attempt == newest[result.name])
    return sorted(standing, key=lambda result: (result.name, result.job_id))


def has_every_job(attempt: Attempt) -> bool:
    """Whether it got far enough to have the workflow's jobs. A cancelled run may have none."""
    return attempt.conclusion in ("success", "failure") and not attempt.has_broken_workflow


def may_be_consequence(result: Result) -> bool:
    if result.outcome is not Outcome.FAILED:
        return False
    if all(cause.consequence for cause in result.causes):
        return True
    is_gate = result.seconds <= _GATE_SECONDS and _GATE_NAME.search(result.name.rpartition(" / ")[2])
    return bool(is_gate) and not any(cause.test or cause.file for cause in result.causes)


def consequences(standing: Sequence[Result], attempt: Attempt | None) -> list[Result]:
    """Return the failures that only follow from another job's.

    Until the attempt has finished, every doubtful one counts, since the other failure may still come.
    """
    doubtful = [result for result in standing if may_be_consequence(result)]
    names = {result.name for result in doubtful}
    return doubtful if attempt is None or _another_stopped(names, standing, attempt) else []


def is_tolerated(result: Result, attempt: Attempt | None) -> bool:
    """Whether a failed job has `continue-on-error`. A hang is never tolerated, since it wastes a runner."""
    return attempt is not None and attempt.conclusion == "success" and not _has_hung(result)


def allowed_failures(
    standing: Sequence[Result], attempt: Attempt | None, usual: Collection[int]
) -> list[Result]:
    """Return the failures that did not fail the run.

    `usual` has the ids of the jobs that were allowed to fail last time. They still are, unless the run
    failed and no other job explains that.
    """
    failed = [result for result in standing if result.outcome is Outcome.FAILED]
    names = {result.name for result in failed if result.job_id in usual}
    is_explained = attempt is None or not attempt.has_failed or _another_stopped(names, standing, attempt)
    return [
        result
        for result in failed
        if is_tolerated(result, attempt) or (result.name in names and is_explained and not _has_hung(result))
    ]


def passed_on_rerun(results: Sequence[Result]) -> Iterator[tuple[Result, Cause]]:
    final = standing_results(results, max((result.attempt for result in results), default=1))
    passed = {r.name for r in final if r.outcome is Outcome.PASSED} - {r.name for r in final if r.causes}
    for result in results:
        if result.name in passed and not may_be_consequence(result):
            yield from ((result, cause) for cause in result.causes)


def _another_stopped(names: Collection[str], standing: Sequence[Result], attempt: Attempt) -> bool:
    stopped = any(r.outcome in (Outcome.FAILED, Outcome.CANCELLED) and r.name not in names for r in standing)
    return stopped or any(job.failed and job.name not in names for job in attempt.jobs or ())


def _has_hung(result: Result) -> bool:
    return any(cause.category is Category.TIMEOUT for cause in result.causes)
