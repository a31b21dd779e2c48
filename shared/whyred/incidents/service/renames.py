"""Finds out whether a troubled family that stopped reporting was renamed, removed or lost shards."""

from collections.abc import Collection
from datetime import datetime
from functools import cache

from whyred.errors import TryLater
from whyred.incidents.families import family_key, shard_of
from whyred.incidents.renames import awaits_heir, find_renames, lacks
from whyred.incidents.service.families import FamilyChanges
from whyred.incidents.service.marks import Marks
from whyred.incidents.workflow_file import WORKFLOW_FILE_JOB
from whyred.model.family import Point, Trouble
from whyred.model.result import Outcome
from whyred.model.run import Attempt, ListedJob
from whyred.ports.ci import Ci
from whyred.ports.refusals import Refused
from whyred.store.partitions import Store, padded

_MOST_RUNS = 10  # looked at on either side of a family's results
_MOST_RENAMES_IN_A_ROW = 5

Listing = tuple[ListedJob, ...]


def follow_rosters(
    families: FamilyChanges, workflows: Collection[int], marks: Marks, store: Store, ci: Ci, *, review: bool
) -> None:
    stored = store.troubles(families.branch.name)
    listed = (
        stored.query()
        if review
        else [each for workflow in workflows for each in stored.query(f"{workflow}-")]
    )
    troubles = {trouble.family_key: trouble for trouble in listed}
    for key, derived in families.derived.items():
        for name in derived.family.lineage:
            troubles.pop(name, None)
        if trouble := derived.trouble():
            troubles[key] = trouble
    rosters = _Rosters(families, marks, store, ci)
    for trouble in troubles.values():
        rosters.count_shards(trouble)
        rosters.follow(trouble)
        if review and trouble.last.seq < families.branch.head_seq and rosters.is_deleted(trouble.workflow_id):
            rosters.remove(trouble.family_key, store.now())


class _Rosters:
    def __init__(self, families: FamilyChanges, marks: Marks, store: Store, ci: Ci) -> None:
        self._families, self._marks = families, marks
        self._store, self._ci, self._branch = store, ci, families.branch
        self._stored = self._store.families(self._branch.name)
        self._deleted: dict[int, bool] = {}

    def follow(self, trouble: Trouble | None) -> None:
        for _ in range(_MOST_RENAMES_IN_A_ROW):
            if trouble is None or trouble.job_name == WORKFLOW_FILE_JOB:
                return
            owner = self._find_successor(trouble) or self._find_predecessor(trouble)
            trouble = self._families.derived[owner].trouble() if owner else None

    def count_shards(self, trouble: Trouble) -> None:
        """Where names give no total, only a listing tells a dropped shard from one that is still running."""
        own, last = shard_of(trouble.job_name), trouble.last
        if own.number is None or own.total:
            return
        key = family_key(trouble.workflow_id, trouble.job_name)
        timeline = self._store.timeline(self._branch.name, key)
        results = timeline.items(padded(last.seq, last.run_number))
        if not results or any(
            result.shards or result.outcome is Outcome.FAILED for result in results.values()
        ):
            return
        listed = {shard_of(job.name) for job in self._listing_at(trouble, last)}
        if count := sum(shard.family == own.family for shard in listed):
            self._marks.add("family", key)
            place, result = results.popitem()
            timeline.put(place, result.model_copy(update={"shards": count}))
            self._families.derive(key, again=True)

    def is_deleted(self, workflow_id: int) -> bool:
        """A workflow whose file is gone has no further run to be listed."""
        if workflow_id not in self._deleted:
            try:
                self._deleted[workflow_id] = self._ci.workflow(workflow_id).is_deleted
            except (Refused, TryLater):  # the next review asks again
                self._deleted[workflow_id] = False
        return self._deleted[workflow_id]

    def remove(self, key: str, at: datetime) -> None:
        if family := self._families.owner(key):
            self._marks.add("family", family.key)
            self._stored.put(family.key, family.model_copy(update={"removed_at": at}))
            self._families.derive(family.key, again=True)

    def _find_successor(self, trouble: Trouble) -> str | None:
        """A run's webhook often comes before its jobs', so only its job listing proves that one is gone."""
        later = self._runs(trouble, trouble.last, after=True)
        if not later or not lacks(self._listing(later[-1]), trouble.job_name):
            return None
        # Without the jobs that ran beside it, one of them could be taken for its successor.
        if not (before := self._listing_at(trouble, trouble.last)):
            return None
        lacking = (entry for entry in later if lacks(self._listing(entry), trouble.job_name))
        telling = (e for e in lacking if not awaits_heir(before, self._listing(e), trouble.job_name))
        if (without := next(telling, None)) is None:
            return None
        renames = self._renames(trouble.workflow_id, before, self._listing(without))
        own = family_key(trouble.workflow_id, trouble.job_name)
        for old, new in renames.items():
            if family_key(trouble.workflow_id, old) == own:
                return self._link(own, family_key(trouble.workflow_id, new))
        self.remove(trouble.family_key, without[1].run.created_at)
        return None

    def _find_predecessor(self, trouble: Trouble) -> str | None:
        """A job that was renamed in the commit that broke it last passed under its old name."""
        earlier = self._runs(trouble, trouble.born_red, after=False) if trouble.born_red else []
        if not earlier or not trouble.born_red or not (after := self._listing_at(trouble, trouble.born_red)):
            return None
        own = family_key(trouble.workflow_id, trouble.job_name)
        for old, new in self._renames(trouble.workflow_id, self._listing(earlier[-1]), after).items():
            if family_key(trouble.workflow_id, new) == own:
                return self._link(family_key(trouble.workflow_id, old), own)
        return None

    def _link(self, old_key: str, new_key: str) -> str | None:
        """The new name takes over the old one's results, even before it has any of its own."""
        old = self._families.owner(old_key)
        if old is None:
            return None
        new = self._families.owner(new_key) or old.model_copy(update={"key": new_key, "formerly": ()})
        if new.key == old.key:
            return None
        self._marks.add("family", new.key)
        formerly = tuple(dict.fromkeys((*old.lineage, *new.formerly)))
        self._stored.put(new.key, new.model_copy(update={"formerly": formerly, "removed_at": None}))
        self._stored.put(old.key, old.model_copy(update={"renamed_to": new.key}))
        self._families.derive(new.key, again=True)
        return new.key

    def _renames(self, workflow_id: int, before: Listing, after: Listing) -> dict[str, str]:
        def signatures(name: str) -> set[str]:
            timeline = self._store.timeline(self._branch.name, family_key(workflow_id, name))
            causes = (cause for result in timeline.query(descending=True, limit=5) for cause in result.causes)
            return {cause.signature for cause in causes if cause.signature and not cause.generic}

        known, listed = cache(signatures), {family_key(workflow_id, job.name): job.name for job in after}
        renames = find_renames(before, after, lambda old, new: bool(known(old) & known(new)))
        # A job that was split has one heir. A second would be merged with the first, which runs beside it.
        for old in renames:
            if (heir := self._families.owner(family_key(workflow_id, old))) and heir.key in listed:
                renames[old] = listed[heir.key]
        return renames

    def _runs(self, trouble: Trouble, point: Point, *, after: bool) -> list[tuple[str, Attempt]]:
        """Finished runs next to a point, oldest first, that would have listed the family."""
        attempts = self._store.workflow_attempts(self._branch.name, trouble.workflow_id)
        if after:
            found = attempts.items(
                first=padded(point.seq, point.run_number + 1), descending=True, limit=_MOST_RUNS
            )
        else:
            found = attempts.items(
                last=padded(point.seq, point.run_number - 1), descending=True, limit=_MOST_RUNS
            )
        return [
            (key, attempt)
            for key, attempt in reversed(found.items())
            if attempt.conclusion in ("success", "failure")
            and not attempt.has_broken_workflow
            and attempt.run.event in trouble.events
            and self._branch.holds(int(key.partition("#")[0]))
        ]

    def _listing_at(self, trouble: Trouble, point: Point) -> Listing:
        key = padded(point.seq, point.run_number)
        attempt = self._store.workflow_attempts(self._branch.name, trouble.workflow_id).get(key)
        return self._listing((key, attempt)) if attempt else ()

    def _listing(self, entry: tuple[str, Attempt]) -> Listing:
        key, attempt = entry
        attempts = self._store.workflow_attempts(self._branch.name, attempt.run.workflow_id)
        if attempt.jobs is not None or (attempt := attempts.get(key) or attempt).jobs is not None:
            return attempt.jobs or ()
        try:
            jobs = tuple(job.listed for job in self._ci.jobs(attempt.run.id, attempt.number))
        except Refused:
            return ()
        if jobs:
            attempts.put(key, attempt.model_copy(update={"jobs": jobs}))
        return jobs
