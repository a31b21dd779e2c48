"""Decides which candidates are reported: the best, if it is good enough, and other tools' failures."""

from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.ranking import model
from whyred.diagnosis.ranking.candidate import Candidate, ScoredCandidate
from whyred.diagnosis.ranking.features import Feature
from whyred.diagnosis.ranking.scanned_step import ScannedStep
from whyred.diagnosis.ranking.scoring import Ranking
from whyred.diagnosis.rule import Role, Trait

_NEAR = 60  # lines
_COMPARED = 50  # the latest of the failures kept so far
BEATEN = "a better line was found"
_SURVIVED = "the step went on after it"
_SAME_FAILURE = "tells of the same failure"
_COMPARISON = Pattern(
    r"(?i)^$|diff|snapshot|golden|baseline"
)  # a later diff may only show this test's failure


def select(ranking: Ranking) -> list[ScoredCandidate]:
    """Every candidate, best first, with its confidence or with the reason why it is not reported."""
    kept: list[Candidate] = []
    judged = []
    for one in ranking.candidates:
        reason = one.rejected
        if kept and not reason and not one.candidate.test:
            reason = _why_not_also(one.candidate, kept[-_COMPARED:], ranking.step)
        if not reason:
            kept.append(one.candidate)
        judged.append(one._replace(rejected=reason) if reason else one)
    rival = next((one.score for one in judged if one.rejected == BEATEN), 0)
    return [one if one.rejected else _with_confidence(one, rival) for one in judged]


def _with_confidence(one: ScoredCandidate, rival: float) -> ScoredCandidate:
    candidate, fitted = one.candidate, model.fitted_model()
    if candidate.is_certain or candidate.hit.has(Trait.INTERRUPTION):
        return ScoredCandidate(candidate, one.score, "", 1.0)
    confidence = fitted.confidence(one.score, rival)
    reason = "" if confidence >= fitted.least_confidence else "too doubtful to be called the cause"
    return ScoredCandidate(candidate, one.score, reason, confidence)


def _why_not_also(candidate: Candidate, kept: list[Candidate], step: ScannedStep) -> str:
    rule = candidate.rule
    if not candidate.is_credible:
        return BEATEN
    if rule is None or Trait.DIFF in rule.traits:
        return "" if _is_another_check(candidate, kept, step) else BEATEN
    if candidate.is_certain:
        return BEATEN if rule.generic else ""
    if candidate.is_sure:
        verdict = step.after(Role.WRAPPER, candidate.last) or len(step.lines)
        followers = [verdict, *(other.hit.at for other in kept)]
        return "" if any(0 < at - candidate.last < _NEAR for at in followers) else _SURVIVED
    if rule.generic or rule.summary or Feature.PASSES_IT_ON in candidate.features:
        return BEATEN
    if any(_tells_of(candidate, other, step) for other in kept):
        return _SAME_FAILURE
    return "" if _ends_a_command(candidate, kept, step) else BEATEN


def _is_another_check(candidate: Candidate, kept: list[Candidate], step: ScannedStep) -> bool:
    """A bare diff or list of files, between verdicts of its own, that no other failure accounts for."""
    if any(other.hit.has(Trait.SHOWS_DIFF) or other.at == candidate.at for other in kept):
        return False
    if candidate.rule is None:
        return True
    verdict = step.after(Role.WRAPPER, candidate.last)
    if verdict is None or verdict - candidate.last > _NEAR:
        return False
    ends_the_command = step.lines[verdict - 1].text.startswith(("+", "-", " ", "\\"))
    return ends_the_command and all(_is_unrelated(candidate, other, step) for other in kept)


def _is_unrelated(diff: Candidate, other: Candidate, step: ScannedStep) -> bool:
    if other.test and other.at < diff.at and _COMPARISON.found_in(other.test.message):
        return False
    return other.is_sure and step.between(diff.at, other.hit.at, Role.WRAPPER, Role.TESTS_END)


def _tells_of(candidate: Candidate, other: Candidate, step: ScannedStep) -> bool:
    if other.test or step.between(
        candidate.last, other.hit.at, Role.WRAPPER, Role.TESTS_END, Role.TESTS_START
    ):
        return False
    if _cannot_start(candidate):
        return False
    if _cannot_start(other):
        return candidate.hit.at < other.hit.at and candidate.hit.has(Trait.EXCEPTION)
    return max(candidate.hit.at - other.last, other.hit.at - candidate.last) < _NEAR


def _cannot_start(candidate: Candidate) -> bool:
    """Indented, such an error is only quoted by the tool that ran the program."""
    return candidate.hit.has(Trait.CANNOT_START) and not candidate.hit.line.indent


def _ends_a_command(candidate: Candidate, kept: list[Candidate], step: ScannedStep) -> bool:
    """Whether its program ended there, rather than printing an error and going on."""
    following = step.lines.next_filled(candidate.last, 2)
    if following is None or step.between(following - 1, following + 1, Trait.ENDS_COMMAND):
        return True
    if not _cannot_start(candidate) and candidate.features.isdisjoint(
        (Feature.HAS_STACK, Feature.ENDS_TRACEBACK)
    ):
        return False
    if Feature.CAUSE_BELOW in candidate.features:
        return False
    next_program = step.between(following - 1, following + 1, Role.WRAPPER, Role.TESTS_START)
    return next_program or any(0 <= min(other.hit.at, other.at) - following <= 8 for other in kept)
