"""The part of a diagnosis that travels with a result."""

from collections.abc import Container, Sequence

from whyred.diagnosis.result import Diagnosis, Failure
from whyred.incidents.shown import fingerprint, fingerprints_of
from whyred.model.result import Cause

MOST_CAUSES = 10
_MOST_FINGERPRINTS = 3000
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
        further=failure.further,
    )


def leading_failures(failures: Sequence[Failure], seen_before: Container[str] = ()) -> list[Failure]:
    """The best one, and a sample of the others that does not depend on the order in which tests ran.

    Those whose fingerprints were not `seen_before` come first, so that a crowd hides no newcomer.
    """

    def priority(failure: Failure) -> tuple[bool, bool, str]:
        is_old = any(mark in seen_before for mark in fingerprints_of(cause_of(failure)))
        return is_old, failure.further, failure.signature

    sample = sorted(failures[1:], key=priority)[: MOST_CAUSES - 1]
    return [*failures[:1], *(failure for failure in failures[1:] if failure in sample)][:MOST_CAUSES]


def fingerprints_left_out(diagnosis: Diagnosis, sample: Sequence[Failure]) -> str:
    """By signature, or by name for the tests that are past the diagnosis's own limit."""
    described = {failure.test for failure in diagnosis.failures}
    names = {failure.signature for failure in diagnosis.failures} - {failure.signature for failure in sample}
    if diagnosis.truncated:
        names |= set(diagnosis.tests) - described
    return " ".join(sorted(map(fingerprint, names))[:_MOST_FINGERPRINTS])
