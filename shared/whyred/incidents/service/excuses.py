"""Takes a failure out of its family's results if it only followed from another, or was allowed."""

from collections.abc import Iterator, Sequence

from whyred.incidents.attempts import allowed_failures, consequences, may_be_consequence, standing_results
from whyred.incidents.families import family_key
from whyred.incidents.service.marks import Marks
from whyred.incidents.service.timelines import note_results
from whyred.incidents.timeline import key_of
from whyred.messages.outbox import Outbox
from whyred.model.family import ResultNote
from whyred.model.result import Outcome, PlacedResult, Result
from whyred.model.run import Attempt
from whyred.store.partitions import padded
from whyred.verdicts.service.runs import RunFacts

_MOST_LOOKED_UP = 20  # failed jobs of one attempt


def settle_excuses(facts: RunFacts, outbox: Outbox, marks: Marks) -> None:
    if facts.seq is None:
        return
    notes: list[ResultNote] = []
    for number in sorted({result.attempt for result in facts.results if result.outcome is Outcome.FAILED}):
        notes += _excuses(
            facts, facts.seq, standing_results(facts.results, number), facts.attempts.get(number)
        )
    note_results(notes, facts.base_branch, facts.store, outbox, marks)


def _excuses(
    facts: RunFacts, seq: int, standing: Sequence[Result], attempt: Attempt | None
) -> Iterator[ResultNote]:
    failed = [result for result in standing if result.outcome is Outcome.FAILED and not result.bad_runner]
    usual = {result.job_id for result in failed[:_MOST_LOOKED_UP] if _was_allowed(facts, seq, result)}
    allowed = {result.job_id for result in allowed_failures(standing, attempt, usual)}
    following = {result.job_id for result in consequences(standing, attempt)}
    for result in failed:
        is_allowed = result.job_id in allowed
        if is_allowed or result.job_id in usual or may_be_consequence(result):
            key = key_of(PlacedResult(**dict(result), seq=seq))
            yield ResultNote(result=key, excused=is_allowed or result.job_id in following, allowed=is_allowed)


def _was_allowed(facts: RunFacts, seq: int, result: Result) -> bool:
    """Whether its family's result before this run was a failure that was allowed."""
    timeline = facts.store.timeline(facts.base_branch, family_key(result.workflow_id, result.name))
    earlier = timeline.query(last=padded(seq, result.run_number - 1), descending=True, limit=1)
    return any(each.allowed for each in earlier)
