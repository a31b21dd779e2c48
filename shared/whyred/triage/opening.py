"""Which spans of a cause are enough to open an incident."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from whyred.category import Category
from whyred.config.schema import Thresholds
from whyred.model.family import Span
from whyred.model.result import Cause
from whyred.triage.workflow_file import WORKFLOW_FILE_SIGNATURE

_CHANCE = 0.001  # a known flake opens an incident once its failures in a row are rarer than this
_MOST_IN_A_ROW = 10


def decisive_spans(
    spans: Sequence[Span], thresholds: Thresholds, flaky_since: datetime | None, wide_breaks: Collection[int]
) -> list[Span]:
    def is_flake(span: Span) -> bool:
        return flaky_since is not None and flaky_since <= span.first.run_created_at

    by_commit = defaultdict(list)
    for span in spans:
        by_commit[span.first.seq].append(span)
    lasting = [span for span in spans if span.last.seq > span.first.seq]
    decisive = {
        span.id: span
        for span in spans
        if (
            span.count >= beyond_chance(span, thresholds)
            if is_flake(span)
            else _alone(span, thresholds, wide_breaks)
        )
    }
    for seq, starting in by_commit.items():
        together = starting + [span for span in lasting if span.first.seq < seq <= span.last.seq]
        families = len({span.family_key for span in together})
        if flakes := [span for span in starting if is_flake(span)]:
            # Many families give chance many tries, so it takes twice the failures of one family in a row.
            needed = 2 * max(beyond_chance(span, thresholds) for span in flakes)
            if sum(span.count for span in together) < needed:
                continue
        if families >= thresholds.incident_families:
            decisive |= {span.id: span for span in together}
    return list(decisive.values())


def beyond_chance(span: Span, thresholds: Thresholds) -> int:
    """How many failures in a row a flake does not explain, at the rate it had before this span."""
    rate = (span.earlier_failures + 2) / (span.earlier_runs + 4)
    return max(thresholds.incident_in_a_row + 1, unlikely_in_a_row(rate))


def unlikely_in_a_row(rate: float) -> int:
    return min(_MOST_IN_A_ROW, math.ceil(math.log(_CHANCE) / math.log(min(max(rate, 0.01), 0.9))))


def can_be_part_of_wide_break(cause: Cause) -> bool:
    return cause.signature is not None and cause.category not in (Category.INFRA, Category.TIMEOUT)


def _alone(span: Span, thresholds: Thresholds, wide_breaks: Collection[int]) -> bool:
    return (
        span.count >= thresholds.incident_in_a_row
        or (span.scheduled and span.cause.category is not Category.INFRA)
        or span.key.startswith(WORKFLOW_FILE_SIGNATURE)  # GitHub's parser is not flaky
        or (span.first.seq in wide_breaks and can_be_part_of_wide_break(span.cause))
    )
