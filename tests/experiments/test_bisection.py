"""The search itself, on plain values."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.history import START
from whyred.blame.sentences import bisection_sentence
from whyred.blame.workflows import parse_workflow
from whyred.experiments.bisection import (
    Conclude,
    first_parent_chain,
    next_step,
    objection_to_workflow,
    with_bisection,
)
from whyred.model.blame import Investigation, Suspect
from whyred.model.experiments import Bisection, StoredTrial


def search(size, outcome_of, suspects=(), most_trials=100, **known):
    """Commit 0 is the last good one, and `size` the first bad one."""
    commits = tuple(map(str, range(size + 1)))
    bisection = Bisection(
        incident_id="i",
        branch="main",
        state="running",
        commits=commits,
        is_prepared=True,
        started_at=START,
        **known,
    )
    while not isinstance(step := next_step(bisection, suspects, most_trials=most_trials), Conclude):
        outcome = outcome_of(int(step.sha))
        trial = StoredTrial(
            sha=step.sha,
            outcome=outcome,
            run_id=1,
            is_cleaned_up=True,
            branch=str(len(bisection.trials)),
            planned_at=START,
        )
        bisection = bisection.model_copy(update={"trials": (*bisection.trials, trial)})
    bisection = bisection.model_copy(update=step._asdict())
    return with_bisection(Investigation(subject="", suspects=suspects, untested=commits[1:-1]), bisection)


def breaks_at(guilty, unusable=()):
    return lambda commit: "undecided" if commit in unusable else "failed" if commit >= guilty else "passed"


def tried(found):
    return [int(trial.sha) for trial in found.bisection.trials]


@given(st.integers(1, 60), st.data())
def test_the_culprit_is_proven_in_few_runs_whoever_was_suspected(size, data):
    guilty, suspected = (data.draw(st.integers(1, size)) for _ in range(2))
    found = search(size, breaks_at(guilty), (Suspect(sha=str(suspected), reasons=("x",)),))
    assert (found.blame, found.suspects[0].sha) == ("proven", str(guilty))
    assert {guilty - 1, guilty} <= set(tried(found))
    assert len(set(tried(found))) == len(tried(found)) <= math.ceil(math.log2(size)) + 4
    assert all(each.blame is None for each in found.suspects[1:])


@given(st.integers(1, 12), st.sets(st.integers(0, 11)), st.data())
def test_undecided_trials_never_lead_to_a_false_proof(size, unusable, data):
    guilty = data.draw(st.integers(1, size))
    found = search(size, breaks_at(guilty, unusable))
    assert str(guilty) in found.bisection.remaining
    assert found.blame is None or (found.suspects[0].sha == str(guilty) and guilty - 1 not in unusable)


@given(st.integers(4, 20), st.data())
def test_a_break_that_was_reverted_within_the_range_is_never_the_culprit(size, data):
    early, revert = sorted(data.draw(st.sets(st.integers(1, size), min_size=2, max_size=2)))
    guilty = data.draw(st.sampled_from([at for at in range(1, size + 1) if at not in (early, revert)]))
    was_broken, suspected = data.draw(st.booleans()), data.draw(st.integers(1, size))
    found = search(
        size,
        lambda at: "failed" if at >= guilty or (was_broken and early <= at < revert) else "passed",
        (Suspect(sha=str(suspected), reasons=("x",)),),
        reverts=((str(early), str(revert)),),
    )
    assert str(guilty) in found.bisection.remaining
    assert len(set(tried(found))) == len(tried(found))
    if was_broken and (early < guilty < revert):
        assert (found.bisection.state, found.accused) == ("inconclusive", None)
    else:
        assert (found.blame, found.suspects[0].sha) == ("proven", str(guilty))


def test_a_reverted_commit_that_cannot_be_tested_is_passed_over():
    found = search(11, breaks_at(2, unusable=[4]), reverts=(("4", "10"),))
    assert (found.blame, found.suspects[0].sha, tried(found).count(4)) == ("proven", "2", 2)


@pytest.mark.parametrize("unlucky", range(7))
def test_a_failure_that_may_be_another_one_has_to_repeat(unlucky):
    accidents = {unlucky: "failed"}
    found = search(8, lambda at: accidents.pop(at, breaks_at(7)(at)), failures_needed=2)
    assert (found.blame, found.suspects[0].sha, tried(found).count(7)) == ("proven", "7", 2)


def test_a_right_suspect_is_proven_in_two_runs():
    assert tried(search(50, breaks_at(7), (Suspect(sha="7", reasons=("x",)),))) == [7, 6]


def test_commits_that_cannot_matter_are_tried_last():
    harmless = tuple(Suspect(sha=str(n), could_matter=False) for n in range(1, 31) if n not in (3, 4))
    assert len(tried(search(30, breaks_at(4), harmless))) == 2


def test_if_the_last_good_commit_fails_too_nobody_is_blamed():
    found = search(6, breaks_at(0), (Suspect(sha="3", reasons=("x",), strong=True),))
    assert (found.bisection.state, found.suspects, tried(found)[-1]) == ("outside_change", (), 0)


@pytest.mark.parametrize("size", [1, 6])
def test_if_the_first_bad_commit_now_passes_nobody_is_blamed(size):
    found = search(size, lambda _: "passed", (Suspect(sha=str(size), reasons=("x",), strong=True),))
    assert (found.bisection.state, found.suspects, tried(found)[-1]) == ("not_reproduced", (), size)


def test_the_first_bad_commit_is_not_proven_while_its_own_trials_decide_nothing():
    found = search(4, breaks_at(4, unusable=[4]))
    assert (found.bisection.state, found.bisection.remaining, found.blame) == ("inconclusive", ("4",), None)


def test_the_last_commit_left_is_named_if_it_was_seen_to_fail():
    found = search(4, breaks_at(1), (Suspect(sha="2", reasons=("x",), strong=True),), most_trials=2)
    assert [(each.sha, each.blame) for each in found.suspects] == [("1", "possibly"), ("2", None)]
    assert found.untested == ("3",)


def test_a_weak_guess_that_could_not_be_tested_yields_to_a_commit_that_failed():
    found = search(5, breaks_at(2, unusable=[1]), (Suspect(sha="1", reasons=("x",)),))
    assert found.blame is None
    assert "with 2 of 5 commits left (1, 2)" in bisection_sentence(found.bisection)


def test_a_suspect_that_passes_is_cleared_even_if_the_search_gives_up():
    found = search(30, breaks_at(20), (Suspect(sha="3", reasons=("x",), strong=True),), most_trials=2)
    assert (found.bisection.state, found.bisection.reason, found.blame) == (
        "inconclusive",
        "the limit is 2 runs",
        None,
    )


def test_three_undecided_trials_in_a_row_end_the_search():
    assert len(tried(search(40, lambda _: "undecided"))) == 3


def test_the_commits_that_a_merge_brings_in_are_not_tried():
    parents = {"merge": "main-1", "side": "old", "main-1": "good"}
    assert first_parent_chain(parents, "good", "merge") == ("good", "main-1", "merge")
    assert first_parent_chain(parents, "side", "merge") is None


@pytest.mark.parametrize(
    ("text", "objection"),
    [
        ("on: push", "no workflow_dispatch"),
        ("on: {workflow_dispatch: {inputs: {a: {required: true}}}}", "requires inputs"),
        ("on: {workflow_dispatch: {inputs: {a: {required: true, default: b}}}}", None),
        ("on: workflow_dispatch\nconcurrency: deploy", "shared between branches"),
        (
            "on: workflow_dispatch\njobs: {a: {concurrency: {group: '${{ github.workflow }}'}}}",
            "shared between",
        ),
        ("on: workflow_dispatch\nconcurrency: {group: 'ci-${{ github.head_ref || github.ref }}'}", None),
    ],
)
def test_a_workflow_is_run_only_if_that_is_possible_and_cancels_nothing(text, objection):
    found = objection_to_workflow(parse_workflow(text.encode()))
    assert objection in found if objection else found is None
