import json
from datetime import timedelta

import pytest
from click.testing import CliRunner

from tests.support.history import CI, History, Result, failed
from tests.support.oncall import ROUNDING, reader_of
from tests.support.pipeline import bare_workspace, pipeline
from whyred.oncall.questions.names import NothingNamed
from whyred.oncall.questions.reader import open_readers
from whyred.oncall.questions.status import Health, status, statuses_of
from whyred_cli.host.state import StateNote, read_note, write_note
from whyred_cli.main import main

PASSING, FAILING = {"test": Result()}, {"test": failed(ROUNDING)}


def played(history, folder, **options):
    with pipeline(history, folder, state=folder / "state", reconcile=False, **options) as run:
        run.run()
        return status(reader_of(run.services))


def check(folder, *options):
    return CliRunner().invoke(main, ["status", "--check", "--state", str(folder / "state"), *options])


def after(*steps):
    history = History()
    for results in steps:
        history.step(results)
    return history


def test_a_broken_branch_lists_its_open_incidents_and_streaks(reader, world):
    answer = status(reader)
    assert answer.health is Health.BROKEN
    assert [each.first_bad.sha for each in answer.incidents] == [world.shas["bad"], world.shas["worse"]]
    assert (answer.streaks[0].family, answer.streaks[0].failures) == ("CI / test", 3)
    assert answer.unexplained == []
    assert (answer.tested.sha, answer.jobs.passed, answer.jobs.failed) == (world.shas["head"], 5, 2)


@pytest.mark.parametrize("last", [{"test": Result(conclusion="skipped")}, FAILING])
def test_passes_on_the_newest_commit_do_not_contradict_a_broken_branch(tmp_path, last):
    lint = {"lint": Result()}
    played(after(PASSING | lint, FAILING | lint, FAILING | lint, last | lint), tmp_path)
    words = " ".join(check(tmp_path).stdout.split())
    assert ("without testing what is broken" in words) == (last is not FAILING)


@pytest.mark.parametrize(
    ("steps", "health", "exit_code"),
    [
        ((PASSING,), Health.GREEN, 0),
        ((PASSING, FAILING), Health.BROKEN, 1),
        ((PASSING, FAILING, FAILING), Health.BROKEN, 1),
        ((PASSING, FAILING, FAILING, PASSING), Health.GREEN, 0),
    ],
)
def test_the_merge_gate_follows_the_branch(steps, health, exit_code, tmp_path):
    assert played(after(*steps), tmp_path).health is health
    assert check(tmp_path).exit_code == exit_code


def test_a_failure_that_is_not_confirmed_yet_is_shown_as_such_and_leaves_the_gate_open(tmp_path):
    history = after(PASSING, FAILING)
    with pipeline(history, tmp_path, state=tmp_path / "state", reconcile=False) as run:
        run.run_until(history.now - timedelta(minutes=5))
        write_note(tmp_path / "state", StateNote("replay", run.clock.now))
    gate = check(tmp_path)
    assert (gate.exit_code, "Red, not yet confirmed" in gate.stdout) == (0, True)
    assert json.loads(check(tmp_path, "--json").stdout)["health"] == "failing"


def test_a_branch_with_commits_but_no_results_is_not_green(tmp_path):
    history = History()
    history.push()
    assert played(history, tmp_path).health is Health.UNKNOWN
    assert (check(tmp_path).exit_code, "green" in check(tmp_path).output) == (1, False)


def test_an_empty_store_is_not_green(tmp_path):
    with bare_workspace(tmp_path, state=tmp_path / "state") as run:
        write_note(tmp_path / "state", StateNote("replay", run.clock.now))
    assert check(tmp_path).exit_code == 1
    assert "No data yet" in check(tmp_path).output
    shown = json.loads(check(tmp_path, "--json").stdout)
    assert (shown["health"], shown["streaks"], shown["incidents"]) == ("unknown", [], [])


def test_stale_data_is_not_green(tmp_path):
    played(after(PASSING), tmp_path)
    note = read_note(tmp_path / "state")
    write_note(tmp_path / "state", note._replace(clock=note.clock.replace(day=note.clock.day + 2)))
    assert check(tmp_path).exit_code == 1
    assert "Stale data" in check(tmp_path).output
    assert "green" not in check(tmp_path).output


def test_commits_that_have_not_run_are_counted_beside_the_last_that_has(tmp_path):
    history = after(PASSING)
    tested = history.head
    history.push()
    answer = played(history, tmp_path)
    assert (answer.health, answer.tested.sha, answer.untested_commits) == (Health.GREEN, tested, 1)


def test_a_run_of_the_same_commit_on_another_branch_does_not_count(tmp_path):
    history = after(PASSING)
    history.switch("experiment")
    history.run(CI, FAILING)
    assert played(history, tmp_path).health is Health.GREEN


def test_a_job_marked_unstable_does_not_close_the_gate(tmp_path):
    history = History(writers=["dev-1"])
    history.step(PASSING)
    history.issue(5, title="UNSTABLE CI / test")
    history.step(FAILING, times=2)
    answer = played(history, tmp_path)
    assert (answer.health, [streak.family for streak in answer.unstable]) == (Health.FAILING, ["CI / test"])
    assert check(tmp_path).exit_code == 0


def test_each_watched_branch_is_shown_and_the_gate_asks_only_the_default_one(tmp_path):
    history = after(PASSING)
    history.switch("release/1")
    history.step(FAILING, times=2)
    config = '[[repositories]]\nname = "*"\nbranches = ["main", "release/*"]'
    with pipeline(history, tmp_path, state=tmp_path / "state", reconcile=False, config=config) as run:
        run.run()
        found = statuses_of(open_readers(run.services.table, run.clock, run.services.config))
    assert [(each.branch, each.health) for each in found] == [("main", "green"), ("release/1", "broken")]
    assert (check(tmp_path).exit_code, check(tmp_path, "--branch", "release/1").exit_code) == (0, 1)


def test_a_mistyped_branch_is_an_error_with_a_suggestion(reader):
    with pytest.raises(NothingNamed, match="Did you mean main"):
        status(reader, "mian")


def test_a_branch_is_never_answered_for_by_one_that_contains_its_name(reader):
    with pytest.raises(NothingNamed):
        status(reader, "ma")
