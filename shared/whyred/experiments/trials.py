"""What one run on a temporary branch shows about an incident's cause."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from whyred.incidents.families import shard_of
from whyred.messages.deliveries import JobPayload
from whyred.model.blame import TrialOutcome
from whyred.model.diagnosis import JobDiagnosis
from whyred.model.incident import Incident
from whyred.model.result import Outcome
from whyred.model.run import TRIAL_BRANCH_PREFIX


class TrialVerdict(NamedTuple):
    outcome: TrialOutcome
    reason: str = ""  # why it is undecided


def trial_branch(incident_id: str, number: int) -> str:
    return f"{TRIAL_BRANCH_PREFIX}{incident_id}/{number}"


def incident_of_branch(branch: str) -> str:
    return branch.removeprefix(TRIAL_BRANCH_PREFIX).partition("/")[0]


def watched_jobs(incident: Incident, workflow: str, jobs: Sequence[JobPayload]) -> list[JobPayload]:
    """Return the job that failed first, with all its shards, since a test can move between them."""
    return [job for job in jobs if is_watched_job(incident, workflow, job.name)]


def is_watched_job(incident: Incident, workflow: str, name: str) -> bool:
    return shard_of(name).family == shard_of(incident.sample.job.removeprefix(f"{workflow} / ")).family


def judge_trial(
    incident: Incident,
    jobs: Sequence[JobPayload],
    diagnoses: Mapping[int, JobDiagnosis],
    *,
    is_finished: bool,
) -> TrialVerdict:
    """Judge by the watched jobs, and by the diagnoses of those that did not pass (by job id)."""
    if any(_shows_cause(incident, diagnoses[job.id]) for job in jobs if job.id in diagnoses):
        return TrialVerdict(TrialOutcome.FAILED)
    if not all(job.is_finished for job in jobs) or not (jobs or is_finished):
        return TrialVerdict(TrialOutcome.RUNNING)
    if not jobs or any(job.outcome == Outcome.SKIPPED or _skips_step(job, incident.step) for job in jobs):
        return TrialVerdict(TrialOutcome.UNDECIDED, "the failing step did not run")
    if all(job.outcome == Outcome.PASSED for job in jobs):
        return TrialVerdict(TrialOutcome.PASSED)
    if unread_jobs(jobs, diagnoses):
        return TrialVerdict(TrialOutcome.RUNNING)
    return TrialVerdict(TrialOutcome.UNDECIDED, "the job failed for another reason")


def unread_jobs(jobs: Sequence[JobPayload], diagnoses: Mapping[int, JobDiagnosis]) -> list[JobPayload]:
    """A cancelled job may have timed out, so it is read as well."""
    unsuccessful = (Outcome.FAILED, Outcome.CANCELLED)
    return [
        job for job in jobs if job.is_finished and job.outcome in unsuccessful and job.id not in diagnoses
    ]


def _shows_cause(incident: Incident, diagnosis: JobDiagnosis) -> bool:
    if incident.cause.signature is None:  # all that is known of it is the step
        result = diagnosis.evidence.result
        return (
            not diagnosis.failures
            and result.outcome == Outcome.FAILED
            and result.failed_step == incident.step
        )
    return diagnosis.failure(incident.cause.signature) is not None


def _skips_step(job: JobPayload, name: str | None) -> bool:
    is_skipped = any(step.name == name and step.outcome == Outcome.SKIPPED for step in job.steps)
    return job.outcome == Outcome.PASSED and is_skipped
