from datetime import datetime, timedelta

import pytest

from tests.support.history import START, History, Result
from tests.support.pipeline import channel_posts, pipeline
from whyred.config.runners import RunnerSettings
from whyred.model.result import JobRef, Outcome
from whyred.model.runner import RunnerJob, WaitingJob, pool_of
from whyred.runners.pools import NotSlow, SlowPool, Wait, judge_pool
from whyred.runners.service.report import machine_names, runner_report
from whyred.runners.usage import report_of

JOB = JobRef(job="CI / test", job_id=1, run_id=1)


def finished(waited, *, minutes_ago=60, seconds=60, **fields):
    at = START - timedelta(minutes=minutes_ago)
    return RunnerJob(job=JOB, pool="gpu", waited=waited * 60, seconds=seconds, finished_at=at, **fields)


def judged(minutes, history):
    wait = Wait(WaitingJob(job=JOB, pool="gpu", since=START), timedelta(minutes=minutes))
    return judge_pool([wait], history, RunnerSettings())


@pytest.mark.parametrize(
    ("usual", "samples", "limit"),
    [(1, 9, 15), (10, 9, 30), (35, 9, 105), (0, 0, 60), (1, 2, 60), (35, 2, 105)],
)
def test_a_wait_is_held_against_what_is_usual_for_the_pool(usual, samples, limit):
    history = [finished(usual)] * samples
    assert judged(limit - 1, history) is NotSlow.AS_USUAL
    assert isinstance(judged(limit, history), SlowPool)


def test_one_stuck_job_is_not_a_slow_pool_while_later_ones_get_runners():
    assert judged(40, [finished(1)] * 9 + [finished(1, minutes_ago=-20)]) is NotSlow.TAKING_JOBS


def test_labels_name_one_pool_in_any_order_and_letter_case():
    assert pool_of(["self-hosted", "X64", "gpu"]) == pool_of(["gpu", "x64", "Self-Hosted"]) == "gpu, x64"
    assert pool_of(["self-hosted"]) == "self-hosted"


def test_a_job_is_slower_when_its_latest_passes_are_but_not_for_one_slow_run():
    def slower(lengths):
        jobs = [finished(0, minutes_ago=-n, seconds=length) for n, length in enumerate(lengths)]
        return [(each.before, each.now) for each in report_of(jobs, START).slower]

    assert slower([200] * 8 + [400] * 5) == [(200, 400)]
    assert slower([200] * 12 + [2000]) == slower([10] * 8 + [30] * 5) == []


def test_a_cancelled_job_counts_for_waits_and_not_for_the_failure_rate():
    jobs = [
        finished(1),
        finished(3, outcome=Outcome.FAILED, infra="disk"),
        finished(9, outcome=Outcome.CANCELLED),
    ]
    (pool,) = report_of(jobs, START).pools
    assert (pool.failure_rate, pool.infra, pool.usual_wait, pool.long_wait) == (0.5, 1, 180, 540)


def test_a_pool_that_stops_taking_jobs_is_one_post_while_they_wait(tmp_path):
    history = History()
    for waits in [0] * 6 + [90, 70, 50, 30] + [0]:
        history.step(
            {"cuda": Result(runner="gpu-1", waits=waits), "ios": Result(runner="mac-1", waits=35)}, minutes=20
        )
    with pipeline(history, tmp_path) as run:
        report = run.run().report()
        store = run.workspace().store
        assert machine_names(store) == ["gpu-1", "mac-1"]
        assert [(pool.name, pool.jobs) for pool in runner_report(store, START).pools] == [
            ("gpu", 11),
            ("mac", 11),
        ]
    assert [(each["kind"], each["ending"]) for each in report["incidents"]] == [("wait", "fixed")]
    (post,) = channel_posts(report)
    assert "gpu" in post
    assert datetime.fromisoformat(report["slack"][0]["at"]) - START < timedelta(minutes=6 * 20 + 35)
