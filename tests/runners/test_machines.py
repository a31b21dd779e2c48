from dataclasses import replace
from datetime import timedelta

import pytest

from tests.support.failures import DISK_FULL, MIRROR_DOWN
from tests.support.history import CI, START, History, Result, failed
from tests.support.pipeline import channel_posts, pipeline, replay_history
from whyred.model.incident import Ending
from whyred.model.result import JobRef, Outcome
from whyred.model.runner import RunnerJob
from whyred.runners.machines import NotBad, ending_of, period_around, why_not_bad

JOBS = ["api", "web", "docs", "lint"]


def jobs_of(**letters):
    """One job every ten minutes on each machine: p passed, i failed for infrastructure, t failed a test."""
    return [
        RunnerJob(
            job=JobRef(job="CI / test", job_id=100 * machine + place, run_id=place),
            pool="linux",
            runner=runner,
            outcome=Outcome.PASSED if letter == "p" else Outcome.FAILED,
            infra="disk" if letter == "i" else None,
            seconds=300,
            finished_at=START + timedelta(minutes=10 * place),
        )
        for machine, (runner, row) in enumerate(letters.items())
        for place, letter in enumerate(row)
    ]


def last_period(jobs):
    return period_around([job for job in jobs if job.runner == "a" and job.infra][-1], jobs)


@pytest.mark.parametrize(
    ("letters", "doubt"),
    [
        ({"a": "piii", "b": "pppp"}, None),
        ({"a": "itii", "b": "pppp"}, None),
        ({"a": "piii", "b": "p"}, None),
        ({"a": "piii", "b": "piii", "c": "pppp", "d": "pppp"}, None),
        ({"a": "ppii", "b": "pppp"}, NotBad.TOO_FEW),
        ({"a": "iipi", "b": "pppp"}, NotBad.TOO_FEW),
        ({"a": "piii", "b": "ppii"}, NotBad.FAILS_ELSEWHERE),
        ({"a": "piii"}, NotBad.NO_PASS_ELSEWHERE),
    ],
)
def test_a_machine_is_bad_after_three_infrastructure_failures_that_others_do_not_share(letters, doubt):
    jobs = jobs_of(**letters)
    assert why_not_bad(last_period(jobs).failures, jobs, 3) is doubt
    assert last_period(jobs) == period_around(last_period(jobs).failures[0], jobs[::-1])


def test_it_is_over_when_the_machine_passes_a_job_or_has_taken_none_for_a_day():
    assert ending_of(last_period(jobs_of(a="iiip")), START) == (Ending.FIXED, START + timedelta(minutes=30))
    assert ending_of(last_period(jobs_of(a="iii")), START + timedelta(hours=23)) is None
    assert ending_of(last_period(jobs_of(a="iii")), START + timedelta(hours=25))[0] is Ending.STALE


def push(history, failure=None, *, on=("box-1",)):
    """The jobs take turns on the machines."""
    history.push()
    turn = len(history.commits)
    machines = {job: f"box-{(place + turn) % len(JOBS) + 1}" for place, job in enumerate(JOBS)}
    results = {job: failed(failure) if failure and machines[job] in on else Result() for job in JOBS}
    history.run(CI, {job: replace(results[job], runner=machines[job], minutes=4) for job in JOBS})
    history.wait(20)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_full_disk_is_one_post_that_names_the_machine_and_counts_against_no_job(tmp_path, seed):
    history = History(seed, disorder=seed > 1)
    for failure in [None, *[DISK_FULL] * 6, None]:
        push(history, failure)
    with pipeline(history, tmp_path) as run:
        report = run.run().report()
        store = run.workspace().store
        assert [streak for trouble in store.troubles("main").query() for streak in trouble.streaks] == []
        assert store.flakes().query() == []
    (incident,) = report["incidents"]
    assert (incident["kind"], incident["ending"], len(incident["jobs"])) == ("runner", "fixed", 4)
    assert (incident["suspects"], incident["fixed_sha"]) == ([], None)
    (post,) = channel_posts(report)
    assert "box-1" in post


def test_a_machine_that_grabs_every_job_of_one_run_is_one_post_too(tmp_path):
    history = History()
    push(history)
    history.push()
    history.run(
        CI, {job: failed(DISK_FULL, runner="box-1", waits=n, minutes=0.2) for n, job in enumerate(JOBS)}
    )
    report = replay_history(history, tmp_path)
    assert [incident["kind"] for incident in report["incidents"]] == ["runner"]
    assert len(channel_posts(report)) == 1


def test_an_outage_on_every_machine_blames_none_of_them(tmp_path):
    history = History()
    for failure in [None, *[MIRROR_DOWN] * 4]:
        push(history, failure, on=[f"box-{n}" for n in range(1, 5)])
    assert [incident["kind"] for incident in replay_history(history, tmp_path)["incidents"]] == ["break"]


def test_one_job_that_keeps_landing_on_a_bad_machine_is_one_post(tmp_path):
    history = History()
    history.step({"api": Result(runner="box-2")})
    for _ in range(3):
        history.step({"api": failed(DISK_FULL, runner="box-1")})
    report = replay_history(history, tmp_path)
    assert [incident["kind"] for incident in report["incidents"]] == ["runner"]
    assert len(channel_posts(report)) == 1
