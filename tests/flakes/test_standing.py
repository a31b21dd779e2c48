"""Whether a cause is a flake, decided from plain values."""

from random import Random

import pytest

from tests.support.timelines import at, cause, result, spans
from whyred.flakes.changes import Change
from whyred.flakes.evidence import failure_rate, lone_sighting
from whyred.flakes.passes_between import failures_in_a_row, last_pass_before
from whyred.flakes.standing import CauseHistory, flake_of, weigh
from whyred.model.breakage import Breakage, Breakages, PlacedSighting
from whyred.model.flake import Sign
from whyred.model.handling import FlakeRuling
from whyred.model.result import JobRef

TESTED = Change(paths=("src/a.py",), is_complete=True, commits=1)


def rerun(seq, **fields):
    place = {"sha": f"c{seq}", "at": at(seq), "run_created_at": at(seq), "branch": "main", "seq": seq}
    job = JobRef(job="CI / test", job_id=seq, run_id=seq)
    return PlacedSighting(sign=Sign.RERUN, cause=cause("a"), job=job, family_key="f", **place | fields)


def history_of(row="", sightings=(), **fields):
    """Every span of two or more failures was an incident."""
    found = spans(row) if row else []
    breakages = tuple(
        Breakage(
            first_bad=s.first, last_good=s.last_good, fixed=s.cleared, ended_at=s.cleared and s.cleared.at
        )
        for s in found
        if s.count > 1
    )
    seen = [*filter(None, (lone_sighting(span, "main") for span in found)), *sightings]
    return CauseHistory("a", cause("a"), seen, [Breakages(branch="main", breakages=breakages)], **fields)


def flake(history):
    return flake_of(history, weigh(history, 3), 3)


@pytest.mark.parametrize(
    ("row", "is_suspected", "is_flaky"),
    [
        (".aaaaaa", False, False),
        (".a.", True, False),
        (".a.a.", True, True),
        (".aa.aa.", True, False),
        (".aa.aa.aa", True, False),
        (".aa.aa.aa.", True, True),
        (".a.aaa.a.", True, True),
        (".AA.AA.AA.", False, False),
    ],
)
def test_coming_and_going_three_times_makes_a_flake_even_across_incidents(row, is_suspected, is_flaky):
    standing = weigh(history_of(row), 3)
    assert (bool(standing.suspected_since), bool(standing.flaky_since)) == (is_suspected, is_flaky)


def test_the_incidents_that_showed_the_flake_stay_incidents():
    assert weigh(history_of(".aa.aa.aa."), 3).flaky_since > at(7)


@pytest.mark.parametrize(
    ("changes", "is_flaky"),
    [
        ({"c3...c4": TESTED}, False),
        ({"c5...c6": TESTED}, False),
        ({"c5...c6": Change(has_revert=True, commits=1)}, False),
        ({"c3...c4": Change(paths=("src/banner.py",), is_complete=True, commits=1)}, True),
        ({"c3...c4": TESTED.model_copy(update={"commits": 60})}, True),
        ({"c5...c6": Change(has_revert=True, commits=60)}, True),
    ],
    ids=["broken", "mended", "reverted", "unrelated", "a busy night", "a revert in a busy night"],
)
def test_a_failure_with_a_related_commit_is_no_evidence(changes, is_flaky):
    assert (flake(history_of(".aa.aa.aa.", changes=changes)) is not None) == is_flaky


def test_one_pass_on_a_rerun_quietens_a_test_and_two_excuse_it():
    once, twice = (weigh(history_of("", map(rerun, range(n))), 3) for n in (1, 2))
    assert (once.flaky_since, once.excuses_since, twice.excuses_since) == (at(0), None, at(1))


@pytest.mark.parametrize(
    ("hour", "change", "since"),
    [(1, Change(), at(3)), (1, TESTED, None), (3, Change(), None)],
    ids=["unrelated", "related", "no pass since"],
)
def test_a_failure_on_an_unrelated_pull_request_casts_doubt_on_a_later_one(hour, change, since):
    earlier = rerun(hour, pull=7, came_with="base...head").model_copy(update={"sign": Sign.PULL})
    history = history_of("", [earlier], changes={"base...head": change}, spans=spans("....a"))
    assert weigh(history, 3).suspected_since == since


def test_forks_alone_make_no_flake_and_no_suspicion():
    history = history_of("", [rerun(seq, fork=True) for seq in range(9)])
    assert (flake(history), weigh(history, 3).suspected_since) == (None, None)


def test_a_flake_that_rests_on_forks_is_listed_but_excuses_nothing():
    history = history_of("", [rerun(1), rerun(2, fork=True)])
    assert (flake(history).needs_forks, flake(history).can_quarantine) == (True, False)
    assert weigh(history, 3).excuses_since is None


@pytest.mark.parametrize("seed", range(20))
def test_neither_forks_nor_the_order_of_sightings_change_what_is_excused(seed):
    rng = Random(seed)
    history = history_of("." + "".join(rng.choices("..a", k=12)), [rerun(20)][: seed % 2])
    mixed = [*history.sightings, *(rerun(seq, fork=True, pull=seq) for seq in rng.sample(range(30, 40), 4))]
    rng.shuffle(mixed)
    one, other = weigh(history, 3), weigh(CauseHistory("a", cause("a"), mixed, history.breakages), 3)
    assert (one.flaky_since, one.suspected_since) == (other.flaky_since, other.suspected_since)


def test_a_ruling_outweighs_the_evidence():
    flaky, sound = (FlakeRuling(by="ada", at=at(9), flaky=word) for word in (True, False))
    assert flake(history_of(".a.a.a.", ruling=sound)) is None
    marked = flake(history_of("..aa", ruling=flaky))
    assert (marked.marked_by, marked.flaky_since, marked.can_quarantine) == ("ada", at(2), False)
    # The incident is withdrawn by then, and must not come back.
    assert flake(history_of(ruling=flaky, flake=marked)).flaky_since == at(2)


def test_the_rate_counts_runs_and_not_their_shards_or_strangers_runs():
    shards = [
        result(seq, "a" if (seq, shard) == (1, 2) else ".", f"test ({shard})")
        for seq in range(5)
        for shard in range(4)
    ]
    others = [result(7, "a", fork=True), result(8, "a", bad_runner=True)]
    assert failure_rate(cause("a"), [*shards, *others], []) == (1, 5)


def test_a_shard_that_passes_while_the_test_fails_in_another_is_no_pass():
    failed = result(3, "a", "test (1)")
    earlier = [result(1, ".", "test (1)"), result(2, ".", "test (1)"), result(2, "a", "test (2)")]
    assert last_pass_before(failed, earlier) == earlier[0].finished_at
    assert failures_in_a_row(failed, cause("a"), earlier) == 2
