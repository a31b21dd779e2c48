"""Calls that keep failing, jobs that wait, renamed repositories and the App's list of deliveries."""

import json

import jwt
import pytest

from tests.support.history import CI, History, Result, write_recording
from tests.support.standins import call, serve_github


def test_a_large_run_cannot_be_listed_in_pages_of_a_hundred(tmp_path):
    history = History()
    run = history.run(CI, {f"job {number}": Result(steps=()) for number in range(90)})["workflow_run"]
    with serve_github(history, tmp_path) as served:
        statuses = [
            call(served, f"/actions/runs/{run['id']}/jobs?per_page={size}").status for size in (100, 30)
        ]
    assert statuses == [502, 200]


def test_the_recordings_errors_match_the_method_path_and_query(tmp_path):
    history = History()
    history.push()
    history.files["recording.json"] = json.dumps(
        {"errors": [{"match": r"^GET \S+/runs\?page=2$", "status": 500}]}
    )
    with serve_github(history, tmp_path) as served:
        assert [call(served, f"/actions/runs?page={page}").status for page in (1, 2, 2)] == [200, 500, 500]


def test_a_job_waits_without_a_runner_until_it_starts(tmp_path):
    history = History()
    job = history.run(CI, {"test": Result()})["jobs"]["test"]
    job["runner_name"] = "builder-1"
    with serve_github(history, tmp_path) as served:

        def state():
            shown = call(served, f"/actions/jobs/{job['id']}").json()
            return (
                call(served, f"/actions/runs/{job['run_id']}").json()["status"],
                shown["status"],
                shown["runner_name"],
            )

        assert state() == ("queued", "queued", None)
        served.clock.advance(minutes=1)
        assert state() == ("in_progress", "in_progress", "builder-1")


def test_a_token_without_the_checks_permission_cannot_read_annotations(tmp_path):
    history = History()
    job = history.run(CI, {"test": Result()})["jobs"]["test"]
    with serve_github(history, tmp_path) as served:
        del served.server.permissions["checks"]
        assert call(served, f"/check-runs/{job['id']}/annotations").status == 403


def test_a_renamed_repository_keeps_its_runs_and_its_old_name_redirects(tmp_path):
    old = History(repository="acme/gadgets")
    old.step({"test": Result()})
    new = History(2, start=old.now)
    new.repository["id"] = old.repository["id"]
    new.push()
    write_recording(tmp_path, old, new)
    with serve_github(old, tmp_path) as served:
        former = f"{served.server.url}/repos/acme/gadgets"
        assert (call(served, former).status, call(served, "").status) == (200, 404)
        served.clock.advance(minutes=1)
        moved = call(served, former)
        assert moved.status == 301
        assert call(served, moved.headers["Location"]).json()["full_name"] == "acme/widgets"
        assert call(served, "/actions/runs").json()["total_count"] == 1


def test_a_tree_holds_the_files_known_at_its_commit_and_says_that_it_is_partial(tmp_path):
    history = History()
    first = history.commit(change={"web/src/a.ts": "@@"})
    history.commit(change={"api/b.py": "@@"})
    history.push()
    history.wait(1)
    with serve_github(history, tmp_path) as served:
        tree = call(served, f"/git/trees/{first}?recursive=1").json()
    assert [entry["path"] for entry in tree["tree"]] == ["README.md", "web", "web/src", "web/src/a.ts"]
    assert tree["truncated"]


@pytest.mark.parametrize("lose_again", [True, False])
def test_a_lost_delivery_is_listed_as_timed_out_and_can_be_sent_again(tmp_path, lose_again):
    history = History()
    history.push(lost=True)
    history.push()
    history.wait(1)
    with serve_github(history, tmp_path) as served:
        server, now, received = served.server, int(history.now.timestamp()), []
        server.webhooks.receiver, server.webhooks.lose_again = received.append, lose_again
        token = jwt.encode(
            {"iss": str(server.app_id), "iat": now, "exp": now + 500}, server.private_key, "RS256"
        )
        listing = f"{server.url}/app/hook/deliveries"
        first = call(served, f"{listing}?per_page=1", token=token)
        [lost] = call(served, first.headers["Link"].split(">")[0][1:], token=token).json()
        assert (first.json()[0]["status"], lost["status"]) == ("OK", "timed out")
        assert call(served, f"{listing}?status=failure", token=token).json() == []
        assert call(served, f"{listing}/{lost['id']}/attempts", "POST", token=token).status == 202
        served.clock.advance(seconds=2)
        again = call(served, listing, token=token).json()[0]
        assert (again["guid"], again["redelivery"]) == (lost["guid"], True)
        assert (again["status"], len(received)) == (("timed out", 0) if lose_again else ("OK", 1))
