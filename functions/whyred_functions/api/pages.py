"""The dashboard's pages. A question that has no template of its own is drawn from its page elements."""

import os
import re
import shlex
from pathlib import Path
from typing import Any

from whyred.category import Category
from whyred.errors import BadInput
from whyred.oncall.action_catalog import ACTIONS
from whyred.oncall.offers import BUTTONS, offered_actions
from whyred.oncall.questions import catalog, incidents, logs, runs, status
from whyred.oncall.questions.names import NothingNamed
from whyred.oncall.questions.reader import readers_on
from whyred.oncall.verbs import Parameters, Question
from whyred_functions.api import charts, grid_view, message_preview, questions
from whyred_functions.api.exchange import Response, redirect
from whyred_functions.api.links import REPOSITORY_PAGES, Links
from whyred_functions.api.rendering import marked_line, render
from whyred_functions.api.routing import Call, Endpoint, Needs, Routes

ROUTES = Routes()

_REPOSITORIES_ON_A_PAGE = 20
_OTHER_BRANCHES = 6
_LATELY_ENDED = 5
_HEALTH_ORDER = list(status.Health)


class Paged(Parameters):
    offset: catalog.Offset = 0


class AboutWholeLog(Parameters):
    job_id: catalog.Number


@ROUTES.add("/")
def home(call: Call, asked: Paged) -> Response:
    readers = readers_on(call.services)
    if len(readers) == 1:
        return redirect(Links(readers[0].repository).to())
    shown = [status.status(each) for each in readers[asked.offset : asked.offset + _REPOSITORIES_ON_A_PAGE]]
    shown.sort(key=lambda each: _HEALTH_ORDER.index(each.health))
    context: dict[str, Any] = {"total": len(readers), "offset": asked.offset, "size": _REPOSITORIES_ON_A_PAGE}
    rows = [(each, Links(each.repository)) for each in shown]
    return Response(render("home.html", rows=rows, **_frame(call), **context))


@ROUTES.add(REPOSITORY_PAGES)
def status_page(call: Call, asked: catalog.AskStatus) -> Response:
    reader = call.reader
    answer = asked.answer(reader)
    others = [name for name in reader.branch_names() if name != answer.branch][:_OTHER_BRANCHES]
    ended = incidents.IncidentFilter(state="ended", branch=answer.branch)
    context: dict[str, Any] = {
        "others": [status.status(reader, name) for name in others],
        "ended": incidents.list_incidents(reader, ended, limit=_LATELY_ENDED).incidents,
    }
    return _page("status", call, asked, answer=answer, **context)


@ROUTES.add(f"{REPOSITORY_PAGES}/grid")
def grid_page(call: Call, asked: questions.AboutGrid) -> Response:
    answer = grid_view.grid_page(asked.ask(call.reader), asked.offset)
    size = grid_view.rows_on_a_page(len(answer.commits))
    return _page("grid", call, asked, answer=answer, size=size, branch=answer.branch)


@ROUTES.add(f"{REPOSITORY_PAGES}/incidents")
def incidents_page(call: Call, asked: catalog.AskIncidents) -> Response:
    return _page("incidents", call, asked, answer=asked.answer(call.reader))


@ROUTES.add(f"{REPOSITORY_PAGES}/incidents/{{id}}")
def incident_page(call: Call, asked: catalog.AskIncident) -> Response:
    story = asked.answer(call.reader)
    incident = story.incident
    offered = offered_actions(incident, incident.handling, incident.facts, call.reader.config)
    context: dict[str, Any] = {
        "offers": {offer.button: offer for offer in offered if story.is_followed or offer.button != "reopen"},
        "buttons": BUTTONS,
        "neighbours": [
            each
            for each in incidents.open_incidents(call.reader, incident.branch)
            if story.is_followed and each.id != incident.id and each.kind == incident.kind
        ],
    }
    return _page("incident", call, asked, answer=story, branch=incident.branch, **context)


@ROUTES.add(f"{REPOSITORY_PAGES}/search")
def search_page(call: Call, asked: catalog.AskSearch) -> Response:
    if page := Links(call.reader.repository).named_by(asked.q.strip()):
        return redirect(page)
    try:
        return _page(
            "search", call, asked, answer=asked.answer(call.reader) if asked.q else None, problem=None
        )
    except BadInput as problem:
        return _page("search", call, asked, answer=None, problem=str(problem))


@ROUTES.add(f"{REPOSITORY_PAGES}/flakes")
def flakes_page(call: Call, asked: catalog.AskFlakes) -> Response:
    return _page("flakes", call, asked, answer=asked.answer(call.reader))


@ROUTES.add(f"{REPOSITORY_PAGES}/flakes/{{key}}")
def flake_page(call: Call, asked: catalog.AskFlake) -> Response:
    answer = asked.answer(call.reader)
    can_quarantine = call.reader.config.github.flaky_issues
    return _page(
        "flake",
        call,
        asked,
        answer=answer,
        chart=charts.flake_sightings(answer),
        can_quarantine=can_quarantine,
    )


@ROUTES.add(f"{REPOSITORY_PAGES}/trends")
def trends_page(call: Call, asked: catalog.AskTrends) -> Response:
    answer = asked.answer(call.reader)
    days = charts.since_first_data(answer.days)
    drawn: dict[str, Any] = {
        "green": charts.green_rate(days),
        "waits": charts.time_to_green(days),
        "merges": charts.time_to_merge(days),
        "ejections": charts.ejections(days),
        "causes": charts.causes_by_category(days),
    }
    return _page("trends", call, asked, answer=answer, charted_days=len(days), **drawn)


@ROUTES.add(f"{REPOSITORY_PAGES}/history")
def job_page(call: Call, asked: catalog.AskJob) -> Response:
    return _page("job", call, asked, answer=asked.answer(call.reader))


@ROUTES.add(f"{REPOSITORY_PAGES}/jobs/{{job_id}}/log")
def log_page(call: Call, asked: questions.AboutLog) -> Response:
    log = logs.job_log(call.reader, str(asked.job_id))
    try:
        page = asked.page_of(call.reader, log)
    except NothingNamed as gone:
        return _page("log", call, asked, answer=log, missing=str(gone))
    causes = {failure.line_number for failure in log.failures}
    lines = [
        marked_line(number, text, number in causes) for number, text in enumerate(page.lines, page.first_line)
    ]
    return _page("log", call, asked, answer=page, missing=None, lines=lines)


@ROUTES.add(f"{REPOSITORY_PAGES}/jobs/{{job_id}}/log.txt")
def whole_log(call: Call, asked: AboutWholeLog) -> Response:
    lines = logs.log_lines(call.reader.blobs, logs.job_log(call.reader, str(asked.job_id)))
    command = f"whyred log {asked.job_id} {_target_options(call)} --repo {call.reader.repository.name}"
    return Response(
        (f"{line}\n" for line in lines),
        "text/plain; charset=utf-8",
        headers={"content-disposition": f'attachment; filename="job-{asked.job_id}.log"'},
        advice_if_too_large=f"get it with `{command}`",
    )


@ROUTES.add(f"{REPOSITORY_PAGES}/runs/{{run_id}}")
def run_page(call: Call, asked: catalog.AskRun) -> Response:
    return _page("run", call, asked, answer=asked.answer(call.reader))


@ROUTES.add(f"{REPOSITORY_PAGES}/pulls/{{number}}")
def pull_page(call: Call, asked: catalog.AskPull) -> Response:
    try:
        return _page("pull", call, asked, answer=asked.answer(call.reader))
    except NothingNamed:
        # Many pull requests are known only by the commit that merged them.
        number = runs.pull_number(asked.number)
        return _page(
            "unknown_pull", call, asked, number=number, incidents=runs.incidents_of_pull(call.reader, number)
        )


@ROUTES.add(f"{REPOSITORY_PAGES}/commits/{{sha}}")
def commit_page(call: Call, asked: catalog.AskCommit) -> Response:
    try:
        answer = asked.answer(call.reader)
    except NothingNamed:
        # A suspect can come from a merged branch, where no job ran on it.
        if not re.fullmatch("[0-9a-f]{40,64}", asked.sha):
            raise
        return _page("unknown_commit", call, asked)
    only_branch = answer.branches[0] if len(answer.branches) == 1 else None
    return _page("commit", call, asked, answer=answer, branch=only_branch)


@ROUTES.add(f"{REPOSITORY_PAGES}/slack")
def slack_page(call: Call, asked: Paged) -> Response:
    preview = message_preview.Preview(call.services.table, call.services.clock)
    context: dict[str, Any] = {
        "total": preview.total(),
        "threads": preview.page(asked.offset),
        "size": message_preview.PAGE,
    }
    return _page("slack", call, asked, **context)


def plain_page(call: Call, asked: Question) -> Response:
    return _page("answer", call, asked, elements=list(asked.page(asked.answer(call.reader))), tab=asked.tab)


_WITH_A_TEMPLATE = {route.parameters for route in ROUTES}
ROUTES.extend(
    Endpoint(
        "GET", f"{REPOSITORY_PAGES}/{question.route}", Needs.SESSION, question, plain_page, Response, verb
    )
    for verb, question in catalog.QUESTIONS.items()
    if question not in _WITH_A_TEMPLATE
)


def _page(name: str, call: Call, asked: Parameters, *, branch: str | None = None, **context: Any) -> Response:
    """`branch` is the one that the page is about. The tabs keep it, or else the one in the address."""
    reader, query = call.reader, call.request.query
    chosen = reader.branch_name(query["branch"]) if "branch" in query else None
    if branch in reader.branches and branch != (chosen or reader.branch_name()):
        chosen = branch
    kept = asked.model_dump(exclude_defaults=True, exclude=set(call.in_path)) | {"branch": chosen}
    frame = {
        "asked": asked,
        "here": call.request.path,
        "done": ACTIONS.get(query.get("done", "")),
        "repository": reader.repository,
        "freshness": reader.freshness,
        "branches": reader.branch_names(),
        "chosen_branch": chosen,
        "categories": list(Category),
        "more_tabs": [(each.tab, each.route) for each in catalog.QUESTIONS.values() if each.tab],
        "links": Links(reader.repository, kept),
        "is_replay": message_preview.Preview(call.services.table, call.services.clock).total() is not None,
    }
    return Response(render(f"{name}.html", **_frame(call), **frame, **context))


def _frame(call: Call) -> dict[str, object]:
    return {
        "user": call.visitor.name,
        "form_token": call.visitor.form_token,
        "now": call.services.clock(),
        "target_options": _target_options(call),
    }


def _target_options(call: Call) -> str:
    """Return the options with which a command on this page finds the same data."""
    if folder := getattr(call.services, "folder", None):  # only the local host has one
        return f"--state {shlex.quote(str(Path(folder).resolve()))}"
    return f"--stack {shlex.quote(os.environ.get('WHYRED_STACK', 'NAME'))}"
