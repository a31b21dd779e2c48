"""What the stand-in knows at each moment."""

import json
import shutil
from datetime import datetime, timedelta

import pytest

from tests.support.failures import DISK_FULL
from tests.support.history import CI, START, History, Result, failed
from tests.support.standins import serve_github
from whyred.ports.refusals import NotFound
from whyred_cli.standins.github.graph import Graph

SECOND = timedelta(seconds=1)


def keep_only(history, *events):
    history.deliveries = [row for row in history.deliveries if row["event"] in events]


def test_a_job_exists_from_its_creation_and_has_no_result_until_it_ends(tmp_path):
    history = History()
    sha = history.push()
    attempt = history.run(CI, {"test": failed(DISK_FULL)}, lost=True)
    job, run_id = attempt["jobs"]["test"], attempt["workflow_run"]["id"]
    with serve_github(history, tmp_path) as served:
        repository = served.repository
        served.clock.now = START - SECOND
        for lookup, key in (
            (repository.job, job["id"]),
            (repository.run, run_id),
            (repository.commit, sha),
            (repository.workflow, CI.id),
            (repository.branch_head, "main"),
        ):
            with pytest.raises(NotFound):
                lookup(key)
        served.clock.now = datetime.fromisoformat(job["started_at"]) + timedelta(seconds=150)
        running = repository.job(job["id"])
        assert (running["status"], running["conclusion"], running["completed_at"]) == (
            "in_progress",
            None,
            None,
        )
        assert {step["conclusion"] for step in running["steps"]} == {"success", None}
        assert (repository.run(run_id)["conclusion"], repository.annotations(job["id"])) == (None, [])
        with pytest.raises(NotFound):
            repository.log(job["id"])
        served.clock.now = datetime.fromisoformat(job["completed_at"])
        assert repository.jobs(run_id, 1) == [job]


def test_a_rerun_is_unknown_until_it_starts(tmp_path):
    history = History()
    first = history.run(CI, {"flaky": failed(), "steady": Result()})
    history.wait(30)
    history.rerun(first, {"flaky": Result()})
    run_id = first["workflow_run"]["id"]
    with serve_github(history, tmp_path) as served:
        served.clock.advance(seconds=-1)
        assert served.repository.run(run_id) == first["workflow_run"]
        with pytest.raises(NotFound):
            served.repository.jobs(run_id, 2)
        served.clock.advance(seconds=2)
        assert served.repository.run(run_id)["run_attempt"] == 2
        assert served.repository.run(run_id, 1)["conclusion"] == "failure"
        states = {job["name"]: job["status"] for job in served.repository.jobs(run_id, 2)}
        assert states == {"flaky": "queued", "steady": "completed"}


@pytest.mark.parametrize("seed", range(12))
def test_the_head_follows_pushes_however_they_arrive(tmp_path, seed):
    history, heads, line = History(seed, disorder=True), [], []
    for _ in range(25):
        if len(line) > 2 and history.rng.random() < 0.25:
            del line[-history.rng.randint(1, 2) :]
            history.push(forced_onto=line[-1])
        else:
            history.push(lost=history.rng.random() < 0.1)
        line.append(history.head)
        history.run(CI, {})
        heads.append((history.now, history.head))
        history.run(CI, {}, pull=history.pull_request(len(heads), branch="main", fork="dev/widgets"))
        history.wait(1)
    with serve_github(history, tmp_path) as served:
        for served.clock.now, head in [*heads, (history.now + timedelta(hours=1), history.head)]:
            assert served.repository.branch_head("main") == head
        assert [commit["sha"] for commit in served.repository.commits("main", len(line))] == line[::-1]


def test_a_reset_moves_the_head_back_even_if_its_predecessor_is_delivered_last(tmp_path):
    history = History()
    good, bad = history.step({}), history.step({})
    next(row for row in history.deliveries if row["payload"].get("after") == bad)["at"] = (
        "2026-03-02T12:00:00Z"
    )
    history.push(reset_to=good)
    history.wait(30)
    last = history.step({})
    with serve_github(history, tmp_path) as served:
        for minutes, head in ((1, good), (31, bad), (61, good), (91, last), (200, last)):
            served.clock.now = START + timedelta(minutes=minutes)
            assert served.repository.branch_head("main") == head


@pytest.mark.parametrize("events", [("push",), ("workflow_run",), ("workflow_job",)])
def test_without_commit_files_the_order_comes_from_pushes_or_runs(tmp_path, events):
    history = History(disorder=True)
    shas = [history.step({"test": Result()}) for _ in range(6)]
    keep_only(history, *events)
    shutil.rmtree(history.write(tmp_path) / "commits")
    with serve_github(history, tmp_path) as served:
        assert [commit["sha"] for commit in served.repository.commits("main", 6)] == shas[::-1]
        assert served.repository.compare(shas[1], shas[4])["ahead_by"] == 3


def test_a_run_known_only_from_its_jobs_is_inferred(tmp_path):
    history = History()
    run = history.run(CI, {"a": Result(), "b": failed()})["workflow_run"]
    history.wait(30)
    keep_only(history, "workflow_job")
    with serve_github(history, tmp_path) as served:
        inferred = served.repository.run(run["id"])
        same = ("event", "conclusion", "head_sha", "head_branch", "path", "created_at", "html_url")
        assert [inferred[key] for key in same] == [run[key] for key in same]
        assert served.repository.workflow(inferred["workflow_id"])["name"] == "CI"


@pytest.mark.parametrize("with_files", [True, False])
def test_a_comparison_gives_status_and_merge_base(tmp_path, with_files):
    history = History()
    old, base = history.step({}), history.step({})
    pull = history.pull_request(7)
    history.run(CI, {}, pull=pull)
    new, proposed = history.step({}), pull["head"]["sha"]
    history.write(tmp_path)
    if not with_files:
        shutil.rmtree(tmp_path / "commits")
    with serve_github(history, tmp_path) as served:
        for start, end, status, merge_base in (
            (old, "main", "ahead", old),
            (new, old, "behind", old),
            ("main", new[:8], "identical", new),
            ("main", proposed, "diverged", base),
        ):
            answer = served.repository.compare(start, end)
            assert (answer["status"], answer["merge_base_commit"]["sha"]) == (status, merge_base)


def test_merge_commits_are_walked_through_both_parents():
    graph = Graph({"b": ["a"], "c": ["b"], "side": ["a"], "merge": ["c", "side"], "alone": []})
    assert graph.difference("c", "merge") == (["side", "merge"], 0, "c")
    assert graph.difference("side", "c") == (["b", "c"], 1, "a")
    assert graph.difference("alone", "c")[2] is None
    assert list(graph.ancestry("merge")) == ["merge", "c", "b", "side", "a"]


def test_a_pull_request_shows_neither_later_pushes_nor_its_merge(tmp_path):
    history, heads = History(), []
    history.step({})
    for _ in range(2):
        pull = history.pull_request(7, fork="dev/widgets", branch="main")
        heads.append(history.run(CI, {}, pull=pull)["workflow_run"]["head_sha"])
        history.wait(30)
    merge = history.commit(pull=7)
    history.step({})
    with serve_github(history, tmp_path) as served:
        states = []
        for minutes in (1, 31, 61, 91):
            served.clock.now = START + timedelta(minutes=minutes)
            found = served.repository.pulls_for_head("dev", "main")
            states.append([(p["state"], p["head"]["sha"], p["merge_commit_sha"]) for p in found])
        assert states == [
            [],
            [("open", heads[0], None)],
            [("open", heads[1], None)],
            [("closed", heads[1], merge)],
        ]
        assert [pull["number"] for pull in served.repository.pulls_for_commit(merge)] == [7]
        assert served.repository.pulls_for_head("acme", "main") == []


def test_payloads_that_name_nothing_are_left_to_intake(tmp_path):
    history = History()
    head = history.step({"test": Result()})
    for event in ("push", "workflow_job", "workflow_run", "issues", "ping"):
        history.deliver(event, {event: None, "issue": 3})
    history.write(tmp_path)
    with (tmp_path / "deliveries.jsonl").open("a") as file:
        file.write(json.dumps({"at": "2026-03-02", "guid": "g", "event": "ping", "payload": {}}))
    with serve_github(history, tmp_path) as served:
        assert served.repository.branch_head("main") == head
