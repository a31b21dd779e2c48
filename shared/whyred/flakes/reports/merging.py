"""Joins a job's reports to the diagnosis of its log."""

from collections.abc import Iterable
from dataclasses import replace

from whyred.category import Category
from whyred.diagnosis.result import Diagnosis, Failure
from whyred.diagnosis.signature import repository_path, test_failure_signature
from whyred.diagnosis.signature_assertions import assertion_in
from whyred.flakes.quarantine.names import flattened, is_same_test, parse_name
from whyred.flakes.reports.reading import read_known_report
from whyred.flakes.reports.results import FailedCase, Report
from whyred.logs.redaction import plain_text

MAX_FAILURES = 200
_LINE_LIMIT = 1000
_EXCERPT_LINES = 40
_WITH_EXCERPT = 10


class _Names:
    """Tests that are already named, however they were spelled."""

    def __init__(self, tests: Iterable[str]) -> None:
        self._by_function: dict[str, list[str]] = {}
        self._flat: set[str] = set()
        for test in tests:
            self._by_function.setdefault(parse_name(test).test, []).append(test)
            self._flat.add(flattened(test))

    def __contains__(self, test: str) -> bool:
        alike = self._by_function.get(parse_name(test).test, ())
        return flattened(test) in self._flat or any(is_same_test(test, other) for other in alike)


def with_report(diagnosis: Diagnosis, report: Report) -> Diagnosis:
    """Add the report's failures. A test that the log names keeps the log's, so that all runs agree."""
    explained = _Names(failure.test for failure in diagnosis.failures if failure.test)
    listed, retried = _Names(diagnosis.tests), _Names(f.test for f in diagnosis.recovered if f.test)
    # A report that was written before a re-run in the same job still lists the failure.
    failed = [case for case in _leaves(report.failed) if case.test not in retried]
    unexplained = [case for case in failed if case.test not in explained]
    added = failures_of(unexplained)
    kept = [failure for failure in diagnosis.failures if not _is_echo(failure, added)]
    sure = [failure for failure in kept if failure.test or failure.rule]
    recovered = [
        case for case in _leaves(report.recovered) if case.test not in retried and case.test not in listed
    ]
    return replace(
        diagnosis,
        failures=(*sure, *added, *(f for f in kept if f not in sure)) if added else diagnosis.failures,
        tests=(
            *diagnosis.tests,
            *dict.fromkeys(_safe(case.test) for case in failed if case.test not in listed),
        ),
        recovered=(*diagnosis.recovered, *failures_of(recovered)),
        wants_baseline=diagnosis.wants_baseline and not added,
        truncated=diagnosis.truncated or len(unexplained) > MAX_FAILURES,
    )


def diagnose_report(chunks: Iterable[bytes]) -> Diagnosis:
    """Diagnose a test report by itself. Raises BadInput if the file is none."""
    return with_report(Diagnosis(), read_known_report(chunks))


def passes_of(report: Report, diagnosis: Diagnosis) -> set[str]:
    failed = _Names(diagnosis.tests)
    names = [test for test in report.passed if not diagnosis.tests or test not in failed]
    return set(plain_text("\n".join(" ".join(name.splitlines()) for name in names)).splitlines())


def failures_of(cases: list[FailedCase]) -> list[Failure]:
    distinct: dict[str, Failure] = {}
    for index, case in enumerate(cases[:MAX_FAILURES]):
        failure = _failure(case, index < _WITH_EXCERPT)
        distinct.setdefault(failure.signature, failure)
    return list(distinct.values())


def _failure(case: FailedCase, with_excerpt: bool) -> Failure:
    test, message = _safe(case.test), _safe(case.message)
    detail = plain_text(case.detail)
    assertion = assertion_in(detail, message)
    lines = detail.strip("\n").splitlines() if with_excerpt else []
    # Python prints the error after the traceback; the others print it first.
    excerpt = lines[-_EXCERPT_LINES:] if ".py" in test else lines[:_EXCERPT_LINES]
    file = case.file or (test.partition("::")[0] if ".py::" in test else None)
    return Failure(
        category=Category.TEST,
        line=f"{test}: {message}"[:_LINE_LIMIT] if message else f"{test} failed",
        line_number=None,
        signature=test_failure_signature(test, message, package=_safe(case.package), assertion=assertion),
        test=test,
        message=message or None,
        file=file and repository_path(_safe(file)),
        rule="junit-report",
        excerpt_lines=tuple(line[:_LINE_LIMIT] for line in excerpt),
    )


def _leaves(cases: dict[str, FailedCase]) -> list[FailedCase]:
    """Leave out the Go tests that failed only because a subtest did."""
    subtests = (case for case in cases.values() if parse_name(case.test).case.startswith("/"))
    parents = {(case.package, case.test.rpartition("/")[0]) for case in subtests}
    return [case for case in cases.values() if (case.package, case.test) not in parents]


def _is_echo(failure: Failure, added: list[Failure]) -> bool:
    """Whether the log's line only says that tests failed, or repeats the error of a reported test."""
    if failure.test or not added:
        return False
    if failure.generic:
        return failure.category in (Category.TEST, Category.UNKNOWN) or failure.rule is None
    return any(other.message and len(other.message) > 12 and other.message in failure.line for other in added)


def _safe(text: str) -> str:
    return " ".join(plain_text(text[: 20 * _LINE_LIMIT], _LINE_LIMIT).splitlines())
