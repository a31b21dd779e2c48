"""What a green job can tell: that a quarantined test passed, or that a test passed only when retried."""

from whyred.config.schema import Config
from whyred.diagnosis.causes import cause_of, leading_failures
from whyred.diagnosis.result import Diagnosis
from whyred.flakes.quarantine.outcomes import excused_tests
from whyred.flakes.service.quarantine_tally import observe, watches_for
from whyred.flakes.service.quarantines import Traceback, Watch, tracebacks
from whyred.incidents.families import shard_of
from whyred.logs.service.job_logs import JobLogs, LogCopy
from whyred.messages.notices import QuarantineChanged
from whyred.messages.outbox import Outbox
from whyred.model.base import Model
from whyred.model.result import Result
from whyred.model.run import Run
from whyred.ports.ci import Ci
from whyred.store import registry
from whyred.store.collection import Collection
from whyred.store.partitions import Store

# A job that has had nothing to tell this many times in a row is left alone for a while.
_MISSES_OF_A_KNOWN_JOB, _MISSES_OF_ANY_JOB, _MISSES_OF_REPORTS = 5, 1, 10
_LINE_CHARACTERS = 300


class Misses(Model):
    job_ids: tuple[int, ...] = ()


class GreenJobs:
    def __init__(self, config: Config, store: Store, ci: Ci, logs: JobLogs, outbox: Outbox) -> None:
        self._config, self._store, self._ci, self._logs, self._outbox = config, store, ci, logs, outbox
        self._report_globs = config.settings_of(store.repository).junit_artifacts

    def examine(self, run: Run, result: Result) -> Result:
        """Count the job towards the quarantines, and return its result with the tests that were retried."""
        watched = [
            watch for watch in watches_for(self._store, run, result) if self._is_worth_it(watch, result)
        ]
        if not watched and not self._report_globs:
            return result
        is_known = any(_runs_in(watch, result) for watch in watched)
        # Looking for the jobs that run a test must not use up the logs of those that are known to.
        budget = "green-logs" if is_known else "green-searches"
        has_log = bool(watched) and self._logs.download_green(result.job_id, budget)
        diagnosis, passed, excused, uploaded = Diagnosis(), set[str](), set[str](), set[str]()
        with self._logs.copy(self._logs.key(result.job_id) if has_log else None) as log:
            if log is not None:
                diagnosis, passed, uploaded = _read(log)
                excused = excused_tests(log)
        if self._report_globs:
            diagnosis, passed, failed = self._with_reports(result, diagnosis, passed, uploaded)
            excused |= failed
        failed = excused | {failure.test for failure in diagnosis.recovered if failure.test}
        for watch in watched:
            was_run = observe(self._store, self._outbox, watch.issue, result, passed=passed, failed=failed)
            if was_run:
                self._outbox.to_notify(QuarantineChanged(**self._outbox.envelope, issue=watch.issue))
            if log is not None:
                self._note(_subject(watch), result, missed=not was_run)
        recovered = leading_failures(diagnosis.recovered)
        for failure in recovered:
            if failure.excerpt_lines and not run.fork:
                lines = tuple(line[:_LINE_CHARACTERS] for line in failure.excerpt_lines)
                tracebacks(self._store).create(failure.signature, Traceback(lines=lines))
        return result.model_copy(update={"recovered": tuple(map(cause_of, recovered))})

    def _with_reports(
        self, result: Result, diagnosis: Diagnosis, passed: set[str], uploaded: set[str]
    ) -> tuple[Diagnosis, set[str], set[str]]:
        """The last set holds the tests that failed although the job passed."""
        from whyred.flakes.reports.merging import passes_of, with_report
        from whyred.flakes.reports.reading import Report
        from whyred.flakes.service.job_reports import artifacts_of, read_artifacts

        if self._has_missed("reports", result, _MISSES_OF_REPORTS):
            return diagnosis, passed, set()
        artifacts = artifacts_of(self._ci, self._report_globs, result, uploaded)
        self._note("reports", result, missed=not artifacts)
        limit = self._config.limits.green_logs_per_day
        if not (artifacts and self._store.spend("green-reports", on=str(result.job_id), limit=limit)):
            return diagnosis, passed, set()
        report = read_artifacts(self._ci, artifacts)
        merged = with_report(diagnosis, Report(recovered=report.recovered))
        return merged, passed | passes_of(report, merged), set(report.failed)

    def _is_worth_it(self, watch: Watch, result: Result) -> bool:
        if _runs_in(watch, result):
            return not self._has_missed(_subject(watch), result, _MISSES_OF_A_KNOWN_JOB)
        return watch.searching and not self._has_missed(_subject(watch), result, _MISSES_OF_ANY_JOB)

    def _misses(self, subject: str) -> Collection[Misses]:
        """By job name."""
        return self._store.open(registry.GREEN_MISSES, Misses, subject)

    def _has_missed(self, subject: str, result: Result, most: int) -> bool:
        misses = self._misses(subject).get(result.job[:200])
        return misses is not None and len(misses.job_ids) >= most and result.job_id not in misses.job_ids

    def _note(self, subject: str, result: Result, *, missed: bool) -> None:
        def noted(before: Misses | None) -> Misses | None:
            if not missed:
                return before and Misses()
            return Misses(job_ids=tuple(sorted({*(before.job_ids if before else ()), result.job_id})))

        self._misses(subject).update(result.job[:200], noted)


def _read(log: LogCopy) -> tuple[Diagnosis, set[str], set[str]]:
    # Imported here, since most cold starts of `download` never read a log.
    from whyred.diagnosis.engine import recovered_tests
    from whyred.diagnosis.passes import passed_tests
    from whyred.flakes.reports.attribution import uploads_in

    return Diagnosis(recovered=tuple(recovered_tests(log))), passed_tests(log), uploads_in(log)


def _runs_in(watch: Watch, result: Result) -> bool:
    return shard_of(result.job).family in watch.families


def _subject(watch: Watch) -> str:
    return f"{watch.issue}@{watch.effect}"
