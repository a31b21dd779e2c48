"""Which re-runs, bisections and reverts did whyred start, decline or only plan?"""

from datetime import datetime

from whyred.experiments.service.listing import recent_experiments
from whyred.model.base import Model
from whyred.oncall.questions.reader import Answer, Reader

MOST_EXPERIMENTS = 200


class ListedExperiment(Model):
    at: datetime
    kind: str  # rerun, bisection or revert
    subject: str
    state: str
    reason: str
    by: str | None = None  # None: whyred decided on it
    run_id: int | None = None
    incident_id: str | None = None
    pull: int | None = None


class ExperimentList(Answer):
    experiments: tuple[ListedExperiment, ...]  # newest first


def list_experiments(reader: Reader, limit: int) -> ExperimentList:
    listed = (ListedExperiment(**entry._asdict()) for entry in recent_experiments(reader.store, limit))
    return ExperimentList(repository=reader.repository, freshness=reader.freshness, experiments=tuple(listed))
