"""Writes what each failed attempt of a run adds up to, with a verdict for each cause."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from whyred.config.schema import Config
from whyred.flakes.evidence import others_hit, was_broken
from whyred.incidents.attempts import standing_results
from whyred.incidents.families import family_key
from whyred.incidents.likeness import fail_in_every_leg
from whyred.incidents.workflow_file import workflow_file_result
from whyred.messages.notices import RerunRequested
from whyred.messages.outbox import Outbox
from whyred.model.result import Cause, Outcome, Result
from whyred.model.run import RunSummary, Verdict
from whyred.ports.forge import Forge
from whyred.ports.refusals import Refused
from whyred.store.partitions import padded
from whyred.verdicts.judging import Knowledge, is_base_untested, judge
from whyred.verdicts.run_summary import Judgement, causes_to_judge, summarise
from whyred.verdicts.service.runs import RunFacts

_MOST_SPANS = 100
_MOST_SIGHTINGS = 20
_MOST_PUSHES = 10  # of a pull request, searched for the same failure


def settle_summaries(facts: RunFacts, forge: Forge, config: Config, outbox: Outbox) -> bool:
    """Says whether the run has any."""
    run, summaries, judging = facts.run, facts.store.summaries(), _Judging(facts, forge)
    numbers = sorted({*facts.attempts, *(result.attempt for result in facts.results)})
    known = {summary.attempt: summary for summary in summaries.query(padded(run.id))}
    has_any = False
    for number in numbers:
        summary = _summary(facts, number, judging)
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
    return has_any


def _summary(facts: RunFacts, number: int, judging: "_Judging") -> RunSummary | None:
    attempt, standing = facts.attempts.get(number), standing_results(facts.results, number)
    if attempt and attempt.has_broken_workflow and (file_result := workflow_file_result(attempt)):
        standing = [file_result]
    elif attempt and number > 1 and attempt.conclusion == "success":
        standing = [result for result in standing if result.attempt == number]
    if not any(result.outcome is Outcome.FAILED for result in standing):
        return None
    judgements = [judging.judgement(*shared) for shared in causes_to_judge(standing, attempt)]
    return summarise(facts.run, number, standing, attempt, judgements)


class _Judging:
    def __init__(self, facts: RunFacts, forge: Forge) -> None:
        self._facts, self._run, self._store = facts, facts.run, facts.store
        self._forge = forge

    def judgement(self, cause: Cause, results: Sequence[Result]) -> Judgement:
        facts, run, key = self._facts, self._run, cause.signature
        seq = facts.seq
        known = Knowledge(
            base_branch=facts.base_branch,
            base_seq=seq - 1 if seq is not None and run.watched else seq,
            started_at=run.created_at,
            tests_tip=run.pull is not None,
        )
        if key is None:
            return Judgement(*judge(cause, known))
        flake = self._store.flakes().get(key)
        spans = self._store.spans(facts.base_branch, key).query(descending=True, limit=_MOST_SPANS)
        breakages = self._store.breakages(key).query() if flake or run.pull else []
        sightings = (
            self._store.sightings(key).query(descending=True, limit=_MOST_SIGHTINGS) if run.pull else []
        )
        known = replace(
            known,
            spans=spans,
            flake=flake,
            is_breakage=flake is not None and was_broken(breakages, run.created_at, facts.base_branch, seq),
            is_merged=any(is_base_untested(span, seq) for span in spans) and self._is_merged,
            in_a_row=self._failures_on_this_change(cause, results) if flake else 1,
            in_every_leg=flake is not None and self._is_in_every_leg(results),
            inherited=facts.is_inherited(cause),
            others_hit=others_hit(sightings, run, breakages),
        )
        verdict, evidence = judge(cause, known)
        is_shared = verdict in (Verdict.BROKEN_ON_BASE, Verdict.INFRA) or run.watched
        return Judgement(verdict, evidence, self._incident_ids.get(key) if is_shared else None)

    def _is_in_every_leg(self, results: Sequence[Result]) -> bool:
        """Only once the attempt has finished, since the other legs may yet pass."""
        attempt = self._facts.attempts.get(max(result.attempt for result in results))
        fewest = self._facts.thresholds.incident_families
        return attempt is not None and fail_in_every_leg(results, self._facts.results, fewest)

    def _failures_on_this_change(self, cause: Cause, results: Sequence[Result]) -> int:
        """In its jobs' attempts of this run, and in the pull request's earlier runs back to a pass."""
        failures = sum(self._facts.failures_with(cause, name) for name in {result.name for result in results})
        family = family_key(results[0].workflow_id, results[0].name)
        runs = self._store.pull_runs(self._run.pull.number) if self._run.pull else None
        earlier = runs.query(last=padded(self._run.id - 1), descending=True) if runs else []
        for run in [run for run in earlier if run.workflow_id == self._run.workflow_id][:_MOST_PUSHES]:
            own = [
                r
                for r in self._store.results(run.sha).query(padded(run.id))
                if family_key(r.workflow_id, r.name) == family
            ]
            if not any(result.failed_with(cause) for result in own):
                break
            failures += 1
        return failures

    @cached_property
    def _is_merged(self) -> bool:
        try:
            return self._run.pull is not None and self._forge.pull(self._run.pull.number).is_merged
        except Refused:
            return True  # not knowing excuses nothing

    @cached_property
    def _incident_ids(self) -> dict[str, str]:
        live = self._store.live_incidents(self._facts.base_branch).query()
        return {
            key: incident.id for incident in sorted(live, key=lambda i: i.opened_at) for key in incident.keys
        }
