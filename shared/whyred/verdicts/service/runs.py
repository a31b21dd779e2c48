"""A run's stored results and attempts, and the evidence that they hold."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import groupby

from whyred.clock import timestamp
from whyred.config.schema import Thresholds
from whyred.flakes.service.records import record_sighting
from whyred.incidents.attempts import may_be_consequence, passed_on_rerun, standing_results
from whyred.incidents.families import family_key, platform_of, shard_of
from whyred.incidents.shown import cause_key
from whyred.model.breakage import PlacedSighting
from whyred.model.flake import Sign
from whyred.model.result import Cause, Outcome, Result
from whyred.model.run import Attempt, Run
from whyred.store.partitions import Store, padded

_MOST_SIGHTINGS_IN_A_RUN = 40
_PASS_SEARCH = 20  # results


@dataclass
class RunFacts:
    run: Run
    results: list[Result]
    attempts: dict[int, Attempt]
    store: Store
    default_branch: str
    thresholds: Thresholds

    @classmethod
    def load(
        cls, run_id: int, store: Store, default_branch: str, thresholds: Thresholds
    ) -> "RunFacts | None":
        if (run := store.runs().get(padded(run_id))) is None:
            return None
        attempts = {attempt.number: attempt for attempt in store.attempts().query(padded(run_id))}
        return cls(
            run, store.results(run.sha).query(padded(run_id)), attempts, store, default_branch, thresholds
        )

    @property
    def base_branch(self) -> str:
        return self.run.base_branch(self.default_branch)

    @cached_property
    def seq(self) -> int | None:
        """The place of its commit, or of its pull request's base, on the base branch."""
        sha = self.run.pull.base_sha if self.run.pull else self.run.sha
        commit = self.store.commits().get(f"{sha}#{self.base_branch}")
        return commit.seq if commit else None

    def record_sightings(self) -> set[str]:
        """Returns the keys of the causes that were sighted."""
        strongest: dict[str, tuple[Sign, Result, Cause]] = {}
        for sign, result, cause in self._signs():
            key = cause_key(cause, family_key(result.workflow_id, result.name), result.failed_step)
            if len(strongest) < _MOST_SIGHTINGS_IN_A_RUN:
                strongest.setdefault(key, (sign, result, cause))
        for key, (sign, result, cause) in strongest.items():
            record_sighting(key, self._sighting(sign, result, cause), self.store)
        return set(strongest)

    def _signs(self) -> Iterator[tuple[Sign, Result, Cause]]:
        """Strongest first."""
        yield from ((Sign.RERUN, result, cause) for result, cause in passed_on_rerun(self.results))
        yield from ((Sign.RETRY, result, cause) for result in self.results for cause in result.recovered)
        if self.run.pull:
            failed = (result for result in self.results if not may_be_consequence(result))
            yield from (
                (Sign.PULL, result, cause) for result in failed for cause in result.causes if cause.signature
            )

    def _sighting(self, sign: Sign, result: Result, cause: Cause) -> PlacedSighting:
        family, pull = family_key(result.workflow_id, result.name), self.run.pull
        return PlacedSighting(
            sign=sign,
            cause=cause,
            job=result.ref,
            family_key=family,
            at=result.finished_at,
            sha=result.sha,
            platform=platform_of(result.labels, result.name),
            seconds=result.seconds,
            branch=self.base_branch,
            pull=pull and pull.number,
            author=pull and pull.author,
            fork=self.run.fork,
            passed_before=self._last_pass(family, result) if sign is Sign.PULL else None,
            base_passed=sign is Sign.PULL and self._passed_on_base(family),
            seq=self.seq,
            run_created_at=self.run.created_at,
            repeated=self.failures_with(cause, result.name) > 1,
            wide=self._families_with(cause) >= self.thresholds.incident_families,
            inherited=self.is_inherited(cause),
        )

    def is_inherited(self, cause: Cause) -> bool:
        return cause.signature is not None and cause.signature in self._signatures_underneath

    @cached_property
    def _signatures_underneath(self) -> set[str | None]:
        """Of a base that is on no watched branch: another pull request, or the queue's entry before it."""
        if self.run.pull is None or self.seq is not None:
            return set()
        results = self.store.results(self.run.pull.base_sha).query()
        runs = (list(run) for _, run in groupby(results, lambda result: result.run_id))
        standing = (result for run in runs for result in standing_results(run, run[-1].attempt))
        return {cause.signature for result in standing for cause in result.causes}

    def _families_with(self, cause: Cause) -> int:
        return len({shard_of(result.name).family for result in self.results if result.failed_with(cause)})

    def failures_with(self, cause: Cause, job_name: str) -> int:
        """In how many attempts a job failed with a cause."""
        return sum(result.failed_with(cause) for result in self.results if result.name == job_name)

    def _passed_on_base(self, family: str) -> bool:
        if self.seq is None:
            return False
        timeline = self.store.timeline(self.base_branch, family)
        newest = timeline.query(last=padded(self.seq), descending=True, limit=1)
        return bool(newest) and newest[0].outcome is Outcome.PASSED

    def _last_pass(self, family: str, failed: Result) -> datetime | None:
        timeline = self.store.pull_timeline(family)
        earlier = timeline.query(last=timestamp(failed.finished_at), descending=True, limit=_PASS_SEARCH)
        passes = (
            result for result in earlier if result.outcome is Outcome.PASSED and result.name == failed.name
        )
        return next((result.finished_at for result in passes), None)
