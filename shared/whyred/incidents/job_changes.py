"""Decides from a workflow's job lists whether a failing family was renamed, was removed or lost shards."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from whyred.incidents.attempts import has_every_job
from whyred.incidents.families import family_key
from whyred.incidents.renames import JobList, find_renames, with_skipped_successor
from whyred.incidents.shards import ShardRules, shards_among
from whyred.incidents.workflow_file import WORKFLOW_FILE_JOB
from whyred.model.family import ResultNote, RunPlace, Trouble
from whyred.model.run import Attempt


@dataclass(frozen=True)
class JobRenamed:
    old_name: str
    new_name: str
    beside: frozenset[str]  # the keys of all the families in the first run that has the new name


@dataclass(frozen=True)
class JobRemoved:
    at: datetime  # when the first run without it was created


@dataclass(frozen=True)
class ListNeeded:
    run: RunPlace


class Unchanged(StrEnum):
    NO_RUN_TO_COMPARE = "no finished run could show a change"
    STILL_LISTED = "the newest run still has the job"
    SUCCESSOR_SKIPPED = "what looks like its new name was skipped or cancelled, so a later run has to tell"
    NEW_JOB = "no job of the run before was renamed to it"


JobChange = JobRenamed | JobRemoved | ResultNote | ListNeeded | Unchanged


@dataclass(frozen=True)
class _Comparison:
    renames: dict[str, JobRenamed]  # by the old family
    by_new_family: dict[str, JobRenamed]
    undecided: set[str]  # old families


class WorkflowRuns:
    """A workflow's finished runs around the results of its failing families.

    A run's webhook often comes before its jobs', so only its job list proves that a job is gone.
    """

    def __init__(
        self, runs: Mapping[RunPlace, Attempt], troubles: Iterable[Trouble], rules: ShardRules
    ) -> None:
        self._runs = dict(sorted(runs.items()))
        self._troubles = list(troubles)
        names = [job.name for run in runs.values() for job in run.jobs or ()]
        workflow = next((run.run.workflow for run in runs.values()), "")
        self._shards = shards_among([*names, *(each.job_name for each in self._troubles)], rules, workflow)
        self._lists = {place: JobList(run.jobs, self._shards) for place, run in runs.items() if run.jobs}
        self._family_of = JobList((), self._shards).family_of
        self._causes = {
            self._family_of(trouble.job_name): {
                key for streak in trouble.streaks if not streak.cause.generic for key in streak.keys
            }
            for trouble in self._troubles
        }
        self._compared: dict[tuple[RunPlace, RunPlace], _Comparison] = {}

    def decide(self, trouble: Trouble) -> list[JobChange]:
        if trouble.job_name == WORKFLOW_FILE_JOB:
            return []
        return [self._successor(trouble), self._predecessor(trouble), self._shard_count(trouble)]

    def _successor(self, trouble: Trouble) -> JobChange:
        own, name = trouble.last.run_place, trouble.job_name
        later = [place for place in self._telling(trouble) if place > own]
        if not later or own not in self._runs:
            return Unchanged.NO_RUN_TO_COMPARE
        if later[-1] not in self._lists:
            return ListNeeded(later[-1])
        if not self._lists[later[-1]].lacks(name):
            return Unchanged.STILL_LISTED
        # Without the jobs that ran beside it, one of them could be taken for its successor.
        if own not in self._lists:
            return ListNeeded(own)
        for place in later:
            if place in self._lists and self._lists[place].lacks(name):
                compared, family = self._compare(own, place), self._family_of(name)
                if family not in compared.undecided:
                    return compared.renames.get(family) or JobRemoved(self._runs[place].run.created_at)
        return Unchanged.SUCCESSOR_SKIPPED

    def _predecessor(self, trouble: Trouble) -> JobChange:
        """A job that was renamed in the commit that broke it last passed under its old name."""
        if trouble.born_red is None or (first := trouble.born_red.run_place) not in self._runs:
            return Unchanged.NO_RUN_TO_COMPARE
        if not (earlier := [place for place in self._telling(trouble) if place < first]):
            return Unchanged.NO_RUN_TO_COMPARE
        if unlisted := [place for place in (earlier[-1], first) if place not in self._lists]:
            return ListNeeded(unlisted[0])
        renamed = self._compare(earlier[-1], first).by_new_family
        return renamed.get(self._family_of(trouble.job_name), Unchanged.NEW_JOB)

    def _shard_count(self, trouble: Trouble) -> JobChange:
        """Where names give no total, only the list tells a dropped shard from one that is still running."""
        own, family = trouble.last.run_place, self._family_of(trouble.job_name)
        if trouble.uncounted is None or (attempt := self._runs.get(own)) is None:
            return Unchanged.NO_RUN_TO_COMPARE
        if own not in self._lists:
            return ListNeeded(own)
        failing = {job for streak in trouble.streaks for job in streak.jobs}
        # A run that passed cancelled nothing. A job that it skipped matters only if that one was failing.
        count = sum(
            job.ran or attempt.conclusion != "success" or f"{attempt.run.workflow} / {job.name}" in failing
            for job in attempt.jobs or ()
            if self._family_of(job.name) == family
        )
        return ResultNote(result=trouble.uncounted, shards=count) if count else Unchanged.NO_RUN_TO_COMPARE

    def _telling(self, trouble: Trouble) -> list[RunPlace]:
        """Return the runs that would have had the family's jobs, oldest first."""
        return [
            place
            for place, attempt in self._runs.items()
            if has_every_job(attempt) and attempt.run.event in trouble.events
        ]

    def _compare(self, earlier: RunPlace, later: RunPlace) -> _Comparison:
        if (earlier, later) not in self._compared:
            before, after = self._lists[earlier].jobs, self._lists[later].jobs
            beside = frozenset(family_key(self._runs[later].run.workflow_id, job.name) for job in after)
            pairs = find_renames(before, after, self._fail_alike, self._shards)
            renames = [JobRenamed(old, new, beside) for old, new in pairs.items()]
            self._compared[earlier, later] = _Comparison(
                renames={self._family_of(each.old_name): each for each in renames},
                by_new_family={self._family_of(each.new_name): each for each in renames},
                undecided=with_skipped_successor(before, after, self._shards),
            )
        return self._compared[earlier, later]

    def _fail_alike(self, old_name: str, new_name: str) -> bool:
        old, new = (self._causes.get(self._family_of(name), set()) for name in (old_name, new_name))
        return not old.isdisjoint(new)
