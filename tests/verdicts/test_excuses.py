"""What excuses a pull request's failure and what does not, through the real handlers."""

import pytest

from tests.support.failures import patch, pytest_assertion
from tests.support.history import CI, History, Result, failed
from tests.support.pipeline import pipeline, replay_history
from whyred.flakes.service.rates import with_current_rates
from whyred.verdicts.service import pull_reviews

DOCS = {"docs/guide.md": patch("a", "b")}


def slow(milliseconds):
    return pytest_assertion("retry", "test_waits", f"AssertionError: waited {milliseconds} ms")


def flake_twice(history, **pull):
    history.step({"test": Result()})
    for number, milliseconds in enumerate((181, 195), 1):
        attempt = history.run(
            CI, {"test": failed(slow(milliseconds))}, pull=history.pull_request(number, **pull)
        )
        history.wait(20)
        history.rerun(attempt, {"test": Result()})
        history.wait(20)


def fail_pulls(history, *pulls):
    """Each is a failure and a change."""
    for number, (failure, change) in enumerate(pulls, 10):
        history.run(
            CI,
            {"test": failed(failure)},
            pull=history.pull_request(number, change=change, author=f"dev-{number}"),
        )
        history.wait(20)


def last_verdicts(report, count):
    return [run["causes"][0]["verdict"] for run in report["runs"][-count:]]


def test_a_strangers_reruns_excuse_nobody(tmp_path):
    history = History()
    flake_twice(history, fork="stranger/widgets")
    fail_pulls(history, (slow(190), None))
    report = replay_history(history, tmp_path)
    assert (last_verdicts(report, 1), report["flaky"]) == (["new"], [])
    assert not [write for write in report["github"] if "rerun" in write["path"]]


def test_a_flake_excuses_its_usual_values_only(tmp_path):
    history = History()
    flake_twice(history)
    fail_pulls(history, (slow(188), slow(0).change), (slow(5081), slow(0).change))
    report = replay_history(history, tmp_path)
    assert last_verdicts(report, 2) == ["flaky", "new"]
    assert "5081 where the flake had 181 to 195" in report["runs"][-1]["causes"][0]["evidence"]


def test_a_flake_that_begins_to_fail_everywhere_stops_excusing(tmp_path):
    history = History()
    flake_twice(history)
    fail_pulls(history, *[(slow(190), None)] * 5)
    first, *_, last = last_verdicts(replay_history(history, tmp_path), 5)
    assert (first, last) == ("flaky", "unknown")


def test_what_has_not_passed_since_it_began_is_no_flake(tmp_path):
    history = History()
    history.step({"test": Result()})
    fail_pulls(history, *[(slow(190), None)] * 4)
    report = replay_history(history, tmp_path)
    assert (last_verdicts(report, 4), report["flaky"]) == (["new", "new", "unknown", "unknown"], [])


@pytest.mark.parametrize(
    ("broken_route", "heading"), [("/jobs", "No failure points to"), ("/compare/", "1 failure is new")]
)
def test_a_change_to_documentation_is_cleared_and_no_call_holds_up_its_comment(
    tmp_path, broken_route, heading
):
    history = History()
    history.keep_failing(f"^GET \\S+{broken_route}(\\?|\\w+\\.\\.\\.)", 502)
    history.step({"test": Result()})
    fail_pulls(history, (slow(190), DOCS))
    with pipeline(history, tmp_path, strict=False, reconcile=False) as run:
        (comment,) = run.run().github.comments(10)
    assert heading in comment["body"]


def test_every_pull_request_is_corrected_a_page_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(pull_reviews, "PAGE", 2)
    history = History()
    history.step({"test": Result()})
    history.step({"test": failed(slow(190), minutes=150)}, minutes=1)
    fail_pulls(history, *[(slow(190), None)] * 5)
    assert last_verdicts(replay_history(history, tmp_path, reconcile=False), 5) == ["broken_on_base"] * 5


def test_the_rate_counts_the_passes_since_the_last_failure(tmp_path):
    history = History()
    flake_twice(history)
    history.step({"test": Result()}, times=6)
    with pipeline(history, tmp_path, reconcile=False) as run:
        store = run.run().workspace().store
        (flake,) = with_current_rates(store.flakes().query(), store)
    assert (flake.failures, flake.runs) == (2, 11)
