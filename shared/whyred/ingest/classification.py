"""Diagnoses one failed job, and stores what was found."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from whyred.category import Category
from whyred.diagnosis.causes import MOST_CAUSES, cause_of, fingerprints_left_out, leading_failures
from whyred.diagnosis.engine import diagnose
from whyred.diagnosis.passes import passed_tests
from whyred.diagnosis.result import Diagnosis, Failure
from whyred.diagnosis.signature import SIGNATURE_VERSION
from whyred.errors import TryLater
from whyred.flakes.service.quarantine_tally import note_failed_job
from whyred.incidents.families import family_key
from whyred.incidents.shown import fingerprints_of
from whyred.ingest.junit_reports import with_junit_reports
from whyred.logs.service.compressed import passes_key, write_compressed
from whyred.logs.service.job_logs import log_of, read_log
from whyred.model.diagnosis import Evidence, JobDiagnosis
from whyred.model.result import Outcome, PlacedResult, Result
from whyred.pipeline.workspace import Workspace
from whyred.store.partitions import padded

_MOST_TESTS = 200
_TEST_CHARACTERS = 300
_EXCERPT_LINE_CHARACTERS = 300
_EARLIER_RESULTS = 100


def classify_job(evidence: Evidence, workspace: Workspace) -> Result:
    result = evidence.result
    diagnosis = _diagnose(evidence, workspace)
    if diagnosis.wants_baseline and evidence.log_key and (green := _last_green_log(evidence, workspace)):
        diagnosis = _diagnose(evidence, workspace, green)
    # Passes only ever end a branch's incidents, and reading them costs more than the diagnosis.
    log = log_of(workspace, evidence) if diagnosis.tests and evidence.run.watched else None
    passes = passed_tests(log) if log else set()
    if workspace.settings.junit_artifacts:
        diagnosis, passes = with_junit_reports(workspace, evidence, diagnosis, passes)
    note_failed_job(workspace, evidence, diagnosis)
    if passes:
        key = passes_key(workspace.repository.name, result.job_id)
        write_compressed(workspace.services.blobs, key, ["\n".join(sorted(passes)).encode()])
    is_crowd = len(diagnosis.failures) > MOST_CAUSES
    earlier = _earlier_results(evidence, workspace) if is_crowd else []
    sample = leading_failures(diagnosis.failures, _fingerprints(earlier))
    left_out = fingerprints_left_out(diagnosis, sample)
    last_run = _fingerprints([each for each in earlier if each.run_id == earlier[0].run_id])
    workspace.store.diagnoses().put(padded(result.job_id), _stored(evidence, diagnosis, sample))
    if diagnosis.category is Category.CANCELLED:
        return result.model_copy(update={"outcome": Outcome.CANCELLED, "causes": (), "failed_step": None})
    return result.model_copy(
        update={
            "causes": tuple(map(cause_of, sample)) or result.causes,
            "more_causes": is_crowd or diagnosis.truncated,
            "other_causes": left_out,
            "others_on_base": is_crowd and not diagnosis.truncated and {*left_out.split()} <= last_run,
            "test_count": len(diagnosis.tests),
            "recovered": tuple(map(cause_of, leading_failures(diagnosis.recovered))),
            "has_passes": bool(passes),
        }
    )


def _diagnose(evidence: Evidence, workspace: Workspace, baseline: Iterator[bytes] | None = None) -> Diagnosis:
    return diagnose(
        log_of(workspace, evidence),
        step=evidence.step,
        annotations=evidence.annotations,
        baseline=baseline,
        rules=workspace.config.diagnosis.compiled(),
        every_finding=True,
    )


def _earlier_results(evidence: Evidence, workspace: Workspace) -> list[PlacedResult]:
    """Of the job's family on its branch, or on its pull request's base; newest first."""
    run, failed = evidence.run, evidence.result
    branch = run.base_branch(workspace.repository.default_branch)
    timeline = workspace.store.timeline(branch, family_key(failed.workflow_id, failed.name))
    results = timeline.query(descending=True, limit=_EARLIER_RESULTS)
    return [
        result for result in results if result.run_created_at <= run.created_at and result.run_id != run.id
    ]


def _fingerprints(earlier: Sequence[Result]) -> set[str]:
    marks = {mark for result in earlier for cause in result.causes for mark in fingerprints_of(cause)}
    return marks.union(*(result.other_causes.split() for result in earlier))


def _last_green_log(evidence: Evidence, workspace: Workspace) -> Iterator[bytes] | None:
    greens = [result for result in _earlier_results(evidence, workspace) if result.outcome is Outcome.PASSED]
    green = next(
        (each for each in greens if each.name == evidence.result.name), greens[0] if greens else None
    )
    try:
        return read_log(workspace, green.job_id, budget="baselines") if green else None
    except TryLater:  # a diagnosis now is worth more than a better one after GitHub's outage
        return None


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
