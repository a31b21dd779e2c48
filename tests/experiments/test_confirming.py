from datetime import timedelta

import pytest

from tests.experiments.histories import FAILURE, QUICK, add_trials, calls, settings, the_incident
from tests.support.failures import compile_error, pytest_assertion
from tests.support.history import CI, START, History, Workflow, failed
from tests.support.pipeline import channel_posts, pipeline
from tests.support.timelines import at, derive, result, results
from whyred.blame.workflows import parse_workflow
from whyred.config.schema import Thresholds
from whyred.experiments.reruns import is_overtaken
from whyred.incidents.episodes import derive_episodes
from whyred.messages.deliveries import RunPayload
from whyred.model.flake import Sign
from whyred.model.run import Run

RERUNS = r"POST \S+/rerun"
OTHER = pytest_assertion("socket", "test_reconnect")


def lone_failure(failure=FAILURE, *, reruns=".", passes=1, pull=None):
    """In `reruns`, `.` passes, `x` fails as before and `o` fails another test. The last one repeats."""
    history = History()
    for _ in range(passes):
        history.push()
        green = history.run(CI, {"test": QUICK})["jobs"]["test"]
        history.wait(30)
    other = history.run(Workflow(12, "Unheard"), {"test": failed(OTHER, minutes=3)}, lost=True)["jobs"][
        "test"
    ]
    sha = history.push()
    pull = history.pull_request(pull) if pull else None
    red = history.run(CI, {"test": failed(failure, minutes=3)}, pull=pull)["jobs"]["test"]
    add_trials(history, sha, *({".": green, "x": red, "o": other}[letter] for letter in reruns))
    return history


@pytest.mark.parametrize(("passes", "reruns"), [(1, 2), (16, 1)])
def test_a_failure_that_comes_again_is_announced_without_waiting(tmp_path, passes, reruns):
    history = lone_failure(reruns="x", passes=passes)
    with pipeline(history, tmp_path, config=settings(), reconcile=False) as run:
        run.run_until(history.now + timedelta(minutes=6 + 3 * reruns))
        assert (len(run.report()["incidents"]), len(calls(run.run(), RERUNS))) == (1, reruns)


@pytest.mark.parametrize("reruns", ["x.", "o."], ids=["the same test fails", "another test fails"])
def test_what_fails_the_first_rerun_and_passes_the_second_is_never_announced(tmp_path, reruns):
    with pipeline(lone_failure(reruns=reruns), tmp_path, config=settings(), reconcile=False) as run:
        assert (run.run().report()["slack"], len(calls(run, RERUNS))) == ([], 2)


def test_a_failure_whose_second_rerun_is_declined_is_announced_in_time(tmp_path):
    history = lone_failure(reruns="x")
    with pipeline(history, tmp_path, config=settings(runs_per_day=1), reconcile=False) as run:
        run.run_until(history.now + timedelta(minutes=36))
        assert (len(channel_posts(run.report())), len(calls(run, RERUNS))) == (1, 1)


def test_a_relapse_is_confirmed_like_a_first_failure(tmp_path):
    history = History()
    for outcome in (QUICK, failed(FAILURE, minutes=3), failed(FAILURE, minutes=3), QUICK):
        history.step({"test": outcome})
    sha = history.push()
    add_trials(history, sha, history.run(CI, {"test": failed(FAILURE, minutes=3)})["jobs"]["test"])
    with pipeline(history, tmp_path, config=settings(bisect=False), reconcile=False) as run:
        run.run_until(history.now + timedelta(minutes=12))
        assert (the_incident(run).ending, the_incident(run).relapses) == (None, 1)


def test_a_failure_with_no_visible_cause_is_not_run_again_once_it_is_announced(tmp_path):
    history = History()
    history.step({"test": QUICK})
    sha = history.push()
    add_trials(history, sha, history.run(CI, {"test": failed(minutes=3)})["jobs"]["test"])
    with pipeline(history, tmp_path, config=settings(), reconcile=False) as run:
        assert (len(run.run().report()["incidents"]), len(calls(run, RERUNS))) == (1, 1)


@pytest.mark.parametrize(
    ("row", "fields", "options", "expected"),
    [
        (".a", {}, {}, []),
        ("." * 16 + "a", {}, {}, ["rerun"]),
        ("." * 16 + "a", {}, {"suspected_since": at(0)}, []),
        (".a", {"unanswered": True}, {"suspected_since": at(0)}, ["rerun"]),
        (".a", {"seconds": 3600}, {}, ["rerun"]),
        (".?", {}, {}, ["rerun"]),
        (".a", {}, {"rerun_workflows": ()}, ["rerun"]),
    ],
    ids=["short record", "long record", "seen before", "no answer", "slow job", "no test", "not re-run"],
)
def test_when_one_failed_rerun_confirms_a_failure(row, fields, options, expected):
    window = [*results(row, **fields), result(len(row) - 1, row[-1], attempt=2, job_id=99)]
    options = {"rerun_workflows": ["CI"], **options}
    episodes = derive_episodes(derive(window).spans, Thresholds(), at(20), **options)
    assert [episode.confirmed_by for episode in episodes] == expected


def test_a_failure_that_passes_is_evidence_of_a_flake_and_is_never_announced(tmp_path):
    with pipeline(lone_failure(), tmp_path, config=settings(), reconcile=False) as run:
        assert (run.run().report()["slack"], len(calls(run, RERUNS))) == ([], 1)
        store = run.workspace().store
        (summary,) = store.summaries().query()
        assert [each.sign for each in store.sightings(summary.causes[0].cause.signature).query()] == [
            Sign.RERUN
        ]


@pytest.mark.parametrize(
    ("history", "values"),
    [
        ({"failure": compile_error("codec", "pack_frame")}, {}),
        ({"pull": 7}, {}),
        ({}, {"confirm": False}),
        ({}, {"runs_per_day": 0}),
    ],
    ids=["a build error does not flake", "a pull request", "switched off", "no budget"],
)
def test_nothing_is_run_again(tmp_path, history, values):
    with pipeline(lone_failure(**history), tmp_path, config=settings(**values), reconcile=False) as run:
        assert calls(run.run(), RERUNS) == []


@pytest.mark.parametrize(
    ("concurrency", "branch", "status", "overtaken"),
    [
        ("", "main", "in_progress", False),
        ("", "main", "completed", True),
        ("concurrency: ${{ github.ref }}", "main", "queued", True),
        ("concurrency: ${{ github.ref }}", "other", "queued", False),
        ("concurrency: one", "other", "queued", True),
        (None, "main", "queued", True),
    ],
)
def test_a_rerun_never_cancels_a_newer_run(concurrency, branch, status, overtaken):
    shared = {"workflow_id": 1, "event": "push", "created_at": START}
    run = Run(id=1, number=1, workflow="CI", branch="main", sha="a", **shared)
    newer = RunPayload(
        id=2, run_number=2, head_branch=branch, head_sha="b", status=status, updated_at=START, **shared
    )
    workflow = None if concurrency is None else parse_workflow(f"on: push\n{concurrency}".encode())
    assert is_overtaken(run, [newer], workflow) is overtaken
