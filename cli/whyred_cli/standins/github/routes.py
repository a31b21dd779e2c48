"""One recorded repository, and which part of it answers each route."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any
from urllib.parse import unquote

from whyred.adapters.github.payloads import field
from whyred_cli.recording import Delivery, Recording
from whyred_cli.standins.github.actions import Actions
from whyred_cli.standins.github.answers import not_found, number_for, user
from whyred_cli.standins.github.code import Code
from whyred_cli.standins.github.history import RecordedHistory
from whyred_cli.standins.github.issues import Issues
from whyred_cli.standins.github.pulls import Pulls
from whyred_cli.standins.github.timeline import read_timeline
from whyred_cli.standins.server import Json, StandInRequest

DEFAULT_INSTALLATION = 1


class GitHubRoute:
    """In a template, `{name}` is a number and `{name*}` is any text."""

    def __init__(self, template: str, target: str) -> None:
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
    GitHubRoute("GET /actions/runs", "actions.runs"),
    GitHubRoute("GET /actions/runs/{run_id}", "actions.run"),
    GitHubRoute("GET /actions/runs/{run_id}/attempts/{attempt}", "actions.run"),
    GitHubRoute("GET /actions/runs/{run_id}/attempts/{attempt}/jobs", "actions.jobs"),
    GitHubRoute("GET /actions/runs/{run_id}/jobs", "actions.jobs"),
    GitHubRoute("GET /actions/runs/{run_id}/artifacts", "actions.artifacts"),
    GitHubRoute("GET /actions/artifacts/{artifact_id}/zip", "actions.artifact_zip"),
    GitHubRoute("GET /actions/jobs/{job_id}", "actions.job"),
    GitHubRoute("GET /actions/jobs/{job_id}/logs", "actions.log"),
    GitHubRoute("GET /check-runs/{job_id}/annotations", "actions.annotations"),
    GitHubRoute("GET /actions/workflows", "actions.workflows"),
    GitHubRoute("GET /actions/workflows/{workflow_id}", "actions.workflow"),
    GitHubRoute("POST /actions/runs/{run_id}/rerun-failed-jobs", "actions.rerun_failed_jobs"),
    GitHubRoute("GET /commits", "code.commits"),
    GitHubRoute("GET /commits/{ref*}/pulls", "pulls.for_commit"),
    GitHubRoute("GET /commits/{ref*}", "code.commit"),
    GitHubRoute("GET /compare/{basehead*}", "code.compare"),
    GitHubRoute("GET /branches/{name*}", "code.branch"),
    GitHubRoute("GET /contents/{path*}", "code.content"),
    GitHubRoute("GET /pulls", "pulls.pulls"),
    GitHubRoute("GET /pulls/{number}", "pulls.pull"),
    GitHubRoute("GET /collaborators/{login*}/permission", "permission"),
    GitHubRoute("GET /issues", "issues.issues"),
    GitHubRoute("POST /issues", "issues.create"),
    GitHubRoute("GET /issues/{number}", "issues.issue"),
    GitHubRoute("PATCH /issues/{number}", "issues.update"),
    GitHubRoute("GET /issues/{number}/comments", "issues.comments"),
    GitHubRoute("POST /issues/{number}/comments", "issues.create_comment"),
    GitHubRoute("PATCH /issues/comments/{comment_id}", "issues.update_comment"),
]


@dataclass
class RecordedRepository:
    recording: Recording
    described: Json
    deliveries: list[Delivery]

    def __post_init__(self) -> None:
        name = self.described["full_name"]
        owner, _, short_name = name.partition("/")
        defaults = {
            "id": number_for(name),
            "name": short_name,
            "owner": user(owner),
            "default_branch": "main",
        }
        self.body = {**defaults, "html_url": f"https://github.com/{name}", **self.described}
        runs, jobs = read_timeline(self.deliveries, self.body)
        pulls = self.recording.pulls(name)
        history = RecordedHistory(
            self.recording, self.deliveries, runs, [*pulls.values()], self.body["default_branch"]
        )
        self.actions = Actions(self.recording, runs, jobs)
        self.code = Code(self.recording, history, self.body)
        self.pulls = Pulls(pulls, runs, history, self.code, self.body)
        self.issues = Issues(self.deliveries, self.pulls, self.body)

    @cached_property
    def installation(self) -> int:
        stated = (field(delivery.payload, "installation", "id") for delivery in reversed(self.deliveries))
        return next((number for number in stated if isinstance(number, int)), DEFAULT_INSTALLATION)

    def info(self, _: StandInRequest) -> Json:
        return self.body

    def permission(self, _: StandInRequest, login: str) -> Json:
        level = "write" if login.lower() in map(str.lower, self.recording.writers) else "read"
        return {"permission": level, "role_name": level, "user": user(login)}
