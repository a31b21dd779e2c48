"""Folds an attempt's failed, cancelled and skipped jobs into the few things that went wrong."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from whyred.incidents.attempts import consequences, is_tolerated
from whyred.incidents.likeness import fail_alike
from whyred.model.result import Cause, Outcome, Result
from whyred.model.run import Attempt, RepeatedWarning, Run, RunCause, RunSummary, Verdict

MOST_JUDGED = 40
_SHOWN_APART = 5  # more causes than this in the same jobs, with one verdict, are shown as one
_MOST_TESTS = 10
_MOST_WARNINGS = 10
_URGENT_FIRST = (Verdict.NEW, Verdict.UNKNOWN, Verdict.BROKEN_ON_BASE, Verdict.FLAKY, Verdict.INFRA)
_NOT_COMPARED = "there are more failures than were compared with the base, and some may be new"


class SharedCause(NamedTuple):
    """A cause, and the failed jobs that show it."""

    cause: Cause
    results: Sequence[Result]


class Judgement(NamedTuple):
    verdict: Verdict
    evidence: str
    incident_id: str | None = None
    not_own: bool = False  # it is unknown, but the change under test cannot have caused it


def causes_to_judge(standing: Sequence[Result], attempt: Attempt | None) -> list[SharedCause]:
    """Return the causes that get a verdict of their own: those that most jobs show."""
    return _shared_causes(_own_failures(standing, attempt))[:MOST_JUDGED]


def summarise(
    run: Run,
    number: int,
    standing: Sequence[Result],
    attempt: Attempt | None,
    judge: Sequence[Judgement] | Callable[[Cause, Sequence[Result]], tuple[Verdict, str, str | None]],
) -> RunSummary:
    """`judge` holds a judgement for each of `causes_to_judge`, in order, or is a function that gives them."""
    if callable(judge):
        judge = [Judgement(*judge(*shared)) for shared in causes_to_judge(standing, attempt)]
    following = {result.job_id for result in consequences(standing, attempt)}
    failed = _own_failures(standing, attempt)
    causes = _with_siblings_merged(_with_crowds_merged(_with_findings_merged(_judged(failed, judge))))
    warnings: Counter[str] = Counter(attempt.green_warnings if attempt else {})
    for result in standing:
        warnings.update(result.warnings)
    return RunSummary(
        run=run,
        attempt=number,
        finished=attempt is not None,
        tolerated=bool(failed) and all(is_tolerated(result, attempt) for result in failed),
        causes=tuple(
            sorted(causes, key=lambda cause: (_URGENT_FIRST.index(cause.verdict), -len(cause.jobs)))
        ),
        cancelled=_jobs(result for result in standing if result.outcome is Outcome.CANCELLED),
        skipped=_jobs(result for result in standing if result.outcome is Outcome.SKIPPED),
        consequences=_jobs(result for result in standing if result.job_id in following),
        warnings=tuple(
            RepeatedWarning(message=message, count=count)
            for message, count in sorted(warnings.items(), key=lambda entry: (-entry[1], entry[0]))[
                :_MOST_WARNINGS
            ]
        ),
    )


def _own_failures(standing: Sequence[Result], attempt: Attempt | None) -> list[Result]:
    """Leave out the jobs that failed only because another did."""
    following = {result.job_id for result in consequences(standing, attempt)}
    return [each for each in standing if each.outcome is Outcome.FAILED and each.job_id not in following]


def _shared_causes(failed: Sequence[Result]) -> list[SharedCause]:
    """Those that most jobs show come first."""
    showing: dict[object, list[tuple[Cause, Result]]] = defaultdict(list)
    for result in failed:
        for cause in result.causes:
            showing[cause.signature or result.job_id].append((cause, result))  # an unknown matches no other
    widest = sorted(showing.values(), key=len, reverse=True)
    return [SharedCause(pairs[0][0], [result for _, result in pairs]) for pairs in widest]


def _judged(failed: Sequence[Result], judgements: Sequence[Judgement]) -> list[RunCause]:
    shared = _shared_causes(failed)
    causes = [
        _run_cause(*each, judged) for each, judged in zip(shared[:MOST_JUDGED], judgements, strict=True)
    ]
    # A known failure must not hide a new one among those that were left out.
    unjudged = {
        result.job_id: (cause, result) for cause, results in shared[MOST_JUDGED:] for result in results
    }
    blamed = {job.job_id for cause in causes if cause.verdict is Verdict.NEW for job in cause.jobs}
    on_base = {
        job.job_id for cause in causes if cause.verdict is Verdict.BROKEN_ON_BASE for job in cause.jobs
    }
    unjudged |= {
        result.job_id: (Cause(category=result.causes[0].category), result)
        for result in failed
        if result.more_causes and not (result.others_on_base and result.job_id in on_base)
    }
    if rest := [entry for job_id, entry in unjudged.items() if job_id not in blamed]:
        causes.append(
            _run_cause(rest[0][0], [result for _, result in rest], Judgement(Verdict.UNKNOWN, _NOT_COMPARED))
        )
    return causes


def _run_cause(cause: Cause, results: Sequence[Result], judgement: Judgement) -> RunCause:
    return RunCause(
        cause=cause,
        jobs=tuple(result.ref for result in results),
        step=results[0].failed_step,
        tests=(cause.test,) if cause.test else (),
        test_count=int(cause.test is not None),
        verdict=judgement.verdict,
        evidence=judgement.evidence,
        incident_id=judgement.incident_id,
        not_own=judgement.not_own,
    )


def _with_findings_merged(causes: Sequence[RunCause]) -> list[RunCause]:
    """Show only a linter's or compiler's first finding, unless a later one has another verdict."""
    shown: list[RunCause] = []
    for found in sorted(causes, key=lambda found: found.cause.further):
        if not found.cause.further or not any(_stands_for(first, found) for first in shown):
            shown.append(found)
    return shown


def _stands_for(first: RunCause, later: RunCause) -> bool:
    is_alike = (first.verdict, first.cause.category) == (later.verdict, later.cause.category)
    return is_alike and set(later.jobs) <= set(first.jobs)


def _with_crowds_merged(causes: Sequence[RunCause]) -> list[RunCause]:
    """Show many causes in the same jobs, with one verdict, as one."""
    crowds = defaultdict(list)
    for cause in causes:
        crowds[cause.jobs, cause.verdict, cause.not_own, cause.cause.category].append(cause)
    return [
        cause
        for crowd in crowds.values()
        for cause in ([_merged(crowd)] if len(crowd) > _SHOWN_APART else crowd)
    ]


def _with_siblings_merged(causes: Sequence[RunCause]) -> list[RunCause]:
    """Show the legs of a matrix as one, if their errors differ only by the leg's name."""
    groups: list[list[RunCause]] = []
    for cause in causes:
        group = next((group for group in groups if any(_are_siblings(cause, other) for other in group)), None)
        if group is None:
            groups.append([cause])
        else:
            group.append(cause)
    return [_merged(group) for group in groups]


def _are_siblings(one: RunCause, other: RunCause) -> bool:
    if (one.step, one.verdict) != (other.step, other.verdict) or set(one.jobs) & set(other.jobs):
        return False
    return fail_alike(one.jobs[0].job, one.cause, other.jobs[0].job, other.cause)


def _merged(causes: Sequence[RunCause]) -> RunCause:
    tests = list(dict.fromkeys(test for cause in causes for test in cause.tests))
    return causes[0].model_copy(
        update={
            "jobs": tuple(dict.fromkeys(job for cause in causes for job in cause.jobs)),
            "tests": tuple(tests[:_MOST_TESTS]),
            "test_count": max(len(tests), *(cause.test_count for cause in causes)),
        }
    )


def _jobs(results: Iterable[Result]) -> tuple[str, ...]:
    return tuple(result.job for result in results)
