"""Applies what people said about incidents: that two are one, that one is two, or that one is not over."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from whyred.incidents.causes_together import Chain
from whyred.model.family import Point, Span
from whyred.model.handling import Handling, MergedIn, Reopened, SplitOff
from whyred.model.incident import Incident


class Regrouping(NamedTuple):
    """Causes that a person moved to another incident."""

    at: datetime
    keys: tuple[str, ...]
    into: Incident | None  # None: they are an incident of their own


class Reopening(NamedTuple):
    began: Point  # of the incident
    at: datetime | None  # None: the reopening was undone


class Corrections:
    """What people said about a branch's live incidents. `handling` is by incident id."""

    def __init__(self, known: Iterable[Incident], handling: Mapping[str, Handling]) -> None:
        self._handled = [(each, handling.get(each.id) or Handling()) for each in known]
        # By the id of each incident that a person merged away: the id that lives on, and since when.
        self.merged = {
            merge.incident_id: (incident.id, merge.at)
            for incident, said in self._handled
            for merge in said.in_force(MergedIn)
        }

    def regroupings(self) -> list[Regrouping]:
        """Return the merges and splits that are in force, oldest first."""
        found = []
        for incident, said in self._handled:
            found += [
                Regrouping(each.at, each.keys, _own(incident, said)) for each in said.in_force(MergedIn)
            ]
            found += [Regrouping(each.at, each.keys, None) for each in said.in_force(SplitOff)]
        return sorted(found, key=lambda each: each.at)

    def identities(self) -> list[Incident]:
        """Return the incidents that keep their ids, each with only the causes that the id stays with."""
        return [_own(incident, said) for incident, said in self._handled if incident.id not in self.merged]

    def reopenings(self) -> dict[str, Reopening]:
        """Return, by cause key, the incidents that a person reopened at some time."""
        found: dict[str, Reopening] = {}
        for incident, said in self._handled:
            if any(isinstance(each, Reopened) for each in said.corrections):
                latest = said.latest(Reopened)
                found |= dict.fromkeys(
                    incident.keys, Reopening(incident.began, latest.at if latest else None)
                )
        return found


def regrouped(groups: Sequence[Sequence[Chain]], regroupings: Iterable[Regrouping]) -> list[list[Chain]]:
    found = [list(group) for group in groups]
    for regrouping in regroupings:
        moved = _chains_as_of(found, regrouping.keys, regrouping.at)
        if into := regrouping.into:
            staying = _chains_as_of(found, into.keys, regrouping.at, since=into.began)
            # Whole groups move, so that a cause that joined either incident afterwards comes along.
            joined = [group for group in found if any(id(chain) in moved | staying for chain in group)]
            moved = {id(chain) for group in joined for chain in group}
        new = [chain for group in found for chain in group if id(chain) in moved]
        left = ([chain for chain in group if id(chain) not in moved] for group in found)
        found = [group for group in (*left, new) if group]
    return found


def spans_to_reopen(spans: Sequence[Span], reopening: Reopening) -> list[Span]:
    """Return the spans whose `reopened_at` is not what people said, corrected."""
    own = sorted(
        (span for span in spans if span.last.moment >= reopening.began.moment),
        key=lambda span: span.first.moment,
    )
    if reopening.at is not None:
        own = list({span.family_key: span for span in own if span.first.at <= reopening.at}.values())
    return [
        span.model_copy(update={"reopened_at": reopening.at})
        for span in own
        if span.reopened_at != reopening.at
    ]


def _own(incident: Incident, said: Handling) -> Incident:
    """Return the incident without the causes that were ever merged into it, or that are split off."""
    merged = {key for each in said.corrections if isinstance(each, MergedIn) for key in each.keys}
    split = {key for each in said.in_force(SplitOff) for key in each.keys}
    if not merged and not split:
        return incident
    keys = tuple(key for key in incident.keys if key not in merged and key not in split)
    return incident.model_copy(update={"keys": keys or tuple(set(incident.keys) - split)})


def _chains_as_of(
    groups: Iterable[Iterable[Chain]], keys: Iterable[str], at: datetime, since: Point | None = None
) -> set[int]:
    """Return the `id` of each cause's newest chain that had begun. A later break is another matter."""
    wanted = set(keys)
    begun = [
        chain
        for group in groups
        for chain in group
        if chain[0].key in wanted and chain[0].first_bad.at <= at
        if since is None or chain[-1].last_seen.moment >= since.moment
    ]
    begun.sort(key=lambda chain: chain[0].first_bad.moment)
    return set({chain[0].key: id(chain) for chain in begun}.values())
