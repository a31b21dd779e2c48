from datetime import datetime, timedelta

import pytest

from tests.support import failures
from tests.support.history import CI, History, Result, failed, skipped
from tests.support.pipeline import channel_posts, pipeline, replay_history
from tests.support.timelines import at, cause, derive, result, results, spans
from whyred.config.schema import Thresholds
from whyred.incidents.episodes import derive_episodes
from whyred.incidents.family_state import FamilyChange
from whyred.incidents.lone_failures import LaterRun, LoneDecision, decide_lone_failure, new_lone_failures
from whyred.model.family import Family, FamilyState

SPACING = failures.pytest_assertion("theme", "test_spacing")


def confirmed_by(every, **options):
    return [episode.confirmed_by for episode in derive_episodes(every, Thresholds(), at(9), **options)]


def lone(row):
    family, window = Family(key="f", name="CI / test", workflow_id=1, seen_at=at(0)), results(row)
    return list(new_lone_failures(FamilyChange(family, window, FamilyState(), derive(window))))


@pytest.mark.parametrize(
    ("rows", "fields", "expected"),
    [
        ([".a"], {}, []),
        ([".A"], {}, ["kind"]),
        ([".AA"], {}, ["kind"]),
        ([".a", ".a"], {}, ["sibling"]),
        ([".aa"], {}, ["repeat"]),
        ([".a"], {"unanswered": True}, ["time"]),
        ([".a."], {"unanswered": True}, ["time"]),
        ([".a"], {"event": "schedule"}, ["schedule"]),
        ([".!"], {"unanswered": True}, []),
        ([".!", ".!", ".!"], {}, ["families"]),
    ],
)
def test_an_episode_says_what_confirmed_it(rows, fields, expected):
    assert confirmed_by(spans(*rows, **fields)) == expected


def test_a_second_failure_on_one_commit_is_confirmed_by_the_rerun():
    window = [*results(".a"), result(1, "a", attempt=2, job_id=99)]
    assert confirmed_by(derive(window).spans) == ["rerun"]


@pytest.mark.parametrize(
    ("machines", "expected"),
    [("aa", []), ("ab", ["repeat"]), ("aaa", ["repeat"]), ([None, None], ["repeat"])],
)
def test_infrastructure_failures_on_one_machine_wait_until_it_can_be_judged(machines, expected):
    window = [*results("."), *(result(seq, "!", runner=name) for seq, name in enumerate(machines, 1))]
    assert confirmed_by(derive(window).spans, bad_in_a_row=3) == expected


@pytest.mark.parametrize("doubt", ["generic", "guessed"])
def test_a_build_error_with_a_generic_line_or_a_guessed_category_waits_for_more(doubt):
    vague = cause("A").model_copy(update={doubt: True})
    assert confirmed_by(derive([*results("."), result(1, "A", causes=(vague,))]).spans) == []


@pytest.mark.parametrize(("other", "expected"), [("py (3.12)", ["sibling"]), ("docs", [])])
def test_a_generic_line_is_confirmed_only_by_a_leg_of_its_own_matrix(other, expected):
    vague = (cause("a").model_copy(update={"generic": True}),)
    every = [derive([result(1, "a", job, causes=vague)], key=job).spans[0] for job in ("py (3.11)", other)]
    assert confirmed_by(every) == expected


@pytest.mark.parametrize(("rows", "expected"), [([".a", ".a"], []), ([".A"], []), ([".aa"], ["repeat"])])
def test_a_cause_that_has_come_and_gone_needs_a_second_result(rows, expected):
    assert confirmed_by(spans(*rows, unanswered=True), suspected_since=at(0)) == expected


@pytest.mark.parametrize(
    ("row", "waits"),
    [(".a", True), (".a!", True), (".a.", False), (".aa", False), (".!", False), (".a-", False)],
)
def test_a_failure_waits_until_a_result_tests_it_again(row, waits):
    assert [each.point.seq for each in lone(row)] == ([1] if waits else [])


@pytest.mark.parametrize(
    ("later", "hours", "expected"),
    [
        ([], 0, LoneDecision.ANNOUNCE),
        ([LaterRun(is_finished=False)], 0, LoneDecision.ON_ITS_WAY),
        ([LaterRun(is_finished=False, passed_over=("docs",))], 0, LoneDecision.ON_ITS_WAY),
        ([LaterRun(is_finished=False, passed_over=("test",))], 0, LoneDecision.ANNOUNCE),
        ([LaterRun(is_finished=True)], 0, LoneDecision.ON_ITS_WAY),
        ([LaterRun(is_finished=True, reported=("test",))], 0, LoneDecision.ANNOUNCE),
        ([LaterRun(is_finished=True, is_partial=True)], 0, LoneDecision.ANNOUNCE),
        ([LaterRun(is_finished=False)], 4, LoneDecision.ANNOUNCE),
    ],
)
def test_time_confirms_only_when_no_later_result_is_on_its_way(later, hours, expected):
    [failure] = lone(".a")
    assert decide_lone_failure(failure, later, due_at=at(2), now=at(2 + hours)) is expected


def lone_history():
    history = History()
    history.step({"test": Result()})
    history.push()
    job = history.run(CI, {"test": failed(SPACING, minutes=5)})["jobs"]["test"]
    return history, datetime.fromisoformat(job["completed_at"])


@pytest.mark.parametrize("can_list_runs", [True, False])
def test_the_days_last_failure_is_announced_after_half_an_hour(tmp_path, can_list_runs):
    history, failed_at = lone_history()
    if not can_list_runs:
        history.keep_failing(r"^GET \S+/actions/runs\?", 500)
    post = replay_history(history, tmp_path, reconcile=False)["slack"][0]
    assert timedelta(minutes=30) <= datetime.fromisoformat(post["at"]) - failed_at < timedelta(minutes=32)


@pytest.mark.parametrize(("later", "posts"), [(Result(minutes=70), 0), (skipped(), 1)])
def test_a_slow_later_run_is_waited_for_unless_it_skips_the_job(tmp_path, later, posts):
    history, failed_at = lone_history()
    history.wait(20)
    history.step({"test": later, "docs": Result(minutes=70)})
    with pipeline(history, tmp_path, reconcile=False) as run:
        run.run_until(failed_at + timedelta(minutes=35))
        assert len(channel_posts(run.report())) == posts
        assert len(channel_posts(run.run().report())) == posts


def test_the_failure_that_opens_an_incident_does_not_wait_to_be_settled(tmp_path):
    history = History()
    history.step({"test": Result()})
    history.push()
    job = history.run(CI, {"test": failed(failures.compile_error("codec", "pack_frame"))})["jobs"]["test"]
    delivered = max(row["at"] for row in history.deliveries if row["payload"].get("workflow_job") == job)
    post = replay_history(history, tmp_path, reconcile=False)["slack"][0]
    assert datetime.fromisoformat(post["at"]) - datetime.fromisoformat(str(delivered)) < timedelta(seconds=2)


@pytest.mark.parametrize(("change", "posts"), [(SPACING.change, 1), (None, 0)])
def test_a_known_flake_is_announced_at_its_second_failure_if_its_code_changed(tmp_path, change, posts):
    history = History()
    for letter in "..x..x..x..":
        history.step({"test": failed(SPACING) if letter == "x" else Result()}, minutes=20)
    history.commit("Rework", change)
    history.step({"test": failed(SPACING)}, times=2, minutes=20)
    assert len(channel_posts(replay_history(history, tmp_path))) == posts
