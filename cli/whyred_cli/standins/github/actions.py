"""The routes under /actions, and annotations."""

import re
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable
from datetime import datetime, timedelta
from io import BufferedIOBase, BytesIO
from pathlib import Path

from whyred.adapters.github.repository import RUN_LISTING_CAP
from whyred.clock import timestamp
from whyred_cli.recording import Recording
from whyred_cli.recording.deliveries import parse_time
from whyred_cli.standins.github.answers import (
    ALWAYS,
    NEVER,
    ApiRefusal,
    Download,
    PagedAnswer,
    invalid,
    not_found,
    number_for,
    page_size,
)
from whyred_cli.standins.github.timeline import SimulatedAttempt, SimulatedJob, SimulatedRun
from whyred_cli.standins.server import Json, StandInRequest

RETENTION = timedelta(days=90)
JOBS_TOO_MANY_FOR_A_PAGE = 88  # GitHub then gives up on the listing, every time
SECOND = timedelta(seconds=1)
_LOG_TIME = re.compile(rb"^(\xef\xbb\xbf|)(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?=\.\d+Z )", re.MULTILINE)
RUN_FILTERS = {"branch": "head_branch", "event": "event", "head_sha": "head_sha"}


class Actions:
    def __init__(self, recording: Recording, runs: list[SimulatedRun], jobs: dict[int, SimulatedJob]) -> None:
        self._recording, self._ordered, self.jobs_by_id = recording, runs, jobs
        self.runs_by_id = {run.id: run for run in runs}
        self.runs_by_workflow: dict[int, list[SimulatedRun]] = {}
        for run in runs:
            if isinstance(workflow_id := run.body.get("workflow_id"), int):
                self.runs_by_workflow.setdefault(workflow_id, []).append(run)
        self._artifacts: dict[int, tuple[Path, datetime]] = {}  # those that a listing has shown

    def add(self, run: SimulatedRun) -> None:
        """Add a run that was started through the API, or its attempts if the run exists."""
        self.jobs_by_id |= {job.body["id"]: job for attempt in run.attempts.values() for job in attempt.jobs}
        if run.id in self.runs_by_id:
            self.runs_by_id[run.id].attempts |= run.attempts
            return
        self.runs_by_id[run.id] = run
        for runs in (self._ordered, self.runs_by_workflow[run.body["workflow_id"]]):
            insort(runs, run, key=_created)

    def runs(self, request: StandInRequest, workflow: str | None = None) -> PagedAnswer:
        runs = self.runs_by_workflow[self.workflow(request, workflow)["id"]] if workflow else self._ordered
        now, query = request.now, request.query
        start, end = _span(query["created"]) if "created" in query else (ALWAYS, NEVER)
        first = bisect_left(runs, start, key=_created)
        last = bisect_right(runs, min(end, now), key=_created)
        found = [attempt for run in reversed(runs[first:last]) if (attempt := run.latest(now))]
        for name in RUN_FILTERS.keys() & query.keys():
            found = [attempt for attempt in found if attempt.body.get(RUN_FILTERS[name]) == query[name]]
        if status := query.get("status"):
            found = [a for a in found if status in map(a.as_of(now).get, ("status", "conclusion"))]
        shown = found[:RUN_LISTING_CAP] if query.keys() & {*RUN_FILTERS, "created", "status"} else found
        return PagedAnswer(
            shown, "workflow_runs", lambda attempt: attempt.as_of(now), {"total_count": len(found)}
        )

    def run(self, request: StandInRequest, run_id: int, attempt: int | None = None) -> Json:
        return self.attempt(request.now, run_id, attempt).as_of(request.now)

    def jobs(self, request: StandInRequest, run_id: int, attempt: int | None = None) -> PagedAnswer:
        attempts: Iterable[SimulatedAttempt] = [self.attempt(request.now, run_id, attempt)]
        if attempt is None and request.query.get("filter") == "all":
            attempts = self.runs_by_id[run_id].attempts.values()
        jobs = [job for each in attempts for job in each.jobs if job.begins <= request.now]
        if min(len(jobs), page_size(request)) >= JOBS_TOO_MANY_FOR_A_PAGE:
            raise ApiRefusal(502, "Server Error")
        return PagedAnswer(jobs, "jobs", lambda job: job.as_of(request.now))

    def job(self, request: StandInRequest, job_id: int) -> Json:
        return self._job(request.now, job_id).as_of(request.now)

    def log(self, request: StandInRequest, job_id: int) -> Download:
        job = self._job(request.now, job_id)
        if request.now - job.ends > RETENTION:
            raise ApiRefusal(410, "Server Error")  # GitHub's own wording
        if request.now < job.ends or not self._recording.has_log(job.like or job_id):
            raise not_found()
        return Download(lambda: _shifted(self._recording.log(job.like or job_id), job.shift))

    def annotations(self, request: StandInRequest, job_id: int) -> PagedAnswer:
        job = self._job(request.now, job_id)
        return PagedAnswer(self._recording.annotations(job.like or job_id) if request.now >= job.ends else [])

    def workflows(self, request: StandInRequest) -> PagedAnswer:
        known = [number for number, runs in self.runs_by_workflow.items() if runs[0].created <= request.now]
        return PagedAnswer(known, "workflows", lambda number: self.workflow(request, str(number)))

    def workflow(self, request: StandInRequest, workflow: str) -> Json:
        """Describe the workflow with this id or file name."""
        named = (id_ for id_, runs in self.runs_by_workflow.items() if _file_name(runs[-1]) == workflow)
        workflow_id = int(workflow) if workflow.isdecimal() else next(named, 0)
        runs = self.runs_by_workflow.get(workflow_id, [])
        if not (count := bisect_right(runs, request.now, key=_created)):
            raise not_found()
        last = runs[count - 1]
        stated = next((attempt.workflow for attempt in last.attempts.values() if attempt.workflow), {})
        inferred = {"name": last.body.get("name"), "path": last.body.get("path"), "state": "active"}
        times = dict.fromkeys(("created_at", "updated_at"), timestamp(runs[0].created))
        return {"id": workflow_id, **inferred, **times, **stated}

    def artifacts(self, request: StandInRequest, run_id: int) -> PagedAnswer:
        self.attempt(request.now, run_id)
        first = next(iter(self.runs_by_id[run_id].attempts.values()))
        # A recording does not say which job uploaded what, so all appear when the first job ends.
        uploaded = min([first.ends, *(job.ends for job in first.jobs)])
        paths = self._recording.artifacts(run_id) if uploaded <= request.now else []
        return PagedAnswer(
            [self._artifact(path, run_id, uploaded, request.now) for path in paths], "artifacts"
        )

    def artifact_zip(self, request: StandInRequest, artifact_id: int) -> Download:
        if artifact_id not in self._artifacts:
            raise not_found()
        path, expires = self._artifacts[artifact_id]
        if request.now > expires:
            raise ApiRefusal(410, "Artifact has expired")
        return Download(lambda: path.open("rb"))

    def _artifact(self, path: Path, run_id: int, uploaded: datetime, now: datetime) -> Json:
        artifact_id, expires = number_for(f"{run_id}/{path.stem}"), uploaded + RETENTION
        self._artifacts[artifact_id] = path, expires
        return {
            "id": artifact_id,
            "name": path.stem,
            "size_in_bytes": path.stat().st_size,
            "expired": now > expires,
            "created_at": timestamp(uploaded),
            "updated_at": timestamp(uploaded),
            "expires_at": timestamp(expires),
            "workflow_run": {"id": run_id},
        }

    def attempt(self, now: datetime, run_id: int, number: int | None = None) -> SimulatedAttempt:
        run = self.runs_by_id.get(run_id)
        attempt = None if run is None else run.latest(now) if number is None else run.attempts.get(number)
        if attempt is None or attempt.begins > now:
            raise not_found()
        return attempt

    def _job(self, now: datetime, job_id: int) -> SimulatedJob:
        if job_id not in self.jobs_by_id or self.jobs_by_id[job_id].begins > now:
            raise not_found()
        return self.jobs_by_id[job_id]


def _shifted(log: BufferedIOBase | None, shift: timedelta) -> BufferedIOBase | None:
    """Move a log's timestamps as far as its job's steps were moved."""
    if log is None or not shift:
        return log

    def moved(found: re.Match[bytes]) -> bytes:
        moment = parse_time(found[2].decode())
        return found[1] + timestamp(moment + shift).removesuffix("Z").encode() if moment else found[0]

    with log:
        return BytesIO(_LOG_TIME.sub(moved, log.read()))


def _file_name(run: SimulatedRun) -> str:
    return str(run.body.get("path")).partition("@")[0].rpartition("/")[2]


def _created(run: SimulatedRun) -> datetime:
    return run.created.replace(microsecond=0)


def _span(created: str) -> tuple[datetime, datetime]:
    """Parse GitHub's search syntax for times. Both ends are included, and a date means its whole day."""

    def bounds(text: str) -> tuple[datetime, datetime]:
        if text == "*":
            return ALWAYS, NEVER
        if (moment := parse_time(text)) is None:
            raise invalid("created", f"{text!r} is not an ISO 8601 date or time")
        return moment, moment if "T" in text else moment + timedelta(days=1) - SECOND

    if ".." in created:
        start, _, end = created.partition("..")
        return bounds(start)[0], bounds(end)[1]
    first, last = bounds(created.lstrip("<>="))
    if created.startswith(">"):
        return first if "=" in created else last + SECOND, NEVER
    if created.startswith("<"):
        return ALWAYS, last if "=" in created else first - SECOND
    return first, last
