"""Decides whether one commit broke so many jobs, in so many ways, that they are one incident."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum

from whyred.config.schema import Thresholds
from whyred.incidents.opening import can_be_part_of_wide_break
from whyred.model.family import Span, Start
from whyred.model.repository import Branch

_FEWEST_CAUSES = 10
_MOST_REMEMBERED = 50


class Width(StrEnum):
    WIDE = "wide"
    FEW_JOBS = "too few jobs began to fail on it"
    FEW_CAUSES = "its jobs fail in so few ways that each cause can have its own incident"


def starts_by_commit(spans: Iterable[Span]) -> dict[int, Start]:
    """Return what one family adds to the width of each commit on which it began to fail."""
    by_commit = defaultdict(list)
    for span in spans:
        if can_be_part_of_wide_break(span.cause):
            by_commit[span.first.seq].append(span)
    return {
        seq: Start(
            keys=tuple(sorted({span.key for span in begun})),
            jobs=len({job for span in begun for job in span.jobs}),
        )
        for seq, begun in by_commit.items()
    }


def judge_width(starts: Sequence[Start], thresholds: Thresholds) -> Width:
    """`starts` has an entry for each family that began to fail on the commit."""
    if sum(start.jobs for start in starts) < thresholds.wide_break_jobs:
        return Width.FEW_JOBS
    if len({key for start in starts for key in start.keys}) < _FEWEST_CAUSES:
        return Width.FEW_CAUSES
    return Width.WIDE


def with_width(branch: Branch, seq: int, width: Width) -> Branch:
    others = set(branch.wide_breaks) - {seq}
    wide = others | {seq} if width is Width.WIDE else others
    return branch.model_copy(update={"wide_breaks": tuple(sorted(wide)[-_MOST_REMEMBERED:])})
