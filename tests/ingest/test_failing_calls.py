"""One route of GitHub's fails for ever, while the others work."""

from datetime import timedelta

import pytest

from tests.support.failures import compile_error, pytest_assertion
from tests.support.history import CI, START, History, Result, cancelled, failed, timed_out
from tests.support.history_jobs import EXIT_1, SUPERSEDED
from tests.support.pipeline import channel_posts, replay_history
from whyred.errors import TryLater
from whyred.ingest.patience import insist
from whyred.ports.refusals import RateLimited, Refused

ROUNDING = pytest_assertion("ledger", "test_rounding")
LATE = {"until": START, "now": START + timedelta(seconds=1)}


def raising(error):
    def call():
        raise error

    return call


def test_a_call_is_given_up_only_when_it_is_late_and_the_service_answers_others():
    down = raising(TryLater("502"))
    with pytest.raises(Refused, match="502"):
        insist(down, probe=dict, **LATE)
    with pytest.raises(TryLater):
        insist(down, probe=down, **LATE)
    with pytest.raises(TryLater):
        insist(down, probe=dict, until=START + timedelta(minutes=1), now=START)
    with pytest.raises(RateLimited):
        insist(raising(RateLimited("limit", seconds=9)), probe=dict, **LATE)


@pytest.mark.parametrize(
    "route", [r"/jobs(\?|$)", "/annotations", r"/workflows/\d+$", r"/commits/\w+", "/contents/"]
)
def test_a_break_and_its_fix_are_announced_whichever_detail_cannot_be_had(tmp_path, route):
    history = History()
    history.keep_failing(rf"^GET \S+{route}", 502)
    history.step({"test": Result()})
    history.step({"test": failed(ROUNDING)}, times=2)
    history.step({"test": Result()})
    report = replay_history(history, tmp_path)
    assert [("rounding" in each["line"], each["ending"]) for each in report["incidents"]] == [(True, "fixed")]
    assert len(channel_posts(report)) == 1


def test_annotations_serve_when_the_log_always_fails(tmp_path):
    history, notes = (
        History(),
        [("failure", EXIT_1), ("failure", "src/a.c:3:1: error: unknown type name 'frame'")],
    )
    history.keep_failing(r"^GET \S+/logs", 500)
    history.step({"test": Result()})
    history.step({"test": failed(ROUNDING, annotations=notes)}, times=2)
    assert [
        "unknown type name" in each["line"] for each in replay_history(history, tmp_path)["incidents"]
    ] == [True]


@pytest.fixture
def blind():
    """A history read with a token that may not read annotations."""
    history = History()
    history.keep_failing(r"^GET \S+/annotations", 403)
    history.step({"test": Result(minutes=6), "build": Result()}, times=2)
    return history


def categories(history, tmp_path):
    return [each["category"] for each in replay_history(history, tmp_path)["incidents"]]


def test_a_job_that_keeps_stopping_at_one_length_has_timed_out(blind, tmp_path):
    blind.step({"test": timed_out(minutes=15)}, times=3, minutes=40)
    assert categories(blind, tmp_path) == ["timeout"]


def test_the_workflows_own_limit_tells_the_first_time(blind, tmp_path):
    blind.file(CI.path, "jobs:\r\n  test:\r\n    timeout-minutes: 15\r\n")
    blind.step({"test": timed_out(minutes=15)}, minutes=90)
    assert categories(blind, tmp_path) == ["timeout"]


def test_runs_that_cancel_each_other_at_a_steady_pace_have_not_timed_out(blind, tmp_path):
    blind.step({"test": cancelled(SUPERSEDED, minutes=15)}, times=4, minutes=15)
    blind.step({"test": Result(minutes=6)})
    assert categories(blind, tmp_path) == []


def test_a_job_cancelled_by_its_failing_sibling_has_not_timed_out(blind, tmp_path):
    broken = failed(compile_error("rank", "score_of"), minutes=14.2)
    blind.step({"test": cancelled("fail-fast", minutes=15), "build": broken}, times=3, minutes=40)
    assert categories(blind, tmp_path) == ["build"]
