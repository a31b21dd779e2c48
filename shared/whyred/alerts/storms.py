"""In a burst of incidents, decides which get a post of their own and which share one message.

A chat may serve many repositories, so an incident is named here as `<repository>#<id>`. Its width is the
number of its jobs.
"""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from pydantic import Field

from whyred.config.schema import Thresholds
from whyred.model.base import Model
from whyred.ports.channel import StormLine

_LINES_WITH_TEXT = 25  # more than a message shows; the others are only counted, which keeps the item small


class Pace(Model):
    posts: dict[str, datetime] = Field(default_factory=dict)  # incidents lately given a message of their own
    storm_began: datetime | None = None
    widths: dict[str, int] = Field(default_factory=dict)  # of those incidents

    def without(self, name: str) -> "Pace":
        return self.model_copy(
            update={"posts": {each: at for each, at in self.posts.items() if each != name}}
        )


class Storm(Model):
    lines: dict[str, StormLine] = Field(default_factory=dict)  # oldest first
    # The widths of the incidents that have their own message. Empty in the storms of earlier releases.
    apart: dict[str, int] = Field(default_factory=dict)

    def with_lines(self, changed: Mapping[str, StormLine]) -> "Storm":
        lines = self.lines | dict(changed)
        for name in by_importance(lines)[_LINES_WITH_TEXT:]:
            if lines[name].text:
                lines[name] = lines[name].model_copy(update={"text": ""})
        return Storm(lines=lines, apart=self.apart)

    def without_line(self, name: str) -> "Storm":
        return Storm(
            lines={each: line for each, line in self.lines.items() if each != name}, apart=self.apart
        )

    def with_apart(self, widths: Mapping[str, int]) -> "Storm":
        return Storm(lines=self.lines, apart=self.apart | dict(widths))

    def is_widest(self, name: str, width: int) -> bool:
        """Whether the incident is wider than all that have a message, and as wide as any that has none."""
        if name in self.apart:
            return True
        folded = (line.jobs for each, line in self.lines.items() if line.is_open and each != name)
        return bool(self.apart) and width > max(self.apart.values()) and width >= max(folded, default=0)


class Placement(NamedTuple):
    pace: Pace  # from now on
    storm_began: datetime | None = None  # None: there is no storm, so the incident gets a message of its own


def place(
    pace: Pace, name: str, width: int, thresholds: Thresholds, now: datetime, *, can_edit: bool
) -> Placement:
    """Decide where a new incident goes. Asking again for one that got its own message changes nothing."""
    window = timedelta(minutes=thresholds.storm_minutes)
    posts = {each: at for each, at in pace.posts.items() if now - at < window}
    if name in posts:
        return Placement(pace)
    widths = {each: pace.widths.get(each, 1) for each in posts}
    began = pace.storm_began if pace.storm_began and now - pace.storm_began < window else None
    storm_takes_more = began is not None and can_edit
    if len(posts) < thresholds.storm_incidents and not storm_takes_more:
        return Placement(Pace(posts=posts | {name: now}, storm_began=began, widths=widths | {name: width}))
    return (
        Placement(pace, began) if began else Placement(Pace(posts=posts, storm_began=now, widths=widths), now)
    )


def by_importance(lines: Mapping[str, StormLine]) -> list[str]:
    """Return the names: open ones first, then the wider, then those that can be shown, then the older."""
    return sorted(lines, key=lambda name: (not lines[name].is_open, -lines[name].jobs, not lines[name].text))
