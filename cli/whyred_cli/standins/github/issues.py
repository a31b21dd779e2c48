"""Issues and comments: those written through the API, and those that a recording's webhooks tell of."""

import json
from collections import defaultdict, deque
from datetime import datetime
from typing import Any

from whyred.adapters.github.payloads import field
from whyred.clock import timestamp
from whyred_cli.recording import Delivery
from whyred_cli.recording.deliveries import parse_time
from whyred_cli.standins.github.answers import (
    ALWAYS,
    BOT,
    ApiRefusal,
    PagedAnswer,
    invalid,
    not_found,
    number_for,
)
from whyred_cli.standins.github.pulls import Pulls
from whyred_cli.standins.server import Json, StandInRequest

LIMITS = {"title": 256, "body": 65_536, "label": 50}
STATE_REASONS = (None, "completed", "not_planned", "duplicate", "reopened")
SUBJECTS = {"issues": "issue", "issue_comment": "comment"}


class Issues:
    def __init__(self, deliveries: list[Delivery], pulls: Pulls, repository: Json) -> None:
        self._pulls, self._repository = pulls, repository
        self._issues: dict[int, Json] = {}
        self._deleted: set[int] = set()
        self._comments: defaultdict[int, dict[int, Json]] = defaultdict(dict)
        self._issue_of_comment: dict[int, int] = {}
        self._events = deque(_in_order_of_happening(deliveries))
        # Issues and pull requests share their numbers, and the recording's are taken in advance.
        self._last_number = max([pulls.last_number, *(d.payload["issue"]["number"] for _, d in self._events)])

    def take_number(self) -> int:
        self._last_number += 1
        return self._last_number

    def as_of(self, now: datetime) -> dict[int, Json]:
        while self._events and self._events[0][0] <= now:
            self._apply(self._events.popleft()[1])
        return self._issues

    def comments_on(self, number: int, now: datetime) -> list[Json]:
        self.as_of(now)
        return list(self._comments[number].values())

    def issue(self, request: StandInRequest, number: int) -> Json:
        if number in self.as_of(request.now):
            return {**self._issues[number], "comments": len(self._comments[number])}
        if number in self._deleted:
            raise ApiRefusal(410, "This issue was deleted")
        return _as_issue(self._pulls.pull(request, number))

    def issues(self, request: StandInRequest) -> PagedAnswer:
        query = request.query
        pulls = {number: _as_issue(pull) for number, pull in self._pulls.existing(request.now).items()}
        found = [
            issue
            for _, issue in sorted((pulls | self.as_of(request.now)).items(), reverse=True)
            if query.get("state", "open") in ("all", issue.get("state"))
        ]
        return PagedAnswer(_updated_since(found, request))

    def create(self, request: StandInRequest) -> Json:
        if self._repository.get("has_issues") is False:
            raise ApiRefusal(410, "Issues has been disabled in this repository.")
        fields = _checked(request, required="title")
        number = self.take_number()
        link = f"{self._repository['html_url']}/issues/{number}"
        empty: Json = {"body": None, "labels": [], "assignees": [], "closed_at": None, "state_reason": None}
        self._issues[number] = {**_authored(number_for(link), link, request.now), **empty, **fields}
        self._issues[number] |= {"number": number, "state": "open", "locked": False}
        return self.issue(request, number)

    def update(self, request: StandInRequest, number: int) -> Json:
        issue, fields, now = self.issue(request, number), _checked(request), timestamp(request.now)
        if fields.get("state", issue["state"]) != issue["state"]:
            closed = fields["state"] == "closed"
            issue |= {"closed_at": now if closed else None, "closed_by": BOT if closed else None}
            issue["state_reason"] = "completed" if closed else "reopened"
        self._issues[number] = {**issue, **fields, "updated_at": now}
        return self._issues[number]

    def comments(self, request: StandInRequest, number: int) -> PagedAnswer:
        self.issue(request, number)
        return PagedAnswer(_updated_since(self.comments_on(number, request.now), request))

    def create_comment(self, request: StandInRequest, number: int) -> Json:
        issue, body = self.issue(request, number), _checked(request, required="body")["body"]
        if issue.get("locked"):
            raise ApiRefusal(403, "Unable to create comment because issue is locked.")
        comment_id = 9_000_000_000 + len(self._issue_of_comment)
        link = f"{issue.get('html_url')}#issuecomment-{comment_id}"
        comment = {**_authored(comment_id, link, request.now), "body": body}
        self._comments[number][comment_id], self._issue_of_comment[comment_id] = comment, number
        if number in self._issues:
            self._issues[number]["updated_at"] = comment["updated_at"]
        return comment

    def update_comment(self, request: StandInRequest, comment_id: int) -> Json:
        self.as_of(request.now)
        if (comment := self._comments[self._issue_of_comment.get(comment_id, 0)].get(comment_id)) is None:
            raise not_found()
        comment |= {"body": _checked(request, required="body")["body"], "updated_at": timestamp(request.now)}
        return comment

    def _apply(self, delivery: Delivery) -> None:
        number, action = delivery.payload["issue"]["number"], delivery.payload.get("action")
        if delivery.event == "issue_comment":
            comment = dict(delivery.payload["comment"])
            self._comments[number][comment["id"]], self._issue_of_comment[comment["id"]] = comment, number
            if action == "deleted":
                del self._comments[number][comment["id"]]
        elif action in ("deleted", "transferred"):
            self._issues.pop(number, None)
            self._deleted.add(number)
        else:
            self._issues[number] = {"state": "open", **delivery.payload["issue"]}


def _in_order_of_happening(deliveries: list[Delivery]) -> list[tuple[datetime, Delivery]]:
    events: dict[tuple[str, Any], tuple[datetime, Delivery]] = {}
    stated_before = set()
    for delivery in deliveries:
        subject = delivery.payload.get(SUBJECTS.get(delivery.event, ""))
        if not isinstance(subject, dict) or not isinstance(field(delivery.payload, "issue", "number"), int):
            continue
        action, stated = delivery.payload.get("action"), subject.get("updated_at")
        state = delivery.event, delivery.payload["issue"]["number"], stated
        # Some actions leave `updated_at` as it was; only their arrival dates them.
        dated = state not in stated_before or action in ("opened", "created")
        stated_before.add(state)
        at = min(parse_time(stated) or delivery.at, delivery.at) if dated else delivery.at
        events.setdefault((delivery.guid, str(action)), (at, delivery))
    return sorted(events.values(), key=lambda event: (event[0], event[1].payload.get("action") != "opened"))


def _as_issue(pull: Json) -> Json:
    shared = (
        "id",
        "number",
        "title",
        "body",
        "user",
        "html_url",
        "created_at",
        "updated_at",
        "closed_at",
    )
    issue = {key: pull.get(key) for key in shared} | {"state": pull.get("state", "open")}
    issue["locked"] = bool(pull.get("locked"))
    return {**issue, "labels": pull.get("labels", []), "pull_request": {"html_url": pull.get("html_url")}}


def _authored(identifier: int, link: str, now: datetime) -> Json:
    times = dict.fromkeys(("created_at", "updated_at"), timestamp(now))
    return {"id": identifier, "html_url": link, "user": BOT, "author_association": "NONE", **times}


def _updated_since(items: list[Json], request: StandInRequest) -> list[Json]:
    if (since := parse_time(request.query["since"]) if "since" in request.query else ALWAYS) is None:
        raise invalid("since", "since is not an ISO 8601 time")
    return [item for item in items if (parse_time(item.get("updated_at")) or ALWAYS) >= since]


def _checked(request: StandInRequest, required: str | None = None) -> Json:
    given = json.loads(request.body or "{}")
    fields = {key: given[key] for key in ("title", "body", "state", "state_reason", "labels") if key in given}
    for key in ("title", "body"):
        if (key == required or (key == "title" and key in given)) and not str(given.get(key) or "").strip():
            raise invalid(key, f"{key} cannot be blank")
        _check_text(key, given.get(key) or "")
    if given.get("state", "open") not in ("open", "closed") or given.get("state_reason") not in STATE_REASONS:
        raise invalid("state", "state or state_reason is not one of the allowed values")
    if "labels" in fields:
        if not isinstance(fields["labels"], list):
            raise invalid("labels", "labels is not an array")
        names = [_check_text("label", field(label, "name") or label) for label in fields["labels"]]
        fields["labels"] = [{"id": number_for(name), "name": name, "color": "ededed"} for name in names]
    return fields


def _check_text(key: str, value: object) -> str:
    if not isinstance(value, str):
        raise invalid(key, f"{key} is not a string")
    if len(value) > LIMITS[key]:
        raise invalid(key, f"{key} is too long (maximum is {LIMITS[key]} characters)")
    return value
