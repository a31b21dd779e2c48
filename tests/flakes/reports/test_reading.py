import zipfile
from itertools import chain, count, repeat
from random import Random

import pytest

from tests.support.flaky import SUREFIRE, archive, run_pytest
from whyred.category import Category
from whyred.diagnosis.engine import diagnose
from whyred.diagnosis.result import Diagnosis, Failure
from whyred.errors import BadInput
from whyred.flakes.reports import archives, results
from whyred.flakes.reports.archives import read_archive
from whyred.flakes.reports.attribution import Job, named_owner, uploads_in
from whyred.flakes.reports.merging import passes_of, with_report
from whyred.flakes.reports.reading import read_report

GRADLE = """<testsuite name="com.acme.CartTest" timestamp="2026-03-02T09:00:00" hostname="runner">
  <testcase name="syncs()" classname="com.acme.CartTest">
    <failure message="java.lang.IllegalStateException: locked"
      type="java.lang.IllegalStateException">trace</failure>
  </testcase>
  <testcase name="syncs()" classname="com.acme.CartTest"/>
  <testcase name="[1] 5" classname="com.acme.CartTest"><failure message="too few"/></testcase>
  <testcase name="[1] 5" classname="com.acme.CartTest"/>
</testsuite>"""
JEST = """<testsuites name="jest tests"><testsuite name="cart">
  <testcase classname="cart adds an item" name="cart adds an item">
    <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 2</failure></testcase>
  <testcase classname="cart adds an item" name="cart adds an item"/>
  <testcase classname=" starts" name=" starts"/>
</testsuite></testsuites>"""
GO_OUTPUT = """=== RUN   TestDrain/full
    queue_test.go:12: starting 3 workers
    queue_test.go:19: got 2 items, want 0
--- FAIL: TestDrain/full (0.00s)
"""
GO = f"""<testsuites><testsuite name="example.com/w/queue">
  <testcase classname="example.com/w/queue" name="TestDrain/full">
    <failure message="Failed" type="">{GO_OUTPUT}</failure></testcase>
  <testcase classname="example.com/w/queue" name="TestDrain">
    <failure message="Failed" type="">--- FAIL: TestDrain (0.00s)</failure></testcase>
  <testcase classname="example.com/w/queue" name="TestFill">
    <failure message="Failed" type="">--- FAIL: TestFill (0.00s)</failure></testcase>
  <testcase classname="example.com/w/queue" name="TestFill"/>
  <testcase classname="example.com/w/stack" name="TestDrain/full"/>
</testsuite></testsuites>"""
PYTHON_TESTS = """
import pytest, unittest

@pytest.fixture
def database(): raise ConnectionError("database is starting")

def test_passes(): pass
def test_needs(database): pass
@pytest.mark.skip
def test_skipped(): pass
@pytest.mark.parametrize("size", ["1.5", "a b"])
def test_sizes(size): assert size == "a b"

class TestCart(unittest.TestCase):
    def test_totals(self): self.assertEqual([3], [4])
"""


def report_of(text):
    return read_report([text if isinstance(text, bytes) else text.encode()])


def errors(cases):
    return {test: case.message for test, case in cases.items()}


def test_pytests_report_and_log_give_the_same_names_and_signatures(tmp_path):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/test_cart.py").write_text(PYTHON_TESTS)
    (tmp_path / "tests/test_broken.py").write_text("import no_such_module")
    log = run_pytest(tmp_path, "--junitxml=junit.xml", "--continue-on-collection-errors").stdout
    report = report_of((tmp_path / "junit.xml").read_bytes())
    from_log, from_report = diagnose([log.encode()]), with_report(Diagnosis(), report)

    assert report.passed == {"tests/test_cart.py::test_passes", "tests/test_cart.py::test_sizes[a b]"}
    assert len(from_report.failures) == 4
    assert {(f.test, f.signature) for f in from_report.failures} == {
        (f.test, f.signature) for f in from_log.failures
    }
    assert with_report(from_log, report) == from_log


def test_surefires_reruns_are_recovered_only_if_one_passed():
    report = report_of(SUREFIRE)
    assert report.passed == {"com.acme.CartTest.adds", "com.acme.CartTest.syncs"}
    assert errors(report.failed) == {
        "com.acme.CartTest.totals": "org.opentest4j.AssertionFailedError: expected: <3> but was: <4>"
    }
    assert errors(report.recovered) == {
        "com.acme.CartTest.syncs": "java.lang.IllegalStateException: cart is locked"
    }
    assert "noise" not in report.recovered["com.acme.CartTest.syncs"].detail


def test_gradles_retry_is_recovered_but_a_shared_display_name_is_not():
    report = report_of(GRADLE)
    assert errors(report.recovered) == {"CartTest.syncs": "java.lang.IllegalStateException: locked"}
    assert list(report.failed) == ["CartTest.[1] 5"]


def test_a_jest_test_is_not_excused_by_another_of_its_name():
    report = report_of(JEST)
    assert errors(report.failed) == {
        "cart › adds an item": "Error: expect(received).toBe(expected) // Object.is equality"
    }
    assert (report.passed, report.recovered) == ({"starts"}, {})


def test_a_jest_test_that_the_log_names_is_one_failure():
    logged = Failure(Category.TEST, "● cart › adds an item", 7, "v1-log", test="cart › adds an item")
    diagnosis = Diagnosis((logged,), tests=(logged.test,))
    assert with_report(diagnosis, report_of(JEST)) == diagnosis


def test_gotestsum_gives_subtests_with_the_logs_signature():
    merged, log = with_report(Diagnosis(), report_of(GO)), f"{GO_OUTPUT}FAIL\texample.com/w/queue\t0.1s\n"
    assert [(f.test, f.message) for f in merged.failures] == [("TestDrain/full", "got 2 items, want 0")]
    assert merged.failures[0].signature == diagnose([log.encode()]).failures[0].signature
    assert [f.test for f in merged.recovered] == ["TestFill"]


def test_a_report_replaces_a_guess_but_hides_no_other_cause():
    guess = Failure(Category.TEST, "There are test failures", 3, "v1-a", generic=True)
    disk = Failure(Category.INFRA, "No space left on device", 2, "v1-b", rule="disk-full")
    merged = with_report(Diagnosis((disk, guess), wants_baseline=True), report_of(SUREFIRE))
    assert [f.test or f.line for f in merged.failures] == [disk.line, "com.acme.CartTest.totals"]
    assert not merged.wants_baseline


def test_a_reports_text_is_redacted():
    token = "ghp_" + "Ab1" * 12
    text = f'<testsuite><testcase name="a {token}"><failure message="{token}">x {token}</failure></testcase>'
    report = report_of(f'{text}<testcase name="b {token}"/></testsuite>')
    merged = with_report(Diagnosis(), report)
    passes = passes_of(report, merged)
    assert len(merged.failures) == len(passes) == 1
    assert token not in repr((merged, passes))


@pytest.mark.parametrize(
    "saved",
    [
        SUREFIRE.replace("\n", "\r\n").encode(),
        SUREFIRE.encode("utf-8-sig"),
        SUREFIRE.encode("utf-16"),
        SUREFIRE.encode("utf-16-be"),
        b"\n\n" + SUREFIRE.encode(),
        SUREFIRE.replace("testcase", "TestCase").replace("classname", "ClassName").encode(),
        SUREFIRE.replace('"cart is', '"\x1b[31mcart&#27;[0m is\x00').encode(),
        SUREFIRE.replace("<testsuite ", '<!DOCTYPE testsuite><testsuite xmlns="urn:x" ').encode(),
    ],
    ids=["crlf", "bom", "utf-16", "utf-16-be", "blank-lines", "letter-case", "colours", "namespace"],
)
@pytest.mark.parametrize("size", [7, 100_000])
def test_an_ordinary_file_reads_like_a_clean_one(saved, size):
    report = read_report(saved[start : start + size] for start in range(0, len(saved), size))
    assert report == report_of(SUREFIRE)


@pytest.mark.parametrize("entity", ['"aaaaaaaaaa"', 'SYSTEM "secret.txt"'])
def test_entities_are_refused(entity):
    with pytest.raises(BadInput, match="entities"):
        report_of(f'<!DOCTYPE t [<!ENTITY a {entity}>]><testsuite><testcase name="&a;"/></testsuite>')


def test_one_bad_file_costs_only_itself():
    members = {"a.XML": SUREFIRE, "cut.xml": GRADLE[:200], "coverage.xml": "<coverage/>", "notes.txt": "<"}
    report, problems = read_archive([archive(members)])
    assert report == report_of(SUREFIRE)
    assert [problem.partition(": ")[0] for problem in problems] == ["cut.xml"]


def test_a_pass_in_one_file_does_not_undo_a_failure_in_another():
    passing = '<testsuite><testcase name="totals" classname="com.acme.CartTest"/></testsuite>'
    report, _ = read_archive([archive({"a.xml": passing, "b.xml": SUREFIRE, "c.xml": passing})])
    assert "com.acme.CartTest.totals" in report.failed.keys() - report.passed


@pytest.mark.parametrize(
    ("limit", "value", "says"),
    [
        ("MAX_ARCHIVE_BYTES", 100, "larger than"),
        ("MAX_XML_BYTES", 1000, "unpacks to"),
        ("MAX_FILES", 1, "files"),
    ],
)
def test_archives_past_a_limit_are_refused(monkeypatch, limit, value, says):
    monkeypatch.setattr(archives, limit, value)
    with pytest.raises(BadInput, match=says):
        read_archive([archive({"a.xml": SUREFIRE, "b.xml": SUREFIRE})])


@pytest.mark.parametrize(("limit", "says"), [("MAX_CASES", "tests"), ("MAX_ELEMENTS", "elements")])
def test_reports_are_counted_together(monkeypatch, limit, says):
    monkeypatch.setattr(results, limit, 3)
    members = {f"{n}.xml": f'<testsuite><testcase name="t{n}"/></testsuite>' for n in range(4)}
    with pytest.raises(BadInput, match=f"more than 3 .*{says}"):
        read_archive([archive(members)])


def test_an_endless_tag_is_refused_before_it_fills_the_memory():
    with pytest.raises(BadInput, match="a tag of more than 8 MB"):
        read_report(chain([b'<testsuite name="'], repeat(b"a" * (1 << 20))))


@pytest.mark.parametrize("tags", [1, 2000], ids=["one-tag", "many-tags"])
def test_a_flood_of_attributes_is_refused_before_it_fills_the_memory(tags):
    def flood():
        yield b"<testsuite>"
        for tag in range(tags):
            yield b"<testcase "
            for part in count() if tags == 1 else [tag]:
                yield "".join(f'a{part}_{n}="" ' for n in range(50)).encode()
            yield b"/>"

    with pytest.raises(BadInput, match="attributes"):
        read_report(flood())


def test_an_archive_without_a_test_report_says_what_it_holds():
    _, problems = read_archive([archive({"coverage.xml": "<coverage/>"})])
    assert problems[0].startswith("coverage.xml: it is no test report")


def test_methods_that_cannot_be_unpacked_piecemeal_are_left_out():
    report, problems = read_archive([archive({"a.xml": SUREFIRE}, zipfile.ZIP_BZIP2)])
    assert not report.failed
    assert "deflate" in problems[0]


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at, other = rng.randrange(len(data)), rng.randrange(len(data))
        data[at : at + rng.choice([0, 1, 1, 30])] = rng.choice(
            [b"", rng.randbytes(1), data[other : other + 60]]
        )
    return bytes(data)


@pytest.mark.parametrize("text", [SUREFIRE, GRADLE, JEST, GO], ids=["surefire", "gradle", "jest", "go"])
def test_damaged_reports_and_archives_are_read_or_refused(text):
    rng, refused = Random(1), 0
    for _ in range(100):
        for data in (archive({"a.xml": mutated(text.encode(), rng)}), mutated(archive({"a.xml": text}), rng)):
            try:
                report, _ = read_archive([data])
            except BadInput:
                refused += 1
                continue
            assert not report.passed & report.failed.keys()
            assert all(failure.test for failure in with_report(Diagnosis(), report).failures)
    assert 0 < refused < 100


@pytest.mark.parametrize(
    ("artifact", "jobs", "owner"),
    [
        ("junit", ["build"], "build"),
        ("junit-ubuntu-3.11", ["test (ubuntu, 3.11)", "test (ubuntu, 3.12)", "lint"], "test (ubuntu, 3.11)"),
        ("junit-ubuntu", ["test (ubuntu, 3.11)", "test (ubuntu, 3.12)"], None),
        ("test-results", ["test", "lint"], "test"),
        ("test-results", ["unit test", "e2e"], None),
        ("test-results-e2e", ["test", "e2e"], "e2e"),
        ("test-results", ["test (1)", "test (2)"], None),
        ("junit", ["test", "lint"], None),
        ("reports_700001", ["a", "b"], "b"),
    ],
)
def test_an_artifact_belongs_to_the_one_job_that_its_name_points_to(artifact, jobs, owner):
    names = dict(enumerate(jobs, 700_000))
    assert names.get(named_owner(artifact, [Job(*job) for job in names.items()])) == owner


def test_a_log_names_its_uploads():
    log = [
        b"Artifact junit mac has been succ",
        b"essfully uploaded! Final size is 9 bytes. Artifact ID is 4\n",
    ]
    assert uploads_in(log) == {"junit mac"}
