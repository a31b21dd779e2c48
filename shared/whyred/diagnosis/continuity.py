"""Decides which failure of today's diagnosis continues a cause that an earlier version stored."""

from collections.abc import Iterator, Sequence

from whyred.diagnosis.causes import cause_of
from whyred.diagnosis.result import Failure
from whyred.diagnosis.signature import line_signature, normalise, test_failure_signature
from whyred.diagnosis.signature_assertions import is_heading
from whyred.model.continuity import Link
from whyred.model.result import Cause


def link_diagnoses(
    old: Sequence[Failure], new: Sequence[Failure], *, family_key: str, unknown_key: str
) -> dict[str, Link]:
    """Compare two diagnoses of one log, and return the old cause that each new signature continues.

    `unknown_key` is the key that a failure of this job has when it has no signature.
    """
    if old and not new:
        first = old[0]
        link = Link(key=first.signature, family_key=family_key, while_open=True, cause=cause_of(first))
        return {unknown_key: link}
    keys = {failure.signature: same.signature for failure in new if (same := _same_failure(failure, old))}
    # The ranker chose another line for what it takes to be the main cause.
    if old and new[0].signature not in keys and old[0].signature not in keys.values():
        keys[new[0].signature] = old[0].signature
    main_key = old[0].signature if old else unknown_key
    return {
        failure.signature: Link(
            key=keys.get(failure.signature, main_key),
            family_key=family_key,
            while_open=failure.signature not in keys,
        )
        for failure in new
    }


def text_keys(cause: Cause | Failure) -> Iterator[str]:
    """Yield keys that are equal for two causes with the same stored text. The first is the exact one."""
    if cause.test:
        message = cause.message or ""
        yield test_failure_signature(cause.test, message)
        if is_heading(heading := f"{message.partition(': ')[0]}:"):  # all that version 1 kept
            yield test_failure_signature(cause.test, heading)
    elif cause.line:
        yield line_signature(f"{(cause.file or '').rpartition('/')[2]} {normalise(cause.line)}")


def _same_failure(failure: Failure, old: Sequence[Failure]) -> Failure | None:
    tests = [one for one in old if failure.test and one.test == failure.test]
    on_its_line = [one for one in tests or old if one.line_number and one.line_number == failure.line_number]
    alike = [one for one in tests or old if normalise(one.line) == normalise(failure.line)]
    in_its_file = [one for one in alike if one.file == failure.file and not (one.test or failure.test)]
    return next(iter(on_its_line or tests or in_its_file), None)
