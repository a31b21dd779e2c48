"""The `Ci` port on GitHub Actions."""

from collections.abc import Callable, Iterator
from datetime import datetime

from whyred.adapters.github.messages import annotations_of, job_of, name_text, run_of
from whyred.adapters.github.repository import RepositoryApi
from whyred.diagnosis.result import Annotation
from whyred.messages.deliveries import JobPayload, RunPayload
from whyred.ports.ci import Artifact, Workflow


class GitHubActions:
    def __init__(self, api: Callable[[], RepositoryApi]) -> None:
        self._api = api

    def run(self, run_id: int, attempt: int | None = None) -> RunPayload:
        return run_of(self._api().run(run_id, attempt))

    def runs(
        self,
        *,
        created_from: datetime,
        created_to: datetime | None = None,
        branch: str | None = None,
        status: str | None = None,
    ) -> Iterator[RunPayload]:
        listed = self._api().runs(
            created_from=created_from, created_to=created_to, branch=branch, status=status
        )
        return map(run_of, listed)

    def jobs(self, run_id: int, attempt: int) -> list[JobPayload]:
        return [job_of(job) for job in self._api().jobs(run_id, attempt)]

    def workflow(self, workflow_id: int) -> Workflow:
        workflow = self._api().workflow(workflow_id)
        return Workflow(
            name=name_text(workflow["name"]),
            path=workflow.get("path") or "",
            is_deleted=workflow.get("state") == "deleted",
        )

    def annotations(self, job_id: int) -> tuple[Annotation, ...]:
        return annotations_of(self._api().annotations(job_id))

    def log(self, job_id: int) -> Iterator[bytes]:
        return self._api().log(job_id)

    def artifacts(self, run_id: int) -> list[Artifact]:
        return [
            Artifact(
                id=artifact["id"],
                name=artifact["name"],
                size=artifact.get("size_in_bytes", 0),
                created_at=datetime.fromisoformat(at) if (at := artifact.get("created_at")) else None,
                is_expired=bool(artifact.get("expired")),
            )
            for artifact in self._api().artifacts(run_id)
        ]

    def artifact_zip(self, artifact_id: int) -> Iterator[bytes]:
        return self._api().artifact_zip(artifact_id)

    def rerun_failed_jobs(self, run_id: int) -> None:
        self._api().rerun_failed_jobs(run_id)

    def rerun_job(self, job_id: int) -> None:
        self._api().rerun_job(job_id)

    def start_workflow(self, workflow_id: int, branch: str) -> int | None:
        return self._api().dispatch(workflow_id, branch).get("workflow_run_id")
