"""Whole logs of real tools: single lines cannot show which rule wins."""

import itertools
import tomllib
from pathlib import Path

import pytest

from whyred.diagnosis.passes import passed_tests

HERE = Path(__file__).parent
VERDICTS = tomllib.loads((HERE / "verdicts.toml").read_text(encoding="utf-8"))


def output_of(name):
    return (HERE / "logs" / f"{name}.txt").read_text(encoding="utf-8")


def diagnosis_of(jobs, name, output=None):
    return jobs.diagnose(output or output_of(name), VERDICTS[name][0].get("command", "./ci/run"))


def signatures(diagnosis):
    return {failure.signature for failure in diagnosis.failures}


def test_every_log_has_a_verdict():
    assert {path.stem for path in (HERE / "logs").iterdir()} == set(VERDICTS)


@pytest.mark.parametrize("name", VERDICTS)
def test_reports_exactly_the_real_causes(jobs, name):
    diagnosis = diagnosis_of(jobs, name)

    assert len(diagnosis.failures) == len(VERDICTS[name])
    for failure, expected in zip(diagnosis.failures, VERDICTS[name], strict=True):
        assert expected["says"] in failure.line
        for field in ("category", "test", "file", "file_line"):
            assert getattr(failure, field) == expected.get(field), field
    assert list(diagnosis.tests) == list({one["test"]: None for one in VERDICTS[name] if "test" in one})


@pytest.mark.parametrize("name", VERDICTS)
def test_excerpt_holds_the_reported_line_at_its_number(jobs, name):
    failure = diagnosis_of(jobs, name).failures[0]

    first, last = failure.excerpt
    assert len(failure.excerpt_lines) == last - first + 1 <= 40
    assert failure.excerpt_lines[failure.line_number - first].strip() == failure.line


@pytest.mark.parametrize("name", VERDICTS)
def test_signatures_are_the_same_on_macos_and_windows(jobs, name):
    linux = output_of(name)
    macos = linux.replace("/home/runner/work/", "/Users/runner/work/")
    windows = linux.replace("/home/runner/work/shop/shop/", "D:\\a\\shop\\shop\\")

    assert signatures(diagnosis_of(jobs, name, macos)) == signatures(diagnosis_of(jobs, name))
    assert signatures(diagnosis_of(jobs, name, windows)) == signatures(diagnosis_of(jobs, name))


@pytest.mark.parametrize("prefix", ["#12 3.456 ", "web-1  | ", "@shop/web:test: ", "[03:04:05] "])
@pytest.mark.parametrize("name", ["pytest", "unittest", "go-test", "jest", "gcc", "eslint"])
def test_prefixes_of_enclosing_tools_change_nothing(jobs, name, prefix):
    nested = "".join(prefix + line for line in output_of(name).splitlines(keepends=True))

    assert signatures(jobs.diagnose(nested)) == signatures(jobs.diagnose(output_of(name)))


@pytest.mark.parametrize(
    ("first", "second"),
    list(itertools.permutations(["pytest", "go-test", "mypy", "gcc", "pip-missing-version", "jest"], 2)),
)
def test_two_tools_in_one_step_are_both_reported(jobs, first, second):
    both = jobs.diagnose(output_of(first) + output_of(second))

    apart = signatures(jobs.diagnose(output_of(first))) | signatures(jobs.diagnose(output_of(second)))
    assert signatures(both) == apart


@pytest.mark.parametrize("name", ["pytest-xdist", "pytest-no-summary", "pytest-native"])
def test_pytest_options_do_not_change_signatures(jobs, name):
    assert signatures(jobs.diagnose(output_of(name))) == signatures(jobs.diagnose(output_of("pytest")))


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("pytest-rerun", "pytest tests/test_cart.py::test_total"),
        ("go-test", "go test example.com/shop/cart -run TestTotal/two_items"),
        ("jest", "npx jest cart.test.js -t 'Cart adds an item'"),
        ("cargo-test", "cargo test adds_an_item"),
        ("rspec", "bundle exec rspec spec/cart_spec.rb:3"),
        ("ruff", "ruff check cart.py"),
    ],
)
def test_gives_a_command_to_reproduce(jobs, name, command):
    assert jobs.diagnose(output_of(name)).failures[0].reproduce == command


@pytest.mark.parametrize(
    ("name", "passed"),
    [
        (
            "pytest-xdist",
            {"tests/test_cart.py::test_error_is_logged", "tests/test_cart.py::TestCart::test_total[1]"},
        ),
        ("unittest", {"test_error (__main__.CartTest)"}),
        ("go-test-verbose", {"TestError"}),
        ("cargo-test", {"reports_error"}),
        ("googletest", {"Cart.ReportsError"}),
        ("bats", {"reports an error"}),
    ],
)
def test_passes_are_spelled_as_failures_are(jobs, name, passed):
    assert passed_tests([jobs.log(jobs.step("test", output_of(name)))]) == passed


def test_a_rerun_that_passes_is_recovered_and_not_failed(jobs):
    diagnosis = jobs.diagnose(output_of("pytest-rerun"))

    assert [failure.test for failure in diagnosis.recovered] == ["tests/test_cart.py::test_flaky"]
