"""When the digest is due."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import get_args
from zoneinfo import ZoneInfo

from whyred.config.schema import Day, Digest

DUE_FOR = timedelta(hours=1)
_DAYS = get_args(Day)


def due_slot(digest: Digest, now: datetime) -> str | None:
    """The latest slot within the last hour, as a local time in ISO 8601."""
    slot = next(_slots_up_to(digest, now), None)
    if slot is None or now - slot >= DUE_FOR:
        return None
    return slot.astimezone(ZoneInfo(digest.time_zone)).isoformat()


def previous_slot(digest: Digest, slot: datetime) -> datetime:
    """Where the period that a slot's digest covers begins: Monday's reaches back to Friday's."""
    return next((each for each in _slots_up_to(digest, slot) if each < slot), slot - timedelta(days=1))


def _slots_up_to(digest: Digest, now: datetime) -> Iterator[datetime]:
    """Newest first, in UTC. A time that a change of clocks repeats counts once; one it skips comes later."""
    zone = ZoneInfo(digest.time_zone)
    today = now.astimezone(zone).date()
    for ago in range(9):
        day = today - timedelta(days=ago)
        slot = datetime.combine(day, digest.at, zone).astimezone(UTC)
        if _DAYS[day.weekday()] in digest.days and slot <= now:
            yield slot
