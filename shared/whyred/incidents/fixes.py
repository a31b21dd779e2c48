"""Decides which green logs must be read before a pass counts as a fix.

GitHub reports a step with `continue-on-error` as passed, so only the log shows whether the error is gone.
"""

from collections.abc import Iterable, Sequence
from enum import StrEnum

from whyred.category import Category
from whyred.incidents.timeline import point_of
from whyred.model.family import FamilyState, Span
from whyred.model.incident import CauseState
from whyred.model.result import Outcome, PlacedResult

# A job may well survive the other categories, such as a failed download or a missing file.
FATAL_CATEGORIES = (Category.TEST, Category.BUILD, Category.LINT, Category.DEPENDENCY)
_MOST_FAMILIES = 10  # of one incident
_MOST_SHARDS = 4  # of one family


class NoLogNeeded(StrEnum):
    NO_INCIDENT = "the cause has no open incident, so nobody is told of a fix"
    ENOUGH_FAMILIES = "the logs of the incident's first families stand for this one"
    ALREADY_READ = "its logs have been read"


def newly_cleared(before: FamilyState, after: FamilyState) -> list[Span]:
    """Return the spans that a pass has just ended, if a log could show that their error is still there."""
    known = {(span.key, span.id): span.cleared for span in before.spans}
    return [
        span
        for span in after.spans
        if span.cleared and span.cleared != known.get((span.key, span.id))
        if span.cause.category in FATAL_CATEGORIES and not span.cause.generic
    ]


def logs_to_read(
    span: Span, cause: CauseState | None, results: Sequence[PlacedResult]
) -> list[PlacedResult] | NoLogNeeded:
    """Return the passes that cleared the span, beginning with the shards that had the error."""
    episodes = [episode for episode in cause.episodes if not episode.ending] if cause else []
    families = sorted(affected.family for episode in episodes for affected in episode.affected)
    if not families:
        return NoLogNeeded.NO_INCIDENT
    if len(families) >= _MOST_FAMILIES and span.family > families[_MOST_FAMILIES - 1]:
        return NoLogNeeded.ENOUGH_FAMILIES
    order = span.cleared and span.cleared.order
    passes = (each for each in results if each.outcome is Outcome.PASSED and point_of(each).order == order)
    chosen = sorted(passes, key=lambda result: result.job not in span.jobs)[:_MOST_SHARDS]
    return [result for result in chosen if result.ignored is None] or NoLogNeeded.ALREADY_READ


def assumed_ignored(span: Span, results: Iterable[PlacedResult]) -> tuple[str, ...]:
    """Return the errors to assume in a log that cannot be read.

    Once a job is known to ignore an error, only a log can show that the error is gone.
    """
    shown = [each.ignored for each in results if each.ignored and point_of(each).order > span.last.order]
    return shown[-1] if shown else ()
