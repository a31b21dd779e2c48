"""Diagnoses one failed job, and stores what was found."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from whyred.category import Category
from whyred.config.schema import Config
from whyred.diagnosis.causes import (
    MOST_CAUSES,
    cause_of,
    fingerprints_left_out,
    leading_failures,
    with_timeout_of_its_job,
)
from whyred.diagnosis.engine import diagnose
from whyred.diagnosis.passes import passed_tests
from whyred.diagnosis.result import Diagnosis, Failure
from whyred.diagnosis.signature import SIGNATURE_VERSION
from whyred.errors import TryLater
from whyred.flakes.reports.attribution import uploads_in
from whyred.flakes.reports.merging import passes_of, with_report
from whyred.flakes.service.job_reports import JobReports
from whyred.flakes.service.quarantine_tally import note_failed_job
from whyred.flakes.service.report_retries import ReportRetries
from whyred.incidents.families import family_key
from whyred.incidents.shown import fingerprints_of
from whyred.ingest.signature_upgrade import SignatureUpgrade
from whyred.logs.service.job_logs import JobLogs, LogCopy
from whyred.messages.outbox import Outbox
from whyred.model.diagnosis import Evidence, JobDiagnosis
from whyred.model.result import Cause, Outcome, PlacedResult, Result
from whyred.ports.ci import Ci
from whyred.store.partitions import Store, padded

_MOST_TESTS = 200
_TEST_CHARACTERS = 300
_EXCERPT_LINE_CHARACTERS = 300
_EARLIER_RESULTS = 100


class Classifier:
    def __init__(self, config: Config, store: Store, ci: Ci, logs: JobLogs, outbox: Outbox) -> None:
        self._config, self._store, self._ci, self._logs, self._outbox = config, store, ci, logs, outbox
        self.report_retries = ReportRetries(store.now)

    def classify(self, evidence: Evidence) -> Result:
        """Store the job's diagnosis, and return its result with the causes."""
        result = evidence.result
        with self._logs.copy(evidence.log_key) as log:
            diagnosis, passes = self._read(evidence, log)
            diagnosis, old_cause = self._continuing_old_causes(evidence, diagnosis)
            note_failed_job(evidence, diagnosis, log or (), self._store, self._outbox)
        if passes:
            self._logs.save_passed_tests(result.job_id, passes)
        has_too_many = len(diagnosis.failures) > MOST_CAUSES
        earlier = self._earlier_results(evidence) if has_too_many else []
        sample = leading_failures(diagnosis.failures, _fingerprints(earlier))
        left_out = fingerprints_left_out(diagnosis, sample)
        last_run = _fingerprints([each for each in earlier if each.run_id == earlier[0].run_id])
        self._store.diagnoses().put(padded(result.job_id), _stored(evidence, diagnosis, sample))
        if diagnosis.category is Category.CANCELLED:
            return result.model_copy(update={"outcome": Outcome.CANCELLED, "causes": (), "failed_step": None})
        return result.model_copy(
            update={
                "causes": tuple(map(cause_of, sample)) or ((old_cause,) if old_cause else result.causes),
                "more_causes": has_too_many or diagnosis.truncated,
                "other_causes": left_out,
                "others_on_base": has_too_many
                and not diagnosis.truncated
                and {*left_out.split()} <= last_run,
                "test_count": len(diagnosis.tests),
                "recovered": tuple(map(cause_of, leading_failures(diagnosis.recovered))),
                "has_passes": bool(passes),
            }
        )

    def _read(self, evidence: Evidence, log: LogCopy | None) -> tuple[Diagnosis, set[str]]:
        """Return the diagnosis, and the tests that passed."""
        diagnosis = self._diagnose(evidence, log)
        # Passes only end a branch's incidents or decide a trial, and cost more to read than the diagnosis.
        wants_passes = evidence.run.watched or evidence.run.is_trial
        passes = passed_tests(log, with_suites=True) if log and wants_passes else set()
        if not (globs := self._config.settings_of(*self._outbox.repository.names).junit_artifacts):
            return diagnosis, passes - set(diagnosis.tests)  # pytest passes a test whose subtests fail
        reports = JobReports(self._ci, evidence.result, self.report_retries)
        report = reports.read(reports.artifacts(globs, uploads_in(log or ())))
        merged = with_report(diagnosis, report)
        return merged, (passes - set(merged.tests)) | passes_of(report, merged)

    def _continuing_old_causes(self, evidence: Evidence, new: Diagnosis) -> tuple[Diagnosis, Cause | None]:
        """Give old signatures to failures that continue old causes. Without a failure, find that cause."""
        upgrade, result = SignatureUpgrade(self._store), evidence.result
        branch = evidence.run.base_branch(self._outbox.repository.default_branch)
        upgrade.learn(new.failures, result, self._diagnose_again)
        failures, recovered = (
            upgrade.continued(one, result, branch) for one in (new.failures, new.recovered)
        )
        old_cause = None if failures else upgrade.unexplained_cause(result, branch)
        return replace(new, failures=failures, recovered=recovered), old_cause

    def _diagnose_again(self, evidence: Evidence) -> Diagnosis | None:
        with self._logs.copy(evidence.log_key) as log:
            return None if log is None and evidence.log_key else self._diagnose(evidence, log)

    def _diagnose(self, evidence: Evidence, log: LogCopy | None) -> Diagnosis:
        diagnosis = self._diagnose_against(evidence, log)
        if diagnosis.wants_baseline and log and (green := self._last_green_log(evidence)):
            diagnosis = self._diagnose_against(evidence, log, green)
        failures = tuple(with_timeout_of_its_job(one, evidence.result) for one in diagnosis.failures)
        return replace(diagnosis, failures=failures)

    def _diagnose_against(
        self, evidence: Evidence, log: LogCopy | None, baseline: Iterator[bytes] | None = None
    ) -> Diagnosis:
        return diagnose(
            log,
            step=evidence.step,
            annotations=evidence.annotations,
            baseline=baseline,
            rules=self._config.diagnosis.compiled(),
            every_finding=True,
        )

    def _earlier_results(self, evidence: Evidence) -> list[PlacedResult]:
        """Return the job's earlier results on its branch, or on its pull request's base, newest first."""
        run, failed = evidence.run, evidence.result
        branch = run.base_branch(self._outbox.repository.default_branch)
        timeline = self._store.timeline(branch, family_key(failed.workflow_id, failed.name))
        results = timeline.query(descending=True, limit=_EARLIER_RESULTS)
        return [each for each in results if each.run_created_at <= run.created_at and each.run_id != run.id]

    def _last_green_log(self, evidence: Evidence) -> Iterator[bytes] | None:
        greens = [result for result in self._earlier_results(evidence) if result.outcome is Outcome.PASSED]
        same_name = [result for result in greens if result.name == evidence.result.name]
        try:
            return self._logs.green((same_name or greens)[0].job_id, "baselines") if greens else None
        except TryLater:  # a diagnosis now is worth more than a better one after an outage
            return None


def _fingerprints(earlier: Sequence[Result]) -> set[str]:
    marks = {mark for result in earlier for cause in result.causes for mark in fingerprints_of(cause)}
    return marks.union(*(result.other_causes.split() for result in earlier))


def _stored(evidence: Evidence, diagnosis: Diagnosis, sample: Sequence[Failure]) -> JobDiagnosis:
    """Cut to stay far below DynamoDB's item size."""
    return JobDiagnosis(
        evidence=evidence,
        signature_version=SIGNATURE_VERSION,
        failures=tuple(
            replace(
                failure,
                excerpt_lines=tuple(line[:_EXCERPT_LINE_CHARACTERS] for line in failure.excerpt_lines),
            )
            for failure in sample
        ),
        tests=tuple(test[:_TEST_CHARACTERS] for test in diagnosis.tests[:_MOST_TESTS]),
        test_count=len(diagnosis.tests),
    )
