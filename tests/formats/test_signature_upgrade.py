"""Carries on from a state that a release with version 1 signatures wrote. See `write_upgrade_state.py`."""

import json
import tarfile
from datetime import datetime
from types import SimpleNamespace
from urllib.request import Request, urlopen

import pytest

from tests.formats.write_upgrade_state import ARCHIVE
from tests.support.pipeline import pipeline
from whyred.flakes.service.export import quarantine_list
from whyred.ports.storage import Item


def carry_on(folder, *, logs_are_kept):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    released = json.loads((folder / "released.json").read_text())
    now, blobs = datetime.fromisoformat(released["now"]), folder / "state/blobs"
    with pipeline(None, folder / "recording", reconcile=False) as run:
        for partition, *item in released["items"]:
            if partition != "config":
                run.services.table.put(partition, Item(*item))
        for path in blobs.rglob("*.gz") if logs_are_kept else ():
            run.services.blobs.write(path.relative_to(blobs).as_posix(), [path.read_bytes()])
        post_again(run, [write for write in released["slack"] if write["method"] == "chat.postMessage"])
        for write in released["github"]:
            if write["path"].endswith("/issues"):
                run.api().create_issue(**write["body"])
        run.clock.now = now
        run.recording.deliveries[:] = [one for one in run.recording.deliveries if one.at >= now]
        report, store = run.run().report(), run.workspace().store
        return SimpleNamespace(
            released=released,
            report=report,
            flakes=store.flakes().query(),
            listed=quarantine_list(store, run.clock()),
        )


def post_again(run, posts):
    """Give Slack's stand-in the release's messages, under the timestamps that they had."""
    headers = {"Authorization": f"Bearer {run.slack.token}", "Content-Type": "application/json"}
    for post in posts:
        run.clock.now = datetime.fromisoformat(post["at"])
        address = f"{run.slack.url.rstrip('/')}/chat.postMessage"
        urlopen(Request(address, json.dumps(post["body"]).encode(), headers)).close()
    run.slack.writes.clear()


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    return carry_on(tmp_path_factory.mktemp("upgrade"), logs_are_kept=True)


def incidents(report):
    return {one["id"]: (one["jobs"], one["first_bad_sha"], one["ending"]) for one in report["incidents"]}


def verdicts(report, job):
    causes = [cause for run in report["runs"] for cause in run["causes"]]
    return [cause["verdict"] for cause in causes if cause["jobs"] == [job]]


def test_open_incidents_are_neither_posted_again_nor_called_fixed(upgraded):
    assert len(incidents(upgraded.released)) == 5
    assert incidents(upgraded.report) == incidents(upgraded.released)
    assert [write for write in upgraded.report["slack"] if write["method"] == "chat.postMessage"] == []
    assert {streak["failures"] for streak in upgraded.report["streaks"]} == {6}


def test_flakes_keep_their_history(upgraded):
    assert {flake.key for flake in upgraded.flakes} == {one["keys"][0] for one in upgraded.released["flaky"]}
    assert verdicts(upgraded.report, "Unsteady / api")[-2:] == ["flaky", "flaky"]


def test_another_assertion_of_an_old_flake_is_no_longer_excused(upgraded):
    assert verdicts(upgraded.report, "Unsteady / web")[-2:] == ["flaky", "new"]


def test_the_list_still_has_what_the_released_plugin_reads(upgraded):
    entry = next(one for one in upgraded.listed["tests"] if one["test"].endswith("test_drains"))

    assert upgraded.listed["version"] == 1
    assert entry["reasons"] == ["AssertionError: queue mismatch for drains"]


def test_once_the_old_logs_have_expired_the_stored_text_decides(tmp_path):
    upgraded = carry_on(tmp_path, logs_are_kept=False)
    jobs = {
        job: one["id"] for one in upgraded.report["incidents"] if not one["ending"] for job in one["jobs"]
    }
    old_jobs = {job: one["id"] for one in upgraded.released["incidents"] for job in one["jobs"]}
    del old_jobs["Broken / prefix"]  # version 1 stored no test and another line, so only the log could tell

    assert old_jobs.items() <= jobs.items()
    assert verdicts(upgraded.report, "Unsteady / api")[-2:] == ["flaky", "flaky"]
