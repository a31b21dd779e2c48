"""The part of a diagnosis that travels with a result."""

from collections.abc import Sequence

from whyred.diagnosis.result import Failure
from whyred.model.result import Cause

MOST_CAUSES = 10
_MESSAGE_CHARACTERS = 500


def cause_of(failure: Failure) -> Cause:
    return Cause(
        category=failure.category,
        signature=failure.signature,
        line=failure.line,
        test=failure.test,
        message=failure.message and failure.message[:_MESSAGE_CHARACTERS],
        file=failure.file,
        generic=failure.generic,
        consequence=failure.consequence,
    )


def leading_failures(failures: Sequence[Failure]) -> list[Failure]:
    """The best one, and a sample of the others that does not depend on the order in which tests ran."""
    sample = sorted(failure.signature for failure in failures[1:])[: MOST_CAUSES - 1]
    return [*failures[:1], *(failure for failure in failures[1:] if failure.signature in sample)][
        :MOST_CAUSES
    ]
