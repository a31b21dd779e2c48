"""Decides what a result proves about a cause that it does not show."""

from enum import Enum, auto

from whyred.category import Category
from whyred.incidents.steps import Fate, fate_of
from whyred.incidents.timeline import FamilyResult
from whyred.model.family import Span
from whyred.model.result import Outcome, Result

# One step often installs, builds and tests: a failure at one stage hides those of later stages.
_STAGE = {Category.CONFIG: 1, Category.DEPENDENCY: 1, Category.BUILD: 2, Category.LINT: 2, Category.TEST: 3}
_STOP_AT_AN_ERROR = (Category.CONFIG, Category.DEPENDENCY, Category.BUILD)


class Absence(Enum):
    CLEARED = auto()  # the step passed, or the test did
    LAPSED = auto()  # the step got as far, and failed for another reason
    SKIPPED = auto()  # the job is green, but it skipped the step
    REMOVED = auto()  # the job is green, but it no longer has the step
    IGNORED = auto()  # green, with the error still in its log
    HIDDEN = auto()  # it failed before it could show the cause
    INCOMPLETE = auto()  # some shards have no result, or the step is not for this kind of run


def absence_of(span: Span, current: FamilyResult) -> Absence:
    if span.cause.test and any(result.passed.get(span.cause.test) for result in current.results):
        return Absence.CLEARED
    if any(span.key in (result.ignored or ()) for result in current.results):
        return Absence.IGNORED
    if not current.complete or _lacks_its_job(span, current):
        return Absence.INCOMPLETE
    fates = [(result, _fate(span, result)) for result in current.results]
    # Shards may differ in their steps: one that never ran the step has no say, unless it showed the cause.
    deciding = [
        (result, fate)
        for result, fate in fates
        if fate not in (Fate.SKIPPED, Fate.REMOVED) or result.job in span.jobs
    ] or fates
    found = {fate for _, fate in deciding}
    if found == {Fate.PASSED}:
        return Absence.CLEARED
    if current.is_green:
        if span.scheduled and Fate.SKIPPED in found and current.results[0].event != "schedule":
            return Absence.INCOMPLETE  # the step is for scheduled runs only
        return Absence.SKIPPED if Fate.SKIPPED in found else Absence.REMOVED
    got_as_far = all(
        fate is Fate.PASSED or (fate is Fate.FAILED and _would_have_shown(span, result))
        for result, fate in deciding
    )
    if not got_as_far:
        return Absence.HIDDEN
    # Until a failure moves between numbered jobs they may be separate, and one may be red for months.
    own = {fate for result, fate in fates if result.job in span.jobs}
    is_own_fix = current.shards_inferred and len(span.jobs) == 1 and own == {Fate.PASSED}
    return Absence.CLEARED if is_own_fix else Absence.LAPSED


def may_have_hidden(span: Span, earlier: FamilyResult, first: FamilyResult) -> bool:
    """Whether the span's cause may have been there already, behind the earlier result's error.

    Compilers and installers stop at an error, so fixing one brings the next to light.
    """
    if span.cause.category not in _STOP_AT_AN_ERROR:
        return False
    causes = [cause for result in earlier.failed for cause in result.causes]
    if any(_STAGE.get(cause.category, 0) > _STAGE[span.cause.category] for cause in causes):
        return False
    remaining = {cause.signature for result in first.failed for cause in result.causes}
    return any(cause.signature not in remaining for cause in causes)


def _lacks_its_job(span: Span, current: FamilyResult) -> bool:
    """Numbered jobs need not all run every time, so the others' passes say nothing of the one that failed."""
    is_unsure = current.shards_inferred and current.total_guessed
    return is_unsure and all(result.job != span.latest.job for result in current.results)


def _fate(span: Span, result: Result) -> Fate:
    fate = fate_of(span.step, span.steps, result)
    # A job runs out of time in whichever step it has reached.
    if span.cause.category is Category.TIMEOUT and fate is Fate.PASSED and result.outcome is Outcome.FAILED:
        return Fate.FAILED
    return fate


def _would_have_shown(span: Span, result: Result) -> bool:
    stage = _STAGE.get(span.cause.category, 0)
    knows_all = not result.more_causes or bool(result.other_causes)
    return knows_all and any(_STAGE.get(cause.category, 0) >= stage for cause in result.causes)
