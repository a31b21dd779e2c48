"""The services, narrowed to the repository that a message is about."""

from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from whyred.alerts.routing import channel_for
from whyred.config.schema import RepositorySettings
from whyred.messages.base import Envelope
from whyred.messages.notices import IncidentChanged
from whyred.messages.sending import send_notice, send_to_track
from whyred.messages.work import SettleDue
from whyred.model.incident import Incident
from whyred.model.repository import Repository
from whyred.model.run import Scope
from whyred.store.partitions import Store
from whyred_functions.runtime.services import Services

if TYPE_CHECKING:
    from whyred.adapters.github.repository import RepositoryApi


class Workspace:
    def __init__(self, services: Services, repository: Repository, correlation_id: str) -> None:
        self.services, self.repository = services, repository
        self.config = services.config
        self.store = Store(services.table, services.clock, repository.name)
        # Every message that follows from this one is built with `**workspace.envelope`.
        self.envelope = Envelope(correlation_id=correlation_id, repository=repository)

    def now(self) -> datetime:
        return self.services.clock()

    @cached_property
    def settings(self) -> RepositorySettings:
        """The defaults, if the repository left the configuration while its work was queued."""
        return self.config.repository(self.repository.name) or RepositorySettings(name="*")

    @cached_property
    def github(self) -> "RepositoryApi":
        return self.services.github.repository(self.repository.name, self.repository.installation_id)

    def request_review(self, scope: Scope) -> None:
        """Has `track` derive the scope again, although no result arrived."""
        send_to_track(self.services.queue, SettleDue(**self.envelope, scope=scope, review=True), scope)

    def incident_notice(self, incident: Incident) -> IncidentChanged | None:
        channel = channel_for(incident, self.config.slack)
        return IncidentChanged(**self.envelope, incident_id=incident.id, channel=channel) if channel else None

    def announce(self, incident: Incident) -> None:
        if notice := self.incident_notice(incident):
            send_notice(self.services.queue, notice)
