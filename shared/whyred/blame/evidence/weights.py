"""One piece of evidence, and the scale on which all are weighed."""

from typing import NamedTuple

# Weights run to 100.
EXPLAINS = 70  # from here on, the change accounts for the error
HINTS = 40  # from here on, the change is related to the error. Less only orders the commits


class DiffEvidence(NamedTuple):
    weight: int
    kind: str  # only the best piece of each kind counts, so that a large commit gains nothing by its size
    reason: str  # completes the sentence "It …"
    path: str
