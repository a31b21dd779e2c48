"""Gathers what is known of each cause of one run, and has it judged."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from whyred.errors import TryLater
from whyred.flakes.changes import Change, commit_range
from whyred.flakes.evidence import others_hit, was_broken
from whyred.flakes.service.records import FlakeRecords
from whyred.flakes.values import Outlier, find_outlier, values_of
from whyred.incidents.families import family_key
from whyred.incidents.likeness import fail_in_every_leg
from whyred.model.family import Span
from whyred.model.flake import Flake
from whyred.model.result import Cause, Result
from whyred.model.run import Verdict
from whyred.ports.forge import Forge
from whyred.ports.refusals import Refused
from whyred.store.partitions import padded
from whyred.verdicts.change_under_test import Doubts, depends_on_change, reconsider
from whyred.verdicts.judging import Knowledge, is_base_untested, judge
from whyred.verdicts.merge_queue import QueueContext
from whyred.verdicts.run_summary import Judgement, SharedCause
from whyred.verdicts.service.merge_queue import queue_context
from whyred.verdicts.service.runs import RunFacts

_MOST_SPANS = 100
_MOST_RUNS = 100  # of a pull request
_MOST_PUSHES = 5  # of those, searched for the same failure


class RunJudge:
    def __init__(self, facts: RunFacts, forge: Forge, flakes: FlakeRecords) -> None:
        self._facts, self._run, self._store = facts, facts.run, facts.store
        self._forge, self._flakes = forge, flakes
        self._spans: dict[str, list[Span]] = {}
        self.missed_an_answer = False  # from GitHub, so judging again later may give a better verdict

    def judge_all(self, causes: Sequence[SharedCause]) -> list[Judgement]:
        self._flakes.load(each.cause.signature for each in causes if each.cause.signature)
        return [self._judge(*each) for each in causes]

    def _judge(self, cause: Cause, results: Sequence[Result]) -> Judgement:
        known = self._knowledge(cause, results)
        first = Judgement(*judge(cause, known))
        if (key := cause.signature) is None:
            return first
        doubts = Doubts(is_pull=self._run.pull is not None)
        if first.verdict is Verdict.FLAKY and known.flake:
            doubts = replace(doubts, outlier=self._outlier(known.flake, results[0]))
        elif first.verdict is Verdict.NEW and self._run.pull and known.flake is None and known.in_a_row == 1:
            others = (
                each for each in self._flakes.standing(key).pieces if each.pull != self._run.pull.number
            )
            doubts = replace(doubts, earlier=[each for each in others if each.at < self._run.created_at])
        final = reconsider(
            cause, first, doubts, self._change if depends_on_change(cause, first, doubts) else None
        )
        if self._run.pull:
            verdict, evidence, blockage = self._queue.verdict(cause, final.verdict, final.evidence)
            if blockage:
                return Judgement(verdict, evidence, blockage)
            final = final._replace(evidence=evidence)
        is_shared = final.verdict in (Verdict.BROKEN_ON_BASE, Verdict.INFRA) or self._run.watched
        return final._replace(incident_id=self._incident_ids.get(key) if is_shared else None)

    def _knowledge(self, cause: Cause, results: Sequence[Result]) -> Knowledge:
        facts, run, key, seq = self._facts, self._run, cause.signature, self._facts.seq
        known = Knowledge(
            base_branch=facts.base_branch,
            base_seq=seq - 1 if seq is not None and run.watched else seq,
            started_at=run.created_at,
            tests_tip=run.pull is not None,
            bad_runner=results[0].runner if all(result.bad_runner for result in results) else None,
        )
        if key is None:
            return known
        if key not in self._spans:
            spans = self._store.spans(facts.base_branch, key)
            self._spans[key] = spans.query(descending=True, limit=_MOST_SPANS)
        flake = self._flakes.flake(key)
        flake = None if flake is None or flake.needs_forks else flake
        breakages = self._flakes.breakages(key) if flake or run.pull else []
        sightings = self._flakes.sightings(key) if run.pull else []
        return replace(
            known,
            spans=self._spans[key],
            flake=flake,
            is_breakage=flake is not None and was_broken(breakages, run.created_at, facts.base_branch, seq),
            is_merged=any(is_base_untested(span, seq) for span in self._spans[key]) and self._is_merged,
            in_a_row=len(facts.results_with(cause))
            + (self._earlier_failures(cause, results[0]) if flake else 0),
            in_a_row_anywhere=next((each.in_a_row for each in sightings if each.job.run_id == run.id), 1),
            in_every_leg=flake is not None and self._is_in_every_leg(results),
            inherited=facts.is_inherited(cause),
            others_hit=others_hit(sightings, run, breakages),
        )

    def _is_in_every_leg(self, results: Sequence[Result]) -> bool:
        """Only once the attempt has finished, since the other legs may yet pass."""
        attempt = self._facts.attempts.get(max(result.attempt for result in results))
        fewest = self._facts.thresholds.incident_families
        return attempt is not None and fail_in_every_leg(results, self._facts.results, fewest)

    def _earlier_failures(self, cause: Cause, failed: Result) -> int:
        """Return on how many of the pull request's previous pushes in a row this job failed the same way."""
        family = family_key(failed.workflow_id, failed.name)
        for count, results in enumerate(self._earlier_pushes):
            if not any(r.failed_with(cause) and family_key(r.workflow_id, r.name) == family for r in results):
                return count
        return len(self._earlier_pushes)

    @cached_property
    def _earlier_pushes(self) -> list[list[Result]]:
        """The results of the workflow's earlier runs on the pull request, newest first, back to a pass."""
        if self._run.pull is None:
            return []
        runs = self._store.pull_runs(self._run.pull.number)
        earlier = runs.query(last=padded(self._run.id - 1), descending=True, limit=_MOST_RUNS)
        pushes: list[list[Result]] = []
        for run in [run for run in earlier if run.workflow_id == self._run.workflow_id][:_MOST_PUSHES]:
            if not (failed := [r for r in self._store.results(run.sha).query(padded(run.id)) if r.causes]):
                break
            pushes.append(failed)
        return pushes

    def _outlier(self, flake: Flake, failed: Result) -> Outlier | None:
        number = self._run.pull and self._run.pull.number
        others = [
            each
            for each in flake.evidence
            if not each.fork and each.job.run_id != self._run.id and not (number and each.pull == number)
        ]
        # A failure on a pull request may itself have been a real one.
        samples = (
            on_branch if len(on_branch := [s for s in others if s.passed_again or not s.pull]) > 1 else others
        )
        job_ids = [failed.job_id, *(each.job.job_id for each in samples)]
        diagnoses = self._store.diagnoses().get_many(map(padded, job_ids)) if flake.cause.test else {}
        failures = {job: diagnosis.failure(flake.key) for job, diagnosis in diagnoses.items()}
        values = {job: values_of(failure) for job, failure in failures.items() if failure}
        return find_outlier(values.pop(padded(failed.job_id), {}), list(values.values()))

    @cached_property
    def _change(self) -> Change | None:
        """What the pull request changes, or on a branch what the commit does."""
        run, seq = self._run, self._facts.seq
        if run.pull:
            base = run.pull.base_sha
        elif seq and (parent := self._store.history(self._facts.base_branch).get(padded(seq - 1))):
            base = parent.sha
        else:
            return None
        commits = commit_range(base, run.sha)
        change = self._flakes.changes.read([commits]).get(commits)
        self.missed_an_answer |= change is None
        return change

    @cached_property
    def _queue(self) -> QueueContext:
        return queue_context(self._store, self._run)

    @cached_property
    def _is_merged(self) -> bool:
        try:
            return self._run.pull is not None and self._forge.pull(self._run.pull.number).is_merged
        except (Refused, TryLater) as error:
            self.missed_an_answer |= isinstance(error, TryLater)
            return True  # not knowing excuses nothing

    @cached_property
    def _incident_ids(self) -> dict[str, str]:
        live = self._store.live_incidents(self._facts.base_branch).query()
        return {
            key: incident.id for incident in sorted(live, key=lambda i: i.opened_at) for key in incident.keys
        }
