"""The part of a diagnosis that travels with a result."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace

from whyred.category import Category
from whyred.diagnosis.result import Diagnosis, Failure
from whyred.diagnosis.signature import findings_signature
from whyred.incidents.families import shard_of, split_leg
from whyred.incidents.shown import fingerprint, fingerprints_of
from whyred.model.result import Cause, Result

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
        suite=failure.suite,
        generic=failure.generic,
        guessed=failure.guessed,
        consequence=failure.consequence,
        further=failure.further,
    )


def with_timeout_of_its_job(failure: Failure, result: Result) -> Failure:
    """All jobs that run out of time say so in the same words, but only one job's legs share the cause."""
    if failure.category is not Category.TIMEOUT or failure.test:
        return failure
    job = re.sub(r"\d+", "#", split_leg(shard_of(result.name).family)[0])
    return replace(failure, signature=findings_signature([failure.signature, f"{result.workflow_id} {job}"]))


def leading_failures(failures: Sequence[Failure], seen_before: Container[str] = ()) -> list[Failure]:
    """Choose the best failure, and a sample of the others that does not depend on the order of the tests.

    Those whose fingerprints were not `seen_before` come first, so that many old failures hide no new one.
    """

    def priority(failure: Failure) -> tuple[bool, bool, str]:
        is_old = any(mark in seen_before for mark in fingerprints_of(cause_of(failure)))
        return is_old, failure.further, failure.signature

    sample = sorted(failures[1:], key=priority)[: MOST_CAUSES - 1]
    return [*failures[:1], *(failure for failure in failures[1:] if failure in sample)][:MOST_CAUSES]


def fingerprints_left_out(diagnosis: Diagnosis, sample: Sequence[Failure]) -> str:
    """List the failures outside the sample: by signature, or by name past the diagnosis's own limit."""
    described = {failure.test for failure in diagnosis.failures}
    names = {failure.signature for failure in diagnosis.failures} - {failure.signature for failure in sample}
    if diagnosis.truncated:
        names |= set(diagnosis.tests) - described
    return " ".join(sorted(map(fingerprint, names))[:_MOST_FINGERPRINTS])
