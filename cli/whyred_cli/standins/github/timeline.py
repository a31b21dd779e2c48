"""When each run and job of a recording began and ended, and how it looked in between."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from whyred.clock import timestamp
from whyred_cli.recording import Delivery
from whyred_cli.recording.deliveries import parse_time
from whyred_cli.standins.github.answers import NEVER, number_for
from whyred_cli.standins.server import Json

_UNFINISHED: Json = {"conclusion": None, "completed_at": None}
_NO_RUNNER: Json = dict.fromkeys(("runner_id", "runner_name", "runner_group_id", "runner_group_name"))


@dataclass(slots=True)
class SimulatedJob:
    body: Json
    begins: datetime  # it is queued from here
    starts: datetime = NEVER
    ends: datetime = NEVER
    like: int | None = None  # for a trial, the recorded job whose log and annotations it has
    shift: timedelta = timedelta()  # how much later than that job it ran

    def as_of(self, now: datetime) -> Json:
        return self.body if now >= self.ends else self.running(now) if now >= self.starts else self.queued()

    def queued(self) -> Json:
        # GitHub sets `started_at` while a job still waits.
        waiting: Json = {"status": "queued", "started_at": self.body.get("created_at"), "steps": []}
        return {**self.body, **_UNFINISHED, **waiting, **_NO_RUNNER}

    def running(self, now: datetime) -> Json:
        steps = [_step_as_of(step, now) for step in self.body.get("steps") or []]
        return {**self.body, **_UNFINISHED, "status": "in_progress", "steps": steps}


@dataclass(slots=True)
class SimulatedAttempt:
    body: Json = field(default_factory=dict)
    begins: datetime = NEVER
    ends: datetime = NEVER
    workflow: Json | None = None
    jobs: list[SimulatedJob] = field(default_factory=list)

    def as_of(self, now: datetime) -> Json:
        if now >= self.ends:
            return self.body
        # A run starts with its first job. Where the recording has none, its webhooks say whether it did.
        started = (
            any(job.starts <= now for job in self.jobs) if self.jobs else self.body.get("status") != "queued"
        )
        return {
            **self.body,
            "status": "in_progress" if started else "queued",
            "conclusion": None,
            "updated_at": timestamp(self.begins),
        }


@dataclass(slots=True)
class SimulatedRun:
    id: int
    created: datetime
    attempts: dict[int, SimulatedAttempt]  # in order

    @property
    def body(self) -> Json:
        """Return the first attempt's payload, for the fields that are the same in every attempt."""
        return next(iter(self.attempts.values())).body

    def latest(self, now: datetime) -> SimulatedAttempt | None:
        return next((attempt for attempt in reversed(self.attempts.values()) if attempt.begins <= now), None)


def read_timeline(
    deliveries: Iterable[Delivery], repository: Json
) -> tuple[list[SimulatedRun], dict[int, SimulatedJob]]:
    """Return the runs in order of creation, and the jobs by id. Payloads that name neither are skipped."""
    attempts: dict[tuple[int, int], SimulatedAttempt] = {}
    jobs: dict[int, SimulatedJob] = {}
    for delivery in deliveries:
        body = delivery.payload.get(delivery.event)
        if not isinstance(body, dict) or not isinstance(body.get("id"), int):
            continue
        if delivery.event == "workflow_run":
            _note_run(
                attempts.setdefault((body["id"], _attempt_number(body)), SimulatedAttempt()), body, delivery
            )
        elif delivery.event == "workflow_job" and isinstance(body.get("run_id"), int):
            _note_job(jobs.setdefault(body["id"], SimulatedJob(body, NEVER)), body, delivery.at)
    for _, job in sorted(jobs.items()):
        attempt = attempts.setdefault((job.body["run_id"], _attempt_number(job.body)), SimulatedAttempt())
        attempt.jobs.append(job)
        attempt.begins = min(attempt.begins, job.begins)
    runs: dict[int, SimulatedRun] = {}
    for (run_id, number), attempt in sorted(attempts.items()):
        run = runs.setdefault(run_id, SimulatedRun(run_id, attempt.begins, {}))
        run.attempts[number] = attempt
        run.created = min(run.created, _no_later_than(attempt.body.get("created_at"), attempt.begins))
    ordered = sorted(runs.values(), key=lambda run: (run.created, run.id))
    for position, run in enumerate(ordered, 1):
        _infer_missing_attempts(run, position, repository)
    return ordered, jobs


def _attempt_number(body: Json) -> int:
    number = body.get("run_attempt")
    return number if isinstance(number, int) and number else 1


def _no_later_than(stated: object, limit: datetime) -> datetime:
    return min(parse_time(stated) or limit, limit)


def _note_run(attempt: SimulatedAttempt, body: Json, delivery: Delivery) -> None:
    began = body.get("created_at" if _attempt_number(body) == 1 else "run_started_at")
    attempt.begins = min(attempt.begins, _no_later_than(began, delivery.at))
    attempt.workflow = delivery.payload.get("workflow") or attempt.workflow
    if body.get("status") == "completed":
        attempt.body, attempt.ends = (
            body,
            min(attempt.ends, _no_later_than(body.get("updated_at"), delivery.at)),
        )
    elif attempt.ends is NEVER:
        attempt.body = body


def _note_job(job: SimulatedJob, body: Json, delivered: datetime) -> None:
    job.begins = min(job.begins, _no_later_than(body.get("created_at") or body.get("started_at"), delivered))
    if body.get("status") in ("in_progress", "completed"):
        job.starts = min(job.starts, _no_later_than(body.get("started_at"), delivered))
    if body.get("status") == "completed":
        job.body, job.ends = body, min(job.ends, _no_later_than(body.get("completed_at"), delivered))
    elif job.ends is NEVER and (job.starts is NEVER or body.get("status") == "in_progress"):
        job.body = body


def _step_as_of(step: Json, now: datetime) -> Json:
    if (parse_time(step.get("completed_at")) or NEVER) <= now:
        return step
    started = (parse_time(step.get("started_at")) or NEVER) <= now
    state = {"status": "in_progress"} if started else {"status": "queued", "started_at": None}
    return {**step, "conclusion": None, "completed_at": None, **state}


def _infer_missing_attempts(run: SimulatedRun, position: int, repository: Json) -> None:
    """Make up a payload for each attempt known only from its jobs. It ends with its last job."""
    sibling = next((attempt for attempt in run.attempts.values() if attempt.body), None)
    for number, attempt in run.attempts.items():
        if attempt.body:
            continue
        attempt.ends = max(attempt.begins, *(job.ends for job in attempt.jobs))
        attempt.workflow = sibling.workflow if sibling else None
        seen = [job.body.get("conclusion") for job in attempt.jobs]
        attempt.body = {
            **(sibling.body if sibling else _run_of_job(run, attempt.jobs[0].body, position, repository)),
            "run_attempt": number,
            "status": "completed",
            "conclusion": next((c for c in ("failure", "timed_out", "cancelled") if c in seen), "success"),
            "run_started_at": timestamp(attempt.begins),
            "updated_at": timestamp(attempt.ends),
        }


def _run_of_job(run: SimulatedRun, job: Json, position: int, repository: Json) -> Json:
    name, branch = str(job.get("workflow_name") or "CI"), job.get("head_branch")
    return {
        "id": run.id,
        "name": name,
        "display_title": name,
        "workflow_id": number_for(name),
        "path": f".github/workflows/{name.lower()}.yml",
        "run_number": position,
        "event": "merge_group" if str(branch).startswith("gh-readonly-queue/") else "push",
        "head_branch": branch,
        "head_sha": job.get("head_sha"),
        "head_commit": None,
        "pull_requests": [],
        "repository": repository,
        "head_repository": repository,
        "created_at": timestamp(run.created),
        "url": job.get("run_url"),
        "html_url": f"{repository['html_url']}/actions/runs/{run.id}",
    }
