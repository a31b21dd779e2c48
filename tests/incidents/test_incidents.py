from datetime import timedelta

import pytest

from tests.support.timelines import BRANCH, at, derive, incidents, result, results, spans
from whyred.incidents.grouping import continued, match_known
from whyred.model.flake import Quarantine, QuarantinedTest
from whyred.model.handling import Handling


def outline(found):
    return [(i.cause.signature, i.first_bad.seq, len(i.jobs), i.ending) for i in found]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([".a.a.a."], []),
        ([".a", ".a"], [("a", 1, 2, None)]),
        ([".a.", "..a"], []),
        ([".!", ".!"], []),
        ([".A."], [("A", 1, 1, "fixed")]),
        ([".a", ".a", ".a"], [("a", 1, 3, None)]),
        ([".aa", "..a"], [("a", 1, 2, None)]),
        ([".aa.", ".aa"], [("a", 1, 2, None)]),
        ([".aa.", ".aa."], [("a", 1, 2, "fixed")]),
        (["..aa", ".a.."], [("a", 2, 1, None)]),
        ([".aa...", "....a."], [("a", 1, 1, "fixed")]),
        (["..aa..", ".  a ."], [("a", 2, 2, "fixed")]),
        ([".aa", ".bb"], [("a", 1, 1, None), ("b", 1, 1, None)]),
        ([".aabb"], [("a", 1, 1, None), ("b", 3, 1, None)]),
        ([".aa..", ".aa", "....a"], [("a", 1, 2, None)]),
        ([".abc."], []),
        ([".abcde."], [("a", 1, 1, "fixed")]),
        ([".?", ".?", ".?"], []),
        ([".??", ".??"], [(None, 1, 1, None), (None, 1, 1, None)]),
        ([".aa.aa"], [("a", 4, 1, None)]),
        ([".aa" + "." * 30 + "aa"], [("a", 1, 1, "fixed"), ("a", 33, 1, None)]),
    ],
)
def test_an_incident_is_one_cause_with_enough_evidence(rows, expected):
    assert outline(incidents(spans(*rows))) == expected


def test_a_scheduled_failure_opens_at_once_unless_it_is_an_infrastructure_blip():
    assert outline(incidents(spans(".a", ".!", event="schedule"))) == [("a", 1, 1, None)]


def test_the_last_good_commit_is_the_newest_pass_before_the_break():
    [incident] = incidents(spans(".   aa", "...  aa", ".....aa"))
    assert (incident.last_good.seq, incident.first_bad.seq) == (2, 4)


def test_each_family_says_how_it_stands():
    [incident] = [i for i in incidents(spans(".aa.", ".aa", ".aaB", ".aa-")) if i.key == "a"]
    assert [each.progress for each in incident.affected] == ["fixed", "waiting", "hidden", "untested"]


def test_tests_that_start_failing_together_are_one_incident_until_the_last_passes():
    window = [
        *results("."),
        result(1, "abc"),
        result(2, "abc"),
        result(3, "c", passed={"test_a": True, "test_b": True}),
    ]
    [incident] = incidents(derive(window).spans)
    assert (incident.keys, incident.cause.test, incident.ending) == (("a", "b", "c"), "test_c", None)


def test_a_wide_break_is_one_incident_however_its_jobs_fail():
    assert outline(incidents(spans(".a", ".b", ".C", ".!"), wide_breaks=[1])) == [("C", 1, 3, None)]


def test_a_wide_break_is_headed_by_a_cause_that_is_known():
    [incident] = incidents(spans(".?", ".z", ".?"), wide_breaks=[1])
    assert (incident.key, len(incident.jobs)) == ("z", 3)


def test_a_week_without_evidence_is_stale():
    assert outline(incidents(spans(".aa"), now=at(2) + timedelta(days=8))) == [("a", 1, 1, "stale")]


@pytest.mark.parametrize(("in_a_row", "opens"), [(2, False), (4, False), (5, True)])
def test_a_known_flake_needs_more_than_chance_explains(in_a_row, opens):
    assert bool(incidents(spans(".a..a..a.." + "a" * in_a_row), flaky_since=at(8))) is opens


@pytest.mark.parametrize(
    ("rows", "opens"),
    [
        ([".a..a..a..aa", "..........a."], False),
        ([".a..a..a..a", "..........a", "..........a"], False),
        ([".a..a..a..aa", "..........aa", "..........aa"], True),
        ([".!..!..!..!", "..........!", "..........!"], True),
        ([".!..!..!..!!"], False),
        ([".!..!..!..!!!"], True),
        ([".?..?..?..??"], True),
    ],
)
def test_earlier_blips_do_not_silence_a_real_break(rows, opens):
    assert bool(incidents(spans(*rows), flaky_since=at(8))) is opens


def test_two_causes_in_one_push_stay_apart_unless_they_fail_in_the_same_jobs():
    both = derive([*results(".", "both"), result(1, "ab", "both"), result(2, "ab", "both")]).spans
    assert outline(incidents([*both, *spans(".aa")])) == [("a", 1, 2, None), ("b", 1, 1, None)]


def test_learning_of_a_flake_later_withdraws_nothing():
    assert outline(incidents(spans(".aa."), flaky_since=at(9))) == [("a", 1, 1, "fixed")]


def quarantine(opened, *signatures, **fields):
    test = QuarantinedTest(test="test_a", signatures=signatures)
    return [
        Quarantine(
            **{
                "issue": 1,
                "url": "",
                "is_open": True,
                "tests": (test,),
                "opened_at": at(opened),
                "updated_at": at(opened),
            }
            | fields
        )
    ]


@pytest.mark.parametrize(
    ("quarantines", "endings"),
    [
        (quarantine(3, "a"), ["disabled"]),
        (quarantine(3), ["disabled"]),
        (quarantine(0, "a"), []),
        (quarantine(0, "another"), [None]),
        (quarantine(0, "a", platforms=("windows",)), [None]),
        (quarantine(0, "a", is_open=False, closed_at=at(1)), [None]),
        (quarantine(3, tests=(), job="job0"), ["disabled"]),
        (quarantine(0, tests=(), job="CI / job0", expires_at=at(1)), [None]),
    ],
)
def test_a_quarantine_silences_only_what_it_names_while_it_lasts(quarantines, endings):
    assert [incident.ending for incident in incidents(spans(".aa"), quarantines=quarantines)] == endings


@pytest.mark.parametrize(
    ("before", "after", "relapses"),
    [
        ([".aa."], [".aa.aa"], 1),
        ([".aa.", ".aa"], [".aa.aa", ".aa"], 1),
        ([".aa."], [".aa.", ".aa"], 0),
        (["  aa"], [".aaa"], 0),
    ],
)
def test_a_relapse_is_news_and_a_correction_is_not(before, after, relapses):
    known, derived = incidents(spans(*before)), incidents(spans(*after))
    [old] = match_known(derived, known)
    incident = continued(derived[0], old, None, BRANCH)
    assert (incident.id, incident.ending, incident.relapses) == (known[0].id, None, relapses)


@pytest.mark.parametrize(("row", "endings"), [(".a.a.aaaaa.", []), (".a.a.aaaaaaaa", [None])])
def test_whyreds_own_quarantine_does_not_hide_a_test_that_now_always_fails(row, endings):
    found = incidents(spans(row), quarantines=quarantine(0, "a", by_whyred=True))
    assert [incident.ending for incident in found] == endings


def test_closing_lasts_until_a_relapse():
    closed = Handling(closed_by="ada", closed_at=at(3))
    endings = [
        continued(incidents(spans(row))[0], None, closed, BRANCH).ending
        for row in (".aaaa", ".aaa.", ".aaa.aa")
    ]
    assert endings == ["closed", "closed", None]


def test_a_quarantined_test_that_never_flaked_in_other_jobs_breaks_them_beyond_chance():
    rows = (".a..a..a.....aa", ".............aa", ".............aa")
    found = incidents(spans(*rows), quarantines=quarantine(0, "a", by_whyred=True))
    assert outline(found) == [("a", 13, 3, None)]


@pytest.mark.parametrize(("row", "first_bad"), [(".abaa", 1), (".abbbaa", 5), (".a.aa", 3)])
def test_another_failure_that_gets_in_first_does_not_move_the_first_bad_commit(row, first_bad):
    assert [i.first_bad.seq for i in incidents(spans(row)) if i.key == "a"] == [first_bad]


@pytest.mark.parametrize(
    ("row", "last_good"),
    [([".", "A", "A", "B"], 0), ([".", "A", "A", "AB"], 2), ([".", "a", "a", "B"], 2), (["A", "A", "B"], 1)],
)
def test_a_build_error_may_have_been_behind_the_one_that_it_replaces(row, last_good):
    state = derive([result(seq, letters) for seq, letters in enumerate(row)])
    assert [span.last_good.seq for span in state.spans if span.key == "B"] == [last_good]


@pytest.mark.parametrize(("row", "count"), [(".abcd", 1), (".a?!d", 0), (".abab", 1), (".a.b.abab", 0)])
def test_reds_that_never_repeat_are_one_incident_only_if_they_are_new_and_of_one_kind(row, count):
    assert len(incidents(spans(row))) == count


def test_a_row_of_flakes_does_not_look_new_once_their_earlier_failures_have_left_the_window():
    window = results(".a.abcd.a.")
    assert incidents(derive(window).spans) == incidents(derive(window[2:]).spans) == []


def test_attempts_of_one_run_that_each_fail_differently_count_as_one_red():
    reruns = [
        result(1, letter, attempt=number, job_id=90 + number) for number, letter in ((2, "b"), (3, "c"))
    ]
    assert incidents(derive([*results(".ad"), *reruns]).spans) == []
