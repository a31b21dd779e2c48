"""Version 1 of the JSON API. A function's docstring is its summary in the OpenAPI description."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, RootModel

from whyred.flakes.service.export import quarantine_list
from whyred.model.base import Model
from whyred.model.repository import Repository
from whyred.oncall.questions import flakes, incidents, jobs, logs, runs, search, status, summary, trends
from whyred.oncall.questions.names import parse_since
from whyred.oncall.questions.reader import Freshness, open_readers
from whyred_functions.api import questions
from whyred_functions.api.exchange import Response, json_response
from whyred_functions.api.grid_view import GridPage, grid_page
from whyred_functions.api.openapi import describe
from whyred_functions.api.routing import Call, Needs, Parameters, Routes

ROUTES = Routes()

_REPOSITORY = "/api/v1/repos/{owner}/{name}"


class AboutRepositories(Parameters):
    limit: int = Field(100, ge=1, le=200)
    offset: questions.Offset = 0


class ListedRepository(Model):
    repository: Repository
    freshness: Freshness
    branches: tuple[str, ...]


class RepositoryList(Model):
    repositories: tuple[ListedRepository, ...]
    total: int


class AboutQuarantine(questions.InRepository):
    format: Annotated[Literal["whyred", "pytorch"], BeforeValidator(str.lower)] = "whyred"


class _Entry(Model):
    issue: int
    url: str
    platforms: list[str]


class TestEntry(_Entry):
    test: str
    signatures: list[str]
    reasons: list[str]
    passes: int


class JobEntry(_Entry):
    job: str
    expires_at: datetime | None


class QuarantineList(Model):
    version: int
    generated_at: datetime
    tests: list[TestEntry]
    jobs: list[JobEntry]


class EitherQuarantineList(RootModel[QuarantineList | dict[str, tuple[str, str, list[str]]]]):
    """In PyTorch's form, a test's name maps to its issue's number, address and platforms."""


class Description(RootModel[dict[str, Any]]):
    pass


@ROUTES.add("/api/v1/openapi.json", Needs.READER, describes=Description)
def get_description(call: Call, asked: Parameters) -> Response:
    """This description."""
    return json_response(describe(ROUTES))


@ROUTES.add("/api/v1/repos", Needs.READER)
def list_repositories(call: Call, asked: AboutRepositories) -> RepositoryList:
    """The repositories that whyred has heard from."""
    readers = open_readers(call.services.table, call.services.clock, call.services.config)
    page = (
        ListedRepository(
            repository=each.repository, freshness=each.freshness, branches=(*each.branch_names(),)
        )
        for each in readers[asked.offset : asked.offset + asked.limit]
    )
    return RepositoryList(repositories=tuple(page), total=len(readers))


@ROUTES.add(f"{_REPOSITORY}/status", Needs.READER)
def get_status(call: Call, asked: questions.OnBranch) -> status.Status:
    """Whether a branch is broken, and by what."""
    return status.status(asked.reader(call), asked.branch)


@ROUTES.add(f"{_REPOSITORY}/incidents", Needs.READER)
def list_incidents(call: Call, asked: questions.AboutIncidents) -> incidents.IncidentList:
    """Incidents, newest first."""
    return asked.ask(asked.reader(call))


@ROUTES.add(f"{_REPOSITORY}/incidents/{{id}}", Needs.READER)
def get_incident(call: Call, asked: questions.AboutIncident) -> incidents.IncidentStory:
    """One incident, with its timeline, suspects and excerpt."""
    return incidents.incident_story(asked.reader(call), asked.id)


@ROUTES.add(f"{_REPOSITORY}/grid", Needs.READER)
def get_grid(call: Call, asked: questions.AboutGrid) -> GridPage:
    """A branch's commits by its job families."""
    return grid_page(asked.ask(asked.reader(call)), asked.offset)


@ROUTES.add(f"{_REPOSITORY}/trends", Needs.READER)
def get_trends(call: Call, asked: questions.AboutTrends) -> trends.Trends:
    """Green rate, time to green and causes by category, for each day."""
    return trends.trends(asked.reader(call), asked.branch, days=asked.days)


@ROUTES.add(f"{_REPOSITORY}/flakes", Needs.READER)
def list_flakes(call: Call, asked: questions.AboutFlakes) -> flakes.FlakeList:
    """Flakes, costliest first."""
    return asked.ask(asked.reader(call))


@ROUTES.add(f"{_REPOSITORY}/flakes/{{key}}", Needs.READER)
def get_flake(call: Call, asked: questions.AboutFlake) -> flakes.FlakeHistory:
    """One flake, with the runs in which it showed."""
    return flakes.flake_history(asked.reader(call), asked.key)


@ROUTES.add(f"{_REPOSITORY}/search", Needs.READER)
def search_causes(call: Call, asked: questions.Searching) -> search.SearchAnswer:
    """Past causes, and how they ended."""
    return search.search(asked.reader(call), asked.q, limit=asked.limit)


@ROUTES.add(f"{_REPOSITORY}/history", Needs.READER)
def get_job_history(call: Call, asked: questions.AboutJob) -> jobs.JobHistory:
    """A job family's newest results."""
    return jobs.job_history(asked.reader(call), asked.job, asked.branch, limit=asked.limit)


@ROUTES.add(f"{_REPOSITORY}/jobs/{{job_id}}/log", Needs.READER)
def get_log(call: Call, asked: questions.AboutLog) -> logs.LogPage:
    """Some lines of a failed job's log, and its causes."""
    log = logs.job_log(asked.reader(call), str(asked.job_id))
    return logs.log_page(call.services.blobs, log, first=asked.first, count=asked.count)


@ROUTES.add(f"{_REPOSITORY}/runs/{{run_id}}", Needs.READER)
def get_run(call: Call, asked: questions.AboutRun) -> runs.RunAnswer:
    """What failed in a run, with a verdict on each cause."""
    return runs.run_answer(asked.reader(call), str(asked.run_id), asked.attempt)


@ROUTES.add(f"{_REPOSITORY}/pulls/{{number}}", Needs.READER)
def get_pull(call: Call, asked: questions.AboutPull) -> runs.PullAnswer:
    """What fails on a pull request, and whether that is its fault."""
    return runs.pull_answer(asked.reader(call), str(asked.number))


@ROUTES.add(f"{_REPOSITORY}/commits/{{sha}}", Needs.READER)
def get_commit(call: Call, asked: questions.AboutCommit) -> runs.CommitAnswer:
    """What failed on a commit, and which incidents it began or fixed."""
    return runs.commit_answer(asked.reader(call), asked.sha)


@ROUTES.add(f"{_REPOSITORY}/summary", Needs.READER)
def get_summary(call: Call, asked: questions.AboutPeriod) -> summary.Summary:
    """What to hand over."""
    reader = asked.reader(call)
    return summary.summary(reader, parse_since(asked.since, reader.now), asked.branch)


@ROUTES.add(f"{_REPOSITORY}/quarantine", Needs.ANY_TOKEN, describes=EitherQuarantineList)
def get_quarantine_list(call: Call, asked: AboutQuarantine) -> Response:
    """The tests and jobs in quarantine. Any token may read it."""
    reader = asked.reader(call)
    return json_response(quarantine_list(reader.store, reader.now, asked.format))
