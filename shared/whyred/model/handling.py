"""What people did about an incident."""

from datetime import datetime

from whyred.model.base import Model


class Note(Model):
    by: str
    at: datetime
    text: str


class Handling(Model):
    """What people did about an incident. Apart from it, because they write and `track` derives."""

    taken_by: str | None = None
    taken_at: datetime | None = None
    snoozed_by: str | None = None
    snoozed_until: datetime | None = None
    closed_by: str | None = None
    closed_at: datetime | None = None
    notes: tuple[Note, ...] = ()
