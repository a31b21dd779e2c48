"""Reads JUnit XML. No two test runners write it alike: see `dialects.py`."""

import re
from collections.abc import Iterable, Iterator

from whyred.diagnosis.signature import repository_path
from whyred.diagnosis.tools.go.reader import package_in_module
from whyred.diagnosis.tools.rust.reader import crate_of
from whyred.flakes.reports.dialects import Dialect, dialect_of, name_of
from whyred.flakes.reports.elements import XmlElement
from whyred.flakes.reports.results import CaseOutcome, CaseResult, FailedCase

_FAILED = ("failure", "error")
_RETRIED = ("flakyfailure", "flakyerror")  # it failed, and passed when run again
_NOT_RUN = ("notrun", "skipped", "disabled")
_TEST_FILE = re.compile(r"[( ]([^\s()]+\.(?:test|spec)\.[cm]?[jt]sx?):\d")
_PANIC_FILE = re.compile(r"panicked at (?:'.*', )?(\S+?):\d")


def read_junit(elements: Iterable[XmlElement]) -> Iterator[CaseResult]:
    for element in elements:
        if element.tag == "testcase" and element.get("name"):
            if result := _case_result(element):
                yield result
        elif element.tag in ("testsuite", "testsuites") and (problem := element.child(*_FAILED)):
            # The suite could not be loaded or set up, so it stands in for its tests.
            name = element.get("name") or element.get("file") or "test suite"
            yield CaseResult(name, "", CaseOutcome.FAILED, _failure(name, Dialect.SUREFIRE, problem, element))


def _case_result(case: XmlElement) -> CaseResult | None:
    problem = case.child(*_FAILED, *_RETRIED)
    if problem is None and (case.child("skipped") or case.get("status") in _NOT_RUN):
        return None
    suites = [suite.attributes for suite in case.ancestors()]
    dialect = dialect_of(case.attributes, suites)
    test = name_of(case.attributes, suites[0], dialect)
    failure = _failure(test, dialect, problem, case) if problem else None
    if problem:
        outcome = CaseOutcome.FAILED if problem.tag in _FAILED else CaseOutcome.RECOVERED
    else:
        # Gradle's cases can also share a display name, like "[1] 5".
        repeats = dialect in (Dialect.GO, Dialect.GRADLE) and not case.get("name").startswith("[")
        outcome = CaseOutcome.PASSED_MAYBE_ON_RETRY if repeats else CaseOutcome.PASSED
    return CaseResult(test, _origin(case, test, dialect, failure), outcome, failure)


def _origin(case: XmlElement, test: str, dialect: Dialect, failure: FailedCase | None) -> str:
    suite = case.parent.get("name") if case.parent else ""
    if dialect is Dialect.GO:  # go-junit-report shortens the class name
        return suite if suite.endswith(case.get("classname")) else case.get("classname")
    if dialect in (Dialect.GRADLE, Dialect.NEXTEST):
        return case.get("classname")
    if dialect is Dialect.JEST:
        return _script_of(case) or (failure.package if failure else "")
    if dialect in (Dialect.PYTEST, Dialect.PLAYWRIGHT):  # a pass in one browser is no test of its own
        return ""
    return (
        case.get("file")
        or (case.parent.get("file") if case.parent else "")
        or ("" if suite in test else suite)
    )


def _failure(test: str, dialect: Dialect, problem: XmlElement, case: XmlElement) -> FailedCase:
    detail = problem.text_at("stacktrace") or problem.text
    if not detail.strip() or (dialect is Dialect.NEXTEST and "panicked at" not in detail):
        printed = (holder.text_at(tag) for holder in (problem, case) for tag in ("system-err", "system-out"))
        detail = next(filter(None, printed), detail)
    package = _package(test, dialect, case, detail)
    file = case.get("file") or None
    return FailedCase(test, dialect, problem.get("message"), problem.get("type"), detail, file, package)


def _package(test: str, dialect: Dialect, case: XmlElement, detail: str) -> str:
    """Give what the reader of the tool's log gives as `FailedTest.package`."""
    if dialect is Dialect.GO:
        return package_in_module(_origin(case, test, dialect, None))
    if dialect is Dialect.NEXTEST:
        panic = _PANIC_FILE.search(detail)
        return crate_of(panic[1]) if panic else ""
    if dialect is Dialect.JEST:
        frame = _TEST_FILE.search(detail)
        file = _script_of(case) or (repository_path(frame[1]) if frame else "")
        return "" if file == test else file
    return ""


def _script_of(case: XmlElement) -> str:
    """jest-junit gives the file only when asked to, and then in any of three places."""
    places = (case.get("file"), case.get("classname"), case.parent.get("name") if case.parent else "")
    return next((place for place in places if _TEST_FILE.match(f" {place}:0")), case.get("file"))
