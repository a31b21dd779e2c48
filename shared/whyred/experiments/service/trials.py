"""Starts one trial, follows it, and deletes its branch."""

from dataclasses import dataclass
from datetime import timedelta

from whyred.errors import TryLater
from whyred.experiments.trials import is_watched_job, judge_trial, unread_jobs, watched_jobs
from whyred.logs.service.job_logs import JobLogs
from whyred.messages.deliveries import JobCompleted, JobPayload, RunPayload
from whyred.messages.outbox import Outbox
from whyred.model.blame import TrialOutcome
from whyred.model.experiments import StoredTrial
from whyred.model.incident import Incident
from whyred.model.run import Run
from whyred.ports.ci import Ci
from whyred.ports.forge import Forge
from whyred.ports.refusals import NotFound, Refused
from whyred.store.partitions import Store, padded
from whyred.telemetry import logger
from whyred.wording import one_line

LISTED_WITHIN = timedelta(minutes=2)  # a run that is not listed by then was never started
STARTS_WITHIN = timedelta(minutes=10)  # after GitHub accepted the call
READ_WITHIN = timedelta(minutes=15)  # after its job ended
_WEBHOOK_DELAY = timedelta(minutes=2)
_CLOCK_SKEW = timedelta(minutes=5)


@dataclass(frozen=True)
class TrialRunner:
    incident: Incident
    run: Run  # in which the incident first failed
    store: Store
    ci: Ci
    forge: Forge
    logs: JobLogs
    outbox: Outbox

    def needs_dispatch(self, trial: StoredTrial) -> bool:
        """After a call that got no answer, wait until its run would be listed: no run is started twice."""
        if trial.outcome != TrialOutcome.RUNNING or trial.is_accepted:
            return False
        return trial.dispatched_at is None or self.store.now() - trial.dispatched_at >= LISTED_WITHIN

    def dispatch(self, trial: StoredTrial) -> StoredTrial:
        """Raises `Refused` if whyred may not create the branch or start the workflow."""
        self.forge.create_branch(trial.branch, trial.sha)
        run_id = self.ci.start_workflow(self.run.workflow_id, trial.branch)
        return trial.model_copy(update={"is_accepted": True, "run_id": run_id})

    def follow(self, trial: StoredTrial) -> StoredTrial:
        """Return the trial with its run and its outcome, as far as GitHub shows them."""
        if trial.dispatched_at is None:
            return trial
        run = self._run_of(trial)
        if run is None:
            is_late = trial.is_accepted and self.store.now() - trial.dispatched_at >= STARTS_WITHIN
            return undecided(trial, "the workflow did not start") if is_late else trial
        trial = trial.model_copy(update={"is_accepted": True, "run_id": run.id})
        jobs = watched_jobs(self.incident, self.run.workflow, self.ci.jobs(run.id, 1))
        stored = self.store.diagnoses().get_many(padded(job.id) for job in jobs if job.is_finished)
        diagnoses = {diagnosis.evidence.result.job_id: diagnosis for diagnosis in stored.values()}
        has_passed_test = any(self._has_passed_test(job) for job in jobs if job.id in diagnoses)
        verdict = judge_trial(
            self.incident, jobs, diagnoses, is_finished=run.is_finished, has_passed_test=has_passed_test
        )
        for job in unread_jobs(jobs, diagnoses) if verdict.outcome == TrialOutcome.RUNNING else ():
            waited = self.store.now() - (job.completed_at or run.updated_at)
            if waited >= READ_WITHIN:
                return undecided(trial, "the job's log could not be read")
            # Its webhook was lost. Once only: what comes of the message leads back here.
            if waited >= _WEBHOOK_DELAY and job.id not in trial.resent_jobs:
                self.outbox.to_download(JobCompleted(**self.outbox.envelope, job=job))
                trial = trial.model_copy(update={"resent_jobs": (*trial.resent_jobs, job.id)})
        return trial.model_copy(update=verdict._asdict())

    def _has_passed_test(self, job: JobPayload) -> bool:
        """Another leg's pass says nothing: the failure may be this one's alone."""
        cause = self.incident.cause
        if not (cause.test and is_watched_job(self.incident, self.run.workflow, job.name)):
            return False
        return cause.test in self.logs.passed_tests(job.id)

    def _run_of(self, trial: StoredTrial) -> RunPayload | None:
        if trial.run_id:
            try:
                return self.ci.run(trial.run_id)
            except NotFound:
                return None
        # Creating the branch may have started other runs, on `push`.
        runs = self.ci.runs(created_from=trial.planned_at - _CLOCK_SKEW, branch=trial.branch)
        return next(
            (run for run in runs if run.workflow_id == self.run.workflow_id and run.was_dispatched), None
        )


def undecided(trial: StoredTrial, reason: str) -> StoredTrial:
    return trial.model_copy(update={"outcome": TrialOutcome.UNDECIDED, "reason": one_line(reason, 200)})


def clean_up(trial: StoredTrial, forge: Forge) -> StoredTrial:
    """Delete the branch of a trial that has ended. If that fails, it is tried again later."""
    if trial.outcome == TrialOutcome.RUNNING or trial.is_cleaned_up:
        return trial
    try:
        forge.delete_branch(trial.branch)
    except (TryLater, Refused) as error:
        logger.warning("The branch %s was not deleted: %s", trial.branch, error)
        if trial.is_accepted or isinstance(error, TryLater):  # otherwise whyred may not create one either
            return trial
    return trial.model_copy(update={"is_cleaned_up": True})
