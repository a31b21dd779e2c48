from collections import Counter
from datetime import timedelta

import pytest

from tests.support.failures import compile_error, pytest_assertion
from tests.support.history import CI, START, History, Result, failed
from tests.support.pipeline import pipeline


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """One break is fixed, one stays, and a pull request meets the second."""
    history, test, build = History(), pytest_assertion("cart", "test_total"), compile_error("core", "size")
    history.step({"test": Result(), "build": Result()}, times=2)
    history.step({"test": failed(test), "build": Result()}, times=4)
    history.step({"test": Result(), "build": Result()}, times=2)
    history.step({"test": Result(), "build": failed(build)}, times=3)
    history.run(CI, {"test": Result(), "build": failed(build)}, pull=history.pull_request(7))
    return history.write(tmp_path_factory.mktemp("recording"))


def outcome(run):
    report = run.report()
    return {
        **{
            key: report[key]
            for key in ("streaks", "incidents", "runs", "flaky", "dead_letters", "unfinished_messages")
        },
        "posts": len(run.slack.messages),
        "replies": sum(len(message["replies"]) for message in run.slack.messages),
        "created": Counter(write["path"] for write in report["github"] if write["method"] == "POST"),
    }


@pytest.fixture(scope="module")
def undisturbed(recording):
    with pipeline(None, recording) as run:
        expected = outcome(run.run())
    assert (len(expected["incidents"]), expected["posts"]) == (2, 2)
    return expected


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_chaos_loses_nothing_and_sends_nothing_twice(recording, undisturbed, seed):
    with pipeline(None, recording, chaos=seed) as run:
        assert outcome(run.run()) == undisturbed
        injected = run.report()["chaos"]
    assert all(injected[kind] for kind in ("kills", "throttles", "repeats", "delays", "github_faults"))


def test_a_seed_gives_the_same_run_again(recording, whyred):
    first, second = (whyred("replay", recording, "--json", "--chaos", 5) for _ in range(2))
    assert first["chaos"] == second["chaos"]
    assert [write["at"] for write in first["slack"]] == [write["at"] for write in second["slack"]]


@pytest.mark.parametrize(
    ("service", "trouble"), [("github", "outage"), ("github", "rate_limit"), ("slack", "outage")]
)
def test_hours_without_a_service_only_delay_the_work(recording, undisturbed, service, trouble):
    with pipeline(None, recording) as run:
        run.run_until(START + timedelta(hours=4, minutes=30))
        getattr(getattr(run, service).faults, trouble)(START + timedelta(hours=7))
        run.run()
        assert run.services.queue.waiting() > 0
        run.run_until(START + timedelta(hours=7, minutes=30))
        assert outcome(run) == undisturbed
