"""Records runs, with every attempt and its jobs."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from whyred.adapters.github.payloads import FAILED, Json, field
from whyred.diagnosis.result import Annotation
from whyred.logs.redaction import plain_text
from whyred_cli.recording.session import PROGRESS, Session, cleaned


@dataclass(frozen=True)
class RecordedAttempt:
    run: Json
    jobs: list[Json]

    @property
    def has_trouble(self) -> bool:
        endings = {self.run["conclusion"], *(job["conclusion"] for job in self.jobs)}
        return not endings.isdisjoint((*FAILED, "cancelled", "startup_failure"))


def is_on_branch(run: Json) -> bool:
    """Return False for runs of pull requests, merge queues and forks, whatever their branch is called."""
    own = field(run, "head_repository", "id") in (None, field(run, "repository", "id"))
    proposed = str(run.get("event")).startswith(("pull_request", "merge_group"))
    return own and not proposed and isinstance(run.get("head_branch"), str)


def is_copy(job: Json) -> bool:
    """A partial re-run copies the other jobs under new ids, with their old times."""
    return bool(job.get("run_attempt", 1) > 1 and (job.get("started_at") or "9") < job["created_at"])


def read_annotations(listed: Iterable[Json]) -> tuple[Annotation, ...]:
    return tuple(
        Annotation(
            level=entry.get("annotation_level") or "notice",
            message=plain_text(entry.get("message") or ""),
            title=plain_text(entry.get("title") or ""),
            path=plain_text(entry.get("path") or ""),
            line=entry.get("start_line"),
        )
        for entry in listed
    )


def record_runs(
    session: Session, since: datetime, until: datetime, branch: str | None
) -> list[RecordedAttempt]:
    """Return every attempt of the runs in the period, oldest run first."""
    listed: dict[int, Json] = {}

    def list_the_rest() -> None:
        oldest = min((datetime.fromisoformat(run["created_at"]) for run in listed.values()), default=until)
        for run in session.repository.runs(created_from=since, created_to=oldest, branch=branch):
            if run["id"] not in listed:
                listed[run["id"]] = cleaned(run)
                session.listener.advance()

    session.listener.stage("Finding runs", None)
    session.patiently(list_the_rest)
    runs = sorted(listed.values(), key=lambda run: (run["created_at"], run["id"]))
    attempts = session.each("Jobs of each run", runs, lambda run: _attempts(session, run))
    return [attempt for of_run in attempts for attempt in of_run]


def _attempts(session: Session, latest: Json) -> list[RecordedAttempt]:
    last = latest.get("run_attempt", 1)
    found = (_attempt(session, latest["id"], n, latest if n == last else None) for n in range(1, last + 1))
    return [attempt for attempt in found if attempt]


def _attempt(session: Session, run_id: int, number: int, listed: Json | None) -> RecordedAttempt | None:
    def fetch() -> Json:
        run = listed or session.patiently(lambda: session.repository.run(run_id, number))
        return {"run": run, "jobs": session.repository.jobs(run_id, number)}

    if listed and listed["status"] != "completed":  # it will change, so it is not kept
        body = cleaned(session.if_allowed("jobs", fetch))
    else:
        body = session.kept(f"{PROGRESS}/attempts/{run_id}-{number}.json", "jobs", fetch)
    return RecordedAttempt(**body) if body else None
