from datetime import timedelta

import pytest

from tests.support.failures import compile_error, patch, pytest_assertion
from tests.support.history import CI, History, Result, failed
from tests.support.notify import read
from tests.support.pipeline import pipeline, replay_history
from whyred.blame.service import investigation
from whyred.blame.service.investigation import investigate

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


def test_a_complete_investigation_is_not_made_again(broken):
    calls = broken.services.github.calls
    assert investigate(broken.incident, *ports(broken)) is broken.incident.investigation
    assert broken.services.github.calls == calls


def test_an_outage_costs_one_call_and_is_made_up_for(broken):
    incident, calls = afresh(broken), broken.services.github.calls
    broken.github.faults.outage(broken.clock.now + timedelta(minutes=5))
    partial = investigate(incident, *ports(broken))
    assert (partial.complete, partial.commits, broken.services.github.calls - calls) == (False, 3, 1)
    broken.clock.advance(minutes=6)
    incident = incident.model_copy(update={"investigation": partial})
    assert investigate(incident, *ports(broken)) == broken.incident.investigation


def test_a_long_range_is_read_over_several_changes(broken, monkeypatch):
    monkeypatch.setattr(investigation, "DIFFS_AT_ONCE", 2)
    incident = afresh(broken)
    assert [investigate(incident, *ports(broken)).complete for _ in range(2)] == [False, True]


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


def test_one_commit_that_breaks_500_jobs_and_2000_tests_makes_one_post(tmp_path):
    history, jobs = History(), [f"suite {chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(500)]
    history.step({job: Result(has_log=False) for job in jobs})
    failures = [pytest_assertion(f"m{n // 4}", f"test_case_{n}") for n in range(2000)]
    history.step({job: failed(*failures[4 * n : 4 * n + 4]) for n, job in enumerate(jobs)})
    with pipeline(history, tmp_path, reconcile=False) as run:
        (message,) = run.run().slack.messages
        assert "Failing in 500 jobs" in read(message)
        assert "1,999 more tests" in read(message)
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
