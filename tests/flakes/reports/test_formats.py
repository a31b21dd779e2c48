"""`written_by_tools/` holds what the real tools wrote for small broken projects, less library stack frames.

The reports in this file were written by hand from each format's description.
"""

from pathlib import Path

import pytest

from whyred.diagnosis.engine import diagnose
from whyred.errors import BadInput
from whyred.flakes.reports.merging import diagnose_report, with_report
from whyred.flakes.reports.reading import read_report
from whyred.logs.decoding import is_xml

WRITTEN = Path(__file__).with_name("written_by_tools")


def written(name):
    return [(WRITTEN / name).read_bytes()]


def junit(*cases, suite='name="all"'):
    return f"<testsuites><testsuite {suite}>{''.join(cases)}</testsuite></testsuites>"


def errors(text):
    return [(failure.test, failure.message) for failure in diagnose_report([text.encode()]).failures]


@pytest.mark.parametrize(
    ("file", "failed", "recovered", "passed"),
    [
        ("vitest", ["src/basket.test.ts > basket v1.2 > starts empty", "src/broken.test.ts"], [], 2),
        ("playwright", ["ticket.spec.js › ticket › prints the seat"], [], 1),
        (
            "playwright-retries",
            ["ticket.spec.js › ticket › prints the seat"],
            ["ticket.spec.js › ticket › syncs"],
            1,
        ),
        ("jest", ["cart › total adds tax", "cart › total adds tax", "b/broken.test.js"], [], 2),
        ("jest-plain", ["cart › total adds tax", "cart › total adds tax"], [], 1),
        ("gotestsum", ["TestNew/roof", "TestNew/roof"], ["TestSync"], 2),
        ("nextest", ["tests::heats"], ["tests::syncs"], 2),
        ("surefire", ["com.shop.CartTest.totals"], ["com.shop.CartTest.syncs"], 2),
        ("gradle", ["CartTest.totals", "CartTest.syncs"], [], 1),
        ("phpunit", ["Shop\\InvoiceTest::testVat", "Shop\\InvoiceTest::testSends"], [], 1),
        ("nunit2", ["Ferry.Tests.FareTests.Return", "Ferry.Tests.FareTests.Zone(1.5d)"], [], 1),
    ],
)
def test_a_real_tools_report_gives_its_tests(file, failed, recovered, passed):
    diagnosis = diagnose_report(written(f"{file}.xml"))

    assert [failure.test for failure in diagnosis.failures] == failed
    assert [failure.test for failure in diagnosis.recovered] == recovered
    assert len(read_report(written(f"{file}.xml")).passed) == passed


@pytest.mark.parametrize("tool", ["playwright", "jest", "gotestsum", "nextest", "phpunit"])
def test_a_report_and_the_log_of_one_run_give_the_same_signatures(tool):
    from_log, from_report = diagnose(written(f"{tool}.log")), diagnose_report(written(f"{tool}.xml"))

    assert {one.signature for one in from_report.failures} == {one.signature for one in from_log.failures}


@pytest.mark.parametrize(
    "tool", ["vitest", "playwright", "jest", "gotestsum", "nextest", "surefire", "gradle"]
)
def test_a_report_lists_no_test_of_the_log_a_second_time(tool):
    from_log = diagnose(written(f"{tool}.log"))

    assert with_report(from_log, read_report(written(f"{tool}.xml"))) == from_log


def test_two_files_with_one_test_name_in_two_packages_are_two_failures():
    report = read_report(written("gradle.xml"))
    report.merge(read_report(written("gradle-depot.xml")))

    assert [case.test for case in report.failed.values()].count("CartTest.totals") == 2


TRX = """<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Results>
<UnitTestResult testId="1" testName="Loads" outcome="Failed"><Output><StdOut>noise</StdOut><ErrorInfo>
  <Message>Test method Dock.CraneTests.Loads threw exception:
System.TimeoutException: no answer</Message>
<StackTrace>at Dock.CraneTests.Loads()</StackTrace></ErrorInfo></Output>
</UnitTestResult>
<UnitTestResult testId="2" testName="Loads" outcome="Passed"/>
<UnitTestResult testId="3" testName="Waits" outcome="NotExecuted"/>
<UnitTestResult testId="4" testName="Weighs" outcome="Failed"><InnerResults>
  <UnitTestResult testId="4" testName="Weighs (1)" outcome="Passed"/></InnerResults></UnitTestResult>
</Results><TestDefinitions>
<UnitTest id="1"><TestMethod className="Dock.CraneTests" name="Loads"/></UnitTest>
<UnitTest id="2"><TestMethod className="Dock.TruckTests" name="Loads"/></UnitTest>
</TestDefinitions></TestRun>"""
NUNIT = """<test-run><test-suite type="TestFixture" fullname="Dock.CraneTests" result="Failed" site="Child">
<failure><message>One or more child tests had errors</message></failure>
<test-case name="Loads" fullname="Dock.CraneTests.Loads" result="Failed">
  <failure><message>System.TimeoutException : no answer</message></failure></test-case>
<test-case name="Turns" fullname="Dock.CraneTests.Turns" result="Passed"/>
<test-case name="Lifts" fullname="Dock.CraneTests.Lifts" result="Passed"/>
<test-case name="Waits" fullname="Dock.CraneTests.Waits" result="Skipped"/></test-suite></test-run>"""
XUNIT = """<assemblies><assembly name="Dock.dll"><errors/><collection>
<test name="Dock.CraneTests.Loads" type="Dock.CraneTests" result="Fail">
  <failure exception-type="System.TimeoutException">
  <message>System.TimeoutException : no answer</message></failure>
</test>
<test name="Dock.CraneTests.Turns(by: 1)" result="Pass"/>
<test name="Dock.CraneTests.Turns(by: 2)" result="Pass"/>
<test name="Dock.CraneTests.Waits" result="Skip"/></collection></assembly></assemblies>"""
TESTNG = """<testng-results><suite><test><class name="dock.CraneTest">
<test-method name="setUp" is-config="true" status="PASS"/>
<test-method name="Loads" status="FAIL"><exception><message>no answer</message></exception></test-method>
<test-method name="turns" status="PASS"/><test-method name="lifts" status="PASS"/>
<test-method name="waits" status="SKIP"/></class></test></suite></testng-results>"""


@pytest.mark.parametrize("text", [TRX, NUNIT, XUNIT, TESTNG], ids=["trx", "nunit", "xunit", "testng"])
def test_other_formats_are_read(text):
    report = read_report([text.encode("utf-16")])

    (case,) = report.failed.values()
    assert case.test.endswith("Loads")
    assert case.message.endswith("no answer")
    assert len(report.passed) == 2


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (junit('<failure message="no database"/>'), ("all", "no database")),
        (
            '<TestRun><ResultSummary><RunInfos><RunInfo outcome="Error">'
            "<Text>Test host process crashed</Text>"
            "</RunInfo></RunInfos></ResultSummary></TestRun>",
            ("test run", "Test host process crashed"),
        ),
        (
            '<assembly><errors><error type="fixture-cleanup" name="Dock.Harbour"><failure>'
            "<message>port in use</message></failure></error></errors></assembly>",
            ("Dock.Harbour", "port in use"),
        ),
    ],
    ids=["junit", "trx", "xunit"],
)
def test_a_failure_outside_any_test_is_not_lost(text, error):
    assert errors(text) == [error]


@pytest.mark.parametrize(
    ("case", "failure", "error"),
    [
        (
            'classname="spec.kiln_spec" name="Kiln cools"',
            "<failure>Failure/Error: cool\nNameError:\n  no damper",
            "NameError: no damper",
        ),
        (
            'classname="a.spec.ts" name="pays"',
            '<failure message="a.spec.ts:2:1 pays" type="FAILURE">a.spec.ts:2:1 › pays ──\n\nError: no card',
            "Error: no card",
        ),
        (
            'classname="kiln" name="tests::cools"',
            '<failure type="test failure"></failure>'
            "<system-err>thread 'tests::cools' panicked at src/lib.rs:3:9:\ntoo hot</system-err><failure>",
            "too hot",
        ),
        (
            'classname="shop.CartTest" name="adds"',
            '<failure message="" type="java.lang.AssertionError">'
            'java.lang.AssertionError: \nExpecting actual:\n  "pear"',
            'java.lang.AssertionError: Expecting actual: "pear"',
        ),
        ('classname="pond" name="TestFish"', '<failure message="Failed">pond_test.go:4: no fish', "no fish"),
    ],
    ids=["rspec", "old-playwright", "old-nextest", "assertj", "go-junit-report"],
)
def test_a_heading_or_the_tests_own_name_is_not_its_error(case, failure, error):
    assert errors(junit(f"<testcase {case}>{failure}</failure></testcase>"))[0][1] == error


def test_titles_that_differ_in_brackets_are_two_tests():
    cases = [f'<testcase classname="fare" name="costs ({n} zones)"/>' for n in (1, 2)]

    assert len(read_report([junit(*cases).encode()]).passed) == 2


def test_a_file_that_is_no_known_report_says_so():
    with pytest.raises(BadInput, match=r"no test report.*<coverage>"):
        diagnose_report([b'<?xml version="1.0"?><coverage/>'])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_report_is_told_from_a_log_by_its_start(encoding):
    assert is_xml(f"\r\n{TRX}".encode(encoding))
    assert not is_xml("<stdin>:1:1: error: expected <testsuite>".encode(encoding))
