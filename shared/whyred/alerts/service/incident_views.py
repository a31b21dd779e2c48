"""Gathers from the store what an incident's messages show."""

from whyred.adapters.slack.incident_view import IncidentView
from whyred.model.handling import Handling
from whyred.model.incident import Incident
from whyred.pipeline.workspace import Workspace
from whyred.store.partitions import padded


def view_of(incident: Incident, workspace: Workspace, *, buttons: bool = False) -> IncidentView:
    store, config = workspace.store, workspace.config
    return IncidentView(
        incident=incident,
        repository=workspace.repository,
        now=workspace.now(),
        handling=store.handling().get(incident.id) or Handling(),
        summary=store.summaries().get(padded(incident.sample.run_id, incident.first_bad.attempt)),
        people=config.slack.people,
        dashboard_url=config.dashboard_url,
        buttons=buttons,
        can_rerun=config.github.reruns,
    )
