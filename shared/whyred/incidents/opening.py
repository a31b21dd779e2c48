"""Decides which spans of a cause are enough to open an incident, and what confirmed each."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from whyred.category import Category
from whyred.config.schema import Thresholds
from whyred.incidents.families import split_leg
from whyred.model.family import Span
from whyred.model.incident import Confirmation
from whyred.model.result import Cause

_CHANCE = 0.001  # a known flake opens an incident once its failures in a row are rarer than this
_CHANCE_ACROSS_FAMILIES = 0.0001  # stricter, since among many families a few will fail by chance
_CHANCE_OF_A_FAILED_RERUN = 0.05  # if a flake would fail its re-run more often, a second one is awaited
_MOST_IN_A_ROW = 5  # failures; so many open an incident whatever the flake's rate
# The same code gives a compiler, a linter or a parser of configuration the same answer every time.
_NEVER_FLAKY = (Category.BUILD, Category.LINT, Category.CONFIG)
_SOONEST_FIRST = (
    Confirmation.KIND,
    Confirmation.SCHEDULE,
    Confirmation.SIBLING,
    Confirmation.FAMILIES,
    Confirmation.WIDE,
    Confirmation.TIME,
    Confirmation.RERUN,
    Confirmation.REPEAT,
    Confirmation.CHANCE,
)


def confirm_spans(
    spans: Sequence[Span],
    thresholds: Thresholds,
    wide_breaks: Collection[int],
    *,
    flaky_since: datetime | None = None,
    suspected_since: datetime | None = None,
    bad_in_a_row: int = 0,
    rerun_workflows: Collection[str] = (),
) -> dict[str, Confirmation]:
    """Return what confirmed each span, by its id. A span that is left out may be a flake or a blip.

    From `suspected_since` on, the cause is known to have come and gone, so one run cannot confirm it.
    From `flaky_since` on, it must fail more often than its rate explains.
    It takes `bad_in_a_row` infrastructure failures to judge a machine, and until then they confirm nothing.
    In `rerun_workflows`, whyred runs a failure again that one re-run has not confirmed.
    """
    flaky = {span.id for span in spans if _began_since(span, flaky_since)}
    doubted = flaky | {span.id for span in spans if _began_since(span, suspected_since)}
    reasons: dict[str, list[Confirmation]] = defaultdict(list)
    for span in spans:
        if span.id not in flaky:
            is_doubted = span.id in doubted
            reasons[span.id] += _on_its_own(span, thresholds, wide_breaks, is_doubted=is_doubted)
            if span.workflow in rerun_workflows and _awaits_second_rerun(span, thresholds, is_doubted):
                reasons[span.id].remove(Confirmation.RERUN)
        elif _is_beyond_chance(span, thresholds):
            reasons[span.id].append(Confirmation.CHANCE)
        elif _is_broken_by_its_change(span, thresholds, flaky_since):
            reasons[span.id].append(_repetition(span))
    for span in _in_sibling_jobs([span for span in spans if span.id not in doubted]):
        reasons[span.id].append(Confirmation.SIBLING)
    for span in _in_many_families(spans, flaky, thresholds):
        reasons[span.id].append(Confirmation.FAMILIES)
    return {
        span.id: soonest(reasons[span.id])
        for span in spans
        if reasons[span.id] and not _may_be_its_machine(span, spans, bad_in_a_row)
    }


def soonest(reasons: Collection[Confirmation]) -> Confirmation:
    """Return the one that is usually known first, so that the order of deliveries does not decide."""
    return min(reasons, key=_SOONEST_FIRST.index)


def chance_of(spans: Sequence[Span]) -> float:
    """Return the chance that a flake would fail so often, at its rate in each family."""
    return math.prod(_rate(span) ** span.count for span in spans)


def unlikely_in_a_row(rate: float) -> int:
    return min(_MOST_IN_A_ROW, math.ceil(math.log(_CHANCE) / math.log(min(max(rate, 0.01), 0.9))))


def is_one_run(span: Span) -> bool:
    """Whether all its failures are attempts of one run."""
    return span.first.run_place == span.last.run_place


def can_be_part_of_wide_break(cause: Cause) -> bool:
    return cause.category not in (Category.INFRA, Category.TIMEOUT)


def _began_since(span: Span, moment: datetime | None) -> bool:
    """A failure with no signature is never a known one, however often its job has failed and passed."""
    return moment is not None and moment <= span.first.run_created_at and span.cause.signature is not None


def _may_be_its_machine(span: Span, spans: Sequence[Span], bad_in_a_row: int) -> bool:
    """Whether the cause has failed on only one machine, and too few times to tell if that machine is bad."""
    if span.machine is None or span.count >= bad_in_a_row:
        return False
    meanwhile = [
        each for each in spans if each.first.seq <= span.last.seq and span.first.seq <= each.last.seq
    ]
    is_alone = all(each.machine == span.machine for each in meanwhile)
    return is_alone and sum(each.count for each in meanwhile) < bad_in_a_row


def _on_its_own(
    span: Span, thresholds: Thresholds, wide_breaks: Collection[int], *, is_doubted: bool
) -> Iterator[Confirmation]:
    cause = span.cause
    if span.count >= thresholds.incident_in_a_row:
        yield _repetition(span)
    if span.first.seq in wide_breaks and can_be_part_of_wide_break(cause):
        yield Confirmation.WIDE
    if cause.category is Category.INFRA:
        return
    if span.scheduled:
        yield Confirmation.SCHEDULE
    if not is_doubted and cause.category in _NEVER_FLAKY and not cause.guessed and _is_specific(cause):
        yield Confirmation.KIND
    if not is_doubted and span.unanswered:
        yield Confirmation.TIME


def _repetition(span: Span) -> Confirmation:
    return Confirmation.RERUN if span.count > 1 and is_one_run(span) else Confirmation.REPEAT


def _awaits_second_rerun(span: Span, thresholds: Thresholds, is_doubted: bool) -> bool:
    """Whether a test's one failed re-run says too little, and another is worth the wait.

    A test that has passed many times and fails twice is broken. One with a short or doubtful record may be a
    flake that fails one run in four. The wait ends as a lone failure's does, if no re-run is on its way.
    """
    has_failed_one_rerun = is_one_run(span) and span.count == thresholds.incident_in_a_row == 2
    may_be_flake = bool(span.cause.test) and (is_doubted or _rate(span) > _CHANCE_OF_A_FAILED_RERUN)
    is_quick = span.seconds <= thresholds.lone_failure_minutes * 60
    return has_failed_one_rerun and may_be_flake and is_quick and not span.unanswered


def _is_broken_by_its_change(span: Span, thresholds: Thresholds, flaky_since: datetime | None) -> bool:
    """A known flake gets no benefit of the doubt after a change to the code under its test."""
    # If it has been flaky since this very failure, a person has said so of it.
    was_known = flaky_since is not None and flaky_since < span.first.run_created_at
    return span.related and was_known and span.count >= max(2, thresholds.incident_in_a_row)


def _is_specific(cause: Cause) -> bool:
    return bool(cause.signature and cause.line) and not cause.generic and not cause.consequence


def _in_sibling_jobs(spans: Sequence[Span]) -> Iterator[Span]:
    """Yield the spans whose first failure has the same cause as another job of its run."""
    by_run = defaultdict(list)
    for span in spans:
        if span.cause.category is not Category.INFRA and not span.cause.consequence:
            # A generic line, such as a timeout's, shows one cause only within one matrix.
            matrix = "" if _is_specific(span.cause) else split_leg(span.family)[0]
            by_run[span.sample.run_id, matrix].append(span)
    for together in by_run.values():
        first = together[0]
        has_failed_shards = first.cause.signature and first.count == 1 and len(first.jobs) > 1
        if has_failed_shards or len({span.family_key for span in together}) > 1:
            yield from together


def _in_many_families(
    spans: Sequence[Span], flaky: Collection[str], thresholds: Thresholds
) -> Iterator[Span]:
    by_commit = defaultdict(list)
    for span in spans:
        by_commit[span.first.seq].append(span)
    lasting = [span for span in spans if span.last.seq > span.first.seq]
    for seq, starting in by_commit.items():
        together = starting + [span for span in lasting if span.first.seq < seq <= span.last.seq]
        is_enough = len({span.family_key for span in together}) >= thresholds.incident_families
        # Blips come one at a time: infrastructure that fails in several families at once is an outage.
        if any(span.id in flaky and span.cause.category is not Category.INFRA for span in starting):
            repeating = sum(span.count >= thresholds.incident_in_a_row for span in together)
            is_enough = (is_enough or repeating > 1) and chance_of(together) < _CHANCE_ACROSS_FAMILIES
        if is_enough:
            yield from together


def _rate(span: Span) -> float:
    """Return the cause's rate in this family before the span, drawn towards a quarter while runs are few."""
    return (span.earlier_failures + 1) / (span.earlier_runs + 4)


def _is_beyond_chance(span: Span, thresholds: Thresholds) -> bool:
    unlikely = 0 if span.cause.category is Category.INFRA else unlikely_in_a_row(_rate(span))
    return span.count >= max(thresholds.incident_in_a_row + 1, unlikely)
