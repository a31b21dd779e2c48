"""Corrections from the command line, the whole way through `track`."""

import json
import tomllib
from datetime import timedelta

import pytest
from click.testing import CliRunner

from tests.support.failures import pytest_assertion
from tests.support.history import START, History, Result, failed
from tests.support.pipeline import pipeline
from tests.support.tangled import tangle
from whyred.category import Category
from whyred.config.schema import DiagnosisSettings
from whyred.errors import WhyredError
from whyred.logs.lines import read_line
from whyred.model.handling import Assigned, CulpritNamed, Handling
from whyred.oncall.corrected import MOST_CORRECTIONS, with_correction, without_correction
from whyred.oncall.questions.rule_offer import as_toml, rule_for
from whyred_cli.main import main


@pytest.fixture
def site(tmp_path):
    with tangle().copy(tmp_path) as copied:
        yield copied


@pytest.fixture
def run(site):
    def run(*arguments, by="ana"):
        words = [*map(str, arguments), "--state", str(site.services.folder)]
        return CliRunner().invoke(main, words, env={"WHYRED_USER": by})

    return run


def open_incidents(run):
    return {each["id"]: each for each in json.loads(run("status", "--json").stdout)["incidents"]}


def test_every_correction_survives_diagnosing_and_deriving_again(site, run):
    tax, rates, lint, leap = (
        site.incident(words).id for words in ("test_tax", "TestRates", "F821", "leap_day")
    )
    for arguments in (
        ("blame", rates, site.shas["orders"][:7]),
        ("merge", lint, rates),
        ("split", tax, "totals"),
        ("assign", tax, "bo"),
        ("pick", tax, "collecting item 1"),
        ("close", leap),
        ("reopen", leap),
    ):
        assert (result := run(*arguments)).exit_code == 0, result.output
    corrected = open_incidents(run)
    assert (corrected[rates]["suspects"], corrected[tax]["line"]) == (
        [site.shas["orders"]],
        "collecting item 1",
    )
    assert (lint in corrected, leap in corrected, len(corrected)) == (False, True, 5)
    assert run("reclassify", "--since", "30d").exit_code == 0
    run("close", site.incident("test_examples").id)
    assert open_incidents(run).items() <= corrected.items()
    assert len(open_incidents(run)) == 4


def test_the_timeline_says_who_corrected_and_who_undid(site, run):
    rates, before = site.incident("TestRates").id, open_incidents(run)
    assert json.loads(run("blame", rates, "--nobody", "--json").stdout)["blame"] is None
    run("assign", rates, "cy")
    assert "Undone: Said that no commit is to blame." in run("undo", rates, 1, by="bo").stdout
    story = run("incident", rates).stdout
    for words in (
        "Correction 1 by ana: Said that no",
        "Correction 1 undone by bo",
        "Correction 2 by ana: Assigned to cy",
    ):
        assert words in story
    assert open_incidents(run) == before


def test_the_culprit_of_an_incident_that_ended_long_ago_can_still_be_named(site, run):
    old = site.incident("round_half").id
    entry = json.loads(run("blame", old, site.shas["range"], "--json").stdout)
    assert (entry["suspects"], entry["facts"]["blame_word"]) == ([site.shas["range"]], "Culprit")
    assert entry["blame"] == "suspect"  # a person's word is no experiment
    assert "no longer followed" in run("reopen", old).stderr


def test_a_reopened_fix_stays_open(site, run):
    outage = site.incident("mirror.example").id
    assert json.loads(run("reopen", outage, "--json").stdout)["ending"] is None
    assert json.loads(run("undo", outage, "--json").stdout)["ending"] == "fixed"


@pytest.mark.parametrize(
    ("arguments", "exit_code", "complaint"),
    [
        (["blame", "{rates}"], 2, "either the commit's SHA or --nobody"),
        (["blame", "{rates}", "f" * 40], 1, "No commit begins with"),
        (["merge", "{rates}", "{rates}"], 2, "into itself"),
        (["merge", "{rates}", "ffff"], 1, "No incident"),
        (["split", "{rates}", "rates"], 1, "only one cause"),
        (["split", "{tax}", "mismatch"], 2, "More than one cause"),
        (["reopen", "{rates}"], 1, "is open"),
        (["undo", "{rates}"], 1, "no correction to undo"),
        (["undo", "{rates}", "first"], 2, "valid integer"),
        (["pick", "{tax}", "collecting item"], 2, "give its number"),
        (["pick", "{tax}", "99999"], 1, "past its end"),
        (["pick", "{tax}", "zebra"], 1, "No line"),
        (["offer-rule", "{tax}"], 1, "Nobody has picked"),
        (["mark", "race"], 2, "give one of"),
        (["mark", "zebra", "--flaky"], 1, "No test matches"),
        (["mark", "race", "--undo"], 1, "Nobody has marked"),
        (["revert", "{leap}"], 1, "has no suspect"),
        (["bisect", "{rates}", "--stop"], 1, "not being bisected"),
    ],
    ids=lambda value: " ".join(value)[:24] if isinstance(value, list) else "",
)
def test_a_correction_that_cannot_be_made_says_why_and_stores_nothing(
    site, run, arguments, exit_code, complaint
):
    rates, tax = site.incident("TestRates"), site.incident("test_tax")
    result = run(
        *(each.format(rates=rates.id, tax=tax.id, leap=site.incident("leap_day").id) for each in arguments)
    )
    assert (result.exit_code, complaint in result.stderr) == (exit_code, True), result.output
    assert (site.incident("TestRates"), site.incident("test_tax")) == (rates, tax)


def test_the_offered_rule_changes_exactly_the_failures_that_it_lists(site, run):
    offer = json.loads(run("pick", site.incident("test_tax").id, "collecting item 0", "--json").stdout)[
        "follow_up"
    ]
    changed = [each["job"]["job"] for each in offer["changed"]]
    assert (offer["works"], changed.count("CI / test (1/2)"), changed.count("CI / sync"), len(changed)) == (
        True,
        6,
        1,
        7,
    )
    assert {each["line_with_rule"] for each in offer["changed"]} == {"collecting item 0"}


@pytest.mark.parametrize(
    ("picked", "same", "other"),
    [
        ("worker 3 lost its lease (a+b)", "worker 12 lost its lease (a+b)", "worker 3 lost its lease aab"),
        (
            'bad "digest" 3fa9c01d7e in C:\\x',
            'bad "digest" 1234567890 in C:\\x',
            'bad "digest" none in C:\\x',
        ),
        ("/home/runner/work/a/a/src/é.py: drift", "/__w/a/a/src/é.py: drift", "src/b.py: drift"),
        ("build 20260302 is stale", "build 7 is stale", "build x is stale"),
    ],
)
def test_a_rule_is_valid_configuration_and_ignores_numbers_hashes_and_the_checkout(picked, same, other):
    written = tomllib.loads(as_toml(rule_for(picked, Category.UNKNOWN)))
    rules = DiagnosisSettings(**written["diagnosis"]).compiled()
    assert [bool(rules.rule_for(read_line(line.encode()))) for line in (picked, same, other)] == [
        True,
        True,
        False,
    ]


def test_saying_the_same_twice_is_one_correction():
    named = CulpritNamed(kind="culprit", by="ana", at=START, culprit=None)
    once = with_correction(Handling(), named)
    assert with_correction(once, named.model_copy(update={"at": START + timedelta(seconds=5)})) == once


def test_undoing_an_assignment_leaves_whoever_has_taken_it_since():
    assigned = with_correction(Handling(taken_by="ana"), Assigned(kind="assign", by="ana", at=START, to="bo"))
    taken_over = assigned.model_copy(update={"taken_by": "cy"})
    assert [without_correction(each, 0, "ana", START).taken_by for each in (assigned, taken_over)] == [
        "ana",
        "cy",
    ]


def test_corrections_past_the_limit_are_refused():
    handling = Handling()
    for number in range(MOST_CORRECTIONS):
        handling = with_correction(handling, Assigned(kind="assign", by="ana", at=START, to=str(number)))
    with pytest.raises(WhyredError, match="the most"):
        with_correction(handling, Assigned(kind="assign", by="ana", at=START, to="bo"))


def test_merging_into_a_newer_incident_keeps_the_older_ones_beginning_and_peoples_work(site, run):
    older, newer = site.incident("test_tax"), site.incident("F821")
    run("ack", older.id, by="bo")
    run("note", older.id, "The tax table is gone")
    run("merge", older.id, newer.id)
    both = site.incident("test_tax")
    assert (both.id, both.first_bad, both.last_good) == (newer.id, older.first_bad, older.last_good)
    assert (both.cause, both.failures) == (older.cause, older.failures + newer.failures)
    assert (both.handling.taken_by, both.handling.notes[0].text) == ("bo", "The tax table is gone")
    run("undo", newer.id)
    assert (site.incident("F821").id, site.incident("test_tax").id) == (newer.id, older.id)
    assert site.incident("F821").first_bad == newer.first_bad


@pytest.mark.parametrize(
    ("commit", "warning"), [("orders", "still passed with it"), ("shipping", None), ("lint", "came after")]
)
def test_a_culprit_outside_the_range_gets_a_warning(site, run, commit, warning):
    answer = " ".join(run("blame", site.incident("TestRates").id, site.shas[commit]).stdout.split())
    assert warning in answer if warning else "But" not in answer


def test_a_split_names_the_new_incident_and_is_no_alert(site, run):
    def times():
        card = json.loads(run("scorecard", "--json").stdout)
        return card["alerts"], card["median_seconds_to_alert"], card["longest_seconds_to_alert"]

    before = times()
    answer = run("split", site.incident("test_tax").id, "totals").stdout
    assert f"The new incident is {site.incident('test_totals').id}" in answer
    assert times() == before


@pytest.mark.parametrize(("failures", "stays_open"), [(2, False), (6, True)])
def test_marking_a_test_flaky_withdraws_its_incident_unless_chance_cannot_explain_it(
    tmp_path, failures, stays_open
):
    history = History()
    history.step({"test": Result()})
    history.step({"test": failed(pytest_assertion("queue", "test_drain"))}, times=failures)
    with pipeline(history, tmp_path, state=tmp_path / "state", reconcile=False) as replay:
        (incident,) = replay.run().workspace().store.incidents().query()

    def run(*arguments):
        return CliRunner().invoke(main, [*arguments, "--state", str(tmp_path / "state")])

    answer = " ".join(run("mark", "test_drain", "--flaky").stdout.split())
    assert (incident.id in open_incidents(run)) == stays_open
    assert f"Incident {incident.id} is withdrawn, unless" in answer
    assert f"whyred close {incident.id}" in answer


def test_a_fix_that_did_not_last_is_told_apart_from_the_last_one(site, run):
    answers = [" ".join(run("commit", site.shas[name]).stdout.split()) for name in ("revert", "fix")]
    assert ["then broke again" in answer for answer in answers] == [True, False]
