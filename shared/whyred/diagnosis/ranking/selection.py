"""Decides which candidates are failures of their own beside the best one."""

from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.ranking.candidates import Candidate
from whyred.diagnosis.ranking.scoring import Ranking
from whyred.diagnosis.rule import CERTAIN, LIKELY, Role

_VERDICTS = (Role.WRAPPER, Role.TESTS_END, Role.TESTS_START)
_NEAR = 60  # lines
_SHOW_DIFFS = ("pre-commit", "black", "ruff-format", "isort", "rustfmt", "formatter", "out-of-date", "diff")
_COMPARISON = Pattern(
    r"(?i)^$|diff|snapshot|golden|baseline"
)  # a later diff may only show that test's failure
_PASSES_IT_ON = Pattern(r"(?i): .*\b(?:fail|error|compil|build|test|command|exit|abort)")


def select(ranking: Ranking) -> list[Candidate]:
    """The failures, best first. Every other candidate is given the reason why it is none."""
    ranking.candidates.sort(key=lambda candidate: (bool(candidate.rejected), -candidate.score, candidate.at))
    kept: list[Candidate] = []
    for candidate in ranking.candidates:
        if kept and not candidate.rejected and not candidate.test:
            candidate.rejected = _why_not_also(candidate, kept[-50:], ranking)
        if not ranking.report.lines[candidate.at].body:  # the log ends where the message should be
            candidate.at = candidate.hit.at
        if not candidate.rejected:
            kept.append(candidate)
    return kept


def _why_not_also(candidate: Candidate, kept: list[Candidate], ranking: Ranking) -> str:
    rule = candidate.rule
    if _is_another_check(candidate, kept, ranking):
        return ""
    if rule is None or candidate.weight < LIKELY or candidate.score < candidate.weight:
        return "a better line was found"
    if candidate.weight >= CERTAIN:
        return "a better line was found" if rule.generic else ""
    if any(other.test and other.test.message == candidate.hit.line.body for other in kept):
        return "repeats a failed test's error"  # as runners do in their annotations
    if candidate.sure:
        verdict = ranking.marks.after(Role.WRAPPER, candidate.last) or len(ranking.report.lines)
        followers = [verdict, *(other.hit.at for other in kept)]
        return "" if any(0 < at - candidate.last < _NEAR for at in followers) else "the step went on after it"
    if rule.generic or rule.summary or any(_tells_of(candidate, other, ranking) for other in kept):
        return "tells of the same failure"
    return "" if _ends_a_command(candidate, kept, ranking) else "the step went on after it"


def _is_another_check(candidate: Candidate, kept: list[Candidate], ranking: Ranking) -> bool:
    """A bare diff or list of files, between verdicts of its own, that no other failure accounts for."""
    if candidate.weight < LIKELY or (candidate.rule and candidate.rule.id != "diff"):
        return False
    if any(other.hit.rule_id in _SHOW_DIFFS or other.at == candidate.at for other in kept):
        return False
    if candidate.rule is None:
        return True
    marks, lines = ranking.marks, ranking.report.lines
    verdict = marks.after(Role.WRAPPER, candidate.last)
    if verdict is None or verdict - candidate.last > _NEAR or marks.in_finished_run(candidate.at):
        return False
    ends_the_command = lines[verdict - 1].text.startswith(("+", "-", " ", "\\"))
    return ends_the_command and all(_is_unrelated(candidate, other, ranking) for other in kept)


def _is_unrelated(diff: Candidate, other: Candidate, ranking: Ranking) -> bool:
    if other.test and other.at < diff.at and _COMPARISON.found_in(other.test.message):
        return False
    return other.sure and ranking.marks.between(diff.at, other.hit.at, Role.WRAPPER, Role.TESTS_END)


def _tells_of(candidate: Candidate, other: Candidate, ranking: Ranking) -> bool:
    follows = candidate.hit.at > other.hit.at
    if candidate.hit.rule_id == "exception" and follows and _PASSES_IT_ON.found_in(candidate.hit.line.body):
        return True
    if other.test or ranking.marks.between(candidate.last, other.hit.at, *_VERDICTS):
        return False
    if _cannot_start(candidate) or (follows and other.hit.rule_id == "pip"):  # pip's verdict is its last word
        return False
    if _cannot_start(other) and not follows:
        return candidate.hit.rule_id == "exception"
    return max(candidate.hit.at - other.last, other.hit.at - candidate.last) < _NEAR and not _cannot_start(
        other
    )


def _cannot_start(candidate: Candidate) -> bool:
    """An import that fails ends its program at once. Indented, it is quoted by the tool that ran it."""
    return candidate.hit.rule_id in ("import-error", "missing-module") and not candidate.hit.line.indent


def _ends_a_command(candidate: Candidate, kept: list[Candidate], ranking: Ranking) -> bool:
    lines = ranking.report.lines
    following = lines.next_filled(candidate.last, 2)
    if following is None or ranking.marks.between(
        following - 1, following + 1, Role.WRAPPER, Role.TESTS_START
    ):
        return True
    if _cannot_start(candidate):
        is_chained = lines[following].body.startswith(("During handling", "The above exception"))
        return not is_chained and any(0 <= min(other.hit.at, other.at) - following <= 8 for other in kept)
    return any(0 <= other.hit.at - following <= 3 and other.sure and not other.test for other in kept)
