"""What a channel has been told of an incident, and what it is owed next."""

from datetime import datetime

from whyred.model.base import Model
from whyred.model.family import Point
from whyred.model.incident import Incident


class Announcement(Model):
    channel: str
    at: datetime  # when the channel was first told of the present episode
    storm: str | None = None  # the message that it was folded into
    posted: bool = False
    generation: int = 0  # goes up when a relapse needs a new message
    # These two number the replies, so that each is sent once.
    episode: int = 0
    retractions: int = 0
    relapses: int
    last_seen: Point
    ended: bool = False  # the ending was said, or passed over in silence
    relapse_due: bool = False
    correction_due: bool = False  # the thread has yet to hear that an ending was wrong
    # The keys of replies that were posted, or that the message made needless. None: not yet noted.
    said: tuple[str, ...] | None = None
    storm_line: str = ""  # a hash of its line, as the storm's message has it

    def changed(self, **fields: object) -> "Announcement":
        return self.model_copy(update=fields)


def first_announcement(incident: Incident, channel: str, now: datetime) -> Announcement:
    return Announcement(channel=channel, at=now, relapses=incident.relapses, last_seen=incident.last_seen)


def caught_up(announcement: Announcement, incident: Incident, now: datetime) -> Announcement:
    """Note a relapse. A late pass that splits failures already reported is a correction, and no relapse."""
    is_news = announcement.ended or incident.lost_fix or incident.first_bad.is_after(announcement.last_seen)
    if incident.relapses > announcement.relapses and is_news and incident.ending is None:
        announcement = announcement.changed(
            at=now,
            episode=announcement.episode + 1,
            ended=False,
            relapse_due=announcement.posted,
            correction_due=False,
        )
    if incident.ending and announcement.relapse_due:  # it came and went while snoozed
        announcement = announcement.changed(relapse_due=False, ended=True)
    return announcement.changed(relapses=incident.relapses, last_seen=incident.last_seen)
