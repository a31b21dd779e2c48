"""Adds what a failed job's JUnit reports say to what its log says."""

from whyred.diagnosis.result import Diagnosis
from whyred.flakes.reports.attribution import uploads_in
from whyred.flakes.reports.merging import passes_of, with_report
from whyred.flakes.service.job_reports import artifacts_of, read_artifacts
from whyred.logs.service.job_logs import log_of
from whyred.model.diagnosis import Evidence
from whyred.pipeline.workspace import Workspace


def with_junit_reports(
    workspace: Workspace, evidence: Evidence, diagnosis: Diagnosis, passes: set[str]
) -> tuple[Diagnosis, set[str]]:
    log = log_of(workspace, evidence)
    artifacts = artifacts_of(workspace, evidence.result, uploads_in(log or ()))
    report = read_artifacts(workspace, artifacts)
    merged = with_report(diagnosis, report)
    return merged, (passes - set(merged.tests)) | passes_of(report, merged)
