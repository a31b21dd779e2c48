"""Re-runs and dispatches. A job starts only if `trials.jsonl` says how it ends on that commit."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import Any

import yaml

from whyred.clock import timestamp
from whyred_cli.recording import Recording
from whyred_cli.recording.deliveries import parse_time
from whyred_cli.standins.github.actions import Actions
from whyred_cli.standins.github.answers import BOT, ApiRefusal, json_body
from whyred_cli.standins.github.history import RecordedHistory
from whyred_cli.standins.github.refs import SendWebhook
from whyred_cli.standins.github.timeline import SimulatedAttempt, SimulatedJob, SimulatedRun
from whyred_cli.standins.server import Json, StandInRequest, StandInResponse, json_response

RERUN_WITHIN = timedelta(days=30)
MAX_ATTEMPTS = 51
MAX_INPUTS = 25
_NOT_PASSED = ("failure", "timed_out", "cancelled")
_RUN_ENDS_AFTER = timedelta(seconds=2)  # its last job


class Trials:
    def __init__(
        self,
        recording: Recording,
        repository: Json,
        actions: Actions,
        history: RecordedHistory,
        send: SendWebhook,
        new_ids: Iterator[int],
    ) -> None:
        self._recording, self._repository, self._actions = recording, repository, actions
        self._history, self._send, self._new_ids = history, send, new_ids
        self._rows: defaultdict[tuple[int, str], dict[str, list[int]]] = defaultdict(dict)
        for row in recording.trials:
            if row.like in actions.jobs_by_id:  # the others are another repository's
                self._rows[row.workflow_id, row.sha].setdefault(row.job, []).append(row.like)
        self._used = Counter[tuple[int, str, str]]()
        self._rerun: set[tuple[int, int]] = set()

    def rerun_all(self, request: StandInRequest, run_id: int) -> Json:
        return self._rerun_jobs(request.now, run_id, lambda _: True)

    def rerun_failed_jobs(self, request: StandInRequest, run_id: int) -> Json:
        if self._actions.run(request, run_id).get("conclusion") == "success":
            raise ApiRefusal(403, "This workflow run cannot be retried")
        return self._rerun_jobs(request.now, run_id, lambda job: job.get("conclusion") in _NOT_PASSED)

    def rerun_job(self, request: StandInRequest, job_id: int) -> Json:
        run_id = self._actions.job(request, job_id)["run_id"]
        if all(job.body["id"] != job_id for job in self._actions.attempt(request.now, run_id).jobs):
            raise ApiRefusal(403, "Only jobs from the current attempt can be re-run")
        running = "The workflow run containing this job is already running"
        return self._rerun_jobs(request.now, run_id, lambda job: job["id"] == job_id, running)

    def dispatch(self, request: StandInRequest, workflow: str) -> StandInResponse:
        definition, body, now = self._actions.workflow(request, workflow), json_body(request), request.now
        branch = str(body.get("ref")).removeprefix("refs/heads/")
        if (sha := self._history.head_of(branch, now)) is None:
            raise ApiRefusal(422, f"No ref found for: {body.get('ref')}")
        if definition.get("state") != "active":
            raise ApiRefusal(422, "Cannot trigger a 'workflow_dispatch' on a disabled workflow")
        file = self._recording.content(self._repository["full_name"], str(definition.get("path")))
        _check_inputs(body.get("inputs") or {}, _declared_inputs(file.read_bytes() if file else b""))
        if not (names := self._rows.get((definition["id"], sha))):
            return StandInResponse(204)
        run = self._new_run(definition, branch, sha, now)
        jobs = [self._trial_job(run, name, now) for name in names]
        self._begin(run, definition, jobs, now)
        if not body.get("return_run_details"):
            return StandInResponse(204)
        return json_response(
            {"workflow_run_id": run["id"], "run_url": run["url"], "html_url": run["html_url"]}
        )

    def _rerun_jobs(
        self,
        now: datetime,
        run_id: int,
        is_wanted: Callable[[Json], bool],
        running: str = "This workflow is already running",
    ) -> Json:
        attempt, run = self._actions.attempt(now, run_id), self._actions.runs_by_id[run_id]
        number = attempt.body.get("run_attempt", 1)
        if now < attempt.ends or (run_id, number) in self._rerun:
            raise ApiRefusal(403, running)
        if now - run.created > RERUN_WITHIN or number >= MAX_ATTEMPTS:
            raise ApiRefusal(403, "This workflow run is too old, or was re-run too often")
        self._rerun.add((run_id, number))
        names = self._rows.get((attempt.body.get("workflow_id", 0), attempt.body.get("head_sha", "")), {})
        started = [is_wanted(job.body) and job.body.get("name") in names for job in attempt.jobs]
        if any(started):
            # Numbered past the attempts that the recording still holds, so that none is replaced.
            body = {**attempt.body, "run_attempt": max(run.attempts) + 1, "triggering_actor": BOT}
            jobs = [
                self._trial_job(body, job.body["name"], now) if starts else self._copy(body, job, now)
                for job, starts in zip(attempt.jobs, started, strict=True)
            ]
            self._begin(body, attempt.workflow, jobs, now)
        return {}

    def _new_run(self, definition: Json, branch: str, sha: str, now: datetime) -> Json:
        earlier, run_id = self._actions.runs_by_workflow[definition["id"]], next(self._new_ids)
        return {
            "id": run_id,
            "name": definition.get("name"),
            "display_title": definition.get("name"),
            "workflow_id": definition["id"],
            "path": definition.get("path"),
            "run_number": max(run.body.get("run_number") or 0 for run in earlier) + 1,
            "run_attempt": 1,
            "event": "workflow_dispatch",
            "head_branch": branch,
            "head_sha": sha,
            "head_commit": self._history.described.get(sha),
            "pull_requests": [],
            "repository": self._repository,
            "head_repository": self._repository,
            "actor": BOT,
            "triggering_actor": BOT,
            "created_at": timestamp(now),
            "url": f"{self._repository['url']}/actions/runs/{run_id}",
            "html_url": f"{self._repository['html_url']}/actions/runs/{run_id}",
        }

    def _trial_job(self, run: Json, name: str, now: datetime) -> SimulatedJob:
        key = run["workflow_id"], run["head_sha"], name
        rows = self._rows[key[:2]][name]
        like = self._actions.jobs_by_id[rows[min(self._used[key], len(rows) - 1)]]
        self._used[key] += 1
        now = now.replace(microsecond=0)
        shift = now - like.starts.replace(microsecond=0)
        ends = max(like.ends + shift, now)
        steps = [step | _shifted_times(step, shift) for step in like.body.get("steps") or []]
        times = {"started_at": timestamp(now), "completed_at": timestamp(ends)}
        body = {**like.body, **self._identity(run, now), "name": name, "steps": steps, **times}
        return SimulatedJob(body, now, now, ends, like=like.body["id"], shift=shift)

    def _copy(self, run: Json, job: SimulatedJob, now: datetime) -> SimulatedJob:
        """GitHub copies the jobs that a re-run leaves alone, with their old times and no log."""
        return SimulatedJob({**job.body, **self._identity(run, now)}, now, now, now)

    def _identity(self, run: Json, now: datetime) -> Json:
        job_id, api = next(self._new_ids), self._repository["url"]
        return {
            "id": job_id,
            "run_id": run["id"],
            "run_attempt": run["run_attempt"],
            "run_url": run.get("url"),
            "workflow_name": run.get("name"),
            "head_sha": run["head_sha"],
            "head_branch": run.get("head_branch"),
            "created_at": timestamp(now),
            "url": f"{api}/actions/jobs/{job_id}",
            "check_run_url": f"{api}/check-runs/{job_id}",
            "html_url": f"{run.get('html_url')}/job/{job_id}",
        }

    def _begin(self, run: Json, workflow: Json | None, jobs: list[SimulatedJob], now: datetime) -> None:
        ends, seen = (
            max(job.ends for job in jobs) + _RUN_ENDS_AFTER,
            [job.body.get("conclusion") for job in jobs],
        )
        outcome = {
            "status": "completed",
            "conclusion": next((c for c in _NOT_PASSED if c in seen), "success"),
        }
        body = {**run, **outcome, "run_started_at": timestamp(now), "updated_at": timestamp(ends)}
        attempt = SimulatedAttempt(body, now, ends, workflow, jobs)
        self._actions.add(SimulatedRun(run["id"], now, {run["run_attempt"]: attempt}))

        def announce(moment: datetime, action: str, state: Json) -> None:
            self._send(
                moment, "workflow_run", {"action": action, "workflow_run": state, "workflow": workflow}
            )

        if run["run_attempt"] == 1:  # GitHub sends no `requested` for a re-run
            announce(now, "requested", attempt.as_of(now) | {"status": "queued"})
        announce(now, "in_progress", attempt.as_of(now))
        for job in jobs:
            states = [(now, job.queued()), (now, job.running(now))] if job.like else []
            for moment, state in (*states, (job.ends, job.body)):
                self._send(moment, "workflow_job", {"action": state["status"], "workflow_job": state})
        announce(ends, "completed", body)


def _shifted_times(step: Json, shift: timedelta) -> Json:
    keys = ("started_at", "completed_at")
    return {key: timestamp(moment + shift) for key in keys if (moment := parse_time(step.get(key)))}


def _declared_inputs(workflow_file: bytes) -> dict[str, Any]:
    try:
        # The base loader keeps `on` a string; YAML 1.1 would make it `true`.
        triggers = yaml.load(workflow_file, yaml.BaseLoader)["on"]
    except (yaml.YAMLError, TypeError, KeyError):
        triggers = []
    if "workflow_dispatch" not in ([triggers] if isinstance(triggers, str) else triggers):
        raise ApiRefusal(422, "Workflow does not have 'workflow_dispatch' trigger")
    settings = triggers["workflow_dispatch"] if isinstance(triggers, dict) else None
    inputs = settings.get("inputs") if isinstance(settings, dict) else None
    return inputs if isinstance(inputs, dict) else {}


def _check_inputs(given: object, declared: dict[str, Any]) -> None:
    if not isinstance(given, dict) or len(given) > MAX_INPUTS:
        raise ApiRefusal(422, f"inputs must be an object of at most {MAX_INPUTS} properties")
    if unexpected := sorted(given.keys() - declared.keys()):
        raise ApiRefusal(422, f"Unexpected inputs provided: {unexpected}")
    for name, rules in declared.items():
        if (
            isinstance(rules, dict)
            and rules.get("required") == "true"
            and not ("default" in rules or name in given)
        ):
            raise ApiRefusal(422, f"Required input '{name}' not provided")
