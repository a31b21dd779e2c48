"""From a job's log, failed step and annotations to its diagnosis."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from whyred.category import Category
from whyred.diagnosis.annotations import annotation_failures, is_platform_verdict, not_in_log
from whyred.diagnosis.baseline import reject_familiar
from whyred.diagnosis.candidates import Candidate
from whyred.diagnosis.custom import UserRules
from whyred.diagnosis.failures import describe, one_line
from whyred.diagnosis.gates import gate_failure
from whyred.diagnosis.layout import Splitter, Step
from whyred.diagnosis.ranking import Ranking, rank
from whyred.diagnosis.reading import read_blocks
from whyred.diagnosis.result import Annotation, Diagnosis, FailedStep, Failure
from whyred.diagnosis.rule import LIKELY
from whyred.diagnosis.selection import select
from whyred.diagnosis.steps import also_failed, failed_steps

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
    considered: list[Considered] | None = None,
) -> Diagnosis:
    """`chunks` is None for a job without a log. `considered`, if given, receives the best candidates."""
    diagnosis = Diagnosis()
    if chunks is not None:
        splitter = Splitter(rules)
        steps = failed_steps(splitter.split(read_blocks(chunks)), step) or [splitter.whole]
        rankings = [rank(one.output.lines(), one.command, rules) for one in steps]
        if baseline is not None:
            reject_familiar(rankings, baseline)
        diagnosis = _from_rankings(rankings, steps[-1], excerpts)
        if not diagnosis.failures and (gate := gate_failure(steps[-1])):
            diagnosis = replace(diagnosis, failures=(gate,))
        diagnosis = replace(
            diagnosis,
            wants_baseline=diagnosis.wants_baseline and baseline is None,
            truncated=diagnosis.truncated
            or splitter.has_omission
            or any(one.output.truncated for one in steps),
        )
        if annotations and not diagnosis.failures:
            annotations = not_in_log(annotations, splitter.error_lines)
        if considered is not None:
            considered += [
                _considered(one, ranking) for ranking in rankings for one in ranking.candidates[:12]
            ]
    return _with_annotations(diagnosis, annotation_failures(annotations, rules)) if annotations else diagnosis


def recovered_tests(chunks: Iterable[bytes]) -> tuple[Failure, ...]:
    """Tests that failed and then passed in any step, for the log of a job that passed."""
    recovered: list[Failure] = []
    for step in Splitter(None).split(read_blocks(chunks)):
        if len(recovered) < MAX_FAILURES:
            ranking = rank(step.output.lines(), step.command, None)
            recovered += [describe(one, ranking, with_excerpt_lines=False) for one in ranking.recovered]
    return tuple(recovered[:MAX_FAILURES])


def _from_rankings(rankings: list[Ranking], last_step: Step, excerpts: int) -> Diagnosis:
    selected = [select(ranking) for ranking in rankings]
    for earlier in selected[:-1]:
        if not also_failed(earlier, selected[-1], last_step):
            for candidate in earlier:
                candidate.rejected = "its step seems to be allowed to fail"
    winners = [
        (candidate, ranking)
        for candidates, ranking in zip(selected, rankings, strict=True)
        for candidate in candidates
        if not candidate.rejected
    ]
    if len(rankings) > 1 and any(candidate.sure for candidate, _ in winners):
        winners = [(candidate, ranking) for candidate, ranking in winners if candidate.weight >= LIKELY]
        winners.sort(key=lambda winner: not winner[0].sure)
    failures: dict[str, Failure] = {}
    for candidate, ranking in winners[:MAX_FAILURES]:
        failure = describe(candidate, ranking, with_excerpt_lines=len(failures) < excerpts)
        failures.setdefault(failure.signature, failure)
    tests = dict.fromkeys(one_line(candidate.test.name) for candidate, _ in winners if candidate.test)
    recovered = [(candidate, ranking) for ranking in rankings for candidate in ranking.recovered]
    return Diagnosis(
        failures=tuple(failures.values()),
        tests=tuple(tests),
        recovered=tuple(describe(*one, with_excerpt_lines=False) for one in recovered[:MAX_FAILURES]),
        wants_baseline=bool(winners)
        and not winners[0][0].sure
        and winners[0][0].category is not Category.CANCELLED,
        truncated=len(winners) > MAX_FAILURES or any(ranking.truncated for ranking in rankings),
    )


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
