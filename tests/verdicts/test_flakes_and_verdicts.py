from dataclasses import replace
from datetime import timedelta

import pytest

from tests.support.timelines import at, cause, result, spans
from whyred.flakes.evidence import describe_flake, pieces_of_evidence, stronger, wilson_interval
from whyred.incidents.timeline import point_of
from whyred.model.breakage import Breakage, Breakages, PlacedSighting
from whyred.model.flake import Flake, Sign
from whyred.model.result import JobRef
from whyred.model.run import Run, Verdict
from whyred.verdicts.judging import Knowledge, judge
from whyred.verdicts.run_summary import summarise


def sighting(seq, sign, letter="a", **fields):
    defaults = {"sha": f"c{seq}", "at": at(seq), "run_created_at": at(seq), "branch": "main", "seq": seq}
    if sign is Sign.PULL:
        defaults |= {"pull": seq, "author": f"dev-{seq}", "passed_before": at(seq) - timedelta(minutes=1)}
    job = JobRef(job="CI / test", job_id=seq, run_id=seq)
    return PlacedSighting(sign=sign, cause=cause(letter), job=job, family_key="f", **defaults | fields)


def three(sign, **fields):
    return [sighting(seq, sign, **fields) for seq in (1, 2, 3)]


@pytest.mark.parametrize(
    ("sightings", "pieces"),
    [
        (three(Sign.RERUN), 3),
        (three(Sign.LONE), 3),
        (three(Sign.PULL), 3),
        (three(Sign.LONE, sha="same"), 1),
        (three(Sign.LONE, letter="B"), 0),
        (three(Sign.RERUN, letter="B"), 3),
        (three(Sign.PULL)[:1], 0),
        (three(Sign.PULL, author="dev-1"), 0),
        (three(Sign.PULL, pull=7), 0),
        (three(Sign.PULL, repeated=True), 0),
        (three(Sign.PULL, passed_before=at(0)), 0),
        (three(Sign.PULL, passed_before=None), 0),
    ],
)
def test_only_independent_signs_are_evidence(sightings, pieces):
    assert len(pieces_of_evidence(sightings, [])) == pieces


def test_failures_on_commits_with_an_incidents_cause_do_not_count_however_late():
    broken = Breakage(first_bad=point_of(result(2, "a")), fixed=point_of(result(4, ".")))
    late = sighting(3, Sign.RERUN, at=at(90), run_created_at=at(90))
    sightings = [sighting(1, Sign.RERUN), late, sighting(4, Sign.RERUN)]
    assert [
        piece.seq for piece in pieces_of_evidence(sightings, [Breakages(branch="main", breakages=(broken,))])
    ] == [1, 4]


def test_a_run_keeps_its_strongest_sign():
    rerun, pull = sighting(1, Sign.RERUN), sighting(1, Sign.PULL)
    assert stronger(rerun, pull) == stronger(pull, rerun) == rerun


@pytest.mark.parametrize(
    ("sightings", "allowed"),
    [(three(Sign.RERUN), True), (three(Sign.RERUN, fork=True), False), (three(Sign.LONE), False)],
)
def test_quarantine_needs_a_fail_then_pass_that_no_stranger_wrote(sightings, allowed):
    flake = describe_flake("a", sightings, [], needed=3, failures=3, runs=30)
    assert flake.can_quarantine == allowed


def test_the_interval_is_wilsons():
    assert wilson_interval(5, 100) == pytest.approx((0.0215, 0.1118), abs=1e-4)


FLAKE = Flake(key="a", cause=cause("a"), jobs=(), pieces=3, flaky_since=at(0), rate=0.05, last_seen_at=at(0))


def on_base(row, base, **fields):
    defaults = {"started_at": at(base) + timedelta(minutes=30), "tests_tip": True, "spans": spans(row)}
    return Knowledge(base_branch="main", base_seq=base, **defaults | fields)


@pytest.mark.parametrize(
    ("letter", "known", "verdict"),
    [
        ("a", on_base("...", 2), Verdict.NEW),
        ("a", on_base(".aa", 2), Verdict.BROKEN_ON_BASE),
        ("a", on_base(".aa.", 3), Verdict.NEW),
        ("a", on_base(".aa.", 2, started_at=at(9)), Verdict.BROKEN_ON_BASE),
        ("a", on_base("..aa", 1), Verdict.NEW),
        ("a", on_base(". aa", 1), Verdict.BROKEN_ON_BASE),
        ("a", on_base(". aa", 1, is_merged=True), Verdict.NEW),
        ("a", on_base(". aa", 1, is_merged=lambda: True), Verdict.NEW),
        ("a", on_base("...", 2, others_hit=lambda: 2), Verdict.UNKNOWN),
        ("a", on_base("..aa", 1, started_at=at(3)), Verdict.BROKEN_ON_BASE),
        ("a", on_base("...", 2, flake=FLAKE), Verdict.FLAKY),
        ("a", on_base("...", 2, flake=FLAKE, in_a_row=3), Verdict.NEW),
        ("a", on_base(".aa", 2, flake=FLAKE, is_breakage=True), Verdict.BROKEN_ON_BASE),
        ("a", on_base("...", 2, flake=FLAKE, in_a_row_anywhere=2), Verdict.FLAKY),
        ("a", on_base("...", 2, flake=FLAKE, in_a_row_anywhere=3), Verdict.UNKNOWN),
        ("?", on_base("...", 2, bad_runner="builder-04"), Verdict.INFRA),
        ("!", on_base("...", 2), Verdict.INFRA),
        ("?", on_base(".??", 2), Verdict.UNKNOWN),
    ],
)
def test_a_verdict_follows_the_base_and_the_flakes(letter, known, verdict):
    assert judge(cause(letter), known)[0] is verdict


def test_a_generic_line_excuses_nothing():
    generic, known = cause("a").model_copy(update={"generic": True}), on_base(".aa", 2)
    assert {judge(generic, each)[0] for each in (known, replace(known, flake=FLAKE))} == {Verdict.UNKNOWN}


def summary(*standing):
    run = Run(id=1, number=1, workflow_id=1, workflow="CI", event="push", sha="c1", created_at=at(1))
    return summarise(run, 1, standing, None, lambda *_: (Verdict.BROKEN_ON_BASE, "", None))


def test_jobs_that_fail_alike_are_one_cause_and_unknowns_are_not():
    jobs = [result(1, letter, f"job{n}", job_id=n) for n, letter in enumerate("aa??")]
    assert [len(cause.jobs) for cause in summary(*jobs).causes] == [2, 1, 1]


def test_a_crowd_of_tests_is_shown_as_one_cause():
    [cause] = summary(result(1, "abcdefgh")).causes
    assert cause.test_count == 8


def test_known_failures_do_not_vouch_for_those_that_were_left_out():
    verdicts = [cause.verdict for cause in summary(result(1, "a", more_causes=True)).causes]
    assert verdicts == [Verdict.UNKNOWN, Verdict.BROKEN_ON_BASE]
