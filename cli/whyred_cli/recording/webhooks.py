"""The webhooks that GitHub would have sent for what the API shows, each a second after its event."""

import json
import uuid
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from whyred.adapters.github.payloads import Json, field
from whyred.clock import timestamp
from whyred_cli.recording.commits import NO_COMMIT, RecordedPush
from whyred_cli.recording.runs import RecordedAttempt

DELAY = timedelta(seconds=1)


class RecordedWebhook(NamedTuple):
    happened: str
    event: str
    subject: str  # makes its guid the same each time it is recorded
    payload: Json


def delivery_lines(webhooks: Iterable[RecordedWebhook], repository: Json) -> Iterator[bytes]:
    for webhook in sorted(webhooks, key=lambda webhook: datetime.fromisoformat(webhook.happened)):
        name = f"{repository['html_url']} {webhook.event} {webhook.subject} {webhook.payload.get('action')}"
        row = {
            "at": timestamp(datetime.fromisoformat(webhook.happened) + DELAY),
            "guid": str(uuid.uuid5(uuid.NAMESPACE_URL, name)),
            "event": webhook.event,
            "payload": {**webhook.payload, "repository": repository},
        }
        yield json.dumps(row).encode() + b"\n"


def of_push(push: RecordedPush) -> RecordedWebhook:
    run, commits = push.run, [_pushed_commit(commit) for commit in push.commits]
    payload = {
        "ref": f"refs/heads/{run['head_branch']}",
        "before": push.before,
        "after": run["head_sha"],
        "created": push.before == NO_COMMIT,
        "deleted": False,
        "forced": push.forced,
        "commits": commits,
        "head_commit": commits[-1] if commits else run.get("head_commit"),
        "sender": run.get("actor"),
    }
    return RecordedWebhook(run["created_at"], "push", str(run["id"]), payload)


def of_attempt(attempt: RecordedAttempt, workflow: Json | None) -> Iterator[RecordedWebhook]:
    run = attempt.run
    subject, began = f"{run['id']}/{run.get('run_attempt')}", run.get("run_started_at") or run["created_at"]
    context = {"workflow": workflow, "sender": run.get("actor")}
    queued = {**run, "status": "queued", "conclusion": None, "updated_at": began}
    yield RecordedWebhook(
        began, "workflow_run", subject, {"action": "requested", "workflow_run": queued, **context}
    )
    ended = run["updated_at"]
    for job in attempt.jobs:
        action = job["status"] if job["status"] in ("completed", "in_progress") else "queued"
        happened = max(job["created_at"], job.get("completed_at") or "")
        ended = max(ended, happened)
        payload = {"action": action, "workflow_job": job, "sender": run.get("actor")}
        yield RecordedWebhook(happened, "workflow_job", str(job["id"]), payload)
    if run["status"] == "completed":
        yield RecordedWebhook(
            ended, "workflow_run", subject, {"action": "completed", "workflow_run": run, **context}
        )


def of_issue(issue: Json, since: str) -> Iterator[RecordedWebhook]:
    """An issue older than the recording is opened as the recording starts."""
    opened = max(issue["created_at"], since)
    closed = issue.get("closed_at") if issue["state"] == "closed" else None
    if closed and closed < since:
        return
    as_opened = {**issue, "state": "open", "state_reason": None, "closed_at": None, "updated_at": opened}
    subject, author = str(issue["number"]), issue.get("user")
    yield RecordedWebhook(
        opened, "issues", subject, {"action": "opened", "issue": as_opened, "sender": author}
    )
    if closed:
        payload = {"issue": {**issue, "updated_at": closed}, "sender": issue.get("closed_by") or author}
        yield RecordedWebhook(closed, "issues", subject, {"action": "closed", **payload})


def _pushed_commit(commit: Json) -> Json:
    def person(role: str) -> Json:
        named = {key: field(commit, "commit", role, key) for key in ("name", "email")}
        return named | ({"username": login} if (login := field(commit, role, "login")) else {})

    return {
        "id": commit["sha"],
        "tree_id": field(commit, "commit", "tree", "sha"),
        "distinct": True,
        "message": field(commit, "commit", "message"),
        "timestamp": field(commit, "commit", "committer", "date"),
        "url": commit.get("html_url"),
        "author": person("author"),
        "committer": person("committer"),
    }
