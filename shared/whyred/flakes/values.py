"""Compares the numbers in a failure with those that the same flake has shown before.

Signatures ignore numbers, so `took 190 ms` and `took 5081 ms` are one cause. They may not have one reason.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from whyred.diagnosis.result import Failure

Values = Mapping[tuple[str, int], float]  # by a line's text without its numbers, and the place in that line

_NUMBER = re.compile(r"(?<![\w.:/#-])-?\d{1,9}(?:\.\d{1,9})?(?=(?:[nuµm]?s)?(?![\w:/-]|\.\d))")
_STATES_A_VALUE = re.compile(
    r"(?i)(?:E\s+|[+-] ?)?(?:assert\b|(?:expected|received|actual|got|want|left|right|but was)\b[\w ]{0,12}:)"
)
_LINES_BELOW = 8
_FEWEST_SAMPLES = 2
_TIMES_AS_LARGE = 3
_SPREADS_AWAY = 5
_SMALLEST_WHOLE_GAP = 10  # counts of 1, 2 and 9 are all a few


class Outlier(NamedTuple):
    value: float
    lowest: float  # of the known values
    highest: float

    def __str__(self) -> str:
        known = " to ".join(dict.fromkeys(f"{each:.10g}" for each in (self.lowest, self.highest)))
        return f"{self.value:.10g} where the flake had {known}"


def values_of(failure: Failure) -> Values:
    """Read the error, and the lines below it in which test runners state what they compared."""
    excerpt = [line.strip() for line in failure.excerpt_lines]
    start = excerpt.index(failure.line) + 1 if failure.line in excerpt else len(excerpt)
    below = filter(_STATES_A_VALUE.match, excerpt[start : start + _LINES_BELOW])
    values: dict[tuple[str, int], float] = {}
    for line in (failure.message or failure.line, *below):
        shape = " ".join(re.sub(r"[\d.-]*\d", "#", line).split())
        for place, number in enumerate(_NUMBER.findall(line)):
            values.setdefault((shape, place), float(number))
    return values


def find_outlier(values: Values, known: Sequence[Values]) -> Outlier | None:
    for place, value in values.items():
        samples = [each[place] for each in known if place in each]
        if len(samples) >= _FEWEST_SAMPLES and _is_far(value, samples):
            return Outlier(value, min(samples), max(samples))
    return None


def _is_far(value: float, samples: Sequence[float]) -> bool:
    lowest, highest = min(samples), max(samples)
    nearest = min(max(value, lowest), highest)
    gap = abs(value - nearest)
    if gap < _SMALLEST_WHOLE_GAP and all(each.is_integer() for each in (value, *samples)):
        return False
    smaller = min(abs(value), abs(nearest))
    return gap > _SPREADS_AWAY * (highest - lowest) and gap > (_TIMES_AS_LARGE - 1) * smaller
