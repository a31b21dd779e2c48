"""What the stand-in does when whyred starts runs, makes branches and asks for reverts."""

import json

import pytest
import urllib3

from tests.support.failures import DISK_FULL
from tests.support.history import CI, History, Result, failed
from tests.support.pipeline import pipeline
from tests.support.standins import call, serve_github
from whyred.errors import BadInput
from whyred_cli.recording import Recording

DISPATCH = f"/actions/workflows/{CI.id}/dispatches"
REVERT = "mutation($id: ID!) { revertPullRequest(input: {pullRequestId: $id, draft: true}) { number } }"


@pytest.fixture
def history():
    """`test` passes on the first commit and fails on the second. Started again, it fails and then passes."""
    history = History()
    history.good = history.push()
    green = history.run(CI, {"test": Result(minutes=4)})["jobs"]["test"]
    history.wait(30)
    history.commit("Break it", pull=7)
    history.push()
    history.red = history.run(CI, {"test": failed(DISK_FULL, minutes=3), "lint": Result()})
    history.wait(30)
    rows = [(history.head, history.red["jobs"]["test"]), (history.head, green), (history.good, green)]
    history.files["trials.jsonl"] = "".join(
        json.dumps({"workflow_id": CI.id, "job": "test", "sha": sha, "like": like["id"]}) + "\n"
        for sha, like in rows
    )
    history.file(CI.path, "on:\n  workflow_dispatch:\n    inputs:\n      reason: {}\n")
    return history


def test_reruns_use_their_rows_in_order_and_the_last_repeats(history, tmp_path):
    run = f"/actions/runs/{history.red['workflow_run']['id']}"
    with serve_github(history, tmp_path) as served:
        endings = []
        for _ in range(3):
            job = next(job for job in call(served, f"{run}/jobs").json()["jobs"] if job["name"] == "test")
            assert call(served, f"/actions/jobs/{job['id']}/rerun", "POST").status == 201
            assert call(served, run).json()["status"] == "in_progress"
            assert call(served, f"{run}/rerun", "POST").status == 403
            served.clock.advance(minutes=5)
            endings.append(call(served, run).json()["conclusion"])
        assert endings == ["failure", "success", "success"]
        assert "current attempt" in call(served, f"/actions/jobs/{job['id']}/rerun", "POST").json()["message"]


def test_a_trial_has_its_models_log_at_its_own_time_and_other_jobs_are_copied(history, tmp_path):
    run = f"/actions/runs/{history.red['workflow_run']['id']}"
    with serve_github(history, tmp_path) as served:
        call(served, f"{run}/rerun-failed-jobs", "POST")
        jobs = {job["name"]: job for job in call(served, f"{run}/attempts/2/jobs").json()["jobs"]}
        assert call(served, f"/actions/jobs/{jobs['test']['id']}/logs").status == 404
        served.clock.advance(minutes=3, seconds=1)
        address = call(served, f"/actions/jobs/{jobs['test']['id']}/logs").headers["Location"]
        log = urllib3.request("GET", address).data.decode("utf-8-sig")
        assert "No space left" in log
        assert log.startswith(jobs["test"]["started_at"][:16])
        assert jobs["lint"]["started_at"] < jobs["lint"]["created_at"]


def test_a_dispatch_needs_a_branch_and_declared_inputs(history, tmp_path):
    with serve_github(history, tmp_path) as served:
        assert "No ref found" in call(served, DISPATCH, "POST", ref=history.good).json()["message"]
        assert call(served, DISPATCH, "POST", ref="main", inputs={"other": "x"}).status == 422
        assert call(served, "/git/refs", "POST", ref="refs/heads/try/1", sha=history.good).status == 201
        started = call(served, DISPATCH, "POST", ref="try/1", inputs={"reason": "x"}, return_run_details=True)
        served.clock.advance(minutes=5)
        [run] = call(served, "/actions/workflows/ci.yml/runs?branch=try/1").json()["workflow_runs"]
        assert run["id"] == started.json()["workflow_run_id"]
        assert (run["event"], run["head_sha"], run["conclusion"]) == (
            "workflow_dispatch",
            history.good,
            "success",
        )


def test_a_workflow_without_the_trigger_cannot_be_dispatched(history, tmp_path):
    history.file(CI.path, "# workflow_dispatch\non: [push]\n")
    with serve_github(history, tmp_path) as served:
        assert call(served, DISPATCH, "POST", ref="main").status == 422


def test_branches_are_made_and_deleted_once(history, tmp_path):
    with serve_github(history, tmp_path) as served:

        def create(name, sha=history.good):
            return call(served, "/git/refs", "POST", ref=f"refs/heads/{name}", sha=sha).status

        assert [create("a/b"), create("a/b"), create("a"), create("a b"), create("c", "f" * 40)] == [201] + [
            422
        ] * 4
        assert served.server.branches_left() == ["a/b"]
        assert [ref["ref"] for ref in call(served, "/git/matching-refs/heads/a/").json()] == [
            "refs/heads/a/b"
        ]
        deleted = [
            call(served, f"/git/refs/heads/{name}", "DELETE").status for name in ("a/b", "a/b", "main")
        ]
        assert (deleted, served.server.branches_left()) == ([204, 422, 422], [])
        served.server.permissions["contents"] = "read"
        assert create("d") == 403


def test_a_revert_opens_a_draft_and_a_conflict_is_an_error_in_a_200(history, tmp_path):
    with serve_github(history, tmp_path) as served:
        address, node = f"{served.server.url}/graphql", call(served, "/pulls/7").json()["node_id"]
        answer = call(served, address, "POST", query=REVERT, variables={"id": node}).json()
        opened = call(
            served, f"/pulls/{answer['data']['revertPullRequest']['revertPullRequest']['number']}"
        ).json()
        assert (opened["draft"], opened["state"]) == (True, "open")
        served.server.conflicting_pulls.add(7)
        refusal = call(served, address, "POST", query=REVERT, variables={"id": node})
        assert (refusal.status, len(refusal.json()["errors"]), len(served.server.writes)) == (200, 1, 1)


def test_a_replay_delivers_a_trials_webhooks_and_runs_an_hour_past_them(history, tmp_path):
    with pipeline(history, tmp_path, config='[[repositories]]\nname = "*"') as run:
        run.run_until(history.now)
        run.server = run.github
        call(run, f"/actions/runs/{history.red['workflow_run']['id']}/rerun", "POST")
        seen, deliver = [], run.deliver
        run.deliver = lambda delivery: (seen.append(delivery), deliver(delivery))
        run.run()
        actions = [delivery.payload["action"] for delivery in seen if delivery.event == "workflow_job"]
        assert sorted(actions) == ["completed", "completed", "in_progress", "queued"]
        assert (run.clock.now - seen[-1].at).total_seconds() == 3600
        assert run.refused == []


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("trials.jsonl", '{"workflow_id": 1, "job": "a", "sha": "b", "like": 5}', "line 1: `like` names no"),
        ("trials.jsonl", '\n{"workflow_id": "1"}', "line 2: `workflow_id` must be a number"),
        (
            "recording.json",
            '{"errors": [{"match": "(", "status": 500}]}',
            "error 1: `match` must be a regular",
        ),
        ("recording.json", '{"errors": [{"match": "x", "status": 200}]}', "error 1: `status` must be"),
        ("recording.json", '{"errors": {}}', "`errors` must be a list"),
    ],
)
def test_a_wrong_trial_or_error_is_refused_with_its_place(history, tmp_path, name, text, complaint):
    history.files[name] = text
    with pytest.raises(BadInput, match=complaint):
        Recording.open(history.write(tmp_path))
