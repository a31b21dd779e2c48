"""Every stored re-run, bisection and revert of a repository, in one list."""

from whyred.blame.sentences import bisection_sentence, revert_sentence
from whyred.experiments.bisection import report_of
from whyred.experiments.reruns import Reason, Rerun
from whyred.experiments.service.records import bisections, reruns, reverts
from whyred.model.experiments import ListedExperiment
from whyred.store.partitions import Store


def recent_experiments(store: Store, limit: int) -> list[ListedExperiment]:
    """Return the newest first, with those that were declined or only planned."""
    entries = [
        ListedExperiment(
            at=each.at,
            kind="rerun",
            subject=f"run {each.run_id}, attempt {each.attempt}",
            state=_state_of(each),
            reason=each.reason,
            by=each.by,
            run_id=each.run_id,
        )
        for each in reruns(store).query(descending=True, limit=limit)
    ]
    entries += [
        ListedExperiment(
            at=each.started_at,
            kind="bisection",
            subject=f"{each.commits[0][:7]}..{each.commits[-1][:7]}",
            state=each.state,
            reason=bisection_sentence(report_of(each)),
            by=each.started_by,
            incident_id=each.incident_id,
        )
        for each in bisections(store).query()
    ]
    entries += [
        ListedExperiment(
            at=each.requested_at,
            kind="revert",
            subject=each.sha[:7],
            state=each.state,
            reason=revert_sentence(each),
            by=each.requested_by,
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
