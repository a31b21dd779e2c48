"""Gathers from the store what channels show of incidents."""

from collections.abc import Sequence

from whyred.config.schema import Config
from whyred.model.handling import Handling
from whyred.model.incident import Incident
from whyred.model.repository import Repository
from whyred.ports.channel import IncidentReport
from whyred.store.partitions import Store, padded


def reports_of(
    incidents: Sequence[Incident], repository: Repository, config: Config, store: Store
) -> list[IncidentReport]:
    handlings = store.handling().get_many(incident.id for incident in incidents)
    summaries = store.summaries().get_many(map(_first_attempt, incidents))
    return [
        IncidentReport(
            incident=incident,
            repository=repository,
            now=store.now(),
            handling=handlings.get(incident.id) or Handling(),
            summary=summaries.get(_first_attempt(incident)),
            people=config.slack.people,
            on_call=config.slack.on_call,
            dashboard_url=config.dashboard_url,
            can_rerun=config.github.reruns,
        )
        for incident in incidents
    ]


def _first_attempt(incident: Incident) -> str:
    return padded(incident.sample.run_id, incident.first_bad.attempt)
