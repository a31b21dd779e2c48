"""Every stored re-run, bisection and revert of a repository, in one list."""

from datetime import datetime
from typing import Literal, NamedTuple

from whyred.blame.sentences import bisection_sentence, revert_sentence
from whyred.experiments.bisection import report_of
from whyred.experiments.reruns import Reason, Rerun
from whyred.experiments.service.records import bisections, reruns, reverts
from whyred.store.partitions import Store


class ExperimentEntry(NamedTuple):
    at: datetime
    kind: Literal["rerun", "bisection", "revert"]
    subject: str
    state: str
    reason: str
    by: str | None = None  # None: whyred decided on it
    run_id: int | None = None
    incident_id: str | None = None
    pull: int | None = None


def recent_experiments(store: Store, limit: int) -> list[ExperimentEntry]:
    """Return the newest first, with those that were declined or only planned."""
    entries = [
        ExperimentEntry(
            each.at,
            "rerun",
            f"run {each.run_id}, attempt {each.attempt}",
            _state_of(each),
            each.reason,
            each.by,
            run_id=each.run_id,
        )
        for each in reruns(store).query(descending=True, limit=limit)
    ]
    entries += [
        ExperimentEntry(
            each.started_at,
            "bisection",
            f"{each.commits[0][:7]}..{each.commits[-1][:7]}",
            each.state,
            bisection_sentence(report_of(each)),
            each.started_by,
            incident_id=each.incident_id,
        )
        for each in bisections(store).query()
    ]
    entries += [
        ExperimentEntry(
            each.requested_at,
            "revert",
            each.sha[:7],
            each.state,
            revert_sentence(each),
            each.requested_by,
            incident_id=each.incident_id,
            pull=each.pull,
        )
        for each in reverts(store).query()
    ]
    return sorted(entries, key=lambda entry: entry.at, reverse=True)[:limit]


def _state_of(rerun: Rerun) -> str:
    if rerun.reason is Reason.DRY_RUN:
        return "planned"
    if not rerun.reason.allows:
        return "declined"
    return (
        {None: "running", "success": "passed"}.get(rerun.outcome, "failed") if rerun.started else "starting"
    )
