"""From a job's log, failed step and annotations to its diagnosis."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from whyred.category import Category
from whyred.diagnosis.annotations import annotation_failures, is_platform_verdict, not_in_log
from whyred.diagnosis.custom import UserRules
from whyred.diagnosis.describing.failures import one_line
from whyred.diagnosis.ranking.baseline import reject_familiar
from whyred.diagnosis.ranking.candidates import Candidate
from whyred.diagnosis.ranking.findings import further_findings
from whyred.diagnosis.ranking.gates import as_gate
from whyred.diagnosis.ranking.outcome import describe
from whyred.diagnosis.ranking.scoring import Ranking, rank
from whyred.diagnosis.ranking.selection import select
from whyred.diagnosis.ranking.steps import ReadStep, also_failed, failed_steps
from whyred.diagnosis.result import Annotation, Diagnosis, FailedStep, Failure
from whyred.diagnosis.rule import LIKELY
from whyred.logs.blocks import read_blocks, split_at_carriage_returns
from whyred.logs.steps import Splitter

MAX_FAILURES = 100
EXCERPTS = 5  # failures that carry their excerpt's text


@dataclass(frozen=True, slots=True)
class Considered:
    """A line that was in the running, for `explain --why`."""

    line_number: int
    line: str
    score: float
    reasons: dict[str, float]
    rejected: str  # empty if it is reported


def diagnose(
    chunks: Iterable[bytes] | None,
    *,
    step: FailedStep | None = None,
    annotations: Sequence[Annotation] = (),
    baseline: Iterable[bytes] | None = None,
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
        blocks, is_one_line = split_at_carriage_returns(read_blocks(chunks))
        splitter = Splitter(rules)
        steps = failed_steps(splitter.split(blocks), step) or [splitter.whole]
        rankings = [rank(one.output.lines(), rules, one.command, one.job) for one in steps]
        if baseline is not None:
            reject_familiar(rankings, baseline)
        read = list(map(ReadStep, steps, rankings, map(select, rankings)))
        diagnosis = _from_steps(read, excerpts, every_finding)
        diagnosis = replace(
            _on_first_line(diagnosis) if is_one_line else diagnosis,
            wants_baseline=diagnosis.wants_baseline and baseline is None,
            truncated=diagnosis.truncated or splitter.has_omission,
        )
        if annotations and not diagnosis.failures:
            annotations = not_in_log(annotations, splitter.error_lines)
        if considered is not None:
            listed = [_considered(one, ranking) for ranking in rankings for one in ranking.candidates[:12]]
            considered += [replace(one, line_number=1) for one in listed] if is_one_line else listed
    return _with_annotations(diagnosis, annotation_failures(annotations, rules)) if annotations else diagnosis


def recovered_tests(chunks: Iterable[bytes]) -> tuple[Failure, ...]:
    """Tests that failed and then passed in any step, for the log of a job that passed."""
    recovered: list[Failure] = []
    for step in Splitter(None).split(read_blocks(chunks)):
        if len(recovered) < MAX_FAILURES:
            ranking = rank(step.output.lines(), None)
            recovered += [describe(one, ranking, with_excerpt_lines=False) for one in ranking.recovered]
    return tuple(recovered[:MAX_FAILURES])


def _from_steps(steps: list[ReadStep], excerpts: int, every_finding: bool) -> Diagnosis:
    for earlier in steps[:-1]:
        if not also_failed(earlier, steps[-1]):
            for candidate in earlier.causes:
                candidate.rejected = "its step seems to be allowed to fail"
    winners = [(cause, one.ranking) for one in steps for cause in one.causes if not cause.rejected]
    if len(steps) > 1 and any(candidate.sure for candidate, _ in winners):
        winners = [(candidate, ranking) for candidate, ranking in winners if candidate.weight >= LIKELY]
        winners.sort(key=lambda winner: not winner[0].sure)
    failures: dict[str, Failure] = {}
    further: list[Failure] = []
    for candidate, ranking in winners[:MAX_FAILURES]:
        failure = describe(candidate, ranking, with_excerpt_lines=len(failures) < excerpts)
        failures.setdefault(failure.signature, failure)
        if every_finding:
            further += further_findings(candidate, failure, ranking)
    for finding in further:
        failures.setdefault(finding.signature, finding)
    tests = dict.fromkeys(one_line(candidate.test.name) for candidate, _ in winners if candidate.test)
    recovered = [(test, one.ranking) for one in steps for test in one.ranking.recovered]
    found, is_alone = tuple(failures.values())[:MAX_FAILURES], not any(one.step.exited for one in steps[:-1])
    return Diagnosis(
        failures=as_gate(steps[-1], found) if is_alone else found,
        tests=tuple(tests),
        recovered=tuple(describe(*one, with_excerpt_lines=False) for one in recovered[:MAX_FAILURES]),
        wants_baseline=bool(winners)
        and not winners[0][0].sure
        and winners[0][0].category is not Category.CANCELLED,
        truncated=max(len(winners), len(failures)) > MAX_FAILURES
        or any(one.ranking.truncated or one.step.output.truncated for one in steps),
    )


def _on_first_line(diagnosis: Diagnosis) -> Diagnosis:
    """Line numbers count newlines only."""
    failures, recovered = (
        tuple(replace(one, line_number=1, excerpt=(1, 1), excerpt_lines=(one.line,)) for one in group)
        for group in (diagnosis.failures, diagnosis.recovered)
    )
    return replace(diagnosis, failures=failures, recovered=recovered)


def _with_annotations(diagnosis: Diagnosis, annotated: list[Failure]) -> Diagnosis:
    """The log says "The operation was canceled." whatever the reason; only annotations give it."""
    logged = [failure for failure in diagnosis.failures if failure.rule != "interrupted"]
    if verdicts := [failure for failure in annotated if is_platform_verdict(failure)]:
        same = [failure for failure in logged if failure.signature == verdicts[0].signature]
        tests = [failure for failure in logged if failure.test]
        return replace(diagnosis, failures=(*(same or verdicts)[:1], *tests), wants_baseline=False)
    if diagnosis.failures or not annotated:
        return diagnosis
    tests_named = tuple(failure.test for failure in annotated if failure.test)
    return replace(diagnosis, failures=tuple(annotated), tests=tests_named)


def _considered(candidate: Candidate, ranking: Ranking) -> Considered:
    lines = ranking.report.lines
    reasons = {reason: round(weight, 1) for reason, weight in candidate.reasons.items() if weight}
    text = one_line(lines[candidate.at].text)
    return Considered(
        lines.number(candidate.at), text, round(candidate.score, 1), reasons, candidate.rejected
    )
