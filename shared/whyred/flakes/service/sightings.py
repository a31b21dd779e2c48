"""Records the causes that one run showed, as possible evidence of flakes."""

from collections import Counter
from collections.abc import Iterator

from whyred.clock import timestamp
from whyred.flakes.changes import commit_range
from whyred.flakes.evidence import CAN_VARY, stronger
from whyred.flakes.passes_between import failures_in_a_row, last_pass_before
from whyred.incidents.attempts import may_be_consequence, passed_on_rerun
from whyred.incidents.families import family_key, platform_of, shard_of
from whyred.incidents.shown import cause_key
from whyred.model.breakage import PlacedSighting
from whyred.model.flake import Sign
from whyred.model.result import Cause, JobRef, Result
from whyred.store.partitions import Store, padded
from whyred.verdicts.service.runs import RunFacts

_MOST_CAUSES = 40  # of one run
_EARLIER_RESULTS = 20


def record_sighting(key: str, sighting: PlacedSighting, store: Store) -> None:
    store.sightings(key).update(padded(sighting.job.run_id), lambda known: stronger(known, sighting))


def retract_sighting(key: str, job: JobRef, store: Store, sign: Sign | None = None) -> None:
    """Delete the run's sighting if it is of this job, and has this sign where one is given."""
    known = store.sightings(key).get(padded(job.run_id))
    if known and known.job == job and sign in (None, known.sign):
        store.sightings(key).delete(padded(job.run_id))


class RunSightings:
    def __init__(self, facts: RunFacts) -> None:
        self._facts, self._run, self._store = facts, facts.run, facts.store
        self._earlier: dict[str, tuple[list[Result], list[Result]]] = {}

    def record(self) -> set[str]:
        """Return the keys of the causes whose sightings may have changed."""
        on_bad_runners = [result for result in self._facts.results if result.bad_runner]
        retracted = [(_key(each, cause), each.ref) for each in on_bad_runners for cause in each.causes]
        for key, job in retracted[:_MOST_CAUSES]:
            retract_sighting(key, job, self._store)
        strongest: dict[str, tuple[Sign, Result, Cause]] = {}
        for sign, result, cause in self._signs():
            if len(strongest) < _MOST_CAUSES and not result.bad_runner:
                strongest.setdefault(_key(result, cause), (sign, result, cause))
        for key, found in strongest.items():
            record_sighting(key, self._sighting(*found), self._store)
        return {*strongest, *(key for key, _ in retracted[:_MOST_CAUSES])}

    def _signs(self) -> Iterator[tuple[Sign, Result, Cause]]:
        """Strongest first."""
        results = self._facts.results
        yield from ((Sign.RERUN, result, cause) for result, cause in passed_on_rerun(results))
        yield from ((Sign.RETRY, result, cause) for result in results for cause in result.recovered)
        if self._run.pull:
            failed = (result for result in results if not may_be_consequence(result))
            shown = [(result, cause) for result in failed for cause in result.causes if cause.signature]
            # The widest causes are those that get a verdict, which a sighting lets whyred revise.
            jobs = Counter(cause.signature for _, cause in shown)
            shown.sort(key=lambda pair: -jobs[pair[1].signature])
            yield from ((Sign.PULL, result, cause) for result, cause in shown)

    def _sighting(self, sign: Sign, result: Result, cause: Cause) -> PlacedSighting:
        facts, pull = self._facts, self._run.pull
        family = family_key(result.workflow_id, result.name)
        may_be_flake = sign is Sign.PULL and cause.category in CAN_VARY
        on_pulls, on_base = self._earlier_results(family, result) if may_be_flake else ([], [])
        families = {shard_of(each.name).family for each in facts.results_with(cause)}
        return PlacedSighting(
            sign=sign,
            cause=cause,
            job=result.ref,
            family_key=family,
            at=result.finished_at,
            sha=result.sha,
            platform=platform_of(result.labels, result.name),
            seconds=result.seconds,
            branch=facts.base_branch,
            pull=pull and pull.number,
            author=pull and pull.author,
            fork=self._run.fork,
            passed_before=last_pass_before(result, [*on_pulls, *on_base]),
            in_a_row=failures_in_a_row(result, cause, [*on_pulls, *on_base]),
            came_with=commit_range(pull.base_sha, result.sha) if pull and may_be_flake else None,
            seq=facts.seq,
            run_created_at=self._run.created_at,
            repeated=sum(each.name == result.name for each in facts.results_with(cause)) > 1,
            wide=len(families) >= facts.thresholds.incident_families,
            inherited=facts.is_inherited(cause),
        )

    def _earlier_results(self, family: str, failed: Result) -> tuple[list[Result], list[Result]]:
        """Return the family's results up to this failure, on pull requests and on the base branch."""
        if family not in self._earlier:
            pulls, base = (
                self._store.pull_timeline(family),
                self._store.timeline(self._facts.base_branch, family),
            )
            self._earlier[family] = (
                pulls.query(last=timestamp(failed.finished_at), descending=True, limit=_EARLIER_RESULTS),
                [*base.query(descending=True, limit=_EARLIER_RESULTS // 2)],
            )
        return self._earlier[family]


def _key(result: Result, cause: Cause) -> str:
    return cause_key(cause, family_key(result.workflow_id, result.name), result.failed_step)
