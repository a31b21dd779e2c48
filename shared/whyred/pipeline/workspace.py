"""Narrows the host's services to the repository that a message is about.

The stages build one for each message, and hand each feature only the parts that it needs.
"""

from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from whyred.config.schema import RepositorySettings
from whyred.ingest.renames import RepositoryKeys
from whyred.messages.base import Envelope
from whyred.messages.outbox import Outbox
from whyred.model.repository import Repository
from whyred.model.run import Scope
from whyred.ports.services import Services
from whyred.store.partitions import Store

if TYPE_CHECKING:
    from whyred.logs.service.job_logs import JobLogs
    from whyred.ports.ci import Ci
    from whyred.ports.forge import Forge


_keys: WeakKeyDictionary[Services, RepositoryKeys] = WeakKeyDictionary()


def with_key(repository: Repository, services: Services) -> Repository:
    """Find what a repository is stored under. Done where it enters; later messages carry the answer."""
    if services not in _keys:
        _keys[services] = RepositoryKeys(services.table, services.clock)
    return _keys[services].resolve(repository)


class Workspace:
    def __init__(self, services: Services, repository: Repository, correlation_id: str) -> None:
        self.services, self.repository, self._correlation_id = services, repository, correlation_id
        self.config = services.config
        self.store = Store(services.table, services.clock, repository.key)

    def now(self) -> datetime:
        return self.services.clock()

    @cached_property
    def outbox(self) -> Outbox:
        return Outbox(self.services.queue, self.repository, self._correlation_id)

    @property
    def envelope(self) -> Envelope:
        return self.outbox.envelope

    @cached_property
    def settings(self) -> RepositorySettings:
        return self.config.settings_of(*self.repository.names)

    @cached_property
    def ci(self) -> "Ci":
        return self.services.account.ci(self.repository)

    @cached_property
    def forge(self) -> "Forge":
        return self.services.account.forge(self.repository)

    @cached_property
    def logs(self) -> "JobLogs":
        from whyred.logs.service.job_logs import JobLogs

        return JobLogs(
            lambda: self.services.blobs, self.ci, self.store, self.config.limits.green_logs_per_day
        )

    def request_review(self, scope: Scope) -> None:
        self.outbox.request_review(scope)
