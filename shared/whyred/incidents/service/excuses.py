"""A failure is no result of its family if it only followed from another, or was allowed."""

from collections.abc import Sequence

from whyred.incidents.attempts import allowed_failures, consequences, may_be_consequence, standing_results
from whyred.incidents.families import family_key
from whyred.incidents.service.marks import Marks
from whyred.model.result import Outcome, PlacedResult, Result
from whyred.model.run import Attempt
from whyred.store.collection import Collection
from whyred.store.partitions import padded
from whyred.verdicts.service.runs import RunFacts

_MOST_LOOKED_UP = 20  # failed jobs of one attempt


def settle_excuses(facts: RunFacts, marks: Marks) -> None:
    if facts.seq is None:
        return
    for number in {result.attempt for result in facts.results if result.outcome is Outcome.FAILED}:
        standing = standing_results(facts.results, number)
        _settle_attempt(facts, facts.seq, standing, facts.attempts.get(number), marks)


def _settle_attempt(
    facts: RunFacts, seq: int, standing: Sequence[Result], attempt: Attempt | None, marks: Marks
) -> None:
    failed = [result for result in standing if result.outcome is Outcome.FAILED]
    usual = {result.job_id for result in failed[:_MOST_LOOKED_UP] if _was_allowed(facts, seq, result)}
    allowed = {result.job_id for result in allowed_failures(standing, attempt, usual)}
    following = {result.job_id for result in consequences(standing, attempt)}
    for result in failed:
        is_allowed = result.job_id in allowed
        if is_allowed or result.job_id in usual or may_be_consequence(result):
            timeline = _timeline(facts, result)
            key = padded(seq, result.run_number, result.attempt, result.job_id)
            fields = {"excused": is_allowed or result.job_id in following, "allowed": is_allowed}
            if (placed := timeline.get(key)) and placed != (settled := placed.model_copy(update=fields)):
                marks.add("family", family_key(result.workflow_id, result.name))
                timeline.put(key, settled)


def _was_allowed(facts: RunFacts, seq: int, result: Result) -> bool:
    """Whether its family's result before this run was a failure that was allowed."""
    last = padded(seq, result.run_number - 1)
    return any(each.allowed for each in _timeline(facts, result).query(last=last, descending=True, limit=1))


def _timeline(facts: RunFacts, result: Result) -> Collection[PlacedResult]:
    return facts.store.timeline(facts.base_branch, family_key(result.workflow_id, result.name))
