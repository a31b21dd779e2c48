"""Tells a job that GitHub stopped at a limit from one that was merely cancelled, without annotations."""

from contextlib import suppress
from datetime import timedelta
from functools import cached_property

from whyred.blame.workflows import WorkflowFile, parse_workflow
from whyred.diagnosis.result import Annotation
from whyred.errors import TryLater
from whyred.ingest import time_limits
from whyred.ingest.results import result_of
from whyred.messages.deliveries import JobPayload
from whyred.model.result import Outcome
from whyred.model.run import Run
from whyred.ports.ci import Ci
from whyred.ports.forge import Forge
from whyred.ports.refusals import Refused
from whyred.runners.service.jobs import jobs_of_newest_runs
from whyred.store.partitions import Store, padded

_EARLIER_COMMITS, _EARLIER_JOBS, _EARLIER_DAYS = 15, 2000, timedelta(days=7)
_NEWER_RUNS = 100
_NEWER_RUNS_LISTED = 3
_MOST_WORKFLOW_FILES = 10
_WORKFLOWS = ".github/workflows/"


class CancelledJob:
    def __init__(self, job: JobPayload, run: Run, store: Store, ci: Ci, forge: Forge) -> None:
        self._job, self._run, self._result = job, run, result_of(job, run)
        self._store, self._ci, self._forge = store, ci, forge

    def inferred_annotation(self) -> Annotation | None:
        """Return what GitHub must have said of it, or None if anything else may have cancelled it."""
        said = self._timeout() if self._job.steps else time_limits.no_runner_annotation(self._job)
        return None if said is None or self._was_replaced() or self._failed_fast() else said

    def _timeout(self) -> Annotation | None:
        result = self._result
        if (minutes := time_limits.minutes_if_whole(result.seconds)) is None:
            return None
        since = result.finished_at - _EARLIER_DAYS
        earlier, _ = jobs_of_newest_runs(
            self._store, since, commits=_EARLIER_COMMITS, jobs=_EARLIER_JOBS, workflow_id=result.workflow_id
        )
        declared = time_limits.declared_limits(self._workflow_files)
        is_limit = time_limits.is_limit(minutes, result, declared, earlier)
        return time_limits.timeout_annotation(minutes) if is_limit else None

    def _was_replaced(self) -> bool:
        """Whether a newer run of its workflow and branch may have cancelled it.

        Only the first of each event can have: a job that outlived that one is not cancelled by its like.
        """
        run, finished_at = self._run, self._result.finished_at
        if not time_limits.may_have_concurrency_group(self._job.name, self._workflow_files.values()):
            return False
        newer = [
            each
            for each in self._store.runs().query(first=padded(run.id + 1), limit=_NEWER_RUNS)
            if (each.workflow_id, each.branch) == (run.workflow_id, run.branch)
            and each.created_at <= finished_at
        ]
        queued_at = self._job.created_at or run.created_at
        first = {each.event: each.created_at for each in reversed(newer) if each.created_at >= queued_at}
        if any(time_limits.may_have_cancelled(at, finished_at) for at in first.values()):
            return True
        # A job with a concurrency group of its own is replaced only once the newer run has got as far.
        namesakes = (
            job.created_at
            for each in newer[:_NEWER_RUNS_LISTED]
            for job in self._jobs_of(each.id, attempt=1)
            if job.name == self._job.name and job.created_at and job.created_at >= queued_at
        )
        return time_limits.may_have_cancelled(min(namesakes, default=None), finished_at)

    def _failed_fast(self) -> bool:
        """Whether the failure of another leg of its matrix may have cancelled it."""
        return any(
            time_limits.may_fail_fast_together(
                self._job.name, other.name, [file for file in self._workflow_files.values() if file]
            )
            for other in self._jobs_of(self._run.id, self._job.run_attempt)
            if other.outcome is Outcome.FAILED
            and time_limits.may_have_cancelled(other.completed_at, self._result.finished_at)
        )

    def _jobs_of(self, run_id: int, attempt: int) -> list[JobPayload]:
        try:
            return self._ci.jobs(run_id, attempt)
        except (Refused, TryLater):
            return []

    @cached_property
    def _workflow_files(self) -> dict[bytes, WorkflowFile | None]:
        """The run's file and the local reusable workflows that the job may be in, by their text."""
        files: dict[bytes, WorkflowFile | None] = {}
        paths = [self._run.path] if self._run.path else []
        for path in paths:  # grows as calls are found
            with suppress(Refused, TryLater):
                text = self._forge.file(path, self._run.sha) or b""
                files[text] = file = parse_workflow(text)
                if file and " / " in self._job.name:
                    called = sorted(each for each in file.calls - {*paths} if each.startswith(_WORKFLOWS))
                    paths += called[: _MOST_WORKFLOW_FILES - len(paths)]
        return files
