import pytest

from tests.experiments.histories import FAILURE, QUICK, add_trials, calls, settings
from tests.support.failures import compile_error
from tests.support.history import CI, START, History, failed
from tests.support.pipeline import pipeline
from whyred.blame.workflows import parse_workflow
from whyred.experiments.reruns import is_overtaken
from whyred.messages.deliveries import RunPayload
from whyred.model.flake import Sign
from whyred.model.run import Run

RERUNS = r"POST \S+/rerun"


def lone_failure(failure=FAILURE, *, fails_again=False, pull=None):
    history = History()
    history.push()
    green = history.run(CI, {"test": QUICK})["jobs"]["test"]
    history.wait(30)
    sha = history.push()
    pull = history.pull_request(pull) if pull else None
    red = history.run(CI, {"test": failed(failure, minutes=3)}, pull=pull)["jobs"]["test"]
    add_trials(history, sha, red if fails_again else green)
    return history


def test_a_failure_that_comes_again_is_announced_without_waiting(tmp_path):
    with pipeline(lone_failure(fails_again=True), tmp_path, config=settings(), reconcile=False) as run:
        run.run_for(minutes=42)
        assert (len(run.report()["incidents"]), len(calls(run.run(), RERUNS))) == (1, 1)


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
