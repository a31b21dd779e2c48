import pytest

from tests.support import failures
from tests.support.history import History, Result, cancelled, failed
from tests.support.pipeline import channel_posts, pipeline, replay_history
from tests.support.timelines import at, incidents, spans
from whyred.incidents.reverts import RevertCommit, find_revert
from whyred.model.repository import Commit

ROUNDING = failures.pytest_assertion("ledger", "test_rounding")
BREAKING = [Commit(sha="a1b2c3d4e5", title="Round to even (#41)"), Commit(sha="f6e5d4c3b2", title="Tidy up")]


def endings(history, folder):
    return [each["ending"] for each in replay_history(history, folder, reconcile=False)["incidents"]]


@pytest.mark.parametrize(
    ("titles", "expected"),
    [
        (['Revert "Round to even (#41)" (#44)', "Add docs"], RevertCommit("a1b2c3d4e5")),
        (['Revert "Round to even"'], RevertCommit("a1b2c3d4e5")),
        (["revert: Round to even"], RevertCommit("a1b2c3d4e5")),
        (["Revert #41", "Add docs"], RevertCommit("a1b2c3d4e5")),
        (["Revert f6e5d4c", "Add docs"], RevertCommit("f6e5d4c3b2")),
        (["Merge pull request #44 from acme/revert-41-rounding"], RevertCommit("a1b2c3d4e5")),
        (["Revert the new rounding"], RevertCommit(None)),
        (['Revert "Use a faster parser"', "Fix rounding"], None),
        (["Reverted_orders: fix the total"], None),
        (["Fix rounding"], None),
    ],
)
def test_a_revert_is_known_by_its_title(titles, expected):
    assert find_revert([Commit(sha="0", title=title) for title in titles], BREAKING) == expected


def test_an_outage_is_never_fixed_in_a_commit():
    [outage] = incidents(spans(".!!."))
    assert (outage.ending, outage.fixed_sha) == ("fixed", None)


def test_an_episode_that_a_slow_job_never_confirmed_ends_with_its_first_pass():
    [incident] = incidents(spans(".aa..aa", ".aa"))
    [earlier] = incident.earlier
    assert (earlier.first_bad_sha, earlier.fixed_sha, earlier.ended_at.hour) == ("c1", "c3", at(3).hour)


def test_a_break_that_is_reverted_and_lands_again_keeps_both_episodes(tmp_path):
    history = History()
    history.step({"test": Result()})
    culprit = history.commit("Round to even", ROUNDING.change)
    history.step({"test": failed(ROUNDING)}, times=2)
    revert = history.commit('Revert "Round to even"')
    history.step({"test": Result()})
    history.step({"test": failed(ROUNDING)}, times=2)
    fix = history.step({"test": Result()})
    with pipeline(history, tmp_path, reconcile=False) as run:
        store = run.run().workspace().store
        [incident], [row] = store.incidents().query(), store.incident_index().query()
    [first] = incident.earlier
    assert (first.fixed_sha, first.reverted_sha, first.suspect.sha) == (revert, culprit, culprit)
    assert (row.fixed_sha, row.reverted, row.earlier[0].reverted) == (fix, False, True)


def test_a_go_test_is_fixed_when_its_package_passes_though_another_fails(tmp_path):
    def go(**packages):
        lines = [
            line
            for package, test in packages.items()
            for line in (
                [f"--- FAIL: {test} (0.00s)", f"    {package}_test.go:9: got 4, want 3", "FAIL"]
                if test
                else []
            )
            + [f"{'FAIL' if test else 'ok  '}\texample.com/shop/{package}\t0.004s"]
        ]
        return {"go": failed(failures.plain(*lines, "FAIL"))}

    history = History()
    history.step({"go": Result()})
    history.step(go(fees="TestFee", status=None), times=2)
    fix = history.step(go(fees=None, status="TestStatus"))
    assert replay_history(history, tmp_path, reconcile=False)["incidents"][0]["fixed_sha"] == fix


@pytest.mark.parametrize(("back", "ending", "posts"), [(failed(ROUNDING), None, 2), (Result(), "fixed", 1)])
def test_a_removed_job_that_returns_is_followed_again(tmp_path, back, ending, posts):
    history = History()
    history.step({"test": failed(ROUNDING), "lint": Result()}, times=2)
    history.step({"lint": Result()})
    history.step({"test": back, "lint": Result()})
    with pipeline(history, tmp_path, reconcile=False) as run:
        report = run.run().report()
        assert not any(family.removed_at for family in run.workspace().store.families("main").query())
    assert ([each["ending"] for each in report["incidents"]], len(channel_posts(report))) == ([ending], posts)


def test_an_unrelated_job_in_a_removed_ones_place_fixes_nothing(tmp_path):
    history = History()
    history.step({"test (ubuntu, 3.12)": failed(ROUNDING)}, times=2)
    history.step({"docs (ubuntu, 3.12)": Result()})
    assert endings(history, tmp_path) == ["removed"]


def test_unrelated_jobs_that_time_out_are_separate_incidents(tmp_path):
    history, too_long = (
        History(),
        cancelled("The job has exceeded the maximum execution time of 15m0s", minutes=15),
    )
    history.step({"e2e": too_long, "docs": Result()})
    history.step({"e2e": too_long, "docs": too_long})
    history.step({"e2e": Result(), "docs": too_long})
    assert endings(history, tmp_path) == ["fixed", None]
