"""Version 1 of the JSON API: a route for each question and action of the catalogs, and a few of its own.

A function's docstring is its summary in the OpenAPI description.
"""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field, RootModel

from whyred.flakes.service.export import quarantine_list
from whyred.model.base import Model
from whyred.model.repository import Repository
from whyred.oncall.action_catalog import ACTIONS
from whyred.oncall.pages.elements import plain_line
from whyred.oncall.performing import incident_after
from whyred.oncall.questions import logs
from whyred.oncall.questions.catalog import ANY_CASE, QUESTIONS, Offset
from whyred.oncall.questions.incidents import HandledIncident
from whyred.oncall.questions.reader import Answer, Freshness, readers_on
from whyred.oncall.verbs import Action, Parameters, Question
from whyred_functions.api import questions
from whyred_functions.api.exchange import Response, json_response
from whyred_functions.api.grid_view import GridPage, grid_page
from whyred_functions.api.openapi import describe
from whyred_functions.api.routing import Call, Endpoint, Needs, Routes

ROUTES = Routes()

_REPOSITORY = "/api/v1/repos/{owner}/{name}"
# Generated clients are named after these, which is why they differ from the usual `get_VERB`.
_OPERATIONS = {
    "incidents": "list_incidents",
    "flakes": "list_flakes",
    "search": "search_causes",
    "job": "get_job_history",
    "pr": "get_pull",
    "log": "get_diagnosis",
}


class AboutRepositories(Parameters):
    limit: int = Field(100, ge=1, le=200)
    offset: Offset = 0


class ActionOutcome(Model):
    done: str  # in words
    incident: HandledIncident | None  # as it is now
    pending: bool  # the effect shows a few seconds later, once the branch has been derived again


class ListedRepository(Model):
    repository: Repository
    freshness: Freshness
    branches: tuple[str, ...]


class RepositoryList(Model):
    repositories: tuple[ListedRepository, ...]
    total: int


class AboutQuarantine(Parameters):
    format: Annotated[Literal["whyred", "pytorch"], ANY_CASE] = "whyred"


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
    readers = readers_on(call.services)
    page = (
        ListedRepository(
            repository=each.repository, freshness=each.freshness, branches=(*each.branch_names(),)
        )
        for each in readers[asked.offset : asked.offset + asked.limit]
    )
    return RepositoryList(repositories=tuple(page), total=len(readers))


@ROUTES.add(f"{_REPOSITORY}/grid", Needs.READER)
def get_grid(call: Call, asked: questions.AboutGrid) -> GridPage:
    """A branch's commits by its jobs."""
    return grid_page(asked.ask(call.reader), asked.offset)


@ROUTES.add(f"{_REPOSITORY}/jobs/{{job_id}}/log", Needs.READER)
def get_log(call: Call, asked: questions.AboutLog) -> logs.LogPage:
    """Some lines of a failed job's log, and its causes."""
    return asked.page_of(call.reader, logs.job_log(call.reader, str(asked.job_id)))


@ROUTES.add(f"{_REPOSITORY}/quarantine", Needs.ANY_TOKEN, describes=EitherQuarantineList)
def get_quarantine_list(call: Call, asked: AboutQuarantine) -> Response:
    """The tests and jobs in quarantine. Any token may read it."""
    return json_response(quarantine_list(call.reader.store, call.reader.now, asked.format))


def _answer(call: Call, question: Question) -> Answer:
    return question.answer(call.reader)


def _perform(call: Call, action: Action) -> ActionOutcome:
    done = action.perform(call.services, [call.reader], str(call.visitor.name))
    return ActionOutcome(
        done=plain_line(done.line), incident=incident_after(done, call.services), pending=action.is_derived
    )


ROUTES.extend(
    Endpoint(
        "GET",
        f"{_REPOSITORY}/{question.route}",
        Needs.READER,
        question,
        _answer,
        returns=question.answer.__annotations__["return"],
        operation=_OPERATIONS.get(verb, f"get_{verb}".replace("-", "_")),
        summary=question.summary(),
    )
    for verb, question in QUESTIONS.items()
)
ROUTES.extend(
    Endpoint(
        "POST",
        f"{_REPOSITORY}/{action.route}/{verb}",
        Needs.ACTOR,
        action,
        _perform,
        ActionOutcome,
        verb,
        action.summary(),
    )
    for verb, action in ACTIONS.items()
)
