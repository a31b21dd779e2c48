"""One run of a linter or type checker can hold an old finding and a new one."""

import pytest

from tests.support.failures import plain
from tests.support.history import CI, History, Result, failed
from tests.support.pipeline import replay_history

FINDINGS = {
    "ruff": lambda name: [f"src/{name}.py:30:12: F821 Undefined name `{name}`"],
    "ruff, one file": lambda name: [f"src/shop.py:30:12: F821 Undefined name `{name}`"],
    "mypy": lambda name: [f'src/{name}.py:3: error: Name "{name}" is not defined  [name-defined]'],
    "black": lambda name: [f"would reformat src/{name}.py"],
    "eslint": lambda name: [f"/w/src/{name}.js", f"  3:1  error  '{name}' is not defined  no-undef", ""],
    "tsc": lambda name: [f"src/{name}.ts(2,7): error TS2304: Cannot find name '{name}'."],
    "go": lambda name: [f"# example.com/shop/{name}", f"{name}/{name}.go:4:9: undefined: {name}"],
    "rustc": lambda name: [f"error[E0308]: mismatched type {name}", f" --> src/{name}.rs:9:5", ""],
}


def finding(*names, tool="ruff"):
    return failed(plain(*(line for name in names for line in FINDINGS[tool](name))))


def history_of(*steps):
    history = History()
    history.step({name: Result() for name in steps[0]})
    for results in steps:
        history.step(results, times=2)
    return history


def verdicts(report, attempt):
    (run,) = [run for run in report["runs"] if run["run_id"] == attempt["workflow_run"]["id"]]
    return [(cause["verdict"], cause["line"]) for cause in run["causes"]]


@pytest.mark.parametrize("tool", FINDINGS)
def test_a_finding_on_the_base_neither_hides_a_new_one_nor_blames_for_an_old_one(tmp_path, tool):
    history = history_of({"check": finding("basket", "cart", tool=tool)})
    same, adds, mends = (
        history.run(CI, {"check": finding(*names, tool=tool)}, pull=history.pull_request(number))
        for number, names in enumerate([("basket", "cart"), ("basket", "cart", "till"), ("cart",)], 1)
    )
    report = replay_history(history, tmp_path)
    for attempt, expected in (
        (same, [("broken_on_base", "basket")]),
        (adds, [("new", "till"), ("broken_on_base", "basket")]),
        (mends, [("broken_on_base", "cart")]),
    ):
        found = verdicts(report, attempt)
        assert [verdict for verdict, _ in found] == [verdict for verdict, _ in expected]
        assert all(name in line for (_, line), (_, name) in zip(found, expected, strict=True))
    assert [("basket" in each["line"]) for each in report["incidents"]] == [True]


@pytest.mark.parametrize(
    ("added", "expected"), [((), ["broken_on_base"]), (("till",), ["new", "broken_on_base"])]
)
def test_a_crowd_of_findings_hides_no_new_one(tmp_path, added, expected):
    old = [f"part_{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    history = history_of({"check": finding(*old)})
    attempt = history.run(CI, {"check": finding(*old, *added)}, pull=history.pull_request(1))
    report = replay_history(history, tmp_path)
    assert [verdict for verdict, _ in verdicts(report, attempt)] == expected
    assert len(report["incidents"]) == 1


def test_mending_the_first_finding_leaves_the_incident_open_for_the_second(tmp_path):
    history = history_of({"check": finding("basket", "cart")}, {"check": finding("cart")})
    (incident,) = replay_history(history, tmp_path)["incidents"]
    assert (incident["ending"], "cart" in incident["line"], incident["relapses"]) == (None, True, 0)


def test_a_finding_added_to_a_red_job_is_an_incident_of_its_own(tmp_path):
    history = history_of({"check": finding("basket")}, {"check": finding("basket", "cart")})
    first, second = replay_history(history, tmp_path)["incidents"]
    assert ("basket" in first["line"], "cart" in second["line"]) == (True, True)
    assert first["first_bad_sha"] != second["first_bad_sha"]


def test_a_further_finding_of_one_leg_is_part_of_the_same_incident(tmp_path):
    history = history_of({"check (3.11)": finding("basket", "cart"), "check (3.12)": finding("basket")})
    (incident,) = replay_history(history, tmp_path)["incidents"]
    assert "basket" in incident["line"]


@pytest.mark.parametrize(
    "lines",
    [
        ["src/a.ts(2,7): error TS1005: ';' expected.", "src/a.ts(3,1): error TS1128: Declaration expected."],
        ["src/a.c:2:7: error: unknown type name 'Tax'", "src/b.c:3:1: error: conflicting types for 'total'"],
    ],
)
def test_errors_that_may_only_follow_from_the_first_are_no_causes(tmp_path, lines):
    history = history_of({"build": failed(plain(lines[0]))}, {"build": failed(plain(*lines))})
    assert [incident["line"] for incident in replay_history(history, tmp_path)["incidents"]] == lines[:1]
