"""How a job or a step ended. Apart from the models that use it, which `intake` must not load."""

from enum import StrEnum


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"  # timeouts too
    CANCELLED = "cancelled"
    SKIPPED = "skipped"
