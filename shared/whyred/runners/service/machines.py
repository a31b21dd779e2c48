"""Keeps one incident for each machine that fails every job, and takes its failures off the jobs' records."""

from collections.abc import Sequence
from datetime import timedelta

from whyred.category import Category
from whyred.config.schema import Config
from whyred.hashing import short_hash
from whyred.incidents.service.standalone import keep_incident, review_later
from whyred.incidents.standalone import Occurrence, branch_for, ended, standalone_incident
from whyred.messages.outbox import Outbox
from whyred.messages.queue_and_runners import MachineFailed
from whyred.messages.work import ResultFound
from whyred.model.incident import Ending, Incident, IncidentKind
from whyred.model.result import Outcome, Result
from whyred.model.run import Run, Scope
from whyred.model.runner import BadMachine, MachineFailure, RunnerJob
from whyred.runners.machines import IDLE_LIMIT, NotBad, Period, ending_of, period_around, why_not_bad
from whyred.runners.service.jobs import recent_jobs, record_job
from whyred.store import registry
from whyred.store.partitions import Store, padded

REVIEW_EVERY = timedelta(minutes=5)
_MOST_JOBS_READ = 2000
_MOST_FAILURES = 200  # kept for one incident


def send_result(run: Run, result: Result, outbox: Outbox) -> None:
    """Send a diagnosed result to `track`: by way of the runners' writer if its machine may be at fault."""
    is_infra = result.outcome is Outcome.FAILED and result.causes[0].category is Category.INFRA
    if is_infra and result.runner and not run.is_trial:
        outbox.to_track(MachineFailed(**outbox.envelope, run=run, result=result), Scope.runners())
    else:
        outbox.to_track(ResultFound(**outbox.envelope, run=run, result=result), run.scope)


class Machines:
    """Only the runners' scope may use it."""

    def __init__(self, store: Store, config: Config, outbox: Outbox) -> None:
        self._store, self._config, self._outbox = store, config, outbox
        self._bad = store.open(registry.BAD_MACHINES, BadMachine)
        self._failures = store.open(registry.MACHINE_FAILURES, MachineFailure)

    def take_failure(self, run: Run, result: Result) -> None:
        job, failure = record_job(result, self._store), MachineFailure(run=run, result=result)
        is_machines_fault = False
        if job and job.runner and job.infra:
            self._failures.put(padded(result.job_id), failure)
            is_machines_fault = self._judge(job, self._recent_jobs(), self._bad.query(f"{job.runner}#"))
        self._send(failure, is_machines_fault)

    def review(self) -> None:
        """End the incidents of machines that have passed a job or gone away."""
        if still_bad := [bad for bad in self._bad.query() if not bad.is_over]:
            jobs = self._recent_jobs()
            for bad in still_bad:
                self._judge(bad.failures[-1], jobs, [bad])

    def _recent_jobs(self) -> list[RunnerJob]:
        return recent_jobs(self._store, self._store.now() - IDLE_LIMIT, _MOST_JOBS_READ)

    def _judge(self, failure: RunnerJob, jobs: Sequence[RunnerJob], earlier: Sequence[BadMachine]) -> bool:
        """Bring the incident that the failure belongs to up to date, and return whether there is one."""
        remembered = [job for bad in earlier for job in (*bad.failures, bad.next_pass) if job]
        period = period_around(failure, [*remembered, *jobs])
        known = next((bad for bad in earlier if {*bad.failures} & {*period.failures}), None)
        doubt = why_not_bad(period.failures, jobs, self._config.runners.bad_in_a_row)
        # The passes that once showed the jobs to be sound may since have left the window.
        if doubt is None or (known and doubt is NotBad.NO_PASS_ELSEWHERE):
            self._condemn(period, known, failure)
            return True
        if known:
            self._acquit(known)
        return False

    def _condemn(self, period: Period, known: BadMachine | None, judged: RunnerJob) -> None:
        first, now = period.failures[0], self._store.now()
        name = f"{self._store.repository} runner {first.job.job_id}"
        bad = BadMachine(
            incident_id=known.incident_id if known else short_hash(name, 8),
            runner=first.runner or "",
            failures=(first, *period.failures[1:][1 - _MOST_FAILURES :]),
            next_pass=period.next_pass,
        )
        stored = self._failures.get_many(padded(job.job.job_id) for job in bad.failures)
        for job in set(bad.failures) - {judged, *(known.failures if known else ())}:
            self._send(stored.get(padded(job.job.job_id)), is_machines_fault=True)
        incident = self._incident(bad, list(stored.values()))
        if incident and (ending := ending_of(period, now)):
            incident = ended(incident, *ending)
        is_over = not incident or bool(
            keep_incident(incident, self._store, self._config, self._outbox).ending
        )
        if not is_over:
            review_later(Scope.runners(), REVIEW_EVERY, self._store, self._outbox)
        if (bad := bad.model_copy(update={"is_over": is_over})) != known:
            self._bad.put(bad.key, bad)

    def _acquit(self, bad: BadMachine) -> None:
        for failure in self._failures.get_many(padded(job.job.job_id) for job in bad.failures).values():
            self._send(failure, is_machines_fault=False)
        if incident := self._store.incidents().get(bad.incident_id):
            withdrawn = ended(incident, Ending.WITHDRAWN, self._store.now())
            keep_incident(withdrawn, self._store, self._config, self._outbox)
        self._bad.delete(bad.key)

    def _incident(self, bad: BadMachine, failures: Sequence[MachineFailure]) -> Incident | None:
        if not failures:
            return None
        repository, before = self._outbox.repository, self._store.incidents().get(bad.incident_id)
        return standalone_incident(
            bad.incident_id,
            IncidentKind.RUNNER,
            failures[0].result.causes[0],
            [Occurrence(each.result.ref, each.run, each.result.finished_at) for each in failures],
            repository=repository,
            branch=before.branch if before else branch_for(failures[0].run, self._config, repository),
            subject=bad.runner,
            now=self._store.now(),
        )

    def _send(self, failure: MachineFailure | None, is_machines_fault: bool) -> None:
        """Send a result on to its own scope. Sent again, it replaces what that scope recorded."""
        if failure:
            result = failure.result.model_copy(update={"bad_runner": is_machines_fault})
            found = ResultFound(**self._outbox.envelope, run=failure.run, result=result)
            self._outbox.to_track(found, failure.run.scope)
