"""Which spans of a cause are enough to open an incident."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from whyred.category import Category
from whyred.config.schema import Thresholds
from whyred.incidents.workflow_file import WORKFLOW_FILE_SIGNATURE
from whyred.model.family import Span
from whyred.model.result import Cause

_CHANCE = 0.001  # a known flake opens an incident once its failures in a row are rarer than this
_CHANCE_ACROSS_FAMILIES = 0.0001  # many families give chance many tries
_MOST_IN_A_ROW = 5  # however often it flakes, this many are a broken branch


def decisive_spans(
    spans: Sequence[Span], thresholds: Thresholds, flaky_since: datetime | None, wide_breaks: Collection[int]
) -> list[Span]:
    def is_flake(span: Span) -> bool:
        """An unknown cause excuses nothing, however often it has come and gone."""
        is_known = flaky_since is not None and flaky_since <= span.first.run_created_at
        return is_known and span.cause.signature is not None

    by_commit = defaultdict(list)
    for span in spans:
        by_commit[span.first.seq].append(span)
    lasting = [span for span in spans if span.last.seq > span.first.seq]
    decisive = {
        span.id: span
        for span in spans
        if (_beyond_chance(span, thresholds) if is_flake(span) else _alone(span, thresholds, wide_breaks))
    }
    for seq, starting in by_commit.items():
        together = starting + [span for span in lasting if span.first.seq < seq <= span.last.seq]
        is_wide = len({span.family_key for span in together}) >= thresholds.incident_families
        # Blips come one at a time: infrastructure that fails in several families at once is an outage.
        if any(is_flake(span) and span.cause.category is not Category.INFRA for span in starting):
            is_enough = is_wide or sum(span.count >= thresholds.incident_in_a_row for span in together) > 1
            is_wide = is_enough and chance_of(together) < _CHANCE_ACROSS_FAMILIES
        if is_wide:
            decisive |= {span.id: span for span in together}
    return list(decisive.values())


def chance_of(spans: Sequence[Span]) -> float:
    """That a flake would fail so often, at its rate in each family."""
    return math.prod(_rate(span) ** span.count for span in spans)


def unlikely_in_a_row(rate: float) -> int:
    return min(_MOST_IN_A_ROW, math.ceil(math.log(_CHANCE) / math.log(min(max(rate, 0.01), 0.9))))


def can_be_part_of_wide_break(cause: Cause) -> bool:
    return cause.signature is not None and cause.category not in (Category.INFRA, Category.TIMEOUT)


def _rate(span: Span) -> float:
    """Of this cause in this family before the span, drawn towards a quarter while there are few runs."""
    return (span.earlier_failures + 1) / (span.earlier_runs + 4)


def _beyond_chance(span: Span, thresholds: Thresholds) -> bool:
    unlikely = 0 if span.cause.category is Category.INFRA else unlikely_in_a_row(_rate(span))
    return span.count >= max(thresholds.incident_in_a_row + 1, unlikely)


def _alone(span: Span, thresholds: Thresholds, wide_breaks: Collection[int]) -> bool:
    return (
        span.count >= thresholds.incident_in_a_row
        or (span.scheduled and span.cause.category is not Category.INFRA)
        or span.key.startswith(WORKFLOW_FILE_SIGNATURE)  # GitHub's parser is not flaky
        or (span.first.seq in wide_breaks and can_be_part_of_wide_break(span.cause))
    )
