"""What the stand-in accepts and refuses."""

from contextlib import suppress
from datetime import timedelta

import pytest
import urllib3

from tests.support.failures import DISK_FULL
from tests.support.history import CI, START, History, Result, failed
from tests.support.standins import serve_github
from whyred.errors import BadInput, TryLater
from whyred.ports.refusals import Gone, NotFound, RateLimited, Refused
from whyred_cli.standins.faults import Faults


@pytest.fixture
def history():
    history = History()
    history.push()
    history.attempt = history.run(CI, {"test": failed(DISK_FULL), "lint": Result()})
    history.wait(30)
    return history


def raw(served, path, method="GET", *, signed=True):
    url = path if path.startswith("http") else f"{served.server.url}/repos/acme/widgets{path}"
    headers = {"Authorization": f"Bearer {served.server.token}"} if signed else {}
    return urllib3.request(method, url, headers=headers, redirect=False, retries=False)


def test_storage_refuses_a_token_and_an_old_address(history, tmp_path):
    with serve_github(history, tmp_path) as served:
        address = raw(served, f"/actions/jobs/{history.attempt['jobs']['test']['id']}/logs").headers[
            "Location"
        ]
        assert (raw(served, address).status, raw(served, address, signed=False).status) == (401, 200)
        served.clock.advance(seconds=61)
        assert raw(served, address, signed=False).status == 403


def test_a_filtered_listing_stops_at_a_thousand(tmp_path):
    history = History()
    for _ in range(1001):
        history.run(CI, {})
    with serve_github(history, tmp_path) as served:
        past = "/actions/runs?per_page=100&page=11"
        assert raw(served, f"{past}&branch=main").json() == {"total_count": 1001, "workflow_runs": []}
        assert len(raw(served, past).json()["workflow_runs"]) == 1
        assert len(raw(served, "/actions/runs").json()["workflow_runs"]) == 30


def test_issues_and_comments_are_kept_and_each_write_is_reported(history, tmp_path):
    history.run(CI, {}, pull=history.pull_request(5))
    with serve_github(history, tmp_path) as served:
        repository = served.repository
        number = repository.create_issue("Broken", "Body", ["ci"])["number"]
        comment = repository.create_comment(5, "first")
        served.clock.advance(seconds=60)
        repository.update_comment(comment["id"], "second")
        repository.update_issue(number, state="closed")
        assert number == 6
        assert [each["body"] for each in repository.comments(5, since=served.clock.now)] == ["second"]
        assert list(repository.issues(state="open")) == []
        (issue,) = repository.issues(state="all")
        assert (issue["user"]["login"], [label["name"] for label in issue["labels"]]) == (
            "whyred[bot]",
            ["ci"],
        )
        assert list(repository.issues(state="all", since=served.clock.now + timedelta(seconds=1))) == []
        assert len(served.server.writes) == 4
        assert served.server.writes[-1] == {
            "at": "2026-03-02T09:31:00Z",
            "method": "PATCH",
            "path": "/repos/acme/widgets/issues/6",
            "body": {"state": "closed"},
        }


def test_peoples_issues_change_as_the_clock_passes_their_events(history, tmp_path):
    history.issue(40, title="DISABLED test_x", by="maintainer", lost=True)
    for action in ("closed", "deleted"):
        history.wait(10)
        history.issue(40, action)
    with serve_github(history, tmp_path) as served:
        served.clock.now = START
        with pytest.raises(NotFound):
            served.repository.issue(40)
        assert served.repository.create_issue("Ours", "")["number"] == 41
        for state in ("open", "closed"):
            served.clock.now = START + timedelta(minutes=35 if state == "open" else 45)
            issue = served.repository.issue(40)
            assert (issue["state"], issue["user"]["login"]) == (state, "maintainer")
        served.clock.advance(seconds=600)
        with pytest.raises(Gone):
            served.repository.issue(40)


@pytest.mark.parametrize(
    ("write", "status"),
    [
        (lambda repository: repository.create_issue("Title", "x" * 65_537), 422),
        (lambda repository: repository.create_issue("x" * 257, ""), 422),
        (lambda repository: repository.create_issue(" ", ""), 422),
        (lambda repository: repository.create_issue("Title", "", ["x" * 51]), 422),
        (lambda repository: repository.create_comment(1, "x" * 65_537), 422),
        (lambda repository: repository.create_comment(1, ""), 422),
        (lambda repository: repository.update_issue(1, state="done"), 422),
        (lambda repository: repository.create_comment(2, "text"), 404),
        (lambda repository: repository.update_comment(2, "text"), 404),
    ],
)
def test_invalid_writes_are_refused_and_not_reported(history, tmp_path, write, status):
    with serve_github(history, tmp_path) as served:
        served.repository.create_issue("x" * 256, "x" * 65_536)
        with pytest.raises(Refused) as raised:
            write(served.repository)
        assert (raised.value.status, len(served.server.writes)) == (status, 1)


def test_only_a_finished_attempt_is_rerun_and_only_once(history, tmp_path):
    history.rerun(history.attempt, {"test": failed(DISK_FULL)})
    run_id = history.attempt["workflow_run"]["id"]
    with serve_github(history, tmp_path) as served:
        with pytest.raises(Refused, match="already running"):
            served.repository.rerun_failed_jobs(run_id)
        served.clock.advance(seconds=1800)
        served.repository.rerun_failed_jobs(run_id)
        with pytest.raises(Refused, match="already running"):
            served.repository.rerun_failed_jobs(run_id)
        assert len(served.server.writes) == 1


def test_the_primary_limit_resets_by_the_clock(history, tmp_path):
    with serve_github(history, tmp_path, calls_per_hour=2) as served:
        assert [raw(served, "").status for _ in range(3)] == [200, 200, 403]
        served.clock.advance(seconds=3600)
        assert raw(served, "").headers["X-RateLimit-Remaining"] == "1"


def test_content_is_limited_by_the_minute_and_the_hour(history, tmp_path):
    with serve_github(history, tmp_path, writes_per_minute=2, writes_per_hour=4) as served:
        waits = []
        while len(served.server.writes) < 5:
            try:
                served.repository.create_issue("Title", "")
            except RateLimited as limit:
                waits.append(limit.seconds)
                served.clock.advance(seconds=limit.seconds)
        assert waits == [60, 3540]


def test_an_outage_and_a_declared_limit_end_on_time(history, tmp_path):
    with serve_github(history, tmp_path) as served:
        served.server.faults.outage(history.now + timedelta(minutes=10))
        served.server.faults.rate_limit(history.now + timedelta(minutes=15))
        with pytest.raises(TryLater, match="503"):
            served.repository.info()
        served.clock.advance(seconds=600)
        with pytest.raises(RateLimited, match="300 s"):
            served.repository.info()
        served.clock.advance(seconds=300)
        assert served.repository.info()["name"] == "widgets"


def test_the_same_seed_gives_the_same_faults(history, tmp_path):
    def answered(seed):
        numbers = []
        with serve_github(history, tmp_path, faults=Faults(seed, 0.5)) as served:
            for _ in range(30):
                with suppress(TryLater):
                    numbers.append(served.repository.create_issue("Title", "")["number"])
                served.clock.advance(seconds=60)
            assert len(numbers) < len(served.server.writes) < 30
        return numbers

    assert answered(1) == answered(1) != answered(2)


def test_a_damaged_file_is_reported_and_does_not_pass_for_an_outage(history, tmp_path):
    job_id = history.attempt["jobs"]["test"]["id"]
    history.files[f"annotations/{job_id}.json"] = "[\n{"
    with (
        pytest.raises(BadInput, match=f"{job_id}.json, line 2"),
        serve_github(history, tmp_path) as served,
        suppress(TryLater),
    ):
        served.repository.annotations(job_id)


def test_no_file_outside_the_recording_is_served(history, tmp_path):
    (tmp_path / "private").write_text("mine")
    history.file("README", "theirs")
    folder = history.write(tmp_path / "recording")
    (folder / "contents/CODEOWNERS").symlink_to(tmp_path / "private")
    with serve_github(history, folder) as served:
        paths = ("README", "CODEOWNERS", "..%2F..%2Fprivate")
        assert [raw(served, f"/contents/{path}").status for path in paths] == [200, 404, 404]
