"""Writes what each failed attempt of a run adds up to, with a verdict for each cause."""

from datetime import timedelta

from whyred.config.schema import Config
from whyred.flakes.service.records import FlakeRecords
from whyred.incidents.attempts import standing_results
from whyred.incidents.workflow_file import workflow_file_result
from whyred.messages.notices import RerunRequested
from whyred.messages.outbox import Outbox
from whyred.messages.work import SettleDue
from whyred.model.result import Outcome
from whyred.model.run import RunSummary
from whyred.ports.forge import Forge
from whyred.store.partitions import padded
from whyred.verdicts.run_summary import causes_to_judge, summarise
from whyred.verdicts.service.judging import RunJudge
from whyred.verdicts.service.runs import RunFacts

_ASK_AGAIN_SECONDS = 300
_ASK_AGAIN_FOR = timedelta(minutes=30)


def settle_summaries(
    facts: RunFacts, forge: Forge, config: Config, outbox: Outbox, flakes: FlakeRecords | None = None
) -> bool:
    """Return whether the run has a failed attempt."""
    run, summaries = facts.run, facts.store.summaries()
    judge = RunJudge(facts, forge, flakes or FlakeRecords(facts.store, config, forge, outbox))
    numbers = sorted({*facts.attempts, *(result.attempt for result in facts.results)})
    known = {summary.attempt: summary for summary in summaries.query(padded(run.id))}
    has_any = False
    for number in numbers:
        summary = _summary(facts, number, judge)
        if summary and number < numbers[-1]:
            summary = summary.model_copy(update={"superseded": True})
        if summary and summary != known.get(number):
            summaries.put(padded(run.id, number), summary)
        elif summary is None and number in known:
            summaries.delete(padded(run.id, number))
        has_any = has_any or summary is not None
    last = facts.attempts.get(numbers[-1]) if numbers else None
    if (
        last
        and (last.has_failed or last.number > 1)
        and (config.github.reruns or config.experiments.allows(run.workflow))
    ):
        notice = RerunRequested(**outbox.envelope, run_id=run.id, attempt=last.number)
        outbox.to_notify(notice)
    if judge.missed_an_answer and run.pull and _is_fresh(facts):
        outbox.to_download(
            SettleDue(**outbox.envelope, scope=run.scope, review=True), delay=_ASK_AGAIN_SECONDS
        )
    return has_any


def _is_fresh(facts: RunFacts) -> bool:
    return any(facts.store.now() - result.finished_at < _ASK_AGAIN_FOR for result in facts.results)


def _summary(facts: RunFacts, number: int, judge: RunJudge) -> RunSummary | None:
    attempt, standing = facts.attempts.get(number), standing_results(facts.results, number)
    if attempt and attempt.has_broken_workflow and (file_result := workflow_file_result(attempt)):
        standing = [file_result]
    elif attempt and number > 1 and attempt.conclusion == "success":
        standing = [result for result in standing if result.attempt == number]
    if not any(result.outcome is Outcome.FAILED for result in standing):
        return None
    return summarise(
        facts.run, number, standing, attempt, judge.judge_all(causes_to_judge(standing, attempt))
    )
