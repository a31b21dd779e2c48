"""Builds the incidents that no commit of the branch is behind: a blocked merge queue, a runner, a wait."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from whyred.config.schema import Config
from whyred.model.family import Point
from whyred.model.incident import Ending, Incident, IncidentKind
from whyred.model.repository import Repository
from whyred.model.result import Cause, JobRef
from whyred.model.run import Run


class Occurrence(NamedTuple):
    """One job that failed or waited."""

    job: JobRef
    run: Run
    at: datetime

    @property
    def point(self) -> Point:
        """Its commit need not be on the branch, so it has no place there."""
        run = self.run
        return Point(seq=0, run_number=run.number, sha=run.sha, run_created_at=run.created_at, at=self.at)


def standalone_incident(
    incident_id: str,
    kind: IncidentKind,
    cause: Cause,
    occurrences: Sequence[Occurrence],
    *,
    repository: Repository,
    branch: str,
    subject: str = "",
    now: datetime,
) -> Incident:
    """`occurrences` are oldest first."""
    first, last, key = occurrences[0], occurrences[-1], cause.signature or f"{kind}-{incident_id}"
    return Incident(
        id=incident_id,
        kind=kind,
        subject=subject,
        repository=repository.name,
        branch=branch,
        key=key,
        keys=(key,),
        cause=cause,
        tests=(cause.test,) if cause.test else (),
        jobs=tuple(sorted({each.job.job for each in occurrences})),
        workflows=tuple(sorted({each.run.workflow for each in occurrences})),
        affected=(),
        sample=first.job,
        latest=last.job,
        began=first.point,
        first_bad=first.point,
        last_seen=last.point,
        failures=len(occurrences),
        opened_at=now,
    )


def branch_for(run: Run, config: Config, repository: Repository) -> str:
    """Return the watched branch that a run is for, or else the default branch."""
    branch = run.base_branch(repository.default_branch)
    is_watched = config.settings_of(*repository.names).watches(branch, repository.default_branch)
    return branch if is_watched else repository.default_branch


def ended(incident: Incident, ending: Ending, at: datetime) -> Incident:
    return incident.model_copy(update={"ending": ending, "ended_at": at})
