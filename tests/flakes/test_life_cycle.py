"""Through the real handlers, with the output of real pytest processes."""

import json

from click.testing import CliRunner

from tests.support.failures import plain, wrapped_clock_assertion
from tests.support.flaky import SUREFIRE, run_pytest
from tests.support.history import CI, History, Result, failed
from tests.support.pipeline import DEFAULT_CONFIG, pipeline, replay_history
from whyred.flakes.quarantine.outcomes import EXCUSED, PASSED
from whyred.flakes.quarantine.reenabling import passes_needed
from whyred.flakes.service.export import quarantine_list
from whyred.store.partitions import padded
from whyred_cli.main import main

TEST = "tests/test_queue.py::test_drain"
SOURCE = """
import os, random

def test_fill(): pass

def test_drain():
    if os.environ.get("BROKEN"):
        raise TypeError("drain() takes no timeout")
    left = random.randint(1, 9) if os.environ.get("UNLUCKY") else 0
    assert left == 0, f"{left} items left in the queue"
"""
WITH_REPORTS = DEFAULT_CONFIG.replace('name = "*"', 'name = "*"\njunit_artifacts = ["junit*"]')


def job_of(process):
    lines = process.stdout.splitlines()
    return failed(plain(*lines)) if process.returncode else Result(output={"Test": lines})


def flake(history, failure, success):
    history.push()
    attempt = history.run(CI, {"test": failure})
    history.wait(20)
    history.rerun(attempt, {"test": success})
    history.wait(25)


def test_a_flaky_test_is_found_quarantined_enabled_and_quarantined_again(tmp_path):
    project = tmp_path / "project"
    (project / "tests").mkdir(parents=True)
    (project / "tests/test_queue.py").write_text(SOURCE)
    history, lucky = History(), job_of(run_pytest(project))
    history.file("CODEOWNERS", "tests/ @acme/queues")
    for _ in range(3):
        history.step({"test": lucky}, times=2)
        flake(history, job_of(run_pytest(project, UNLUCKY="1")), lucky)

    with pipeline(history, tmp_path / "found", state=tmp_path / "state") as run:
        report, (issue,) = run.run().report(), run.github.issues()
        needed = passes_needed(run.workspace().store.quarantines().query()[0].tests[0].rate)
    assert (issue["title"], report["incidents"]) == (f"DISABLED {TEST}", [])
    for part in ("Platforms: linux", "items left in the queue", ">       assert left == 0", "@acme/queues"):
        assert part in issue["body"]

    for form in ("pytorch", "whyred"):
        exported = CliRunner().invoke(
            main, ["quarantine", "export", "--format", form, "--state", tmp_path / "state"]
        )
        assert TEST in json.dumps(json.loads(exported.stdout))
    (project / "list.json").write_text(exported.stdout)
    excused, passing, broken = (
        run_pytest(project, "--whyred-quarantine=list.json", **luck)
        for luck in ({"UNLUCKY": "1"}, {}, {"BROKEN": "1"})
    )
    assert (excused.returncode, passing.returncode, broken.returncode) == (0, 0, 1)

    history.step({"test": job_of(passing)}, times=3)
    history.step({"test": job_of(excused)})
    history.step({"test": job_of(passing)}, times=needed - 1)
    one_short = history.now
    history.step({"test": job_of(passing)})
    enough = history.now
    flake(history, job_of(run_pytest(project, UNLUCKY="1")), lucky)

    with pipeline(history, tmp_path / "whole") as run:
        for moment, state in ((one_short, "open"), (enough, "closed"), (history.now, "open")):
            run.run_until(moment)
            assert [issue["state"] for issue in run.github.issues()] == [state]
            assert len(quarantine_list(run.workspace().store, moment)["tests"]) == (state == "open")
        assert run.report()["slack"] == []


def test_the_issue_quotes_the_childs_assertion_and_no_other_test(tmp_path):
    history = History()
    for _ in range(3):
        flake(history, failed(wrapped_clock_assertion("test_barrier")), Result())
    with pipeline(history, tmp_path) as run:
        (issue,) = run.run().github.issues()
    assert issue["title"].startswith("DISABLED test_barrier (__main__.")
    assert "not greater than or equal to" in issue["body"]
    assert "exited with error code" not in issue["body"]
    assert "... ok" not in issue["body"]


def disabled_by_a_person(**options):
    history = History(writers=["dev-1"], **options)
    history.step({"test": Result()})
    history.issue(7, title=f"DISABLED {TEST}")
    history.wait(20)
    return history


def saying(outcome):
    return Result(output={"Test": [outcome + TEST]})


def passes_counted(history, folder, **options):
    with pipeline(history, folder, **options) as run:
        return run.run().workspace().store.quarantines().get(padded(7)).tests[0].passes


def test_passes_are_counted_once_however_messages_repeat_and_overtake(tmp_path):
    history = disabled_by_a_person(disorder=True)
    for outcome in (PASSED, PASSED, EXCUSED, PASSED, PASSED, PASSED):
        history.step({"test": saying(outcome)}, minutes=9)
    assert passes_counted(history, tmp_path, chaos=1) == 3


def test_a_red_job_resets_the_count_and_a_forks_logs_do_nothing(tmp_path):
    history = disabled_by_a_person()
    history.step({"test": saying(PASSED)}, times=2)
    history.step({"test": failed(plain(f"FAILED {TEST} - KeyError: 'rank'"))})
    history.step({"test": saying(PASSED)})
    for number, outcome in enumerate((EXCUSED, PASSED, PASSED), 20):
        history.run(CI, {"test": saying(outcome)}, pull=history.pull_request(number, fork="stranger/widgets"))
        history.wait(30)
    assert passes_counted(history, tmp_path) == 1


def logs_fetched(run):
    return sum(number for route, number in run.github.requests.items() if route.endswith("/logs"))


def test_green_logs_are_fetched_only_where_a_quarantined_test_runs(tmp_path):
    history = disabled_by_a_person()
    quarantined_at = history.now
    history.step({"test": saying(PASSED), "lint": Result()}, times=4)
    with pipeline(history, tmp_path) as run:
        run.run_until(quarantined_at)
        assert logs_fetched(run) == 0
        assert logs_fetched(run.run()) == 4 + 1  # `lint` is looked at once


def test_a_report_names_the_test_of_the_job_that_uploaded_it_and_of_no_other(tmp_path):
    history, silent = History(), plain("make: *** [Makefile:3: check] Error 1")
    uploads = plain("make: *** [Makefile:3: check] Error 1", "Artifact junit has been successfully uploaded!")
    history.push()
    attempt = history.run(
        CI, {"jdk (17)": failed(uploads), "jdk (21)": failed(silent), "docs": failed(silent)}
    )
    history.artifact(attempt, "junit", {"TEST-cart.xml": SUREFIRE})
    history.files[f"artifacts/{attempt['workflow_run']['id']}/junit-docs.zip"] = b"not an archive"
    (summary,) = replay_history(history, tmp_path, config=WITH_REPORTS)["runs"]
    named = [cause["jobs"] for cause in summary["causes"] if "CartTest.totals" in (cause["line"] or "")]
    assert named == [["CI / jdk (17)"]]
    assert any("CI / docs" in cause["jobs"] for cause in summary["causes"])


def test_surefires_reruns_in_green_jobs_make_a_test_flaky(tmp_path):
    history = History()
    only_the_flake = SUREFIRE.replace("failure", "skipped")
    for _ in range(3):
        history.push()
        history.artifact(history.run(CI, {"test": Result()}), "junit", {"TEST-cart.xml": only_the_flake})
        history.wait(30)
    with pipeline(history, tmp_path, config=WITH_REPORTS) as run:
        (issue,) = run.run().github.issues()
    assert issue["title"] == "DISABLED com.acme.CartTest.syncs"
    assert "CartTest.java:40" in issue["body"]


def test_a_retry_in_a_sampled_green_log_is_a_failure_and_evidence(tmp_path):
    history = disabled_by_a_person()
    retried = Result(output={"Test": [f"{TEST} RERUN [ 50%]", f"{TEST} PASSED [ 50%]"]})
    for result in (saying(PASSED), retried, saying(PASSED)):
        history.step({"test": result})
    with pipeline(history, tmp_path) as run:
        store = run.run().workspace().store
        recovered = [
            cause.test
            for result in store.results(history.commits[history.head]["parents"][0]["sha"]).query()
            for cause in result.recovered
        ]
        assert (store.quarantines().get(padded(7)).tests[0].passes, recovered) == (1, [TEST])
