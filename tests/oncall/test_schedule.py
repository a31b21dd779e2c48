from datetime import UTC, datetime, time, timedelta

import pytest

from whyred.alerts.schedule import due_slot, previous_slot
from whyred.config.schema import Digest

EVERY_DAY = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
BERLIN = Digest(at=time(9), time_zone="Europe/Berlin")


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("now", "slot"),
    [
        ("2026-03-02T07:59", None),
        ("2026-03-02T08:00", "2026-03-02T09:00:00+01:00"),
        ("2026-03-02T08:59", "2026-03-02T09:00:00+01:00"),
        ("2026-03-02T09:00", None),
        ("2026-03-07T08:10", None),  # a Saturday
        ("2026-03-30T07:05", "2026-03-30T09:00:00+02:00"),
    ],
)
def test_a_slot_is_due_for_an_hour_of_local_time(now, slot):
    assert due_slot(BERLIN, utc(now)) == slot


def test_a_slot_before_midnight_is_still_due_on_a_day_that_has_none():
    friday = Digest(at=time(23, 45), time_zone="Asia/Tokyo", days=("fri",))
    assert due_slot(friday, utc("2026-03-06T15:10")) == "2026-03-06T23:45:00+09:00"


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/New_York", "Australia/Lord_Howe"])
@pytest.mark.parametrize("at", [time(1, 30), time(2, 15)])
def test_every_day_has_one_slot_although_clocks_change(zone, at):
    digest = Digest(at=at, time_zone=zone, days=EVERY_DAY)
    start = utc("2026-01-01T00:00")
    slots = {due_slot(digest, start + timedelta(hours=hour)) for hour in range(24 * 330)} - {None}
    days = sorted(datetime.fromisoformat(slot).date() for slot in slots)
    assert days == [days[0] + timedelta(days=number) for number in range(len(days))]
    assert len(days) >= 329


def test_mondays_digest_reaches_back_to_friday():
    assert previous_slot(BERLIN, datetime.fromisoformat("2026-03-30T09:00+02:00")) == utc("2026-03-27T08:00")


def test_a_weekly_digest_reaches_back_a_week():
    weekly = Digest(at=time(9), days=("wed",))
    assert previous_slot(weekly, utc("2026-03-11T09:00")) == utc("2026-03-04T09:00")
