"""The routes under /actions, and annotations."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from datetime import datetime, timedelta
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
)
from whyred_cli.standins.github.timeline import SimulatedAttempt, SimulatedJob, SimulatedRun
from whyred_cli.standins.server import Json, StandInRequest

RERUN_WITHIN = timedelta(days=30)
RETENTION = timedelta(days=90)
MAX_ATTEMPTS = 51
SECOND = timedelta(seconds=1)
RUN_FILTERS = {"branch": "head_branch", "event": "event", "head_sha": "head_sha"}


class Actions:
    def __init__(self, recording: Recording, runs: list[SimulatedRun], jobs: dict[int, SimulatedJob]) -> None:
        self._recording, self._ordered, self._jobs = recording, runs, jobs
        self._runs = {run.id: run for run in runs}
        self._workflows: dict[int, list[SimulatedRun]] = {}
        for run in runs:
            if isinstance(workflow_id := run.body.get("workflow_id"), int):
                self._workflows.setdefault(workflow_id, []).append(run)
        self._artifacts: dict[int, tuple[Path, datetime]] = {}  # those that a listing has shown
        self._rerun: set[tuple[int, int]] = set()

    def runs(self, request: StandInRequest) -> PagedAnswer:
        now, query = request.now, request.query
        start, end = _span(query["created"]) if "created" in query else (ALWAYS, NEVER)
        first = bisect_left(self._ordered, start, key=_created)
        last = bisect_right(self._ordered, min(end, now), key=_created)
        found = [attempt for run in reversed(self._ordered[first:last]) if (attempt := run.latest(now))]
        for name in RUN_FILTERS.keys() & query.keys():
            found = [attempt for attempt in found if attempt.body.get(RUN_FILTERS[name]) == query[name]]
        if status := query.get("status"):
            found = [a for a in found if status in map(a.as_of(now).get, ("status", "conclusion"))]
        shown = found[:RUN_LISTING_CAP] if query.keys() & {*RUN_FILTERS, "created", "status"} else found
        return PagedAnswer(
            shown, "workflow_runs", lambda attempt: attempt.as_of(now), {"total_count": len(found)}
        )

    def run(self, request: StandInRequest, run_id: int, attempt: int | None = None) -> Json:
        return self._attempt(request.now, run_id, attempt).as_of(request.now)

    def jobs(self, request: StandInRequest, run_id: int, attempt: int | None = None) -> PagedAnswer:
        attempts: Iterable[SimulatedAttempt] = [self._attempt(request.now, run_id, attempt)]
        if attempt is None and request.query.get("filter") == "all":
            attempts = self._runs[run_id].attempts.values()
        jobs = [job for each in attempts for job in each.jobs if job.begins <= request.now]
        return PagedAnswer(jobs, "jobs", lambda job: job.as_of(request.now))

    def job(self, request: StandInRequest, job_id: int) -> Json:
        return self._job(request.now, job_id).as_of(request.now)

    def log(self, request: StandInRequest, job_id: int) -> Download:
        ends = self._job(request.now, job_id).ends
        if request.now - ends > RETENTION:
            raise ApiRefusal(410, "Server Error")  # GitHub's own wording
        if request.now < ends or not self._recording.has_log(job_id):
            raise not_found()
        return Download(lambda: self._recording.log(job_id))

    def annotations(self, request: StandInRequest, job_id: int) -> PagedAnswer:
        ended = request.now >= self._job(request.now, job_id).ends
        return PagedAnswer(self._recording.annotations(job_id) if ended else [])

    def workflows(self, request: StandInRequest) -> PagedAnswer:
        known = [number for number, runs in self._workflows.items() if runs[0].created <= request.now]
        return PagedAnswer(known, "workflows", lambda number: self.workflow(request, number))

    def workflow(self, request: StandInRequest, workflow_id: int) -> Json:
        runs = self._workflows.get(workflow_id, [])
        if not (count := bisect_right(runs, request.now, key=_created)):
            raise not_found()
        last = runs[count - 1]
        stated = next((attempt.workflow for attempt in last.attempts.values() if attempt.workflow), {})
        inferred = {"name": last.body.get("name"), "path": last.body.get("path"), "state": "active"}
        times = dict.fromkeys(("created_at", "updated_at"), timestamp(runs[0].created))
        return {"id": workflow_id, **inferred, **times, **stated}

    def artifacts(self, request: StandInRequest, run_id: int) -> PagedAnswer:
        self._attempt(request.now, run_id, None)
        first = next(iter(self._runs[run_id].attempts.values()))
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

    def rerun_failed_jobs(self, request: StandInRequest, run_id: int) -> Json:
        """Nothing starts: the recording alone says what happened next."""
        if self.run(request, run_id).get("conclusion") == "success":
            raise ApiRefusal(403, "This workflow run cannot be retried")
        now = request.now
        attempt = self._attempt(now, run_id, None)
        number = attempt.body.get("run_attempt", 1)
        if now < attempt.ends or (run_id, number) in self._rerun:
            raise ApiRefusal(403, "This workflow is already running")
        if now - self._runs[run_id].created > RERUN_WITHIN or number >= MAX_ATTEMPTS:
            raise ApiRefusal(403, "This workflow run is too old, or was re-run too often")
        self._rerun.add((run_id, number))
        return {}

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

    def _attempt(self, now: datetime, run_id: int, number: int | None) -> SimulatedAttempt:
        run = self._runs.get(run_id)
        attempt = None if run is None else run.latest(now) if number is None else run.attempts.get(number)
        if attempt is None or attempt.begins > now:
            raise not_found()
        return attempt

    def _job(self, now: datetime, job_id: int) -> SimulatedJob:
        if job_id not in self._jobs or self._jobs[job_id].begins > now:
            raise not_found()
        return self._jobs[job_id]


def _created(run: SimulatedRun) -> datetime:
    return run.created.replace(microsecond=0)


def _span(created: str) -> tuple[datetime, datetime]:
    """GitHub's search syntax for a time. Both ends are included, and a date stands for its whole day."""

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
