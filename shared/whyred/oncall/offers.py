"""Which one-press actions fit an incident now. Slack's buttons and the dashboard's are made from these."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from whyred.config import Config
from whyred.model.blame import BisectionState, Blame, RevertState
from whyred.model.handling import Handling
from whyred.model.incident import Ending, Incident, IncidentKind
from whyred.oncall.facts import IncidentFacts

# A button's id -> the verb of its action, and that action's parameters besides the incident's id.
BUTTONS: Mapping[str, tuple[str, Mapping[str, str]]] = {
    "take": ("ack", {}),
    "snooze": ("snooze", {}),
    "rerun": ("rerun", {}),
    "close": ("close", {}),
    "reopen": ("reopen", {}),
    "confirm": ("blame", {}),
    "clear": ("blame", {"nobody": "true"}),
    "bisect": ("bisect", {}),
    "stop-bisecting": ("bisect", {"stop": "true"}),
    "revert": ("revert", {}),
    "flaky": ("mark", {"flaky": "true"}),
    "quarantine": ("quarantine", {}),
}


class Offer(NamedTuple):
    button: str  # a key of `BUTTONS`
    label: str
    sha: str | None = None  # the commit that the label means, which may have changed by the time of a press


def offered_actions(
    incident: Incident, handling: Handling, facts: IncidentFacts, config: Config
) -> list[Offer]:
    """Return the actions that make sense now. `incident` must have its corrections applied."""
    if incident.ending:
        return (
            []
            if incident.ending is Ending.WITHDRAWN or incident.kind is not IncidentKind.BREAK
            else [Offer("reopen", "Reopen")]
        )
    return [
        Offer("take", "Take over" if handling.taken_by else "Take it"),
        Offer("snooze", "Snooze"),
        *(
            [Offer("rerun", "Re-run")]
            if config.github.reruns and incident.kind is not IncidentKind.WAIT
            else []
        ),
        Offer("close", "Close"),
        *(_about_the_cause(incident, facts, config) if incident.kind is IncidentKind.BREAK else ()),
    ]


def _about_the_cause(incident: Incident, facts: IncidentFacts, config: Config) -> Iterator[Offer]:
    found, is_settled = incident.investigation, facts.culprit_named_by or facts.blame is Blame.PROVEN
    if facts.suspects and not is_settled:
        yield Offer("confirm", "Confirm the suspect", facts.suspects[0].sha)
        yield Offer("clear", "No commit did it")
    if found and found.bisection and found.bisection.state is BisectionState.RUNNING:
        yield Offer("stop-bisecting", "Stop bisecting")
    elif (
        found
        and found.commits > 1
        and not is_settled
        and any(map(config.experiments.allows, incident.workflows))
    ):
        yield Offer("bisect", "Bisect")
    is_requested = found and found.revert and found.revert.state is not RevertState.FAILED
    if facts.accuses and config.experiments.reverts and not is_requested:
        yield Offer("revert", "Prepare a revert")
    if incident.cause.test:
        yield Offer("flaky", "It is flaky")
    if incident.cause.test and config.github.flaky_issues:
        yield Offer("quarantine", "Quarantine")
