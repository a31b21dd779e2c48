from datetime import UTC, datetime, timedelta

import pytest

from tests.support.history import History, Result, cancelled, failed
from tests.support.oncall import COMPILE, reader_of
from tests.support.pipeline import pipeline
from whyred.model.run import Run
from whyred.oncall.questions import workflows
from whyred.oncall.questions.grid import GridFilter, grid
from whyred.oncall.questions.summary import summary
from whyred.oncall.questions.trends import trends
from whyred.oncall.questions.workflows import FinishedRun, commit_verdicts, silent_workflows

MONDAY = datetime(2026, 3, 2, 3, tzinfo=UTC)


def cells(answer, world, family):
    names = {sha: name for name, sha in world.shas.items()}
    (row,) = (row for row in answer.rows if row.family == family)
    return {names.get(commit.sha): cell for commit, cell in zip(answer.commits, row.cells, strict=True)}


def finished(day, conclusion="success", event="schedule", workflow_id=1):
    at = MONDAY + timedelta(days=day)
    run = Run(
        id=1, number=1, workflow_id=workflow_id, workflow="Nightly", event=event, sha="a", created_at=at
    )
    return FinishedRun(run=run, conclusion=conclusion, finished_at=at)


def test_shards_share_a_row_whose_failed_cells_name_their_incident(reader, world, rounding):
    row = cells(grid(reader), world, "CI / test")
    assert [row[name].incident_id for name in ("head", "worse", "bad", "last good")] == [rounding.id] * 3 + [
        None
    ]
    assert (row["last good"].outcome, row["head"].outcome) == ("passed", "failed")
    assert row["head"].job_id == world.job_id("head", "test (shard 2/2)")


def test_a_failure_that_passed_on_a_rerun_keeps_its_cause(reader, world):
    cell = cells(grid(reader), world, "CI / e2e (windows)")["flaked 1"]
    assert (cell.outcome, cell.incident_id) == ("retried", None)
    assert "test_race" in cell.cause.test


def test_a_job_that_did_not_run_leaves_its_cell_empty(reader, world):
    assert [name for name, cell in cells(grid(reader), world, "Nightly / soak").items() if cell] == ["start"]


def test_an_incident_that_is_no_longer_live_still_colours_its_cells(reader, world):
    before = cells(grid(reader), world, "CI / build")["broke"].incident_id
    reader.store.live_incidents("main").delete(before)
    assert cells(grid(reader), world, "CI / build")["broke"].incident_id == before


@pytest.mark.parametrize(
    ("wanted", "families"),
    [
        ({"job": "E2E"}, ["CI / e2e (windows)", "CI / e2e (ubuntu)"]),
        ({"job": "e2e", "failing": True}, ["CI / e2e (windows)"]),
        ({"category": "build", "job": "build"}, ["CI / build"]),
        ({"category": "lint"}, []),
        ({"workflow": "nightly"}, ["Nightly / soak"]),
    ],
)
def test_the_grid_filters_rows_and_puts_failing_ones_first(reader, wanted, families):
    assert [row.family for row in grid(reader, wanted=GridFilter(**wanted)).rows] == families


def test_the_grid_pages_back_to_the_first_commit(reader):
    first = grid(reader, commits=6)
    rest = grid(reader, commits=100, before=first.older)
    assert (first.commits + rest.commits, rest.older) == (grid(reader).commits, None)


def test_a_renamed_job_keeps_its_row_and_missing_shards_are_not_a_pass(tmp_path):
    history = History()
    for name, second in (("old", Result()), ("old", Result()), ("new", cancelled()), ("new", Result())):
        build = Result() if len(history.commits) == 1 else failed(COMPILE)
        history.step({f"build {name}": build, "test (shard 1/2)": Result(), "test (shard 2/2)": second})
    with pipeline(history, tmp_path, reconcile=False) as run:
        rows = grid(reader_of(run.run().services), commits=4).rows
    assert {row.family: [cell.outcome for cell in row.cells] for row in rows} == {
        "CI / build new": ["failed", "failed", "failed", "passed"],
        "CI / test": ["passed", "partial", "passed", "passed"],
    }


def test_trends_count_green_commits_fixes_and_causes_by_day(reader):
    answer = trends(reader, days=2)
    before, today = answer.days
    assert (before.commits, before.green_rate, before.causes) == (0, None, {})
    assert (today.commits, today.green_commits, today.fixed) == (11, 6, 1)
    assert (today.causes["build"], today.incidents["build"], "lint" in today.causes) == (2, 1, False)
    assert 45 * 60 < answer.overall.median_seconds_to_green < 75 * 60
    assert answer.complete


def test_trends_say_when_there_was_too_much_to_read(reader, monkeypatch):
    monkeypatch.setattr(workflows, "MOST_RUNS_OF_A_WORKFLOW", 5)
    assert not trends(reader).complete


def test_the_summary_has_all_that_a_hand_over_needs(reader):
    answer = summary(reader, reader.now - timedelta(days=1))
    assert (answer.began, len(answer.ended), len(answer.branches[0].incidents)) == (3, 1, 2)
    assert [flake.name for flake in answer.flakes] == ["tests/test_sync.py::test_race"]
    assert [warning.message for warning in answer.warnings] == ["Node.js 16 actions are deprecated"]
    assert [silent.workflow for silent in answer.silent] == ["Nightly"]


def test_a_short_summary_keeps_what_is_open_and_drops_what_is_past(reader):
    answer = summary(reader, reader.now - timedelta(minutes=10))
    assert (answer.began, answer.ended, answer.flakes, answer.warnings) == (0, (), (), ())
    assert len(answer.branches[0].incidents) == 2


@pytest.mark.parametrize(
    ("days", "today", "is_silent"),
    [
        ((0, 1, 2), 3.5, False),
        ((0, 1, 2), 4.5, True),
        ((0, 1, 2), 40, False),  # surely stopped on purpose
        ((0, 1), 9, False),  # too few to know a rhythm
        ((3, 4, 7, 8, 9, 10, 11), 13.9, False),  # weekdays only
        ((0, 7, 14), 22, False),
    ],
)
def test_a_schedule_is_silent_only_beyond_its_own_rhythm(days, today, is_silent):
    assert (
        bool(silent_workflows([finished(day) for day in days], MONDAY + timedelta(days=today))) is is_silent
    )


def test_a_workflow_that_only_pushes_start_is_never_silent():
    assert (
        silent_workflows([finished(day, event="push") for day in range(3)], MONDAY + timedelta(days=6)) == []
    )


@pytest.mark.parametrize(
    ("conclusions", "verdicts"),
    [(("success", "skipped"), [True]), (("success", "cancelled"), []), (("cancelled", "failure"), [False])],
)
def test_a_commit_is_green_only_if_every_workflow_that_ran_passed(conclusions, verdicts):
    runs = [finished(0, conclusion, workflow_id=number) for number, conclusion in enumerate(conclusions)]
    assert [verdict.green for verdict in commit_verdicts(runs, MONDAY)] == verdicts
