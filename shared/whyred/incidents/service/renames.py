"""Finds out whether a failing family that stopped reporting was renamed, was removed or lost shards."""

from collections.abc import Sequence
from datetime import datetime

from whyred.errors import TryLater
from whyred.incidents.families import family_key
from whyred.incidents.job_changes import JobRemoved, JobRenamed, ListNeeded, WorkflowRuns
from whyred.incidents.service.directory import FamilyDirectory
from whyred.incidents.service.marks import Marks, while_time_lasts
from whyred.incidents.service.timelines import note_results, run_place_in
from whyred.messages.lookups import JobListWanted, JobsListed
from whyred.messages.outbox import Outbox
from whyred.model.family import ResultNote, RunPlace, Trouble
from whyred.model.repository import Branch
from whyred.model.run import Attempt
from whyred.ports.ci import Ci
from whyred.ports.refusals import Refused
from whyred.store.partitions import Store, padded
from whyred.telemetry import logger

_MOST_LATER_RUNS = 10
_MOST_EARLIER_RUNS = 5
_MOST_BEGINNINGS = 5  # runs in which failing families first appeared, newest first
_LIST_AGAIN_SECONDS = (30, 120, 600)  # after that, the next run or the hourly review asks again


def follow_job_changes(
    branch: Branch, directory: FamilyDirectory, store: Store, outbox: Outbox, marks: Marks
) -> None:
    for [mark] in marks.take("workflow", 1):
        workflow_id = int(mark.name)
        if not (troubles := store.troubles(branch.name).query(f"{workflow_id}-")):
            continue
        runs = WorkflowRuns(_runs_around(troubles, branch, store), troubles, directory.rules)
        changes = [(trouble, change) for trouble in troubles for change in runs.decide(trouble)]
        _apply(workflow_id, changes, directory, marks)
        note_results(
            [note for _, note in changes if isinstance(note, ResultNote)], branch.name, store, outbox, marks
        )
        for seq, run_number in sorted(
            {change.run for _, change in changes if isinstance(change, ListNeeded)}
        ):
            outbox.to_download(
                JobListWanted(
                    **outbox.envelope,
                    branch=branch.name,
                    workflow_id=workflow_id,
                    seq=seq,
                    run_number=run_number,
                )
            )


def remove_deleted_workflows(
    troubles: Sequence[Trouble],
    branch: Branch,
    directory: FamilyDirectory,
    store: Store,
    ci: Ci,
    marks: Marks,
) -> None:
    """A workflow whose file is gone has no further run whose jobs could be listed."""
    behind = [trouble for trouble in troubles if trouble.last.seq < branch.head_seq]
    for [workflow_id] in while_time_lasts(sorted({trouble.workflow_id for trouble in behind}), 1, store.now):
        try:
            is_deleted = ci.workflow(workflow_id).is_deleted
        except (Refused, TryLater):  # the next review asks again
            continue
        if is_deleted:
            own = [(each, JobRemoved(store.now())) for each in behind if each.workflow_id == workflow_id]
            _apply(workflow_id, own, directory, marks)


def list_jobs(wanted: JobListWanted, store: Store, ci: Ci, outbox: Outbox) -> None:
    """Store a finished run's job list, and tell the branch's writer."""
    attempts = store.workflow_attempts(wanted.branch, wanted.workflow_id)
    key = padded(wanted.seq, wanted.run_number)
    if (attempt := attempts.get(key)) is None:
        return
    try:
        jobs = attempt.jobs or tuple(job.listed for job in ci.jobs(attempt.run.id, attempt.number))
    except (Refused, TryLater) as error:
        logger.warning("cannot list jobs", run=attempt.run.id, reason=str(error)[:200])
        if isinstance(error, TryLater) and wanted.failed_tries < len(_LIST_AGAIN_SECONDS):
            again = wanted.model_copy(update={"failed_tries": wanted.failed_tries + 1})
            outbox.to_download(again, delay=_LIST_AGAIN_SECONDS[wanted.failed_tries])
        return
    if jobs:
        listed = attempt.model_copy(update={"jobs": jobs})
        attempts.update(key, lambda known: listed if known and known.number == listed.number else None)
        outbox.to_track(
            JobsListed(**outbox.envelope, branch=wanted.branch, workflow_id=wanted.workflow_id), wanted.scope
        )


def _apply(
    workflow_id: int, changes: Sequence[tuple[Trouble, object]], directory: FamilyDirectory, marks: Marks
) -> None:
    renames = [change for _, change in changes if isinstance(change, JobRenamed)]
    removals = {
        trouble.family_key: change.at for trouble, change in changes if isinstance(change, JobRemoved)
    }
    names = (name for rename in renames for name in (rename.old_name, rename.new_name))
    directory.load([*removals, *(family_key(workflow_id, name) for name in names)])
    changed = [directory.rename(workflow_id, rename) for rename in renames]
    changed += [_remove(key, at, directory) for key, at in removals.items()]
    marks.add("family", *filter(None, changed))
    directory.save()


def _remove(key: str, at: datetime, directory: FamilyDirectory) -> str | None:
    family = directory.owner(key)
    if family is None or family.key != key or family.removed_at == at:
        return None
    directory.put(family.model_copy(update={"removed_at": at}))
    return key


def _runs_around(troubles: Sequence[Trouble], branch: Branch, store: Store) -> dict[RunPlace, Attempt]:
    """Return the finished runs that any decision about these families of one workflow can need."""
    attempts = store.workflow_attempts(branch.name, troubles[0].workflow_id)
    oldest_seq, oldest_number = min(trouble.last.run_place for trouble in troubles)
    found = attempts.items(
        first=padded(oldest_seq, oldest_number), descending=True, limit=_MOST_LATER_RUNS + 1
    )
    if len(found) > _MOST_LATER_RUNS:
        found |= attempts.get_many({padded(*trouble.last.run_place) for trouble in troubles} - found.keys())
    beginnings = sorted(
        {trouble.born_red.run_place for trouble in troubles if trouble.born_red}, reverse=True
    )
    for place in beginnings[:_MOST_BEGINNINGS]:
        found |= attempts.items(last=padded(*place), descending=True, limit=_MOST_EARLIER_RUNS + 1)
    runs = {run_place_in(key): attempt for key, attempt in found.items()}
    return {place: attempt for place, attempt in runs.items() if branch.holds(place[0])}
