"""The CI service of one repository: its runs, jobs and logs.

Every call may raise `TryLater` in an outage, and `Refused` when it is declined for good.
Names and annotations come back redacted; logs and artifacts do not.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple, Protocol

from whyred.diagnosis.result import Annotation
from whyred.messages.deliveries import JobPayload, RunPayload


class Workflow(NamedTuple):
    name: str
    path: str
    is_deleted: bool


class Artifact(NamedTuple):
    id: int
    name: str
    size: int  # bytes
    created_at: datetime | None
    is_expired: bool


class Ci(Protocol):
    def run(self, run_id: int, attempt: int | None = None) -> RunPayload:
        """Return one attempt of a run, by default its latest."""

    def runs(
        self,
        *,
        created_from: datetime,
        created_to: datetime | None = None,
        branch: str | None = None,
        status: str | None = None,
    ) -> Iterator[RunPayload]:
        """Yield the latest attempt of each run created in the period, newest first, fetching as it goes."""

    def jobs(self, run_id: int, attempt: int) -> list[JobPayload]:
        """Return the attempt's jobs, finished or not."""

    def workflow(self, workflow_id: int) -> Workflow: ...

    def annotations(self, job_id: int) -> tuple[Annotation, ...]:
        """Return the job's first annotations, failures before warnings."""

    def log(self, job_id: int) -> Iterator[bytes]:
        """Open the job's log. Reading it raises `TryLater` if the download is cut short."""

    def artifacts(self, run_id: int) -> list[Artifact]:
        """Return the artifacts of all the run's attempts."""

    def artifact_zip(self, artifact_id: int) -> Iterator[bytes]: ...

    def rerun_failed_jobs(self, run_id: int) -> None: ...

    def rerun_job(self, job_id: int) -> None:
        """Run one job again, with the jobs that depend on it."""

    def start_workflow(self, workflow_id: int, branch: str) -> int | None:
        """Run the workflow on the branch's head. Return the run's id, if the service tells it."""
