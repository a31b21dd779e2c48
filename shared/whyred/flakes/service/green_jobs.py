"""What a green job can tell: that a quarantined test passed, or that a test passed only when retried."""

from collections.abc import Iterable

from whyred.diagnosis.causes import cause_of, leading_failures
from whyred.diagnosis.result import Diagnosis
from whyred.flakes.quarantine.outcomes import excused_tests
from whyred.flakes.service.quarantine_tally import observe, watches_for
from whyred.flakes.service.quarantines import Traceback, Watch, tracebacks
from whyred.incidents.families import shard_of
from whyred.messages.notices import QuarantineChanged
from whyred.messages.sending import send_notice
from whyred.model.base import Model
from whyred.model.result import Result
from whyred.model.run import Run
from whyred.pipeline.workspace import Workspace
from whyred.store import registry
from whyred.store.collection import Collection

# A job that has had nothing to tell this many times in a row is left alone for a while.
_MISSES_OF_A_KNOWN_JOB, _MISSES_OF_ANY_JOB, _MISSES_OF_REPORTS = 5, 1, 10
_LINE_CHARACTERS = 300


class Misses(Model):
    job_ids: tuple[int, ...] = ()


def sample_green_job(workspace: Workspace, run: Run, result: Result) -> Result:
    watched = [
        watch for watch in watches_for(workspace.store, run, result) if _is_worth_it(workspace, watch, result)
    ]
    if not watched and not workspace.settings.junit_artifacts:
        return result
    is_known = any(_runs_in(watch, result) for watch in watched)
    # Looking for the jobs that run a test must not use up the logs of those that are known to.
    budget = "green-logs" if is_known else "green-searches"
    log = workspace.logs.green(result.job_id, budget) if watched else None
    diagnosis, passed, excused, uploaded = Diagnosis(), set[str](), set[str](), set[str]()
    if log is not None:
        diagnosis, passed, uploaded = _read(workspace, result)
        excused = excused_tests(log)
    if workspace.settings.junit_artifacts:
        diagnosis, passed, failed = _with_reports(workspace, result, diagnosis, passed, uploaded)
        excused |= failed
    failed = excused | {failure.test for failure in diagnosis.recovered if failure.test}
    for watch in watched:
        was_run = observe(
            workspace.store, workspace.outbox, watch.issue, result, passed=passed, failed=failed
        )
        if was_run:
            send_notice(workspace.services.queue, QuarantineChanged(**workspace.envelope, issue=watch.issue))
        if log is not None:
            _note(workspace, _subject(watch), result, missed=not was_run)
    recovered = leading_failures(diagnosis.recovered)
    for failure in recovered:
        if failure.excerpt_lines and not run.fork:
            lines = tuple(line[:_LINE_CHARACTERS] for line in failure.excerpt_lines)
            tracebacks(workspace.store).create(failure.signature, Traceback(lines=lines))
    return result.model_copy(update={"recovered": tuple(map(cause_of, recovered))})


def _read(workspace: Workspace, result: Result) -> tuple[Diagnosis, set[str], set[str]]:
    # Imported here, since most cold starts of `download` never read a log.
    from whyred.diagnosis.engine import recovered_tests
    from whyred.diagnosis.passes import passed_tests
    from whyred.flakes.reports.attribution import uploads_in

    def log() -> Iterable[bytes]:
        return workspace.logs.stored(result.job_id) or ()

    return Diagnosis(recovered=tuple(recovered_tests(log()))), passed_tests(log()), uploads_in(log())


def _with_reports(
    workspace: Workspace, result: Result, diagnosis: Diagnosis, passed: set[str], uploaded: set[str]
) -> tuple[Diagnosis, set[str], set[str]]:
    """The last set holds the tests that failed although the job passed."""
    from whyred.flakes.reports.merging import passes_of, with_report
    from whyred.flakes.reports.reading import Report
    from whyred.flakes.service.job_reports import artifacts_of, read_artifacts

    if _has_missed(workspace, "reports", result, _MISSES_OF_REPORTS):
        return diagnosis, passed, set()
    artifacts = artifacts_of(workspace.ci, workspace.settings.junit_artifacts, result, uploaded)
    _note(workspace, "reports", result, missed=not artifacts)
    limit = workspace.config.limits.green_logs_per_day
    if not (artifacts and workspace.store.spend("green-reports", on=str(result.job_id), limit=limit)):
        return diagnosis, passed, set()
    report = read_artifacts(workspace.ci, artifacts)
    merged = with_report(diagnosis, Report(recovered=report.recovered))
    return merged, passed | passes_of(report, merged), set(report.failed)


def _runs_in(watch: Watch, result: Result) -> bool:
    return shard_of(result.job).family in watch.families


def _is_worth_it(workspace: Workspace, watch: Watch, result: Result) -> bool:
    if _runs_in(watch, result):
        return not _has_missed(workspace, _subject(watch), result, _MISSES_OF_A_KNOWN_JOB)
    return watch.searching and not _has_missed(workspace, _subject(watch), result, _MISSES_OF_ANY_JOB)


def _subject(watch: Watch) -> str:
    return f"{watch.issue}@{watch.effect}"


def _misses(workspace: Workspace, subject: str) -> Collection[Misses]:
    """By job name."""
    return workspace.store.open(registry.GREEN_MISSES, Misses, subject)


def _has_missed(workspace: Workspace, subject: str, result: Result, most: int) -> bool:
    misses = _misses(workspace, subject).get(result.job[:200])
    return misses is not None and len(misses.job_ids) >= most and result.job_id not in misses.job_ids


def _note(workspace: Workspace, subject: str, result: Result, *, missed: bool) -> None:
    def noted(before: Misses | None) -> Misses | None:
        if not missed:
            return before and Misses()
        return Misses(job_ids=tuple(sorted({*(before.job_ids if before else ()), result.job_id})))

    _misses(workspace, subject).update(result.job[:200], noted)
