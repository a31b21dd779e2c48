"""Applies a person's culprit and line to an incident.

They are applied when the incident is read, and the stored incident keeps whyred's own findings. So they also
work on an incident that ended long ago, undoing one loses nothing, and the scorecard can compare the two.
Merges, splits and reopenings change which incidents there are, so `track` derives those.
"""

from typing import TypeVar

from whyred.model.blame import Investigation
from whyred.model.handling import CulpritNamed, Handling, LinePicked
from whyred.model.incident import Incident

AnyIncident = TypeVar("AnyIncident", bound=Incident)


def corrected(incident: AnyIncident, handling: Handling) -> AnyIncident:
    """Return the incident as people should see it. Applying the corrections twice changes nothing more."""
    if named := named_culprit(incident, handling):
        found = incident.investigation or Investigation(subject="")
        suspects = (named.culprit,) if named.culprit else ()
        incident = incident.model_copy(
            update={"investigation": found.model_copy(update={"suspects": suspects})}
        )
    if picked := handling.latest(LinePicked):
        cause = incident.cause.model_copy(update={"line": picked.line, "message": None, "test": None})
        incident = incident.model_copy(update={"cause": cause, "excerpt": picked.excerpt})
    return incident


def named_culprit(incident: Incident, handling: Handling) -> CulpritNamed | None:
    """Return what a person last said about the culprit of the incident's present episode."""
    named = handling.latest(CulpritNamed)
    return named if named and named.episode == incident.relapses else None
