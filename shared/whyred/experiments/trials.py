"""What one run on a temporary branch shows about an incident's cause."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from whyred.incidents.families import shard_of, split_leg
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
    """Return the job that failed first, with all its shards, since a test can move between them.

    If it was cancelled, the legs of its matrix that failed stand in for it, as after fail-fast.
    """
    watched = [job for job in jobs if is_watched_job(incident, workflow, job.name)]
    stopped = {split_leg(job.name)[0] for job in watched if job.outcome == Outcome.CANCELLED}
    return watched + [
        job
        for job in jobs
        if job not in watched and job.outcome == Outcome.FAILED and split_leg(job.name)[0] in stopped
    ]


def is_watched_job(incident: Incident, workflow: str, name: str) -> bool:
    return shard_of(name).family == shard_of(incident.sample.job.removeprefix(f"{workflow} / ")).family


def judge_trial(
    incident: Incident,
    jobs: Sequence[JobPayload],
    diagnoses: Mapping[int, JobDiagnosis],
    *,
    is_finished: bool,
    has_passed_test: bool = False,
) -> TrialVerdict:
    """Judge by the watched jobs, and by the diagnoses of those that did not pass (by job id).

    `has_passed_test`: a job failed, but its log shows that the incident's test passed.
    """
    if any(_shows_cause(incident, job, diagnoses[job.id]) for job in jobs if job.id in diagnoses):
        return TrialVerdict(TrialOutcome.FAILED)
    if not all(job.is_finished for job in jobs) or not (jobs or is_finished):
        return TrialVerdict(TrialOutcome.RUNNING)
    if not jobs or any(job.outcome == Outcome.SKIPPED or _skips_step(job, incident.step) for job in jobs):
        return TrialVerdict(TrialOutcome.UNDECIDED, "the failing step did not run")
    if all(job.outcome == Outcome.PASSED for job in jobs):
        return TrialVerdict(TrialOutcome.PASSED)
    if unread_jobs(jobs, diagnoses):
        return TrialVerdict(TrialOutcome.RUNNING)
    if has_passed_test:
        return TrialVerdict(TrialOutcome.PASSED)
    has_failed = any(job.outcome == Outcome.FAILED for job in jobs)
    reason = "the job failed for another reason" if has_failed else "the job was cancelled"
    return TrialVerdict(TrialOutcome.UNDECIDED, reason)


def unread_jobs(jobs: Sequence[JobPayload], diagnoses: Mapping[int, JobDiagnosis]) -> list[JobPayload]:
    """A cancelled job may have timed out, so it is read as well."""
    unsuccessful = (Outcome.FAILED, Outcome.CANCELLED)
    return [
        job for job in jobs if job.is_finished and job.outcome in unsuccessful and job.id not in diagnoses
    ]


def _shows_cause(incident: Incident, job: JobPayload, diagnosis: JobDiagnosis) -> bool:
    if incident.cause.signature is None:  # all that is known of it is the step
        is_same_step = diagnosis.evidence.result.failed_step == incident.step
        return not diagnosis.failures and job.outcome == Outcome.FAILED and is_same_step
    return diagnosis.failure(incident.cause.signature) is not None


def _skips_step(job: JobPayload, name: str | None) -> bool:
    is_skipped = any(step.name == name and step.outcome == Outcome.SKIPPED for step in job.steps)
    return job.outcome == Outcome.PASSED and is_skipped
