"""Marks down errors that the step survived: those of passing tests, and those that were tried again."""

from bisect import bisect_right
from collections import Counter

from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.ranking import evidence
from whyred.diagnosis.ranking.candidates import Candidate
from whyred.diagnosis.ranking.marks import Landmarks
from whyred.diagnosis.rule import CERTAIN, WEAK, Role
from whyred.diagnosis.tools.runner_output import RunnerOutput
from whyred.logs.lines import Lines

_MAX_CHECKED = 12  # the best candidates; each check reads a few more lines
_SUCCESS = Pattern(
    r"^(?:✓|✔|√|PASS\b|ok\b|--- PASS|Passed |\[ +OK \]|\d+ passing)|\bPASSED\b|\.\.\. ok$|^\.{5}"
    r"|(?i:\b(?:is|are) (?:now )?(?:up|ready|healthy)\W*$)"
)
_RED_SUMMARY = Pattern(
    r"(?i)\b[1-9]\d* (?:fail|error)|(?:failures|errors|failed)[:=] *[1-9]|^FAIL|result: FAIL"
)


def weigh_tolerated(candidates: list[Candidate], report: RunnerOutput, marks: Landmarks) -> None:
    lines = report.lines
    doubtful = [
        one for one in candidates if not one.sure and not one.rejected and one.hit.line.level != "annotated"
    ]
    if not doubtful:
        return
    shapes = {one: one.hit.line.body.encode().translate(None, b"0123456789") for one in doubtful}
    counts, interrupted = Counter(shapes.values()), report.has("interrupted")
    for candidate in doubtful:
        if interrupted and candidate.hit.rule_id != "interrupted":
            candidate.rejected = "the step went on until it was stopped"
        _weigh_retry(candidate, lines, marks)
        if counts[shapes[candidate]] > 3 and not _ends_in_verdict(candidate, marks):
            _mark_down(candidate, "repeats", 1.5)
        if _before_a_success(candidate, marks):
            _mark_down(candidate, "its tool ended well", 3.0)
        if _before_green_summary(candidate, lines, marks):
            _mark_down(candidate, "the tests after it passed", 3.0)
    for _ in range(_MAX_CHECKED):
        best = max((one for one in doubtful if not one.rejected), key=lambda one: one.score, default=None)
        if best is None or not _success_follows(best, lines, marks):
            break
        doubtful.remove(best)
        # Whatever prints the same words is the same chatter.
        alike = [one for one in doubtful if shapes[one] == shapes[best] and not _ends_in_verdict(one, marks)]
        for candidate in (best, *alike):
            _mark_down(candidate, "a success follows it", 3.0)
            if "the tests after it passed" in candidate.reasons:
                candidate.rejected = "printed by a test that passed"
        doubtful = [one for one in doubtful if one not in alike]


def reject_passed_sections(candidates: list[Candidate], report: RunnerOutput) -> None:
    """Task runners fold each task's output under a heading that says how the task ended."""
    ends = list(report.lines.containing("group]")) if report.has("passed-section") else []
    for candidate in candidates if ends else ():
        heading = report.before("passed-section", candidate.hit.at)
        end = bisect_right(ends, heading.at) if heading else len(ends)
        if end < len(ends) and candidate.hit.at < ends[end] and candidate.weight < CERTAIN:
            candidate.rejected = "printed by a task that passed"


def _mark_down(candidate: Candidate, reason: str, by: float) -> None:
    candidate.reasons[reason] = -by
    candidate.weight = min(candidate.weight, WEAK)


def _weigh_retry(candidate: Candidate, lines: Lines, marks: Landmarks) -> None:
    retry = marks.after(Role.RETRY, candidate.last)
    if retry is None or retry - candidate.last > 3 or marks.between(candidate.last, retry, Role.TESTS_START):
        return
    _mark_down(candidate, "was retried", 3.0)
    following = lines.next_filled(retry)
    if following is None or marks.between(retry, following + 1, Role.WRAPPER):
        return
    if sum(evidence.wording(lines[following]).values()) < evidence.ENOUGH:
        candidate.rejected = "it was retried, and the step went on"


def _ends_in_verdict(candidate: Candidate, marks: Landmarks) -> bool:
    return marks.between(candidate.hit.at, candidate.hit.at + 3, Role.WRAPPER)


def _before_a_success(candidate: Candidate, marks: Landmarks) -> bool:
    success = marks.after(Role.SUCCESS, candidate.last)
    return success is not None and not marks.between(candidate.last, success, Role.WRAPPER)


def _before_green_summary(candidate: Candidate, lines: Lines, marks: Landmarks) -> bool:
    summary = marks.after(Role.TESTS_END, candidate.hit.at)
    if summary is None or marks.between(candidate.hit.at, summary, Role.WRAPPER, Role.TESTS_START):
        return False
    return not any(_RED_SUMMARY.found_in(line.body) for _, line in lines.filled(summary, summary + 3))


def _success_follows(candidate: Candidate, lines: Lines, marks: Landmarks) -> bool:
    at = candidate.hit.at
    if candidate.hit.rule_id in ("import-error", "missing-module"):
        return False  # no program survives it, so the success is the next program's
    stop = min(marks.after(role, at) or at + 12 for role in (Role.WRAPPER, Role.TESTS_START))
    stop = min(stop, at + 12)
    return any(_SUCCESS.found_in(line.body) for _, line in lines.filled(at + 1, stop))
