"""What the ranking hands over for description."""

from dataclasses import dataclass

from whyred.category import Category
from whyred.diagnosis.scanning import Hit
from whyred.diagnosis.tools.runner_output import FailedTest


@dataclass(frozen=True, slots=True)
class ChosenLine:
    hit: Hit  # the line that drew attention, with its rule if it has one
    at: int  # the line to report
    last: int  # the last line of the findings that it stands for
    category: Category
    stated_category: Category  # by the line alone. Signatures use this, so that they agree across steps
    test: FailedTest | None = None
