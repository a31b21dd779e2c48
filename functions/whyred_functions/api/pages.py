"""The dashboard's pages."""

import re
from typing import Any

from whyred.addresses import parse_address
from whyred.category import Category
from whyred.oncall.questions import flakes, incidents, jobs, logs, runs, search, status, trends
from whyred.oncall.questions.names import NothingNamed
from whyred.oncall.questions.reader import Reader, open_readers
from whyred_functions.api import charts, grid_view, message_preview, questions
from whyred_functions.api.exchange import Response, redirect
from whyred_functions.api.rendering import Links, marked_line, render
from whyred_functions.api.routing import Call, Needs, Parameters, Routes

ROUTES = Routes()

_REPOSITORY = "/r/{owner}/{name}"
_REPOSITORIES_ON_A_PAGE = 20
_OTHER_BRANCHES = 6
_LATELY_ENDED = 5
_HEALTH_ORDER = list(status.Health)


class Paged(Parameters):
    offset: questions.Offset = 0


class AboutMessages(questions.InRepository):
    offset: questions.Offset = 0


@ROUTES.add("/", Needs.SESSION)
def home(call: Call, asked: Paged) -> Response:
    readers = open_readers(call.services.table, call.services.clock, call.services.config)
    if len(readers) == 1:
        return redirect(Links(readers[0].repository).to())
    shown = [status.status(each) for each in readers[asked.offset : asked.offset + _REPOSITORIES_ON_A_PAGE]]
    shown.sort(key=lambda each: _HEALTH_ORDER.index(each.health))
    context = {"total": len(readers), "offset": asked.offset, "size": _REPOSITORIES_ON_A_PAGE}
    rows = [(each, Links(each.repository)) for each in shown]
    return Response(render("home.html", user=call.user, now=call.services.clock(), rows=rows, **context))


@ROUTES.add(_REPOSITORY)
def status_page(call: Call, asked: questions.OnBranch) -> Response:
    reader = asked.reader(call)
    answer = status.status(reader, asked.branch)
    others = [name for name in reader.branch_names() if name != answer.branch][:_OTHER_BRANCHES]
    ended = incidents.IncidentFilter(state="ended", branch=answer.branch)
    context = {
        "others": [status.status(reader, name) for name in others],
        "ended": incidents.list_incidents(reader, ended, limit=_LATELY_ENDED).incidents,
    }
    return _page("status", call, asked, reader, answer=answer, **context)


@ROUTES.add(f"{_REPOSITORY}/grid")
def grid_page(call: Call, asked: questions.AboutGrid) -> Response:
    reader = asked.reader(call)
    answer = grid_view.grid_page(asked.ask(reader), asked.offset)
    size = grid_view.rows_on_a_page(len(answer.commits))
    return _page("grid", call, asked, reader, answer=answer, marks=grid_view.marks(answer), size=size)


@ROUTES.add(f"{_REPOSITORY}/incidents")
def incidents_page(call: Call, asked: questions.AboutIncidents) -> Response:
    reader = asked.reader(call)
    return _page("incidents", call, asked, reader, answer=asked.ask(reader))


@ROUTES.add(f"{_REPOSITORY}/incidents/{{id}}")
def incident_page(call: Call, asked: questions.AboutIncident) -> Response:
    reader = asked.reader(call)
    return _page("incident", call, asked, reader, answer=incidents.incident_story(reader, asked.id))


@ROUTES.add(f"{_REPOSITORY}/search")
def search_page(call: Call, asked: questions.Searching) -> Response:
    reader = asked.reader(call)
    if page := _page_named(asked.q.strip(), Links(reader.repository)):
        return redirect(page)
    answer = search.search(reader, asked.q, limit=asked.limit) if asked.q.strip() else None
    return _page("search", call, asked, reader, answer=answer)


@ROUTES.add(f"{_REPOSITORY}/flakes")
def flakes_page(call: Call, asked: questions.AboutFlakes) -> Response:
    reader = asked.reader(call)
    return _page("flakes", call, asked, reader, answer=asked.ask(reader))


@ROUTES.add(f"{_REPOSITORY}/flakes/{{key}}")
def flake_page(call: Call, asked: questions.AboutFlake) -> Response:
    reader = asked.reader(call)
    answer = flakes.flake_history(reader, asked.key)
    return _page("flake", call, asked, reader, answer=answer, chart=charts.flake_sightings(answer))


@ROUTES.add(f"{_REPOSITORY}/trends")
def trends_page(call: Call, asked: questions.AboutTrends) -> Response:
    reader = asked.reader(call)
    answer = trends.trends(reader, asked.branch, days=asked.days)
    days = charts.since_first_data(answer.days)
    drawn = {
        "green": charts.green_rate(days),
        "waits": charts.time_to_green(days),
        "causes": charts.causes_by_category(days),
    }
    return _page("trends", call, asked, reader, answer=answer, **drawn)


@ROUTES.add(f"{_REPOSITORY}/history")
def job_page(call: Call, asked: questions.AboutJob) -> Response:
    reader = asked.reader(call)
    answer = jobs.job_history(reader, asked.job, asked.branch, limit=asked.limit)
    return _page("job", call, asked, reader, answer=answer)


@ROUTES.add(f"{_REPOSITORY}/jobs/{{job_id}}/log")
def log_page(call: Call, asked: questions.AboutLog) -> Response:
    reader = asked.reader(call)
    log = logs.job_log(reader, str(asked.job_id))
    try:
        page = logs.log_page(call.services.blobs, log, first=asked.first, count=asked.count)
    except NothingNamed as gone:
        return _page("log", call, asked, reader, answer=log, missing=str(gone))
    causes = {failure.line_number for failure in log.failures}
    lines = [
        marked_line(number, text, number in causes) for number, text in enumerate(page.lines, page.first_line)
    ]
    return _page("log", call, asked, reader, answer=page, missing=None, lines=lines)


@ROUTES.add(f"{_REPOSITORY}/runs/{{run_id}}")
def run_page(call: Call, asked: questions.AboutRun) -> Response:
    reader = asked.reader(call)
    return _page("run", call, asked, reader, answer=runs.run_answer(reader, str(asked.run_id), asked.attempt))


@ROUTES.add(f"{_REPOSITORY}/pulls/{{number}}")
def pull_page(call: Call, asked: questions.AboutPull) -> Response:
    reader = asked.reader(call)
    return _page("pull", call, asked, reader, answer=runs.pull_answer(reader, str(asked.number)))


@ROUTES.add(f"{_REPOSITORY}/commits/{{sha}}")
def commit_page(call: Call, asked: questions.AboutCommit) -> Response:
    reader = asked.reader(call)
    try:
        answer = runs.commit_answer(reader, asked.sha)
    except NothingNamed:
        # A suspect can come from a merged branch, where no job ran on it.
        if not re.fullmatch("[0-9a-f]{40,64}", asked.sha):
            raise
        return _page("unknown_commit", call, asked, reader)
    return _page("commit", call, asked, reader, answer=answer)


@ROUTES.add(f"{_REPOSITORY}/slack")
def slack_page(call: Call, asked: AboutMessages) -> Response:
    preview = message_preview.Preview(call.services.table, call.services.clock)
    context = {"total": preview.total(), "threads": preview.page(asked.offset), "size": message_preview.PAGE}
    return _page("slack", call, asked, asked.reader(call), **context)


def _page_named(text: str, links: Links) -> str | None:
    """The page for `#123`, or for the GitHub address of something in this repository."""
    if re.fullmatch("#[0-9]{1,15}", text):
        return links.to("pulls", text[1:])
    address = parse_address(text)
    if address is None or address.repository.lower() != links.repository.name.lower():
        return None
    if address.job_id:
        return links.to("jobs", address.job_id, "log")
    if address.run_id:
        return links.to("runs", address.run_id, attempt=address.attempt)
    if address.pull:
        return links.to("pulls", address.pull)
    return links.to("commits", address.sha) if address.sha else None


def _page(name: str, call: Call, asked: questions.InRepository, reader: Reader, **context: Any) -> Response:
    chosen = getattr(asked, "branch", None)
    frame = {
        "user": call.user,
        "asked": asked,
        "repository": reader.repository,
        "freshness": reader.freshness,
        "now": reader.now,
        "branches": reader.branch_names(),
        "chosen_branch": reader.branch_name(chosen) if chosen else None,
        "categories": list(Category),
        "links": Links(reader.repository, asked),
        "is_replay": message_preview.Preview(call.services.table, call.services.clock).total() is not None,
    }
    return Response(render(f"{name}.html", **frame, **context))
