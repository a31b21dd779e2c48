from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whyred.errors import BadInput
from whyred.oncall.questions.names import Ambiguous, NothingNamed, choose, number_in, parse_since, parse_span

NAMES = ["CI / test", "CI / test (ubuntu, 3.11)", "CI / test (ubuntu, 3.12)", "CI / lint", "Docs / linkcheck"]
NOW = datetime(2026, 3, 10, 12, tzinfo=UTC)


def job(text):
    return choose("job", text, {name: name for name in NAMES})


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("ci / LINT", "CI / lint"),
        ("test", "CI / test"),
        ("linkch", "Docs / linkcheck"),
        ("3.12 ubuntu", "CI / test (ubuntu, 3.12)"),
        ("ci-test", "CI / test"),
        (" `lint` ", "CI / lint"),
    ],
)
def test_a_part_of_a_name_finds_it(text, name):
    assert job(text) == name


def test_ambiguity_lists_the_choices():
    with pytest.raises(Ambiguous) as raised:
        job("ubuntu")
    assert raised.value.choices == ("CI / test (ubuntu, 3.11)", "CI / test (ubuntu, 3.12)")


def test_a_slip_suggests_the_nearest_name():
    with pytest.raises(NothingNamed, match=r"Did you mean Docs / linkcheck\?"):
        job("lnikcheck")


def test_nothing_is_suggested_for_what_resembles_nothing():
    with pytest.raises(NothingNamed) as raised:
        job("zzzz")
    assert raised.value.nearest == ()


@pytest.mark.parametrize("text", ["", "  ", "''", "x" * 501])
def test_an_empty_or_endless_name_is_bad_input(text):
    with pytest.raises(BadInput):
        job(text)


@given(st.lists(st.text("abAB /(),-", min_size=1, max_size=8).map(str.strip).filter(bool), min_size=1))
def test_a_whole_name_always_finds_itself(names):
    assert [choose("job", name, {each: each for each in names}) for name in names] == names


@pytest.mark.parametrize(
    ("text", "minutes"),
    [("30m", 30), ("4H", 240), ("1h30m", 90), ("2 days", 2880), ("1.5h", 90), ("1w", 10080)],
)
def test_lengths_of_time(text, minutes):
    assert parse_span(text) == timedelta(minutes=minutes)


@pytest.mark.parametrize("text", ["4", "-1h", "0m", "soon", "1 month", "999999w", "٤h"])
def test_what_is_no_length_of_time_is_refused(text):
    with pytest.raises(BadInput):
        parse_span(text)


def test_since_takes_a_length_a_date_or_a_time_with_an_offset():
    assert parse_since("24h", NOW) == datetime(2026, 3, 9, 12, tzinfo=UTC)
    assert parse_since("2026-03-01", NOW) == datetime(2026, 3, 1, tzinfo=UTC)
    assert parse_since("2026-03-01T09:00+02:00", NOW).isoformat() == "2026-03-01T07:00:00+00:00"


@pytest.mark.parametrize("text", ["2026-13-01", "2027-01-01", "0001-01-01T00:00+14:00"])
def test_since_refuses_impossible_and_future_dates(text):
    with pytest.raises(BadInput):
        parse_since(text, NOW)


def test_a_number_may_have_a_hash_but_no_other_digits():
    assert number_in("#12", "number") == 12
    with pytest.raises(BadInput):
        number_in("²", "number")
