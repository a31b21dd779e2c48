"""Features that show that the step survived an error: it was tried again, or something passed after it."""

from collections.abc import Iterator

from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.ranking.candidate import Candidate
from whyred.diagnosis.ranking.features import Feature
from whyred.diagnosis.ranking.scanned_step import ScannedStep
from whyred.diagnosis.rule import Role, Trait

_RETRY_LINES = 3
_SUCCESS_LINES = 8
_SUCCESS = Pattern(
    r"(?m)^(?:✓|✔|√|✅|PASS\b|ok\b|--- PASS|Passed |\[ +OK \]|\d+ passing|\.{5})|\bPASSED\b|\.\.\. ok$"
    r"|(?i:\b(?:is|are) (?:now )?(?:up|ready|healthy)\W*$)"
)
_RED_SUMMARY = Pattern(
    r"(?i)\b[1-9]\d* (?:fail|error)|(?:failures|errors|failed)[:=] *[1-9]|^FAIL|result: FAIL"
)


def survival(candidate: Candidate, step: ScannedStep, gave_up_at: int) -> Iterator[Feature]:
    """`gave_up_at` is the last line that says that retrying has ended, or negative."""
    hit, last = candidate.hit, candidate.last
    if step.in_finished_test_run(hit.at) and not hit.has(Trait.FAILS_TEST_RUN):
        yield Feature.DURING_TESTS
    if Feature.SURE_RULE in candidate.features or hit.line.level == "annotated":
        return
    retry = hit.at if hit.role is Role.RETRY else step.after(Role.RETRY, last)
    if retry is not None and retry - last <= _RETRY_LINES and not step.between(last, retry, Role.TESTS_START):
        ends_there = step.between(retry, retry + 2, Role.WRAPPER)
        yield Feature.FAILED_EVERY_TRY if gave_up_at > last or ends_there else Feature.RETRIED
    success = step.after(Role.SUCCESS, last)
    if success is not None and not step.between(last, success, Role.WRAPPER):
        yield Feature.TOOL_SUCCEEDED
    if not hit.has(Trait.FAILS_TEST_RUN) and _before_green_summary(hit.at, step):
        yield Feature.TESTS_PASSED
    if not hit.has(Trait.CANNOT_START) and _success_follows(last, step):  # that would be the next program's
        yield Feature.SUCCESS_FOLLOWS


def _before_green_summary(at: int, step: ScannedStep) -> bool:
    summary = step.after(Role.TESTS_END, at)
    if summary is None or step.between(at, summary, Role.WRAPPER, Role.TESTS_START):
        return False
    return not any(_RED_SUMMARY.found_in(line.body) for _, line in step.lines.filled(summary, summary + 3))


def _success_follows(at: int, step: ScannedStep) -> bool:
    stop = at + _SUCCESS_LINES
    stop = min(stop, step.after(Role.WRAPPER, at) or stop, step.after(Role.TESTS_START, at) or stop)
    return _SUCCESS.found_in("\n".join([step.lines[below].body for below in range(at + 1, stop)]))
