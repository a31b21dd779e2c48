"""Past so many new incidents in a few minutes, a chat gets one message for all the rest."""

from datetime import datetime, timedelta
from typing import NamedTuple

from pydantic import Field

from whyred.config.schema import Thresholds
from whyred.model.base import Model
from whyred.ports.channel import StormLine

# A chat may serve many repositories, so an incident is named here as `<repository>#<id>`.


class Pace(Model):
    posts: dict[str, datetime] = Field(default_factory=dict)  # incidents lately given a message of their own
    storm_began: datetime | None = None

    def without(self, name: str) -> "Pace":
        return self.model_copy(
            update={"posts": {each: at for each, at in self.posts.items() if each != name}}
        )


class Storm(Model):
    lines: dict[str, StormLine] = Field(default_factory=dict)  # oldest first


class Placement(NamedTuple):
    pace: Pace  # from now on
    storm_began: datetime | None = None  # None: the incident gets a message of its own


def place(pace: Pace, name: str, thresholds: Thresholds, now: datetime, *, can_edit: bool) -> Placement:
    """Decide where a new incident goes. Asking again for one that got its own message changes nothing."""
    window = timedelta(minutes=thresholds.storm_minutes)
    posts = {each: at for each, at in pace.posts.items() if now - at < window}
    if name in posts:
        return Placement(pace)
    began = pace.storm_began if pace.storm_began and now - pace.storm_began < window else None
    storm_takes_more = began is not None and can_edit
    if len(posts) < thresholds.storm_incidents and not storm_takes_more:
        return Placement(Pace(posts=posts | {name: now}, storm_began=began))
    return Placement(pace, began) if began else Placement(Pace(posts=posts, storm_began=now), now)
