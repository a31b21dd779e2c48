"""Writes the history that `whyred demo` replays: a day in the CI of a made-up tide prediction library.

Run it from the checkout's root: python -m events.write_demo
"""

import json
import shutil
from pathlib import Path

from tests.support.failures import patch, plain
from tests.support.history import CI, History, Result, Workflow, fail_fast, failed

FOLDER = Path(__file__).parent / "demo"
NIGHTLY = Workflow(12, "Nightly")
STEPS = ("Set up job", "Run actions/checkout@v4", "Install", "Build", "Test", "Complete job")
COMMANDS = {"Install": "pip install -r requirements.txt", "Build": "ninja -C build", "Test": "pytest"}
LINUX, NEWEST, MACOS = JOBS = ("test (ubuntu, 3.12)", "test (ubuntu, 3.13)", "test (macos, 3.13)")
HOME = "/home/runner/work/tidetable/tidetable"
CODEOWNERS = "* @example/maintainers\n/native/ @example/numerics\n/tests/test_datum.py @example/charts\n"


def pytest_failure(file, test, source, error, line):
    return plain(
        f"{' FAILURES ':=^80}",
        f"{f' {test} ':_^80}",
        "",
        *source,
        f"E       {error}",
        "",
        f"{file}:{line}: {error.partition(':')[0]}",
        f"{' short test summary info ':=^80}",
        f"FAILED {file}::{test} - {error}",
        f"{' 1 failed, 211 passed in 48.12s ':=^80}",
    )


FLAKE = pytest_failure(
    "tests/test_gauge.py",
    "test_feed_reconnects",
    [
        "    def test_feed_reconnects(feed):",
        "        feed.drop()",
        ">       feed.wait_for_reading(seconds=2)",
    ],
    "TimeoutError: no reading from the gauge",
    88,
)
WRONG_DATUM = pytest_failure(
    "tests/test_datum.py",
    "test_height_above_chart_datum",
    [
        "    def test_height_above_chart_datum():",
        '        dover = Station.load("dover")',
        ">       assert to_chart_datum(dover, 2.5) == 6.17",
    ],
    "AssertionError: assert -1.17 == 6.17",
    31,
)
BAD_EXPORT = pytest_failure(
    "tests/test_export.py",
    "test_csv_header",
    ["    def test_csv_header(table):", '>       assert export(table)[0] == "time,height"'],
    "AssertionError: assert 'time;height' == 'time,height'",
    12,
)
NEW_NUMPY = pytest_failure(
    "tests/test_currents.py",
    "test_tidal_prism",
    ["    def tidal_prism(flow, hours):", ">       return np.trapz(flow, hours)"],
    "AttributeError: module 'numpy' has no attribute 'trapz'",
    57,
)
MISSING_FUNCTION = plain(
    "FAILED: CMakeFiles/tides.dir/native/predict.cc.o",
    f"{HOME}/native/predict.cc: In function 'double height_at(const Station&, Time)':",
    f"{HOME}/native/predict.cc:142:18: error: 'nodal_factor' was not declared in this scope",
    "  142 |     double f = nodal_factor(wave, when);",
    "      |                ^~~~~~~~~~~~",
    "ninja: build stopped: subcommand failed.",
    step="Build",
)
BAD_PIN = plain(
    "ERROR: Could not find a version that satisfies the requirement tzdata==2062.1 (from versions: 2026.1)",
    "ERROR: No matching distribution found for tzdata==2062.1",
    step="Install",
)
OUTAGE = plain(
    "fatal: unable to access 'https://git.example.org/constituents.git/': "
    "Could not resolve host: git.example.org",
    step="Install",
)


def passed(**options):
    return Result(has_log=False, **options)  # nothing reads these logs, and the history stays small


def all_jobs(failure=None, **options):
    return {job: failed(failure, **options) if failure else passed(**options) for job in JOBS}


def chore(history, title, path, pull):
    history.commit(title, {path: patch("", "# " + title)}, author="dev-docs", pull=pull)


def a_test_proves_flaky(history):
    chores = ("Describe the station format", "Link the gauge manual", "Add a worked example")
    for number, title in enumerate(chores):
        chore(history, title, "docs/stations.md", 201 + number)
        history.push()
        attempt = history.run(CI, all_jobs() | {MACOS: failed(FLAKE)})
        history.wait(18)
        history.rerun(attempt, {MACOS: passed()})
        history.wait(22)
    chore(history, "Reword the introduction", "README.md", 204)
    history.step(all_jobs())


def the_build_breaks_and_is_mended(history):
    declaration = "double nodal_factor(const Wave& wave, Time when);"
    colours = {"src/tidetable/plot.py": patch('FLOOD = "blue"', 'FLOOD = "teal"')}
    shas = [history.head, history.commit("Draw the flood in teal", colours, author="dev-charts", pull=205)]
    removal = {"native/harmonics.h": patch(declaration, "")}
    shas.append(history.commit("Drop unused helpers", removal, author="dev-native", pull=206))
    chore(history, "Mend a link", "docs/index.md", 207)
    answer_trials(history, shas, shas[-1], MISSING_FUNCTION)
    history.wait(50)
    revert = {"native/harmonics.h": patch("", declaration)}
    history.commit('Revert "Drop unused helpers"', revert, author="dev-native", pull=208)
    history.step(all_jobs())


def a_server_is_down(history):
    chore(history, "List the supported ports", "docs/ports.md", 209)
    history.step(all_jobs(OUTAGE))
    chore(history, "Explain slack water", "docs/glossary.md", 210)
    history.step(all_jobs())


def a_bisection_finds_the_culprit(history):
    """The commit that touches the tested module is innocent, and the guilty one's diff gives no clue."""
    good = history.head
    changes = {
        "Round the times to minutes": ("src/tidetable/table.py", "SECONDS = 1", "SECONDS = 60", "dev-api"),
        "Store offsets as depths": (
            "stations/index.toml",
            'positive = "up"',
            'positive = "down"',
            "dev-charts",
        ),
        "Cache the stations": ("src/tidetable/stations.py", "", "@functools.cache", "dev-api"),
        "Name the datums": ("src/tidetable/datum.py", "", 'NAMES = ("LAT", "MLLW")', "dev-native"),
        "Label the axes": ("src/tidetable/plot.py", "", 'UNIT = "m"', "dev-charts"),
    }
    shas = [
        history.commit(title, {path: patch(old, new)}, author=author, pull=220 + number)
        for number, (title, (path, old, new, author)) in enumerate(changes.items())
    ]
    answer_trials(history, [good, *shas], shas[1], WRONG_DATUM)
    history.wait(60)


def answer_trials(history, shas, culprit, failure):
    """Push and run the failing commits. Any of them that whyred runs again fails from `culprit` on."""
    history.push()
    red = history.run(CI, all_jobs(failure, minutes=2))["jobs"]
    like = dict.fromkeys(shas, history.green) | dict.fromkeys(shas[shas.index(culprit) :], red)
    rows = (
        {"workflow_id": CI.id, "job": job, "sha": sha, "like": like[sha][job]["id"]}
        for sha in shas
        for job in JOBS
    )
    history.files["trials.jsonl"] = history.files.get("trials.jsonl", "") + "".join(
        json.dumps(row) + "\n" for row in rows
    )


def a_new_cause_hides_behind_a_red_job(history):
    change = {"src/tidetable/export.py": patch('SEPARATOR = ","', 'SEPARATOR = ";"')}
    pull = history.pull_request(212, title="Export with semicolons", change=change, author="dev-api")
    results = {LINUX: failed(BAD_EXPORT, WRONG_DATUM), NEWEST: failed(WRONG_DATUM), MACOS: failed(FLAKE)}
    history.run(CI, results, pull=pull)
    history.wait(20)
    for number, title, old, new, failure in (
        (213, "Update the time zones", "2025.2", "2062.1", BAD_PIN),
        (214, "Mend the time zones' version", "2062.1", "2026.1", WRONG_DATUM),
    ):
        pins = {"requirements.txt": patch(f"tzdata=={old}", f"tzdata=={new}")}
        history.commit(title, pins, author="dev-api", pull=number)
        history.step(all_jobs(failure))


def the_tests_are_switched_off(history):
    change = {CI.path: patch("      - name: Test", "      # - name: Test")}
    history.commit("Unblock the release", change, author="dev-api", pull=215)
    history.step({job: passed(steps=tuple(step for step in STEPS if step != "Test")) for job in JOBS})


def a_nightly_breaks_with_no_commit(history):
    legs = [f"latest ({ocean})" for ocean in ("atlantic", "pacific", "indian", "arctic")]
    warning = ("warning", "Unexpected input(s) 'cache-key', valid inputs are ['python-version', 'cache']")

    def installed(numpy):
        return {"Install": [f"Successfully installed numpy-{numpy} pytest-9.0.2 tzdata-2026.1"]}

    first = {leg: passed() for leg in legs} | {legs[0]: Result(output=installed("2.3.5"))}
    history.run(NIGHTLY, first, event="schedule")
    history.wait(6 * 60)
    results = {leg: fail_fast("latest.atlantic") for leg in legs}
    results[legs[0]] = failed(NEW_NUMPY, output=installed("2.4.0"))
    for result in results.values():
        result.minutes = 4
        result.annotations.append(warning)
    history.run(NIGHTLY, results, event="schedule")


def write(folder):
    history = History(repository="example/tidetable", steps=STEPS, commands=COMMANDS, authors=("dev-docs",))
    history.file(".github/CODEOWNERS", CODEOWNERS)
    history.file(CI.path, "on: [push, pull_request, workflow_dispatch]\n")
    chore(history, "Start the changelog", "CHANGELOG.md", 200)
    history.push()
    history.green = history.run(CI, all_jobs(minutes=2))["jobs"]
    history.wait(30)
    a_test_proves_flaky(history)
    the_build_breaks_and_is_mended(history)
    a_server_is_down(history)
    a_bisection_finds_the_culprit(history)
    a_new_cause_hides_behind_a_red_job(history)
    the_tests_are_switched_off(history)
    a_nightly_breaks_with_no_commit(history)
    return history.write(folder)


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    write(FOLDER)
