"""Keeps a repository's history when it is renamed or transferred: its id leads to its first name."""

from whyred.clock import Clock
from whyred.model.base import Model
from whyred.model.repository import Repository
from whyred.ports.storage import Table
from whyred.store import registry
from whyred.store.partitions import open_partition, served_repositories


class RepositoryKey(Model):
    key: str


class RepositoryKeys:
    """Keep one for the life of the process: a key never changes, so each is read once."""

    def __init__(self, table: Table, clock: Clock) -> None:
        self._stored = open_partition(table, clock, registry.REPOSITORY_KEYS, RepositoryKey)
        self._served = served_repositories(table, clock)
        self._known: dict[int, str] = {}

    def resolve(self, repository: Repository) -> Repository:
        """Return the repository with the key that its history is stored under."""
        if repository.id is None:
            return repository
        if repository.id not in self._known:
            stored = self._stored.update(str(repository.id), lambda known: known or self._new_key(repository))
            self._known[repository.id] = stored.key if stored else repository.key
        key = self._known[repository.id]
        return repository.model_copy(update={"stored_as": None if key == repository.name.lower() else key})

    def _new_key(self, repository: Repository) -> RepositoryKey:
        """A new repository may have taken the name that another was renamed from."""
        name = repository.name.lower()
        holder = self._served.get(name)
        is_taken = holder is not None and holder.repository.id not in (None, repository.id)
        return RepositoryKey(key=f"{name}~{repository.id}" if is_taken else name)
