"""The commits between an incident's last good result and its first bad one, from the branch's history."""

from typing import NamedTuple

from whyred.model.incident import Incident
from whyred.model.repository import PlacedCommit
from whyred.model.run import Run
from whyred.store.partitions import Store, padded

MAX_COMMITS = 250  # of a longer range, the newest are read
COMMITS_WITHOUT_A_PASS = 10


class CommitRange(NamedTuple):
    commits: list[PlacedCommit]  # newest first
    size: int  # above `len(commits)` if the range is too long to read
    recent: set[str]  # with no known pass: the commits since the workflow's previous run


def commit_range(incident: Incident, run: Run | None, store: Store) -> CommitRange:
    good, bad = incident.last_good, incident.first_bad
    if good and good.seq >= bad.seq:
        return CommitRange([], 0, set())
    commits = store.history(incident.branch).query(
        first=padded(good.seq + 1) if good else None,
        last=padded(bad.seq),
        descending=True,
        limit=MAX_COMMITS if good else COMMITS_WITHOUT_A_PASS,
    ) or [PlacedCommit(sha=bad.sha, branch=incident.branch, seq=bad.seq)]
    if good is None:
        previous = _previous_run(incident, run, store) if run else None
        recent = {each.sha for each in commits if previous is not None and (each.seq or 0) > previous}
        return CommitRange(commits, len(commits), recent)
    branch = store.branches().get(incident.branch) if len(commits) == MAX_COMMITS else None
    size = branch.distance_to_head(good.seq) - branch.distance_to_head(bad.seq) if branch else len(commits)
    return CommitRange(commits, size, set())


def _previous_run(incident: Incident, run: Run, store: Store) -> int | None:
    """Return the `seq` of the workflow's last run before this failure. A later commit added the job."""
    bad, attempts = incident.first_bad, store.workflow_attempts(incident.branch, run.workflow_id)
    earlier = attempts.items(last=padded(bad.seq, bad.run_number - 1), descending=True, limit=1)
    return next((int(key.partition("#")[0]) for key in earlier), None)
