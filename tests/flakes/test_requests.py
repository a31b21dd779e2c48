"""A person's ruling on a test, and their request to quarantine one."""

import json

import pytest
from click.testing import CliRunner

from tests.support.failures import pytest_assertion
from tests.support.flaky import ERROR, TEST, cause_for, flaky_issues, store_flake
from tests.support.history import CI, History, Result, failed
from tests.support.pipeline import bare_workspace, pipeline, take_messages
from whyred.errors import BadInput, WhyredError
from whyred.flakes.service.export import quarantine_list
from whyred.flakes.service.requests import apply_ruling, request_quarantine
from whyred.messages.notices import Notice
from whyred.model.handling import FlakeRuling, FlakeRulings
from whyred.ports.storage import QueueName
from whyred_cli.main import main

DRAIN = pytest_assertion("queue", "test_drain", ERROR)


@pytest.fixture
def run(tmp_path):
    with bare_workspace(tmp_path) as run:
        yield run


def ask(run, test, **options):
    workspace = run.workspace()
    return request_quarantine(test, "ada", workspace.config, workspace.store, workspace.outbox, **options)


def rule(run, flaky):
    workspace = run.workspace()
    rulings = () if flaky is None else (FlakeRuling(by="ada", at=run.clock.now, flaky=flaky),)
    causes = tuple(found.cause for each in workspace.store.summaries().query() for found in each.causes)
    workspace.store.flake_rulings().put(TEST, FlakeRulings(name=TEST, causes=causes[:1], rulings=rulings))
    apply_ruling(TEST, workspace.config, workspace.store, workspace.outbox)
    run.run_for(minutes=2)
    return run.report()


def listed(run):
    for notice in take_messages(run.services, QueueName.NOTIFY, Notice):
        flaky_issues(run.workspace()).show_flake(notice.key)
    tests = quarantine_list(run.workspace().store, run.clock.now)["tests"]
    return [(entry["test"], entry["reasons"]) for entry in tests]


def test_a_request_files_one_issue_for_the_known_error(run):
    store_flake(run.workspace(), can_quarantine=False)
    assert ERROR in ask(run, "test_drain")
    ask(run, TEST)
    assert run.github.writes == []
    assert listed(run) == [(TEST, [ERROR])]
    (issue,) = run.github.issues()
    assert (issue["title"], "`ada` asked" in issue["body"]) == (f"DISABLED {TEST}", True)
    assert ask(run, TEST) == f"{TEST} is already quarantined, in {issue['html_url']}"


def test_every_error_is_excused_only_when_asked_and_stays_so(run):
    with pytest.raises(BadInput, match="--any-error"):
        ask(run, TEST)
    ask(run, TEST, any_error=True)
    assert listed(run) == [(TEST, [])]
    flaky_issues(run.workspace()).show_flake(store_flake(run.workspace()).key)
    assert listed(run) == [(TEST, [])]


def test_a_name_that_fits_two_tests_is_refused(run):
    for file in ("a", "b"):
        store_flake(run.workspace(), cause_for(f"{file}.py::test_drain"))
    with pytest.raises(BadInput, match=r"a\.py::test_drain, b\.py::test_drain"):
        ask(run, "test_drain")


def test_a_request_names_the_switch_that_is_off(tmp_path):
    with (
        bare_workspace(tmp_path, config='[[repositories]]\nname = "*"') as run,
        pytest.raises(WhyredError, match="flaky_issues"),
    ):
        ask(run, TEST, any_error=True)


def broken_twice():
    history = History()
    history.step({"test": Result()})
    history.step({"test": failed(DRAIN)}, times=2)
    return history


def test_the_command_finds_the_error_of_an_open_incident(tmp_path):
    with pipeline(broken_twice(), tmp_path, state=tmp_path / "state", reconcile=False) as run:
        run.run()
    arguments = ["quarantine", "add", "test_drain", "--json", "--state", str(tmp_path / "state")]
    assert ERROR in json.loads(CliRunner().invoke(main, arguments).stdout)["message"]


def test_marking_a_test_flaky_withdraws_its_incident_until_that_is_undone(tmp_path):
    with pipeline(broken_twice(), tmp_path, reconcile=False) as run:
        run.run()
        for flaky, ending, tests in ((True, "withdrawn", [TEST]), (None, None, [])):
            report = rule(run, flaky)
            assert report["incidents"][-1]["ending"] == ending
            assert [entry["test"] for entry in report["flaky"]] == tests


def test_marking_a_test_not_flaky_ends_its_quarantine_and_its_excuses(tmp_path):
    history = History()
    for _ in range(2):
        history.step({"test": Result()})
        attempt = history.run(CI, {"test": failed(DRAIN)})
        history.wait(20)
        history.rerun(attempt, {"test": Result()})
        history.wait(20)
    history.run(CI, {"test": failed(DRAIN)}, pull=history.pull_request(7, change=DRAIN.change))
    with pipeline(history, tmp_path, reconcile=False) as run:
        assert run.run().report()["runs"][-1]["causes"][0]["verdict"] == "flaky"
        report = rule(run, False)
        assert (report["flaky"], report["runs"][-1]["causes"][0]["verdict"]) == ([], "new")
        assert [each["state"] for each in run.github.issues() if TEST in each["title"]] == ["closed"]
