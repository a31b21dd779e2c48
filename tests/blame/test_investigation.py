from datetime import datetime, timedelta

import pytest

from tests.support.failures import compile_error, patch, plain, pytest_assertion
from tests.support.history import CI, History, Result, failed
from tests.support.notify import read
from tests.support.pipeline import pipeline, replay_history
from whyred.blame.service import sources
from whyred.blame.service.handover import HOLD_SECONDS
from whyred.blame.service.investigation import investigate
from whyred.errors import TryLater
from whyred.pipeline import track

JOBS = ("linux", "macos", "windows")
BROKEN = compile_error("codec", "pack_frame")


def everywhere(result):
    return dict.fromkeys(JOBS, result)


def installing(version):
    return {"Build": [f"Successfully installed cmake-{version} ninja-1.11"]}


@pytest.fixture
def broken(tmp_path):
    history = History()
    history.file(".github/CODEOWNERS", "* @acme/all\n/native/ @acme/native\n")
    history.file("CODEOWNERS", "* @ignored\n")
    history.step(everywhere(Result(output=installing("3.28"))))
    shas = [
        history.commit(),
        history.commit("Trim", BROKEN.change, author="dev-7", pull=12),
        history.commit(),
    ]
    history.step(everywhere(failed(BROKEN, output=installing("4.0"))))
    with pipeline(history, tmp_path, reconcile=False) as run:
        run.run()
        (run.incident,) = run.workspace().store.incidents().query()
        run.shas = shas
        yield run


def ports(run):
    workspace = run.workspace()
    return workspace.store, workspace.forge, workspace.logs


def afresh(run):
    run.clock.advance(days=4)  # the diffs are no longer kept
    return run.incident.model_copy(update={"investigation": None})


def test_it_finds_the_culprit_its_pull_request_the_gap_the_owners_and_what_else_changed(broken):
    found, (before, culprit, after) = broken.incident.investigation, broken.shas
    assert [suspect.sha for suspect in found.suspects] == [culprit, after, before]
    assert (found.suspects[0].author, found.suspects[0].pull, found.suspects[0].strong) == ("dev-7", 12, True)
    assert (found.commits, found.untested) == (3, (before, culprit))
    assert (found.owners, found.changes) == (("@acme/native",), ("`cmake` 3.28 → 4.0",))


def ask(run, incident):
    workspace = run.workspace()
    return investigate(incident, workspace.store, workspace.forge, workspace.logs)


def test_a_complete_investigation_is_not_made_again(broken):
    calls = broken.services.github.calls
    assert ask(broken, broken.incident) is broken.incident.investigation
    assert broken.services.github.calls == calls


def test_an_outage_costs_one_call_and_is_made_up_for(broken):
    incident, calls = afresh(broken), broken.services.github.calls
    broken.github.faults.outage(broken.clock.now + timedelta(minutes=5))
    partial = ask(broken, incident)
    assert (partial.complete, partial.commits, broken.services.github.calls - calls) == (False, 3, 1)
    broken.clock.advance(minutes=6)
    assert (
        ask(broken, incident.model_copy(update={"investigation": partial})) == broken.incident.investigation
    )


def test_a_long_range_is_read_over_several_invocations(broken, monkeypatch):
    monkeypatch.setattr(sources, "DIFFS_AT_ONCE", 2)
    incident = afresh(broken)
    assert [ask(broken, incident).pending for _ in range(2)] == [True, False]


def broken_among(commits):
    history = History()
    history.step(everywhere(Result()))
    history.culprit = history.commit("Trim", BROKEN.change)
    for _ in range(commits - 1):
        history.commit()
    history.push()
    jobs = history.run(CI, everywhere(failed(BROKEN, minutes=3)))["jobs"].values()
    history.failed_at = max(datetime.fromisoformat(job["completed_at"]) for job in jobs)
    return history


def first_post(report, history):
    post = next(write for write in report["slack"] if write["method"] == "chat.postMessage")
    return str(post["body"]), (datetime.fromisoformat(post["at"]) - history.failed_at).total_seconds()


def test_the_first_post_carries_its_suspect_within_ten_seconds_under_lambdas_limits(tmp_path):
    history = broken_among(8)
    text, seconds = first_post(replay_history(history, tmp_path, aws_limits=True), history)
    assert ("*Suspect*" in text, seconds <= 10) == (True, True)


@pytest.mark.parametrize("status", [500, 403])
def test_diffs_that_never_come_hold_up_no_alert(tmp_path, status):
    history = broken_among(3)
    with pipeline(history, tmp_path, aws_limits=True, reconcile=False) as run:
        run.github.keep_failing(r"GET \S+/(commits/|git/trees|contents)", status)
        report = run.run().report()
    text, seconds = first_post(report, history)
    assert ("*Suspect*" in text, seconds <= 15, report["incidents"][0]["blame"]) == (False, True, None)


def test_an_investigator_that_never_answers_holds_up_no_alert(tmp_path, monkeypatch):
    monkeypatch.setattr(track, "investigate_incident", lambda *_: None)
    history = broken_among(3)
    assert first_post(replay_history(history, tmp_path, reconcile=False), history)[1] <= HOLD_SECONDS + 10


def test_suspects_are_added_when_github_comes_back(tmp_path, monkeypatch):
    history, changes = broken_among(3), sources.Sources._diff
    back_at = history.failed_at + timedelta(minutes=10)

    def unavailable(self, sha):
        if self._store.now() < back_at:
            raise TryLater("down")
        return changes(self, sha)

    monkeypatch.setattr(sources.Sources, "_diff", unavailable)
    report = replay_history(history, tmp_path, reconcile=False)
    assert "*Suspect*" not in first_post(report, history)[0]
    assert (report["incidents"][0]["blame"], report["incidents"][0]["suspects"][0]) == (
        "suspect",
        history.culprit,
    )


def test_in_a_monorepo_the_owner_and_the_command_follow_the_jobs_directory(tmp_path):
    history = History()
    history.file("CODEOWNERS", "* @acme/all\n/ml/ @acme/data\n")
    history.file(CI.path, "on: push\njobs:\n  test:\n    defaults: {run: {working-directory: ml}}")
    history.step({"test": Result()})
    history.step({"test": failed(plain("FAILED tests/test_fit.py::test_fit - assert 1 == 2"))}, times=2)
    with pipeline(history, tmp_path, reconcile=False) as run:
        (incident,) = run.run().workspace().store.incidents().query()
    assert incident.investigation.owners == ("@acme/data",)
    assert incident.reproduce == "cd ml && pytest tests/test_fit.py::test_fit"


def test_the_same_commit_has_no_suspects(tmp_path):
    history = History()
    history.commit("Trim", BROKEN.change)
    history.push()
    for result in (Result(), failed(BROKEN)):
        history.run(CI, {"linux": result}, event="schedule")
        history.wait(60)
    with pipeline(history, tmp_path, reconcile=False) as run:
        (incident,) = run.run().workspace().store.incidents().query()
        assert (incident.investigation.commits, incident.investigation.suspects) == (0, ())
        assert "No code changed" in read(run.slack.messages[0])


def test_one_commit_that_breaks_40_jobs_and_160_tests_makes_one_post(tmp_path):
    history, jobs = History(), [f"suite {chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(40)]
    history.step({job: Result(has_log=False) for job in jobs})
    failures = [pytest_assertion(f"m{n // 4}", f"test_case_{n}") for n in range(160)]
    history.step({job: failed(*failures[4 * n : 4 * n + 4]) for n, job in enumerate(jobs)})
    with pipeline(history, tmp_path, reconcile=False) as run:
        (message,) = run.run().slack.messages
        assert "Failing in 40 jobs" in read(message)
        assert "159 more tests" in read(message)
        assert (bool(message["blocks"]), message["replies"]) == (True, [])


def test_the_commit_that_adds_a_leg_which_never_passes_is_named(tmp_path):
    history, workflow = History(), ".github/workflows/ci.yml"
    history.commit("Rename a step", {workflow: patch("name: a", "name: b")})
    history.step({"test (22)": Result()})
    added = history.commit("Try 24", {workflow: patch("node: [22]", "node: [22, 24]")})
    history.commit()
    history.step(
        {"test (22)": Result(), "test (24)": failed(pytest_assertion("queue", "test_drain"))}, times=2
    )
    assert [incident["suspects"] for incident in replay_history(history, tmp_path)["incidents"]] == [[added]]


@pytest.mark.parametrize(("is_blamed", "owners"), [(True, ("@acme/native",)), (False, ())])
def test_a_path_that_the_repository_lacks_is_not_given_to_the_owner_of_everything(broken, is_blamed, owners):
    incident = afresh(broken)
    cause = incident.cause.model_copy(update={"file": "gen/tables.inc"})
    start = {} if is_blamed else {"last_good": incident.first_bad}
    assert ask(broken, incident.model_copy(update={"cause": cause, **start})).owners == owners
