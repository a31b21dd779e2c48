"""What on-call sees of a blocked merge queue, a bad machine and a repository with very many flakes."""

import json

from click.testing import CliRunner

from tests.support.dashboard import PAGES, Caller
from tests.support.failures import DISK_FULL, pytest_assertion
from tests.support.history import CI, History, Result, failed
from tests.support.oncall import reader_of
from tests.support.pipeline import pipeline
from whyred_cli.main import main

LICENCE = pytest_assertion("solver", "test_starts", "RuntimeError: the licence has expired")


def replayed(history, folder):
    """Returns a function that runs a command on the history's state, and the pages of status and trends."""
    with pipeline(history, folder, state=folder / "state", reconcile=False) as run:
        caller = Caller(run.run().services).signed_in()
        pages = [caller.get(PAGES + page).text for page in ("", "/trends")]
    return lambda *words: CliRunner().invoke(main, [*words, "--state", str(folder / "state")]), *pages


def test_a_blocked_queue_comes_first_leaves_the_gate_open_and_shows_in_trends(tmp_path):
    history = History()
    history.step({"test": Result()})
    entry = history.merge_queue(CI, {"test": Result(minutes=10)}, history.pull_request(1))
    history.wait(15)
    history.merge(entry)
    for number in (2, 3, 4):
        history.wait(20)
        history.merge_queue(CI, {"test": failed(LICENCE)}, history.pull_request(number))
    run, status_page, trends_page = replayed(history, tmp_path)

    status = run("status", "--check")
    assert (status.exit_code, "The merge queue is blocked" in status.stdout.splitlines()[0]) == (0, True)
    assert status_page.index("The merge queue is blocked") < status_page.index("<h1>")
    assert "1 merged, 3 ejected; median time to merge 10 min" in run("trends").stdout
    assert "3 entries failed in the merge queue" in trends_page
    (incident,) = json.loads(run("status", "--json").stdout)["incidents"]
    assert "not about a branch's code" in run("blame", incident["id"], "--nobody").stderr
    assert json.loads(run("close", incident["id"], "--by", "ana", "--json").stdout)["ending"] == "closed"


def test_a_bad_machine_is_named_by_runners_and_found_by_search(tmp_path):
    history = History()
    for number in range(4):
        on_four = failed(DISK_FULL, runner="builder-4") if number else Result(runner="builder-4")
        jobs = ("api", "web") if number % 2 else ("web", "api")
        history.step(dict(zip(jobs, (on_four, Result(runner="builder-5", waits=2)), strict=True)))
    run, _, _ = replayed(history, tmp_path)

    report = json.loads(run("runners", "--json").stdout)
    assert [(each["name"], each["failed"]) for each in report["machines"]] == [
        ("builder-4", 3),
        ("builder-5", 0),
    ]
    assert "Runner builder-4 fails every job" in run("runners").stdout
    assert "builder-5" not in run("runners", "builder-4").stdout
    found = json.loads(run("search", "builder-4", "--json").stdout)
    assert (found["named"][0]["name"], found["hits"][0]["id"]) == ("builder-4", report["incidents"][0]["id"])


def test_the_costliest_flake_is_listed_however_many_come_before_it_by_key(own_world, services):
    stored = reader_of(services).store.flakes()
    (flake,) = stored.query()
    cheap = {
        f"a{number}": flake.model_copy(update={"key": f"a{number}", "minutes_lost": 1})
        for number in range(2100)
    }
    stored.write_many(cheap)
    answer = json.loads(own_world.ask("flaky", "--limit", 1, "--json").stdout)
    assert (answer["flakes"][0]["key"], answer["total"]) == (flake.key, 2101)
