"""One recorded repository, and which part of it answers each route."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import count
from operator import attrgetter
from typing import Any
from urllib.parse import unquote
from uuid import UUID

from whyred.adapters.github.payloads import field
from whyred.errors import BadInput
from whyred_cli.recording import Delivery, Recording
from whyred_cli.recording.folder import repository_name
from whyred_cli.standins.github.actions import Actions
from whyred_cli.standins.github.answers import BOT, NEVER, not_found, number_for, user
from whyred_cli.standins.github.code import Code
from whyred_cli.standins.github.history import RecordedHistory
from whyred_cli.standins.github.issues import Issues
from whyred_cli.standins.github.pulls import Pulls
from whyred_cli.standins.github.refs import Refs
from whyred_cli.standins.github.reverts import Reverts
from whyred_cli.standins.github.timeline import read_timeline
from whyred_cli.standins.github.trials import Trials
from whyred_cli.standins.github.webhook_log import DELIVERY_DELAY, WebhookLog
from whyred_cli.standins.server import Json, StandInRequest

DEFAULT_INSTALLATION = 1


class GitHubRoute:
    """In a template, `{name}` is a number and `{name*}` is any text.

    A caller needs any one of `permissions`: to read for GET, and to write for other methods.
    """

    def __init__(self, template: str, target: str, *permissions: str) -> None:
        self.permissions = permissions
        self.name = template.replace("*", "")
        pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[0-9]{1,19})", template)
        self._pattern = re.compile(re.sub(r"\{(\w+)\*\}", r"(?P<\1>.+)", pattern))
        self._numbers = re.findall(r"\{(\w+)\}", template)
        self.target: Callable[[Any], Callable[..., Any]] = attrgetter(target)

    def match(self, line: str) -> Json | None:
        if not (found := self._pattern.fullmatch(line)):
            return None
        return {
            key: int(text) if key in self._numbers else unquote(text)
            for key, text in found.groupdict().items()
        }


def find_route(routes: list[GitHubRoute], method: str, path: str) -> tuple[GitHubRoute, Json]:
    line = f"{method} {path}"
    for route in routes:
        if (arguments := route.match(line)) is not None:
            return route, arguments
    raise not_found()


REPOSITORY_ROUTES = [
    GitHubRoute("GET /", "info"),
    GitHubRoute("GET /actions/runs", "actions.runs", "actions"),
    GitHubRoute("GET /actions/runs/{run_id}", "actions.run", "actions"),
    GitHubRoute("GET /actions/runs/{run_id}/attempts/{attempt}", "actions.run", "actions"),
    GitHubRoute("GET /actions/runs/{run_id}/attempts/{attempt}/jobs", "actions.jobs", "actions"),
    GitHubRoute("GET /actions/runs/{run_id}/jobs", "actions.jobs", "actions"),
    GitHubRoute("GET /actions/runs/{run_id}/artifacts", "actions.artifacts", "actions"),
    GitHubRoute("GET /actions/artifacts/{artifact_id}/zip", "actions.artifact_zip", "actions"),
    GitHubRoute("GET /actions/jobs/{job_id}", "actions.job", "actions"),
    GitHubRoute("GET /actions/jobs/{job_id}/logs", "actions.log", "actions"),
    GitHubRoute("GET /check-runs/{job_id}/annotations", "actions.annotations", "checks"),
    GitHubRoute("GET /actions/workflows", "actions.workflows", "actions"),
    GitHubRoute("GET /actions/workflows/{workflow*}/runs", "actions.runs", "actions"),
    GitHubRoute("GET /actions/workflows/{workflow*}", "actions.workflow", "actions"),
    GitHubRoute("POST /actions/runs/{run_id}/rerun", "trials.rerun_all", "actions"),
    GitHubRoute("POST /actions/runs/{run_id}/rerun-failed-jobs", "trials.rerun_failed_jobs", "actions"),
    GitHubRoute("POST /actions/jobs/{job_id}/rerun", "trials.rerun_job", "actions"),
    GitHubRoute("POST /actions/workflows/{workflow*}/dispatches", "trials.dispatch", "actions"),
    GitHubRoute("GET /commits", "code.commits", "contents"),
    GitHubRoute("GET /commits/{ref*}/pulls", "pulls.for_commit", "pull_requests"),
    GitHubRoute("GET /commits/{ref*}", "code.commit", "contents"),
    GitHubRoute("GET /compare/{basehead*}", "code.compare", "contents"),
    GitHubRoute("GET /branches/{name*}", "code.branch", "contents"),
    GitHubRoute("GET /contents/{path*}", "code.content", "contents"),
    GitHubRoute("GET /git/trees/{ref*}", "code.tree", "contents"),
    GitHubRoute("GET /git/ref/heads/{name*}", "refs.ref", "contents"),
    GitHubRoute("GET /git/matching-refs/heads/{prefix*}", "refs.matching", "contents"),
    GitHubRoute("POST /git/refs", "refs.create", "contents"),
    GitHubRoute("DELETE /git/refs/heads/{name*}", "refs.delete", "contents"),
    GitHubRoute("GET /pulls", "pulls.pulls", "pull_requests"),
    GitHubRoute("GET /pulls/{number}", "pulls.pull", "pull_requests", "contents"),
    GitHubRoute("GET /collaborators/{login*}/permission", "permission"),
    GitHubRoute("GET /issues", "issues.issues", "issues"),
    GitHubRoute("POST /issues", "issues.create", "issues"),
    GitHubRoute("GET /issues/{number}", "issues.issue", "issues"),
    GitHubRoute("PATCH /issues/{number}", "issues.update", "issues", "pull_requests"),
    GitHubRoute("GET /issues/{number}/comments", "issues.comments", "issues", "pull_requests"),
    GitHubRoute("POST /issues/{number}/comments", "issues.create_comment", "issues", "pull_requests"),
    GitHubRoute("PATCH /issues/comments/{comment_id}", "issues.update_comment", "issues", "pull_requests"),
]


class RecordedRepository:
    def __init__(
        self,
        recording: Recording,
        name: str,
        deliveries: list[Delivery],
        webhooks: WebhookLog,
        new_ids: Iterator[int],
    ) -> None:
        self._recording, self._webhooks, self._new_ids = recording, webhooks, new_ids
        self.body = _described(recording.repositories[name])
        self.names: dict[
            str, tuple[datetime, Json]
        ] = {}  # each with its first delivery's time and description
        for delivery in deliveries:
            self.names.setdefault(
                str(repository_name(delivery)), (delivery.at, delivery.payload["repository"])
            )
        stated = (field(delivery.payload, "installation", "id") for delivery in reversed(deliveries))
        self._stated_installation = next((number for number in stated if isinstance(number, int)), None)
        self.installation = self._stated_installation or DEFAULT_INSTALLATION
        runs, jobs = read_timeline(deliveries, self.body)
        pulls = recording.pulls(name)
        self.history = RecordedHistory(
            recording, deliveries, runs, [*pulls.values()], self.body["default_branch"]
        )
        self.actions = Actions(recording, runs, jobs)
        self.code = Code(recording, self.history, self.body)
        self.pulls = Pulls(pulls, runs, self.history, self.code, self.body)
        self.issues = Issues(deliveries, self.pulls, self.body)
        self.refs = Refs(self.history, self._send_webhook)
        self.trials = Trials(recording, self.body, self.actions, self.history, self._send_webhook, new_ids)
        self.reverts = Reverts(self.pulls, self.issues, self.body)

    def name_at(self, now: datetime) -> str:
        known = [name for name, (since, _) in self.names.items() if since <= now]
        return known[-1] if known else next(iter(self.names))

    def called_since(self, name: str) -> datetime:
        return min(
            (at for each, (at, _) in self.names.items() if each.lower() == name.lower()), default=NEVER
        )

    def info(self, request: StandInRequest) -> Json:
        return self._as_of(request.now)

    def permission(self, _: StandInRequest, login: str) -> Json:
        level = "write" if login.lower() in map(str.lower, self._recording.writers) else "read"
        return {"permission": level, "role_name": level, "user": user(login)}

    def _as_of(self, now: datetime) -> Json:
        name = self.name_at(now)
        return (
            self.body if name.lower() == self.body["full_name"].lower() else _described(self.names[name][1])
        )

    def _send_webhook(self, happened: datetime, event: str, payload: Json) -> None:
        context = {"repository": self._as_of(happened), "sender": BOT}
        if self._stated_installation:
            context["installation"] = {"id": self._stated_installation}
        guid = str(UUID(int=next(self._new_ids)))
        self._webhooks.send(Delivery(happened + DELIVERY_DELAY, guid, event, payload | context))


def read_repositories(recording: Recording, webhooks: WebhookLog) -> list[RecordedRepository]:
    deliveries: defaultdict[str, list[Delivery]] = defaultdict(list)
    last_id = 0
    for delivery in recording.deliveries:
        deliveries[recording.last_name(delivery)].append(delivery)
        if isinstance(subject_id := field(delivery.payload, delivery.event, "id"), int):
            last_id = max(last_id, subject_id)
    new_ids = count(last_id + 1)
    try:
        return [
            RecordedRepository(recording, name, deliveries[name], webhooks, new_ids)
            for name in recording.repositories
        ]
    except (TypeError, AttributeError, KeyError) as error:
        raise BadInput(
            f"{recording.folder} holds a payload that is not shaped like GitHub's: {error!r}"
        ) from error


def _described(stated: Json) -> Json:
    """Fill in what a hand-written payload may leave out."""
    name = stated["full_name"]
    owner, _, short_name = name.partition("/")
    addresses = {"html_url": f"https://github.com/{name}", "url": f"https://api.github.com/repos/{name}"}
    defaults = {"id": number_for(name), "name": short_name, "owner": user(owner), "default_branch": "main"}
    return defaults | addresses | stated
