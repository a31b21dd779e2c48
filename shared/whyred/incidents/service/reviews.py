"""Marks what may have changed although no result arrived: time passed, or a person acted."""

from datetime import timedelta

from whyred.config.schema import Thresholds
from whyred.incidents.episodes import may_have_aged
from whyred.incidents.service.directory import FamilyDirectory
from whyred.incidents.service.marks import Mark, Marks
from whyred.incidents.service.renames import remove_deleted_workflows
from whyred.model.repository import Branch
from whyred.ports.ci import Ci
from whyred.store.partitions import Store

_LATELY = timedelta(hours=3)  # routine reviews are hourly, and one may be late


def mark_for_review(
    branch: Branch,
    directory: FamilyDirectory,
    store: Store,
    thresholds: Thresholds,
    ci: Ci,
    marks: Marks,
    *,
    routine: bool,
) -> None:
    now = store.now()
    causes, troubles = store.cause_states(branch.name).query(), store.troubles(branch.name).query()
    if routine and not _has_a_quarantine_expired(store):
        marks.remember(
            Mark(kind="review", name=each.key) for each in causes if may_have_aged(each, thresholds, now)
        )
    else:
        # A failing cause has no episode while it is quarantined, and the quarantine may have been lifted.
        streaks = (streak for trouble in troubles for streak in trouble.streaks)
        failing = [
            Mark(kind="review", name=key, oldest_seq=each.first_bad.seq)
            for each in streaks
            for key in each.keys
        ]
        marks.remember([*failing, *(Mark(kind="review", name=cause.key) for cause in causes)])
    marks.remember(Mark(kind="workflow", name=str(trouble.workflow_id)) for trouble in troubles)
    marks.remember([Mark(kind="incidents", name=branch.name), Mark(kind="streaks", name="")])
    remove_deleted_workflows(troubles, branch, directory, store, ci, marks)


def _has_a_quarantine_expired(store: Store) -> bool:
    now = store.now()
    return any(
        each.expires_at and now - _LATELY < each.expires_at <= now for each in store.quarantines().query()
    )
