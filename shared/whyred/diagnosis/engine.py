"""From a job's log, failed step and annotations to its diagnosis."""

import io
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from whyred.category import Category
from whyred.diagnosis.annotations import annotation_failures, is_platform_verdict, not_in_log
from whyred.diagnosis.custom import UserRules
from whyred.diagnosis.describing.failures import one_line
from whyred.diagnosis.ranking import model
from whyred.diagnosis.ranking.baseline import without_familiar
from whyred.diagnosis.ranking.candidate import ScoredCandidate
from whyred.diagnosis.ranking.outcome import describe, further_findings
from whyred.diagnosis.ranking.scanned_step import ScannedStep
from whyred.diagnosis.ranking.scoring import rank
from whyred.diagnosis.ranking.selection import select
from whyred.diagnosis.ranking.steps import ReadStep, also_failed, failed_steps
from whyred.diagnosis.ranking.summary_jobs import as_summary_job
from whyred.diagnosis.result import Annotation, Diagnosis, FailedStep, Failure
from whyred.diagnosis.running import RunningTest, running_at
from whyred.diagnosis.tools.ci_services.rules import INTERRUPTED
from whyred.logs.blocks import read_blocks, split_at_carriage_returns
from whyred.logs.steps import Splitter

MAX_FAILURES = 100
EXCERPTS = 5  # failures that carry their excerpt's text

_MAX_CONSIDERED = 12  # for each step
_STOPPED = (Category.TIMEOUT, Category.CANCELLED)


@dataclass(frozen=True, slots=True)
class Considered:
    """A line that was in the running, for `explain --why`."""

    line_number: int
    line: str
    score: float
    reasons: dict[str, float]
    rejected: str  # empty if it is reported
    rule: str | None = None


def diagnose(
    chunks: Iterable[bytes] | bytes | None,
    *,
    step: FailedStep | None = None,
    annotations: Sequence[Annotation] = (),
    baseline: Iterable[bytes] | bytes | None = None,
    rules: UserRules | None = None,
    excerpts: int = EXCERPTS,
    every_finding: bool = False,
    considered: list[Considered] | None = None,
) -> Diagnosis:
    """`chunks` is None for a job without a log. `considered`, if given, receives the best candidates.

    With `every_finding`, a checker's findings after its first are listed too, after the other failures.
    """
    diagnosis = Diagnosis()
    if chunks is not None:
        blocks, is_one_line = split_at_carriage_returns(read_blocks(_as_chunks(chunks)))
        splitter = Splitter(rules)
        steps = failed_steps(splitter.split(blocks), step) or [splitter.whole]
        rankings = [rank(one.output.lines(), rules, one.command, one.job) for one in steps]
        if baseline is not None:
            rankings = without_familiar(rankings, _as_chunks(baseline))
        read = _without_tolerated(list(map(ReadStep, steps, rankings, map(select, rankings))))
        diagnosis = _from_steps(read, excerpts, every_finding)
        diagnosis = replace(
            _on_first_line(diagnosis) if is_one_line else diagnosis,
            wants_baseline=diagnosis.wants_baseline and baseline is None,
            truncated=diagnosis.truncated or splitter.has_omission,
        )
        if annotations and not diagnosis.failures:
            annotations = not_in_log(annotations, splitter.error_lines)
        if considered is not None:
            listed = [
                _considered(one, each.ranking.step) for each in read for one in each.judged[:_MAX_CONSIDERED]
            ]
            considered += [replace(one, line_number=1) for one in listed] if is_one_line else listed
    if annotations:
        diagnosis = _with_annotations(diagnosis, annotation_failures(annotations, rules))
    return _naming_what_ran(diagnosis)


def recovered_tests(chunks: Iterable[bytes]) -> tuple[Failure, ...]:
    """Tests that failed and then passed in any step, for the log of a job that passed."""
    recovered: list[Failure] = []
    for step in Splitter(None).split(read_blocks(chunks)):
        if len(recovered) < MAX_FAILURES:
            ranking = rank(step.output.lines(), None)
            recovered += [describe(one, ranking.step) for one in ranking.recovered]
    return tuple(recovered[:MAX_FAILURES])


def _as_chunks(log: Iterable[bytes] | bytes) -> Iterable[bytes]:
    if isinstance(log, str | os.PathLike | io.TextIOBase):
        raise TypeError('a log is given as bytes: open its file with open(path, "rb")')
    return [log] if isinstance(log, bytes) else log


def _without_tolerated(steps: list[ReadStep]) -> list[ReadStep]:
    """Rejects the causes of the earlier steps that were allowed to fail."""
    reason = "its step seems to be allowed to fail"
    return [
        step
        if step is steps[-1] or also_failed(step, steps[-1])
        else step._replace(judged=[one._replace(rejected=one.rejected or reason) for one in step.judged])
        for step in steps
    ]


def _from_steps(steps: list[ReadStep], excerpts: int, every_finding: bool) -> Diagnosis:
    winners = [(one, read.ranking.step) for read in steps for one in read.judged if not one.rejected]
    if len(steps) > 1 and any(one.candidate.is_sure for one, _ in winners):
        winners = [(one, step) for one, step in winners if one.candidate.is_credible]
        winners.sort(key=lambda winner: not winner[0].candidate.is_sure)
    failures: dict[str, Failure] = {}
    further: list[Failure] = []
    tests = [one_line(one.candidate.test.name) for one, _ in winners if one.candidate.test]
    for (candidate, _, _, confidence), step in winners[:MAX_FAILURES]:
        failure = describe(candidate, step, confidence, with_excerpt_lines=len(failures) < excerpts)
        if failure.category in _STOPPED and (running := running_at(step.lines, candidate.at)):
            failure = _while_running(failure, running)
        failures.setdefault(failure.signature, failure)
        if every_finding:
            further += further_findings(candidate, failure, step)
    for finding in further:
        failures.setdefault(finding.signature, finding)
    recovered = [(test, read.ranking.step) for read in steps for test in read.ranking.recovered]
    found, is_alone = tuple(failures.values())[:MAX_FAILURES], not any(one.step.exited for one in steps[:-1])
    best = winners[0][0].candidate if winners else None
    return Diagnosis(
        failures=as_summary_job(steps[-1], found) if is_alone else found,
        tests=tuple(dict.fromkeys(tests)),
        recovered=tuple(describe(*one) for one in recovered[:MAX_FAILURES]),
        wants_baseline=best is not None and not best.is_sure and best.category is not Category.CANCELLED,
        truncated=max(len(winners), len(failures)) > MAX_FAILURES
        or any(one.ranking.truncated or one.step.output.truncated for one in steps),
    )


def _while_running(failure: Failure, running: RunningTest) -> Failure:
    """The signature stays that of the timeout: a job that is merely slow stops in any test."""
    name = one_line(running.name)
    return replace(failure, running=name, file=name if running.is_file else failure.file)


def _naming_what_ran(diagnosis: Diagnosis) -> Diagnosis:
    """A test that was running when the time ran out has failed too. One that was cancelled has not."""
    stopped = diagnosis.failures[0] if diagnosis.failures else None
    if stopped is None or stopped.running is None or stopped.category is not Category.TIMEOUT:
        return diagnosis
    shown = replace(stopped, message=one_line(f"{stopped.line.rstrip('.')}, while running {stopped.running}"))
    is_new_test = stopped.running not in (stopped.file, *diagnosis.tests)
    tests = (*diagnosis.tests, stopped.running) if is_new_test else diagnosis.tests
    return replace(diagnosis, failures=(shown, *diagnosis.failures[1:]), tests=tests)


def _on_first_line(diagnosis: Diagnosis) -> Diagnosis:
    """Line numbers count newlines only."""
    failures, recovered = (
        tuple(replace(one, line_number=1, excerpt=(1, 1), excerpt_lines=(one.line,)) for one in group)
        for group in (diagnosis.failures, diagnosis.recovered)
    )
    return replace(diagnosis, failures=failures, recovered=recovered)


def _with_annotations(diagnosis: Diagnosis, annotated: list[Failure]) -> Diagnosis:
    """The log says "The operation was canceled." whatever the reason; only annotations give it."""
    logged = [failure for failure in diagnosis.failures if failure.rule != INTERRUPTED.id]
    if verdicts := [failure for failure in annotated if is_platform_verdict(failure)]:
        same = [failure for failure in logged if failure.signature == verdicts[0].signature]
        tests = [failure for failure in logged if failure.test]
        verdict = (same or verdicts)[0]
        if stopped := next((failure for failure in diagnosis.failures if failure.running), None):
            verdict = replace(verdict, running=stopped.running, file=stopped.file)
        return replace(diagnosis, failures=(verdict, *tests), wants_baseline=False)
    if diagnosis.failures or not annotated:
        return diagnosis
    tests_named = tuple(failure.test for failure in annotated if failure.test)
    return replace(diagnosis, failures=tuple(annotated), tests=tests_named)


def _considered(one: ScoredCandidate, step: ScannedStep) -> Considered:
    at, weights = one.candidate.at, model.fitted_model().weights
    features = sorted(one.candidate.features, key=lambda feature: (-abs(weights[feature]), feature))
    reasons = {str(feature): round(weights[feature], 1) for feature in features if round(weights[feature], 1)}
    rule = one.candidate.rule
    line = one_line(step.lines[at].text)
    return Considered(
        step.lines.number(at), line, round(one.score, 1), reasons, one.rejected, rule.id if rule else None
    )
