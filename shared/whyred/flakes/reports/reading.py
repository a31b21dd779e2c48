"""Reads a test report in any format that whyred knows."""

from collections.abc import Iterable, Iterator

from whyred.errors import BadInput
from whyred.flakes.reports.elements import XmlElement, read_elements
from whyred.flakes.reports.junit import read_junit
from whyred.flakes.reports.other_formats import read_nunit, read_testng, read_trx, read_xunit
from whyred.flakes.reports.results import Report as Report

_READERS_BY_ROOT = {
    "testsuites": read_junit,
    "testsuite": read_junit,
    "testrun": read_trx,
    "test-run": read_nunit,
    "test-results": read_nunit,
    "assemblies": read_xunit,
    "assembly": read_xunit,
    "testng-results": read_testng,
}


class NoKnownReport(BadInput):
    """The file is XML of another kind, such as a coverage report."""


def read_report(chunks: Iterable[bytes]) -> Report:
    """Like `read_known_report`, but XML that is no test report gives an empty one."""
    try:
        return read_known_report(chunks)
    except NoKnownReport:
        return Report()


def read_known_report(chunks: Iterable[bytes]) -> Report:
    """Raises BadInput for a file that is damaged, too large, or no test report."""
    report, elements = Report(), read_elements(chunks)
    root = next(elements).tag
    if root not in _READERS_BY_ROOT:
        raise NoKnownReport(
            f"it is no test report that whyred knows (JUnit, TRX, NUnit, xUnit.net or TestNG): "
            f"its root element is <{root[:40]}>"
        )
    for result in _READERS_BY_ROOT[root](_counted(elements, report)):
        report.add(result)
    report.check_size()
    return report


def _counted(elements: Iterable[XmlElement], report: Report) -> Iterator[XmlElement]:
    for element in elements:
        report.elements += 1
        report.check_size()
        yield element
