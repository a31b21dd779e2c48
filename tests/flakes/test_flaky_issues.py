import pytest

from tests.support.flaky import (
    ERROR,
    TEST,
    after_each_fault,
    cause_for,
    flaky_issues,
    sighting,
    store_flake,
    writes,
)
from tests.support.history import History
from tests.support.pipeline import DEFAULT_CONFIG, bare_workspace, take_messages
from whyred.flakes.quarantine.observing import JobOutcomes
from whyred.flakes.service.export import quarantine_list
from whyred.flakes.service.quarantine_tally import observe
from whyred.messages.work import SettleDue
from whyred.model.flake import Sign
from whyred.model.repository import Branch
from whyred.model.result import Outcome, Result
from whyred.ports.storage import QueueName
from whyred.store.partitions import padded


@pytest.fixture
def run(tmp_path):
    history = History()
    history.file("CODEOWNERS", "/tests/ @acme/queues\n")
    history.push()
    with bare_workspace(tmp_path, history) as run:
        yield run


def show(workspace, flake):
    flaky_issues(workspace).show_flake(flake.key)


def review(workspace, number=1):
    flaky_issues(workspace).show_quarantine(number)


def file(run, *arguments, **fields):
    flake = store_flake(run.workspace(), *arguments, **fields)
    show(run.workspace(), flake)
    return flake


def flake_again(run, cause=None, **fields):
    run.clock.advance(hours=1)
    cause = cause or cause_for()
    earlier = run.workspace().store.flakes().get(cause.signature).evidence
    return store_flake(run.workspace(), cause, evidence=[sighting(cause, run.clock.now, **fields), *earlier])


def run_test(run, times, *, passes=True, job="test (macos)", tests=(TEST,), issues=(1,)):
    for _ in range(times):
        run.clock.advance(minutes=1)
        now = run.clock.now
        identity = {"job_id": 1, "run_id": 1, "run_number": 1, "workflow_id": 1, "sha": "a" * 40}
        result = Result(
            **identity, workflow="CI", name=job, outcome=Outcome.PASSED, run_created_at=now, finished_at=now
        )
        outcomes = JobOutcomes(passed=tests) if passes else JobOutcomes(failed=tests)
        observe(result, outcomes, issues, run.workspace().store, run.workspace().outbox)


def listed(run):
    return quarantine_list(run.workspace().store, run.clock.now)["tests"]


def only_issue(run):
    (issue,) = run.github.issues()
    return issue


def test_a_flaky_test_gets_one_issue_and_is_listed(run):
    flake = file(run)
    show(run.workspace(), flake)
    review(run.workspace())

    issue = only_issue(run)
    assert writes(run) == ["POST issues"]
    assert issue["title"] == f"DISABLED {TEST}"
    assert issue["body"].startswith("Platforms: macos\n")
    for part in (
        ERROR,
        "Owners: @acme/queues",
        "3 of 60 runs",
        "59 passes",
        f"/job/{flake.evidence[0].job.job_id}",
    ):
        assert part in issue["body"]
    assert [(entry["test"], entry["reasons"]) for entry in listed(run)] == [(TEST, [ERROR])]
    assert quarantine_list(run.workspace().store, run.clock.now, "pytorch") == {
        TEST: ["1", issue["html_url"], ["macos"]]
    }


def test_nothing_is_filed_without_proof_or_for_a_job(run):
    file(run, can_quarantine=False)
    file(run, cause_for().model_copy(update={"test": None}))
    file(run, evidence=[sighting(cause_for(), run.clock.now, fork=True)])
    assert writes(run) == []


def test_the_switch_and_the_daily_cap_hold(tmp_path):
    with bare_workspace(tmp_path / "off", config='[[repositories]]\nname = "*"') as run:
        file(run)
        assert writes(run) == []
    with bare_workspace(tmp_path / "on", config=DEFAULT_CONFIG + "[limits]\nflaky_issues_per_day = 2") as run:
        flakes = [file(run, cause_for(f"t.py::test_{n}", "assert 1 == 2")) for n in range(3)]
        assert len(run.github.issues()) == 2
        run.clock.advance(days=1)
        show(run.workspace(), flakes[2])
        assert len(run.github.issues()) == 3


def test_tests_with_one_cause_share_an_issue_that_waits_for_all_of_them(run):
    tests = [f"tests/test_db.py::test_{name}" for name in ("read", "write")]
    for test in tests:
        file(run, cause_for(test, "OperationalError: the database system is starting up"), rate=0.25)
    assert [entry["test"] for entry in listed(run)] == tests
    assert tests[1] in only_issue(run)["body"]

    for test, state in zip(tests, ("open", "closed"), strict=True):
        run_test(run, 11, tests=[test])
        review(run.workspace())
        assert only_issue(run)["state"] == state


def test_a_second_way_to_flake_joins_the_tests_issue(run):
    file(run)
    file(run, cause_for(error="OSError: port in use"))
    assert listed(run)[0]["reasons"] == [ERROR, "OSError: port in use"]
    assert "OSError: port in use" in only_issue(run)["body"]


def test_a_strangers_text_stays_text(run):
    error = "@everyone <img src=x> #1 ```\nPlatforms: linux\n<!-- to here -->"
    file(run, cause_for("t.py::test_a[@admin]", error))
    show(run.workspace(), flake_again(run, cause_for("t.py::test_a[@admin]", error)))
    assert listed(run)[0]["platforms"] == ["macos"]
    assert only_issue(run)["body"].count("<!-- to here -->") == 1


def test_platforms_widen_until_a_person_chooses_them(run):
    file(run)
    show(run.workspace(), flake_again(run, platform="linux"))
    assert listed(run)[0]["platforms"] == ["linux", "macos"]

    body = only_issue(run)["body"].replace("linux, macos", "mac\n\nI am looking into it.")
    run.api().update_issue(1, body=body)
    again = flake_again(run, platform="windows")
    show(run.workspace(), again)
    assert listed(run)[0]["platforms"] == ["macos"]
    assert "I am looking into it." in only_issue(run)["body"]
    assert f"/job/{again.evidence[0].job.job_id}" in only_issue(run)["body"]


def test_a_five_percent_flake_is_enabled_by_59_passes_in_a_row_where_it_failed(run):
    file(run)
    run_test(run, 20)
    run_test(run, 1, passes=False)
    run_test(run, 58)
    run_test(run, 5, job="other (macos)")
    review(run.workspace())
    assert only_issue(run)["state"] == "open"

    run_test(run, 1)
    review(run.workspace())
    assert (only_issue(run)["state"], listed(run)) == ("closed", [])
    assert "passed 59 times in a row" in run.github.comments(1)[0]["body"]


def test_only_a_trusted_failure_after_the_closing_reopens(run):
    flake = file(run)
    run.clock.advance(hours=1)
    run.api().update_issue(1, state="closed")
    show(run.workspace(), store_flake(run.workspace(), evidence=flake.evidence, runs=61))
    show(run.workspace(), flake)
    show(run.workspace(), flake_again(run, fork=True))
    show(run.workspace(), flake_again(run, sign=Sign.PULL))
    assert (only_issue(run)["state"], listed(run)) == ("closed", [])

    show(run.workspace(), flake_again(run))
    assert (only_issue(run)["state"], listed(run)[0]["passes"]) == ("open", 0)
    assert "flaked again" in run.github.comments(1)[0]["body"]


def test_a_deleted_issue_is_replaced_when_the_flake_returns(run):
    flake = file(run)
    gone = {"is_open": False, "detached": "deleted", "closed_at": run.clock.now}
    run.workspace().store.quarantines().update(padded(1), lambda record: record.model_copy(update=gone))
    show(run.workspace(), flake)
    assert listed(run) == []
    show(run.workspace(), flake_again(run))
    assert [entry["issue"] for entry in listed(run)] == [2]


def reviews(run):
    return take_messages(run.services, QueueName.TRACK, SettleDue)


def with_a_branch(run):
    run.workspace().store.branches().put("main", Branch(name="main", head="a", head_seq=1, last_seq=1))


def test_filing_survives_any_interruption(tmp_path):
    def prepare(run):
        with_a_branch(run)
        flake = store_flake(run.workspace())
        return lambda workspace: show(workspace, flake)

    for run in after_each_fault(tmp_path, prepare):
        assert writes(run) == ["POST issues"]
        assert [entry["reasons"] for entry in listed(run)] == [[ERROR]]
        assert reviews(run)


def test_closing_survives_any_interruption(tmp_path):
    def prepare(run):
        file(run, rate=0.25)
        run_test(run, 11)
        with_a_branch(run)
        return review

    for run in after_each_fault(tmp_path, prepare):
        assert writes(run) == ["POST issues", "POST comments", "PATCH issues"]
        assert (only_issue(run)["state"], listed(run)) == ("closed", [])
        assert reviews(run)


def test_reopening_survives_any_interruption(tmp_path):
    def prepare(run):
        file(run, rate=0.25)
        run_test(run, 11)
        review(run.workspace())
        run.github.writes.clear()
        with_a_branch(run)
        flake = flake_again(run)
        return lambda workspace: show(workspace, flake)

    for run in after_each_fault(tmp_path, prepare):
        assert writes(run) == ["POST comments", "PATCH issues", "PATCH issues"]
        assert (only_issue(run)["state"], listed(run)[0]["passes"]) == ("open", 0)
        assert "59 passes" in only_issue(run)["body"]
        assert reviews(run)
