"""The `[alerts]` section: where else an incident goes, and what happens if nobody takes it."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from whyred.category import Category
from whyred.config.section import Address, Positive, Section, Text


def is_feed(destination: str) -> bool:
    """A feed is written `<kind>:<name>`. No Slack channel's name holds a colon."""
    return ":" in destination


def _feed(destination: str) -> str:
    # Strict, because it also names a secret and an environment variable.
    if not re.fullmatch(r"[a-z]+:[a-z0-9]+(-[a-z0-9]+)*", destination.lower()):
        raise ValueError('write it like "pagerduty:on-call": a kind, then letters, digits and hyphens')
    return destination.lower()


FeedName = Annotated[Text, AfterValidator(_feed)]
Destination = Annotated[Text, AfterValidator(lambda text: _feed(text) if is_feed(text) else text)]
# The values of `IncidentKind`, whose module would lengthen the cold start of intake.
KindName = Literal["break", "merge_queue", "runner", "wait"]
SlackId = Annotated[str, StringConstraints(pattern=r"^[UWS][A-Z0-9]{2,20}$")]  # of a user or a group


class IncidentMatch(Section):
    """Matches an incident if each of its lists does. An empty list matches anything."""

    repositories: tuple[Text, ...] = ()
    branches: tuple[Text, ...] = ()
    workflows: tuple[Text, ...] = ()
    jobs: tuple[Text, ...] = ()
    categories: tuple[Category, ...] = ()
    kinds: tuple[KindName, ...] = ()
    owners: tuple[Text, ...] = ()
    paths: tuple[Text, ...] = ()


class AlertRoute(IncidentMatch):
    to: Annotated[tuple[Destination, ...], Field(min_length=1)]


class Escalation(IncidentMatch):
    after_minutes: Positive
    to: tuple[Destination, ...] = ()
    mention: tuple[SlackId, ...] = ()

    @model_validator(mode="after")
    def _reaches_someone(self) -> Self:
        if not (self.to or self.mention):
            raise ValueError("an escalation needs `to` or `mention`")
        return self


class AlertSettings(Section):
    routes: tuple[AlertRoute, ...] = ()
    escalations: tuple[Escalation, ...] = ()
    urls: dict[FeedName, Address] = {}

    @property
    def destinations(self) -> list[str]:
        named = [*(route.to for route in self.routes), *(step.to for step in self.escalations)]
        return list(dict.fromkeys(name for names in named for name in names))
