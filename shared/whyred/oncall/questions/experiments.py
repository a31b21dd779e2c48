"""Which re-runs, bisections and reverts did whyred start, decline or only plan?"""

from whyred.experiments.service.listing import recent_experiments
from whyred.model.experiments import ListedExperiment
from whyred.oncall.questions.reader import Answer, Reader

MOST_EXPERIMENTS = 200


class ExperimentList(Answer):
    experiments: tuple[ListedExperiment, ...]  # newest first


def list_experiments(reader: Reader, limit: int) -> ExperimentList:
    listed = recent_experiments(reader.store, limit)
    return ExperimentList(repository=reader.repository, freshness=reader.freshness, experiments=tuple(listed))
