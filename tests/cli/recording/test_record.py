import gzip
import json
import zipfile
from datetime import timedelta

import pytest
from click.testing import CliRunner

from tests.support.failures import DISK_FULL, compile_error, go_test, plain, pytest_assertion
from tests.support.history import CI, START, History, Result, Workflow, fail_fast, failed, timed_out
from tests.support.standins import serve_github
from whyred.clock import system_clock
from whyred.errors import BadInput, WhyredError
from whyred_cli.main import main
from whyred_cli.recording import Recording
from whyred_cli.recording.recorder import record
from whyred_cli.recording.session import Listener
from whyred_cli.standins.faults import Faults

ROUNDING, CODEC = pytest_assertion("ledger", "test_rounding"), compile_error("codec", "pack_frame")
LOGS = "GET /actions/jobs/{job_id}/logs"


def eventful_history(**options):
    history = History(disorder=True, writers=["maintainer"], **options)
    green = dict.fromkeys(("test", "native", "go", "slow"), Result())
    history.file(".github/CODEOWNERS", "src/ @acme/core\n")
    history.issue(90, title="UNSTABLE CI / docs", by="maintainer")
    history.issue(91, title="DISABLED test_rounding", by="stranger")
    history.step(green, times=2)
    history.commit()
    history.commit("Round half up", ROUNDING.change, pull=12)
    history.commit()
    kept = history.step(green | {"test": failed(ROUNDING)}, times=2)
    history.run(CI, green | {"test": failed(ROUNDING)}, pull=history.pull_request(13, fork="dev/widgets"))
    history.step(green | {"test": failed(ROUNDING), "go": failed(DISK_FULL)})
    history.push(forced_onto=kept)
    attempt = history.run(CI, green | {"go": failed(go_test("queue", "TestDrain"))})
    history.wait(30)
    history.rerun(attempt, {"go": Result()})
    history.wait(30)
    history.commit("Drop dead code", CODEC.change)
    history.step(green | {"native": failed(CODEC), "slow": timed_out(), "go": fail_fast("native")}, times=2)
    history.broken_workflow(Workflow(12, "Nightly"))
    history.wait(30)
    return history


def record_from(served, folder, **options):
    clock = served.clock
    usual = {"since": START, "until": clock.now, "sleep": lambda seconds: clock.advance(seconds=seconds)}
    return record(served.github, "acme/widgets", folder, **usual | options)


def payloads(folder, event):
    unique = {d.guid: d.payload for d in Recording.open(folder).deliveries if d.event == event}
    return list(unique.values())


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "recording.json")
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.fixture
def served(tmp_path):
    with serve_github(eventful_history(), tmp_path / "original") as served:
        yield served


def test_every_job_and_push_is_recorded(served, tmp_path):
    original, copy = tmp_path / "original", record_from(served, tmp_path / "copy").folder

    def jobs(folder):
        return {
            payload["workflow_job"]["id"]: payload["workflow_job"]
            for payload in payloads(folder, "workflow_job")
        }

    def pushes(folder):
        return {
            p["after"]: (p["before"], p["forced"], [c["id"] for c in p["commits"]])
            for p in payloads(folder, "push")
        }

    assert jobs(copy) == jobs(original)
    assert pushes(copy) == pushes(original)
    recording = Recording.open(copy)
    assert sorted(recording.pulls("acme/widgets")) == [12, 13]
    assert recording.content("acme/widgets", ".github/CODEOWNERS").read_text() == "src/ @acme/core\n"
    assert (len(payloads(copy, "issues")), recording.writers) == (2, {"maintainer"})
    assert served.server.writes == []


def test_the_files_of_failed_workflows_and_the_list_of_files_are_recorded(tmp_path):
    history = History()
    history.file(CI.path, "on: push\n")
    history.commit(change={"web/src/app.ts": "@@"})
    history.step({"test": failed(ROUNDING)})
    with serve_github(history, tmp_path / "original") as served:
        recording = Recording.open(record_from(served, tmp_path / "copy").folder)
    assert recording.content("acme/widgets", CI.path).read_text() == "on: push\n"
    assert {"path": "web/src/app.ts", "type": "blob"} in recording.tree("acme/widgets")["tree"]


def test_a_comparison_that_always_fails_does_not_stop_the_recording(tmp_path):
    history = History()
    history.step({"test": failed(ROUNDING)}, times=2)
    with serve_github(history, tmp_path / "original") as served:
        served.server.keep_failing("/compare/", 500)
        copy = record_from(served, tmp_path / "copy").folder
    assert [push["after"] for push in payloads(copy, "push")][-1] == history.head


def test_only_the_logs_of_failures_and_the_greens_beside_them_are_fetched(tmp_path):
    history, jobs = History(), []
    for result in (
        Result(),
        Result(),
        failed(DISK_FULL),
        timed_out(),
        fail_fast("other"),
        Result(),
        Result(),
    ):
        history.push()
        jobs.append(history.run(CI, {"test": result})["jobs"]["test"]["id"])
        history.wait(30)
    with serve_github(history, tmp_path / "original") as served:
        recording = Recording.open(record_from(served, tmp_path / "copy").folder)
    assert [index for index, job_id in enumerate(jobs) if recording.has_log(job_id)] == [1, 2, 3, 5]


def test_credentials_reach_no_file(tmp_path):
    history, token = History(), "ghp_" + "aB3x" * 9
    history.repository["temp_clone_token"] = "for-cloning"
    history.commit(f"Use {token}", {"ci.sh": f"+{token}"})
    history.push()
    attempt = history.run(CI, {"test": failed(plain(f"denied: {token}"), annotations=[("failure", token)])})
    history.artifact(attempt, "junit-1", {"a.xml": f"<failure>{token}</failure>", "core.bin": "large"})
    history.artifact(attempt, "wheel", {"a.xml": ""})
    history.wait(30)
    with serve_github(history, tmp_path / "original") as served:
        copy = record_from(served, tmp_path / "copy", artifacts=["junit-*"]).folder
    (archive,) = map(zipfile.ZipFile, copy.rglob("*.zip"))
    texts = [gzip.decompress(data) if path.suffix == ".gz" else data for path, data in contents(copy).items()]
    everything = b"".join([*texts, archive.read("a.xml")]).decode(errors="replace")
    assert archive.namelist() == ["a.xml"]
    assert "denied: " in everything
    assert token not in everything
    assert "for-cloning" not in everything


def test_rate_limits_and_faults_change_nothing(served, tmp_path):
    calm, until = record_from(served, tmp_path / "calm"), served.clock.now
    with serve_github(
        eventful_history(), tmp_path / "original", calls_per_hour=20, faults=Faults(3, 0.1)
    ) as rough:
        record_from(rough, tmp_path / "rough", until=until)
        assert rough.server.faults.injected
        assert rough.clock.now > until + timedelta(hours=2)
    assert contents(tmp_path / "rough") == contents(calm.folder)


def test_an_interrupted_recording_resumes(served, tmp_path):
    class OutageAtCommits(Listener):
        def stage(self, name, total):
            if name == "Commits":
                served.server.faults.outage(served.clock.now + timedelta(hours=1))

    until = served.clock.now
    whole = record_from(served, tmp_path / "whole")
    with pytest.raises(WhyredError, match="Run the same command again"):
        record_from(served, tmp_path / "resumed", listener=OutageAtCommits())
    with pytest.raises(BadInput, match="again to finish it"):
        Recording.open(tmp_path / "resumed")
    served.clock.advance(seconds=3600)
    served.server.requests.clear()
    resumed = record_from(served, tmp_path / "resumed", until=until)
    assert served.server.requests[LOGS] == 0
    assert resumed.calls < whole.calls / 2
    assert contents(resumed.folder) == contents(whole.folder)


def test_a_run_caught_in_progress_is_completed_by_recording_again(tmp_path):
    history = History()
    history.push()
    history.run(CI, {"quick": Result(minutes=1), "slow": failed(DISK_FULL, minutes=20)})
    history.wait(10)
    with serve_github(history, tmp_path / "original") as served:
        for expected in (["completed", "in_progress"], ["completed", "completed"]):
            copy = record_from(served, tmp_path / "copy").folder
            assert sorted(payload["action"] for payload in payloads(copy, "workflow_job")) == expected
            served.clock.advance(seconds=1200)


def test_a_folder_with_other_content_is_left_alone(served, tmp_path):
    before = contents(tmp_path / "original")
    with pytest.raises(BadInput, match="not an empty folder"):
        record_from(served, tmp_path / "original")
    assert contents(tmp_path / "original") == before


def test_the_command_reports_on_stdout_and_progresses_on_stderr(tmp_path):
    history = eventful_history(start=system_clock().replace(microsecond=0) - timedelta(days=1))
    with serve_github(history, tmp_path / "original") as served:
        served.clock.now = system_clock()

        def run(name, token=served.server.token):
            options = ["--api-url", served.server.url, "--output", str(tmp_path / "copy"), "--json"]
            return CliRunner().invoke(
                main, ["record", name, *options], env={"GITHUB_TOKEN": token, "PATH": ""}
            )

        done = run("acme/widgets")
        assert (done.exit_code, json.loads(done.stdout)["runs"]) == (0, 10)
        assert "Jobs of each run" in done.stderr
        for failure, code, message in (
            (run("acme/gadgets"), 1, "has no repository acme/gadgets"),
            (run("acme/widgets", "wrong"), 1, "Bad credentials"),
            (run("acme/widgets", ""), 2, "Set GITHUB_TOKEN"),
            (run("widgets"), 2, "OWNER/REPO"),
        ):
            assert failure.exit_code == code
            assert message in failure.stderr


def test_replaying_the_recording_gives_the_same_incidents(served, tmp_path):
    def replayed(folder):
        done = CliRunner().invoke(main, ["replay", str(folder), "--json"], catch_exceptions=False)
        report = json.loads(done.stdout)
        incidents = [{**each, "id": None} for each in report["incidents"] if each["ending"] != "withdrawn"]
        for cause in (cause for run in report["runs"] for cause in run["causes"]):
            cause.pop("evidence", None)  # it counts the results that had arrived by then
        parts = incidents, report["streaks"], report["runs"]
        return [sorted(json.dumps(entry, sort_keys=True) for entry in part) for part in parts]

    original = replayed(tmp_path / "original")
    assert all(any(mark in incident for incident in original[0]) for mark in ("test_rounding", "pack_frame"))
    assert replayed(record_from(served, tmp_path / "copy").folder) == original
