"""Every setting with its default."""

from collections.abc import Iterable
from datetime import time
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, Field

from whyred.category import Category
from whyred.config.alerts import AlertSettings, IncidentMatch, SlackId
from whyred.config.experiments import ExperimentSettings
from whyred.config.runners import RunnerSettings
from whyred.config.section import Address, Count, Positive, Section, Text
from whyred.globs import matches_any
from whyred.model.run import TRIAL_BRANCH_PREFIX

if TYPE_CHECKING:
    from whyred.diagnosis.custom import UserRules


def _repository_glob(name: str) -> str:
    if name != "*" and (name.count("/") != 1 or not all(name.split("/"))):
        raise ValueError(f'{name!r} is not "owner/name", "owner/*" or "*"')
    return name


def _time_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f'{name!r} is not a time zone such as "Europe/Berlin"') from None
    return name


Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]


class RepositorySettings(Section):
    name: Annotated[Text, AfterValidator(_repository_glob)]
    branches: tuple[Text, ...] = ()  # none: the default branch
    ignore_jobs: tuple[Text, ...] = ()
    shards: tuple[Text, ...] = ()  # the jobs that match one glob are shards of one job
    not_shards: tuple[Text, ...] = ()  # jobs that are numbered from 0 or 1, yet run different things
    junit_artifacts: tuple[Text, ...] = ()

    def watches(self, branch: str, default_branch: str) -> bool:
        if branch.startswith(TRIAL_BRANCH_PREFIX):
            return False
        return matches_any(branch, self.branches) if self.branches else branch == default_branch

    def ignores(self, workflow: str, job: str) -> bool:
        return matches_any(f"{workflow} / {job}", self.ignore_jobs) or matches_any(job, self.ignore_jobs)


class Thresholds(Section):
    streak: Positive = 2
    window_commits: Positive = 50
    incident_in_a_row: Positive = 2
    incident_families: Positive = 3
    lone_failure_minutes: Positive = 30
    wide_break_jobs: Positive = 20
    relapse_hours: Count = 24
    stale_days: Positive = 7
    flake_evidence: Positive = 3
    queue_entries: Positive = 3
    storm_incidents: Positive = 5
    storm_minutes: Positive = 10


class Route(IncidentMatch):
    """The first route that matches wins."""

    channel: Text


class Digest(Section):
    at: time
    time_zone: Annotated[Text, AfterValidator(_time_zone)] = "UTC"
    days: tuple[Day, ...] = ("mon", "tue", "wed", "thu", "fri")
    channel: Text | None = None


class SlackSettings(Section):
    channel: Text | None = None
    routes: tuple[Route, ...] = ()
    # GitHub login or "org/team" -> Slack user or group id
    people: dict[Text, SlackId] = {}
    on_call: SlackId | None = None
    remind_after_minutes: Positive | None = None
    digest: Digest | None = None
    api_url: Address = "https://slack.com/api"


class GitHubSettings(Section):
    api_url: Address = "https://api.github.com"
    installations: tuple[int, ...] = ()  # none: any installation of a configured repository
    branch_issues: bool = False
    flaky_issues: bool = False
    pull_comments: bool = False
    reruns: bool = False


class Limits(Section):
    flaky_issues_per_day: Count = 10
    reruns_per_day: Count = 20
    green_annotations_per_run: Count = 30
    green_logs_per_day: Count = 200
    unstable_days: Positive = 14
    backfill_days: Count = 3
    reconcile_share: Annotated[float, Field(gt=0, le=1)] = 0.2  # of GitHub's hourly rate limit


class RuleSettings(Section):
    id: Text
    category: Category
    pattern: str
    matches: tuple[str, ...] = ()
    ignores: tuple[str, ...] = ()
    reproduce: str | None = None


class DiagnosisSettings(Section):
    rules: tuple[RuleSettings, ...] = ()
    ignore: tuple[str, ...] = ()

    def compiled(self) -> "UserRules":
        return self._compiled

    @cached_property
    def _compiled(self) -> "UserRules":
        from whyred.diagnosis.custom import UserRule, compile_user_rules

        return compile_user_rules([UserRule(**dict(rule)) for rule in self.rules], self.ignore)


class Config(Section):
    version: Literal[1] = 1
    dashboard_url: Address | None = None
    repositories: tuple[RepositorySettings, ...] = ()
    thresholds: Thresholds = Thresholds()
    slack: SlackSettings = SlackSettings()
    alerts: AlertSettings = AlertSettings()
    github: GitHubSettings = GitHubSettings()
    experiments: ExperimentSettings = ExperimentSettings()
    runners: RunnerSettings = RunnerSettings()
    limits: Limits = Limits()
    diagnosis: DiagnosisSettings = DiagnosisSettings()

    def repository(self, name: str, installation_id: int | None = None) -> RepositorySettings | None:
        """The first entry that matches, or None if the repository or its installation is not served."""
        allowed = self.github.installations
        if allowed and installation_id is not None and installation_id not in allowed:
            return None
        return next((entry for entry in self.repositories if matches_any(name, [entry.name])), None)

    def settings_of(self, *names: str) -> RepositorySettings:
        """By the first name that is configured. A repository that has left the file gets the defaults."""
        return next(filter(None, map(self.repository, names)), None) or RepositorySettings(name="*")

    def serves(self, names: Iterable[str], installation_id: int | None) -> bool:
        return any(self.repository(name, installation_id) for name in names)
