"""Settings for the runs that whyred starts by itself, and for the reverts that it prepares."""

from whyred.config.section import Count, Positive, Section, Text
from whyred.globs import matches_any


class ExperimentSettings(Section):
    workflows: tuple[Text, ...] = ()  # names of those that whyred may run; none: experiments are off
    confirm: bool = True  # re-run a lone failure on a watched branch
    bisect: bool = True  # False: only when a person asks
    dry_run: bool = False  # record what would be started, and start nothing
    runs_per_day: Count = 40  # for each repository; confirming re-runs and trials together
    trials_per_bisection: Positive = 12
    reverts: bool = False  # people may ask for a draft pull request that reverts a suspect

    def allows(self, workflow: str) -> bool:
        return matches_any(workflow, self.workflows)

    def starts_reruns(self, workflow: str) -> bool:
        """Whether the workflow's lone failures are really run again, so that an answer can be awaited."""
        return self.confirm and not self.dry_run and self.runs_per_day > 0 and self.allows(workflow)
