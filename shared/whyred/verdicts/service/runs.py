"""A run's stored results and attempts."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from whyred.config.schema import Thresholds
from whyred.incidents.attempts import standing_results
from whyred.model.result import Cause, Result
from whyred.model.run import Attempt, Run
from whyred.store.partitions import Store, padded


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

    def results_with(self, cause: Cause) -> list[Result]:
        """Return the jobs that failed with a cause, in all attempts."""
        return self._results_by_signature.get(cause.signature, [])

    @cached_property
    def _results_by_signature(self) -> dict[str | None, list[Result]]:
        showing = defaultdict(list)
        for result in self.results:
            for signature in {cause.signature for cause in result.causes}:
                showing[signature].append(result)
        return showing

    def is_inherited(self, cause: Cause) -> bool:
        """Return whether the unmerged change underneath this one fails the same way."""
        return cause.signature is not None and cause.signature in self._signatures_underneath

    @cached_property
    def _signatures_underneath(self) -> set[str | None]:
        """How its base failed, if that is another pull request or the merge queue's entry ahead."""
        if self.run.pull is None or self.seq is not None:
            return set()
        results = self.store.results(self.run.pull.base_sha).query()
        runs = (list(run) for _, run in groupby(results, lambda result: result.run_id))
        standing = (result for run in runs for result in standing_results(run, run[-1].attempt))
        return {cause.signature for result in standing for cause in result.causes}
