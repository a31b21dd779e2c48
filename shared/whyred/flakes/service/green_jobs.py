"""What a green job can tell: that a quarantined test passed, or that a test passed only when retried."""

from dataclasses import dataclass, field
from datetime import timedelta

from whyred.config.schema import Config
from whyred.diagnosis.causes import cause_of, leading_failures
from whyred.diagnosis.result import Diagnosis
from whyred.flakes.quarantine.observing import JobOutcomes
from whyred.flakes.quarantine.outcomes import excused_tests
from whyred.flakes.service.quarantine_tally import observe, watches_for
from whyred.flakes.service.quarantines import Traceback, Watch, tracebacks
from whyred.flakes.service.report_retries import ReportRetries
from whyred.incidents.families import shard_of
from whyred.ingest.patience import insist
from whyred.ingest.signature_upgrade import SignatureUpgrade
from whyred.logs.service.job_logs import JobLogs
from whyred.messages.outbox import Outbox
from whyred.model.base import Model
from whyred.model.result import Result
from whyred.model.run import Run
from whyred.ports.ci import Ci
from whyred.ports.refusals import Refused
from whyred.store import registry
from whyred.store.partitions import Store
from whyred.telemetry import logger

# After a job has had nothing to tell this many times in a row, it is not read until its misses expire.
_MISSES_OF_A_KNOWN_JOB, _MISSES_OF_ANY_JOB, _MISSES_OF_REPORTS = 5, 1, 10
_REPORTS = "reports"
_PATIENCE = timedelta(minutes=2)  # with a log that cannot be fetched
_LINE_CHARACTERS = 300
_NAME_CHARACTERS = 200


class Misses(Model):
    job_ids: tuple[int, ...] = ()


@dataclass
class _Reading:
    diagnosis: Diagnosis = field(default_factory=Diagnosis)
    passed: set[str] = field(default_factory=set)
    excused: set[str] = field(default_factory=set)  # tests that failed although the job passed
    uploaded: set[str] = field(default_factory=set)  # names of artifacts


class _MissLog:
    """How often one job was read in vain, for each quarantine and for its test reports."""

    def __init__(self, result: Result, subjects: list[str], store: Store) -> None:
        self._stored = store.open(registry.GREEN_MISSES, Misses, result.job[:_NAME_CHARACTERS])
        self._job_id, self._before = result.job_id, self._stored.get_many(subjects)
        self._changed: dict[str, Misses] = {}

    def is_below(self, subject: str, most: int) -> bool:
        job_ids = self._before.get(subject, Misses()).job_ids
        return len(job_ids) < most or self._job_id in job_ids

    def note(self, subject: str, *, missed: bool) -> None:
        before = self._before.get(subject, Misses())
        after = Misses(job_ids=tuple(sorted({*before.job_ids, self._job_id})) if missed else ())
        if after != before:
            self._changed[subject] = after

    def save(self) -> None:
        self._stored.write_many(self._changed)


class GreenJobs:
    def __init__(self, config: Config, store: Store, ci: Ci, logs: JobLogs, outbox: Outbox) -> None:
        self._config, self._store, self._ci, self._logs, self._outbox = config, store, ci, logs, outbox
        self._report_globs = config.settings_of(outbox.repository.name).junit_artifacts
        self.report_retries = ReportRetries(store.now)

    def examine(self, run: Run, result: Result) -> Result:
        """Count the job towards the quarantines, and return its result with the tests that were retried."""
        possible = [each for each in watches_for(self._store, run, result) if _most_misses(each, result)]
        if not possible and not self._report_globs:
            return result
        misses = _MissLog(result, [*map(_subject, possible), _REPORTS], self._store)
        watched = [each for each in possible if misses.is_below(_subject(each), _most_misses(each, result))]
        log = self._read_log(result, watched) if watched else None
        reading = log or _Reading()
        if self._report_globs and misses.is_below(_REPORTS, _MISSES_OF_REPORTS):
            misses.note(_REPORTS, missed=not self._add_reports(reading, result))
        retried = reading.diagnosis.recovered
        outcomes = JobOutcomes(reading.passed, reading.excused | {each.test for each in retried if each.test})
        ran = observe(result, outcomes, [watch.issue for watch in possible], self._store, self._outbox)
        for watch in watched if log else ():
            misses.note(_subject(watch), missed=watch.issue not in ran)
        misses.save()
        branch = run.base_branch(self._outbox.repository.default_branch)
        recovered = leading_failures(SignatureUpgrade(self._store).continued(retried, result, branch))
        for failure in recovered:
            if failure.excerpt_lines and not run.fork:
                lines = tuple(line[:_LINE_CHARACTERS] for line in failure.excerpt_lines)
                tracebacks(self._store).create(failure.signature, Traceback(lines=lines))
        return result.model_copy(update={"recovered": tuple(map(cause_of, recovered))})

    def _read_log(self, result: Result, watched: list[Watch]) -> _Reading | None:
        # Imported here, since most cold starts of `download` never read a log.
        from whyred.diagnosis.engine import recovered_tests
        from whyred.diagnosis.passes import passed_tests
        from whyred.flakes.reports.attribution import uploads_in

        # Looking for the jobs that run a test must not use up the logs of those that are known to.
        budget = "green-logs" if any(_runs_in(watch, result) for watch in watched) else "green-searches"
        try:
            is_stored = insist(
                lambda: self._logs.download_green(result.job_id, budget),
                probe=lambda: self._ci.run(result.run_id),
                until=result.finished_at + _PATIENCE,
                now=self._store.now(),
            )
        except Refused as error:  # the job's result matters more than one outcome of a test
            logger.warning("cannot fetch a green log", job=result.job_id, reason=str(error))
            return None
        with self._logs.copy(self._logs.key(result.job_id) if is_stored else None) as log:
            if log is None:
                return None
            diagnosis = Diagnosis(recovered=tuple(recovered_tests(log)))
            return _Reading(
                diagnosis, passed_tests(log, with_suites=True), excused_tests(log), uploads_in(log)
            )

    def _add_reports(self, reading: _Reading, result: Result) -> bool:
        """Add what the job's test reports say. Return whether it may have uploaded any."""
        from whyred.flakes.reports.merging import passes_of, with_report
        from whyred.flakes.reports.results import Report
        from whyred.flakes.service.job_reports import JobReports

        reports = JobReports(self._ci, result, self.report_retries)
        artifacts = reports.artifacts(self._report_globs, reading.uploaded)
        limit = self._config.limits.green_logs_per_day
        if artifacts and self._store.spend("green-reports", on=str(result.job_id), limit=limit):
            report = reports.read(artifacts)
            reading.diagnosis = with_report(reading.diagnosis, Report(recovered=report.recovered))
            reading.passed |= passes_of(report, reading.diagnosis)
            reading.excused |= {case.test for case in report.failed.values()}
        return bool(artifacts) or self.report_retries.missed_any


def _most_misses(watch: Watch, result: Result) -> int:
    if _runs_in(watch, result):
        return _MISSES_OF_A_KNOWN_JOB
    return _MISSES_OF_ANY_JOB if watch.searching else 0


def _runs_in(watch: Watch, result: Result) -> bool:
    return shard_of(result.job).family in watch.families


def _subject(watch: Watch) -> str:
    return f"{watch.issue}@{watch.effect}"
