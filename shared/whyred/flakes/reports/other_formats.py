"""Reads the test reports that are not JUnit's: TRX, NUnit 2 and 3, xUnit.net and TestNG."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from whyred.flakes.reports.dialects import Dialect
from whyred.flakes.reports.elements import XmlElement
from whyred.flakes.reports.results import MAX_CASES, CaseOutcome, CaseResult, FailedCase, TooLarge

_PASSED = frozenset(("passed", "pass", "success", "warning", "passedbutrunaborted"))
_FAILED = frozenset(("failed", "fail", "failure", "error", "timeout", "aborted", "notrunnable"))
_MAX_HELD_CHARACTERS = 24_000_000


def read_trx(elements: Iterable[XmlElement]) -> Iterator[CaseResult]:
    """MSTest and NUnit leave the class out of a result's name. It follows the results, which must wait."""
    results: list[tuple[str, CaseResult]] = []
    classes: dict[str, str] = {}
    crash, held = "", 0
    for element in elements:
        if element.tag == "unittestresult" and not element.child("innerresults"):
            message, trace = (
                element.text_at("output", "errorinfo", tag) for tag in ("message", "stacktrace")
            )
            for result in _result(element.get("testname"), element.get("outcome"), message, trace):
                results.append((element.get("testid"), result))
                held += len(result.test) + len(element.get("testid")) + 2 * len(message) + len(trace)
        elif element.tag == "unittest" and (method := element.child("testmethod")):
            classes[element.get("id")] = method.get("classname").partition(",")[0]
            held += len(element.get("id")) + len(method.get("classname"))
        elif element.tag == "runinfo" and element.get("outcome") == "Error":
            crash = crash or element.text_at("text")
        if max(len(results), len(classes)) > MAX_CASES or held > _MAX_HELD_CHARACTERS:
            raise TooLarge(f"it holds more than {MAX_CASES:,} tests, or their errors are too long")
    yield from (replace(result, origin=classes.get(test_id, "")) for test_id, result in results)
    if crash and not any(result.failure for _, result in results):
        yield from _result("test run", "error", crash, "")


def read_nunit(elements: Iterable[XmlElement]) -> Iterator[CaseResult]:
    for element in elements:
        # A suite's failed set-up fails each of its tests too. Its other failures are reported nowhere else.
        is_a_broken_suite = element.get("site") == "TearDown" or element.get("runstate") == "NotRunnable"
        if element.tag == "test-case" or (element.tag == "test-suite" and is_a_broken_suite):
            yield from _with_failure(
                element.get("fullname") or element.get("name"), element.get("result"), element
            )


def read_xunit(elements: Iterable[XmlElement]) -> Iterator[CaseResult]:
    for element in elements:
        if element.tag == "test":
            results = _with_failure(element.get("name"), element.get("result"), element)
            yield from (replace(result, origin=element.get("type")) for result in results)
        elif element.tag == "error":  # outside any test, such as a fixture's clean-up
            yield from _with_failure(element.get("name") or element.get("type"), "error", element)


def read_testng(elements: Iterable[XmlElement]) -> Iterator[CaseResult]:
    for element in elements:
        status = element.get("status")
        if (
            element.tag == "test-method"
            and element.parent
            and (status == "FAIL" or not element.get("is-config"))
        ):
            message, trace = (element.text_at("exception", tag) for tag in ("message", "full-stacktrace"))
            test = f"{element.parent.get('name')}.{element.get('name')}"
            yield from _result(test, status, "" if trace else message, trace, Dialect.SUREFIRE)


def _with_failure(test: str, outcome: str, element: XmlElement) -> Iterator[CaseResult]:
    message, trace = (element.text_at("failure", tag) for tag in ("message", "stack-trace"))
    return _result(test, outcome, message or element.text_at("reason", "message"), trace)


def _result(
    test: str, outcome: str, message: str, trace: str, dialect: Dialect = Dialect.DOTNET
) -> Iterator[CaseResult]:
    """Yield nothing for a test that was skipped."""
    if test and outcome.lower() in _PASSED:
        yield CaseResult(test, "", CaseOutcome.PASSED)
    elif test and outcome.lower() in _FAILED:
        failure = FailedCase(test, dialect, message, detail=f"{message}\n{trace}")
        yield CaseResult(test, "", CaseOutcome.FAILED, failure)
