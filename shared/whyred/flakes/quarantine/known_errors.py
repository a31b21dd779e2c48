"""Whether a test has failed for the reason that it was quarantined for."""

import re
from collections.abc import Sequence

from whyred.diagnosis.signature import is_outdated, normalise, test_failure_signature
from whyred.diagnosis.signature_assertions import assertion_in
from whyred.flakes.quarantine.listing import ListedTest

_CHILD_FAILED = re.compile(r"(?i)exit(?:ed)?\b.{0,30}\b(?:code|status)|non-zero exit|terminated with")
_TRACEBACK_END = re.compile(r"^Traceback \(most recent call last\):\n(?:[ \t].*\n)+(\S.*)", re.MULTILINE)
_SHORTEST_BEGINNING = 20


def is_known(entry: ListedTest, spellings: Sequence[str], output: str = "", traceback: str = "") -> bool:
    """Return whether a pytest failure is the known one.

    `spellings` are the ways in which the test's one error can be printed; `output` is what it printed.
    A test that only reports the exit code of a child process is judged by the errors of that child.
    """
    if any(
        matches(entry, error, assertion=assertion_in(traceback, error.partition("\n")[0]))
        for error in spellings
    ):
        return True
    if not any(_CHILD_FAILED.search(error.partition("\n")[0]) for error in spellings):
        return False
    printed = "\n".join([*spellings, output]).replace("\r\n", "\n")
    errors = {error for error in _TRACEBACK_END.findall(printed) if not _CHILD_FAILED.search(error)}
    return bool(errors) and all(matches(entry, error) for error in errors)


def matches(entry: ListedTest, error: str, *, assertion: str = "", signature: str = "") -> bool:
    """`assertion` tells the test's assertions apart. `signature` is the failure's own, where it has one."""
    if not entry.reasons and not entry.signatures:
        return True
    plain = test_failure_signature(entry.test, error)
    own = (signature, plain, test_failure_signature(entry.test, error, assertion=assertion))
    if any(each in entry.signatures for each in own) or _continues_a_cut_reason(entry, error):
        return True
    # One first line may stand for several assertions, so reasons count only where signatures cannot decide.
    if (assertion or signature) and entry.signatures and not any(map(is_outdated, entry.signatures)):
        return False
    return any(plain == test_failure_signature(entry.test, reason) for reason in entry.reasons)


def _continues_a_cut_reason(entry: ListedTest, error: str) -> bool:
    """pytest cuts an error to the terminal's width where it prints no traceback."""
    beginnings = (normalise(reason[:-3]) for reason in entry.reasons if reason.endswith("..."))
    line = normalise(error.partition("\n")[0])
    return any(len(start) >= _SHORTEST_BEGINNING and line.startswith(start) for start in beginnings)
