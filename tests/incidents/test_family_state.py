import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.timelines import BRANCH, derive, result, results
from whyred.incidents.commit_order import extended, first_parents, rewound
from whyred.incidents.shown import fingerprint
from whyred.incidents.steps import Fate, fate_of
from whyred.model.family import FamilyState
from whyred.model.repository import Branch, Commit
from whyred.model.result import Outcome, Step


def seq(point):
    return point and point.seq


def streaks(state):
    return [(seq(s.last_good), s.first_bad.seq, s.failures) for s in state.streaks]


def outline(state):
    return [(s.cause.signature, seq(s.last_good), s.first.seq, s.count, seq(s.cleared)) for s in state.spans]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (".aa.", []),
        (".a aB", [(0, 1, 3)]),
        ("aa", [(None, 0, 2)]),
        (".a.a", [(2, 3, 1)]),
        (".aa--a", [(0, 1, 3)]),
    ],
)
def test_a_streak_is_the_reds_since_the_last_real_pass(text, expected):
    assert streaks(derive(results(text))) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (".aa.", [("a", 0, 1, 2, 3)]),
        (".aBa", [("a", 0, 1, 2, None), ("B", 1, 2, 1, 3)]),
        (".a!a", [("a", 0, 1, 2, None), ("!", 1, 2, 1, None)]),
        (".aba", [("a", 0, 1, 1, None), ("b", 1, 2, 1, None), ("a", None, 3, 1, None)]),
        (".BBa", [("B", 0, 1, 2, 3), ("a", 0, 3, 1, None)]),
        (".aa--", [("a", 0, 1, 2, None)]),
    ],
)
def test_a_cause_is_cleared_only_by_its_own_step(text, expected):
    assert outline(derive(results(text))) == expected


def test_a_test_that_is_seen_to_pass_is_cleared_in_a_red_job():
    state = derive([*results(".aa"), result(3, "b", passed={"test_a": True})])
    assert outline(state)[0] == ("a", 0, 1, 2, 3)


def test_a_pass_on_rerun_makes_the_commit_green_and_a_second_failure_counts():
    assert derive([*results(".a"), result(1, ".", attempt=2)]) == FamilyState()
    assert streaks(derive([*results(".a"), result(1, "a", attempt=2)])) == [(0, 1, 2)]


def test_a_commit_that_passed_before_its_rerun_failed_is_its_own_last_good():
    [span] = derive([*results(".."), result(1, "a", attempt=2)]).spans
    assert (span.last_good.order, span.first.order) == ((1, 1, 1), (1, 1, 2))


def test_a_cause_that_enters_a_crowds_sample_late_is_not_a_new_one():
    crowd = [
        result(1, "a", more_causes=True, other_causes=fingerprint("b")),
        result(2, "bc", more_causes=True, other_causes=fingerprint("a")),
    ]
    assert sorted(outline(derive([*results("."), *crowd]))) == [
        ("a", 0, 1, 2, None),
        ("b", 0, 1, 2, None),
        ("c", 1, 2, 1, None),
    ]


def test_a_family_is_green_only_when_every_shard_has_passed():
    first, second = "t (x, 1, 2)", "t (x, 2, 2)"
    window = [*results(".a..", first), *results("..a", second)]
    assert streaks(derive(window)) == [(0, 1, 2)]
    assert streaks(derive([*window, result(3, ".", second)])) == []


def test_two_versions_that_look_like_shards_are_followed_apart():
    state = derive([*results(".a.a", "t (14, 16)"), *results("a.aa", "t (15, 16)")])
    assert {streak.family: streak.failures for streak in state.streaks} == {
        "CI / t (14, 16)": 1,
        "CI / t (15, 16)": 2,
    }


def test_two_jobs_of_one_name_are_red_if_either_is():
    window = [*results(".aa"), *results("...", job_id=99)]
    assert streaks(derive(window)) == [(0, 1, 2)]


def test_a_step_for_scheduled_runs_is_neither_fixed_nor_dropped_by_a_push():
    pushed = result(2, ".", steps=(Step("Test", Outcome.SKIPPED, 0),))
    state = derive([*results(".a", event="schedule"), pushed])
    assert ([(span.is_open, span.untested) for span in state.spans], streaks(state)) == (
        [(True, None)],
        [(0, 1, 1)],
    )


def test_a_hollow_green_becomes_a_pass_once_the_failure_is_stale():
    assert streaks(derive([*results(".aa-"), result(500, "-")])) == []


@given(st.text(".aabB! -", max_size=14), st.randoms())
def test_the_order_of_arrival_does_not_matter(text, random):
    arriving, state = results(text), FamilyState()
    random.shuffle(arriving)
    for count in range(len(arriving)):
        state = derive(arriving[: count + 1], state)
    assert state == derive(results(text))


@given(st.text(".aaabB!", min_size=1, max_size=25), st.integers(2, 6))
def test_a_sliding_window_keeps_what_began_before_it(text, size):
    every, state = results(text), FamilyState()
    for count in range(1, len(every) + 1):
        state = derive(every[max(0, count - size) : count], state)
    whole = derive(every)
    assert streaks(state) == streaks(whole)
    opened = [
        [(s.key, s.first.seq, s.count) for s in each.spans if s.is_open and s.key == s.cause.signature]
        for each in (state, whole)
    ]
    assert sorted(opened[0]) == sorted(opened[1])


def steps(*names, seconds=60):
    return tuple(Step(name, Outcome.PASSED, seconds) for name in names)


@pytest.mark.parametrize(
    ("now", "fate"),
    [
        (steps("Set up", "Build", "Check it all", "Upload"), Fate.PASSED),
        (steps("Set up", "Build", "Unit", "Integration", "Upload"), Fate.PASSED),
        (steps("Set up", "Build and test", "Upload"), Fate.PASSED),
        (steps("Set up", "Run the tests", "Build", "Upload"), Fate.PASSED),
        (steps("Set up", "Build", "Upload"), Fate.REMOVED),
        (steps("Set up", "Compile", "Upload"), Fate.REMOVED),
        (steps("Set up", "Cache", "Build", "Upload"), Fate.REMOVED),
        (steps("Set up", "Build", "Run echo later", "Upload", seconds=0), Fate.REMOVED),
        ((*steps("Set up", "Build"), Step("Test", Outcome.SKIPPED, 0)), Fate.SKIPPED),
    ],
)
def test_a_renamed_step_is_not_a_removed_one(now, fate):
    assert fate_of("Test", steps("Set up", "Build", "Test", "Upload"), result(1, ".", steps=now)) is fate


def test_commits_that_come_back_take_their_old_places():
    a, b, c, d = (Commit(sha=sha) for sha in "abcd")
    branch, _ = extended(Branch(name="main", head="", head_seq=0, last_seq=0), [a, b], {})
    branch, placed = extended(rewound(branch, "a", 1), [c], {})
    assert (placed[0].seq, branch.holds(2), branch.distance_to_head(1)) == (3, False, 1)
    branch, placed = extended(rewound(branch, "a", 1), [b, d], {"b": 2})
    assert ([commit.seq for commit in placed], branch.dropped) == ([2, 4], ((3, 3),))


def test_a_dropped_commit_carries_no_streak_into_the_window():
    before = derive(results(".aaa"))
    after = derive([result(5, "a")], before, branch=BRANCH.model_copy(update={"dropped": ((1, 4),)}))
    assert [(streak.first_bad.seq, streak.failures) for streak in after.streaks] == [(5, 1)]


def test_merged_branches_are_not_walked():
    assert first_parents("merge", {"merge": "base", "side": "base", "base": "older"}) == ["base", "merge"]
