"""The gate's decision on what real test runners printed. `record.py` made the files in `output/`."""

import re
from functools import cache
from pathlib import Path

import pytest

from whyred.diagnosis.passes import passed_tests
from whyred.flakes.gate.decision import outcome_lines, why_not_excused
from whyred.flakes.gate.output import read_run
from whyred.flakes.quarantine.listing import ListedTest
from whyred.flakes.quarantine.outcomes import EXCUSED, FAILED, PASSED, excused_tests
from whyred.flakes.reports.reading import read_report

OUTPUT = Path(__file__).with_name("output")
TOOLS = ("jest", "vitest", "go", "cargo", "mocha")
EXCUSABLE = ("flake", "flake-again", "quiet")
REFUSED = sorted(
    path.stem for path in OUTPUT.glob("*.txt") if path.stem.partition("-")[2] not in (*EXCUSABLE, "pass")
)


def recorded(name, change=lambda text: text):
    header, _, text = (OUTPUT / f"{name}.txt").read_text(encoding="utf-8").partition("\n")
    command, code = re.fullmatch(r"\$ (.*)  # exit code (\d+)", header).groups()
    return read_run(command, int(code), [change(text).encode()])


@cache
def quarantined(tool, name="flake"):
    """The list as whyred would export it, having seen the flake in CI."""
    (failure,) = recorded(f"{tool}-{name}").diagnosis.failures
    errors = {"signatures": (failure.signature,), "reasons": (failure.message,)}
    return [ListedTest(failure.test, suite=failure.suite or "", **errors)]


@pytest.mark.parametrize(
    "name",
    [f"{tool}-{run}" for tool in TOOLS for run in EXCUSABLE if (OUTPUT / f"{tool}-{run}.txt").exists()],
)
def test_the_known_error_is_excused_whatever_its_numbers(name):
    run, listed = recorded(name), quarantined(name.partition("-")[0])
    assert why_not_excused(run, listed) is None
    assert excused_tests(["\n".join(outcome_lines(run, listed)).encode()]) == {listed[0].test}


@pytest.mark.parametrize("name", REFUSED)
def test_anything_else_keeps_the_run_failed(name):
    assert why_not_excused(recorded(name), quarantined(name.partition("-")[0]))


@pytest.mark.parametrize("name", [name for name in REFUSED if not name.endswith(("-error", "-assertion"))])
def test_excusing_every_error_of_a_test_excuses_nothing_else(name):
    (entry,) = quarantined(name.partition("-")[0])
    assert why_not_excused(recorded(name), [ListedTest(entry.test)])


@pytest.mark.parametrize("tool", TOOLS)
def test_a_new_error_is_reported_as_one(tool):
    listed = quarantined(tool)
    assert outcome_lines(recorded(f"{tool}-error"), listed) == [FAILED + listed[0].test]


@pytest.mark.parametrize("tool", TOOLS)
def test_a_pass_is_printed_so_that_whyred_counts_it(tool):
    listed = quarantined(tool)
    (line,) = outcome_lines(recorded(f"{tool}-pass"), listed)
    assert line == PASSED + listed[0].test
    assert passed_tests([line.encode()]) == {listed[0].test}


@pytest.mark.parametrize("output", ["ok  \texample.com/shop/queue\t0.004s\n", "PASS ./queue.test.js\n"])
def test_a_quiet_runner_passes_a_test_by_passing_its_package_or_file(output):
    lines = outcome_lines(read_run("test", 0, [output.encode()]), quarantined("go") + quarantined("jest"))
    assert [line.startswith(PASSED) for line in lines] == [True]


def test_a_subtest_is_excused_with_the_parent_that_it_fails():
    listed = quarantined("go", "subtest")
    assert why_not_excused(recorded("go-subtest"), listed) is None
    assert outcome_lines(recorded("go-subtest"), listed) == [EXCUSED + "TestTotal/empty"]


@pytest.mark.parametrize("tool", TOOLS)
def test_output_that_breaks_off_before_the_runners_count_is_not_excused(tool):
    text = (OUTPUT / f"{tool}-flake.txt").read_text(encoding="utf-8").partition("\n")[2]
    count = list(re.finditer(r"(?m)^(?:Tests:| +Tests |FAIL$|error: 1 target| +1 failing)", text))[-1]
    for end in (found.end() for found in re.finditer("\n", text[: count.start()])):
        assert why_not_excused(read_run("test", 1, [text[:end].encode()]), quarantined(tool)), text[:end]


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "".join(f"\x1b[31m{line}\x1b[0m\n" for line in text.splitlines()),
        lambda text: text + "make: *** [Makefile:2: test] Error 1\n",
        lambda text: text + "npm error Lifecycle script `test` failed with error:\nnpm error code 1\n",
    ],
    ids=["CRLF", "colours", "make", "npm"],
)
def test_line_ends_colours_and_wrappers_change_nothing(tool, change):
    assert why_not_excused(recorded(f"{tool}-flake", change), quarantined(tool)) is None


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize(
    "problem",
    [
        "src/cart.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'.\n",
        "cart.c:3:7: error: 'total' undeclared (first use in this function)\n",
    ],
    ids=["tsc", "gcc"],
)
@pytest.mark.parametrize("place", ["{problem}{text}", "{text}{problem}"], ids=["before", "after"])
def test_another_step_of_the_command_that_fails_is_not_excused(tool, problem, place):
    run = recorded(f"{tool}-flake", lambda text: place.format(problem=problem, text=text))
    assert why_not_excused(run, quarantined(tool))


@pytest.mark.parametrize(
    ("output", "says"),
    [
        ("[INFO] Building shop", None),
        ("[INFO] shop-api ........ SKIPPED", "was cut short"),
        ("panic: nil", "crashed"),
    ],
)
def test_a_report_does_not_vouch_for_a_run_that_stopped(output, says):
    report = read_report(
        [b'<testsuite><testcase classname="Cart" name="totals"><failure/></testcase></testsuite>']
    )
    run = read_run("mvn test", 1, [output.encode()], report)
    assert why_not_excused(run, [ListedTest("Cart.totals")]) == (says and f"the run of the tests {says}")


def test_a_test_of_the_same_name_in_another_package_is_not_excused():
    run = recorded("go-flake", lambda text: text.replace("shop/queue", "shop/backlog"))
    assert "TestDrain" in why_not_excused(run, quarantined("go"))


@pytest.mark.parametrize("command", ["go test -failfast ./...", "sh -c 'mocha --bail'"])
def test_a_runner_that_was_told_to_stop_at_a_failure_is_not_excused(command):
    output = (OUTPUT / "go-flake.txt").read_bytes().partition(b"\n")[2]
    assert "may not have run" in why_not_excused(read_run(command, 1, [output]), quarantined("go"))


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize(
    "remains",
    [
        "...Fatal Python error: Aborted\n",
        "===== test session starts =====\ncollected 4 items\n\ntest_shop.py ...\n",
        " RUN  v3.2.7 /home/runner/work/shop/shop\n",
        "bash: line 1:  4242 Killed                  ./integration\n",
    ],
    ids=["abort", "pytest", "vitest", "killed"],
)
@pytest.mark.parametrize("place", ["{remains}{text}", "{text}{remains}"], ids=["before", "after"])
def test_another_run_that_died_is_not_excused(tool, remains, place):
    run = recorded(f"{tool}-flake", lambda text: place.format(remains=remains, text=text))
    assert why_not_excused(run, quarantined(tool))


@pytest.mark.parametrize("remains", ["..", "PASS ./shop.test.js\n", "=== RUN   TestFill\n"])
def test_progress_after_the_last_summary_is_a_run_that_died(remains):
    assert why_not_excused(recorded("jest-flake", lambda text: text + remains), quarantined("jest"))


@pytest.mark.parametrize("ending", ["4 passed", "2 skipped, 1 warning", "no tests ran"])
def test_another_run_that_ended_well_changes_nothing(ending):
    other = f"===== test session starts =====\n===== {ending} in 0.02s =====\n"
    assert why_not_excused(recorded("jest-flake", lambda text: other + text), quarantined("jest")) is None
