"""Which repositories to reconcile, including those that no webhook has ever come from."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime

from whyred.errors import WhyredError
from whyred.globs import is_glob
from whyred.model.base import Model
from whyred.model.repository import Repository
from whyred.ports.refusals import NotFound
from whyred.ports.services import Services
from whyred.reconcile.cursor import HOURLY
from whyred.store import registry
from whyred.store.partitions import open_partition, served_repositories

WithKey = Callable[[Repository], Repository]
OnTrouble = Callable[[str, Exception], None]


class Directory(Model):
    """What GitHub last said of the configured repositories."""

    asked_for: str
    asked_at: datetime
    complete: bool
    repositories: tuple[Repository, ...] = ()


def repositories_to_reconcile(
    services: Services, with_key: WithKey, on_trouble: OnTrouble
) -> list[Repository]:
    config = services.config
    if not config.repositories:
        return []
    served = served_repositories(services.table, services.clock).query()
    directory = _directory(services, [entry.repository for entry in served], with_key, on_trouble)
    # One that GitHub no longer lists was renamed, deleted, archived or taken from the App.
    heard = [
        entry.repository
        for entry in sorted(served, key=lambda entry: entry.last_event_at)
        if entry.last_event_at >= directory.asked_at or not directory.complete
    ]
    # GitHub is asked by name, so one whose name another has taken would be given that one's runs.
    by_name = {repository.name.lower(): repository for repository in (*directory.repositories, *heard)}
    found = _unique(by_name.values())
    return [entry for entry in found if config.serves(entry.names, entry.installation_id)]


def _directory(
    services: Services, served: list[Repository], with_key: WithKey, on_trouble: OnTrouble
) -> Directory:
    config, now = services.config, services.clock()
    stored = open_partition(services.table, services.clock, registry.DIRECTORY, Directory)
    asked_for = repr(([entry.name for entry in config.repositories], config.github.installations))
    before = stored.get("directory")
    if before and before.complete and before.asked_for == asked_for and now - before.asked_at < HOURLY:
        return before
    doubts: list[Exception] = []

    def note(subject: str, error: Exception) -> None:
        on_trouble(subject, error)
        if not isinstance(error, NotFound):
            doubts.append(error)

    listed = _of_app(services, note) if services.account.is_app else _of_token(services, served, note)
    heard_ids = {repository.id for repository in served} - {None}
    found = [with_key(each) for each in listed if config.repository(each.name) or each.id in heard_ids]
    directory = Directory(
        asked_for=asked_for,
        asked_at=now,
        # A new stack has its configuration before its App is installed, so finding none settles nothing.
        complete=bool(found) and not doubts,
        repositories=_unique([*before.repositories, *found] if before and doubts else found),
    )
    stored.put("directory", directory)
    return directory


def _of_token(services: Services, served: list[Repository], on_trouble: OnTrouble) -> Iterator[Repository]:
    """A token has no list of its own: a glob's repositories are known from their first webhook."""
    config = services.config
    named = [entry.name.lower() for entry in config.repositories if not is_glob(entry.name)]
    for name in dict.fromkeys(
        [*named, *(each.name.lower() for each in served if config.serves(each.names, None))]
    ):
        try:
            yield services.account.repository(name)
        except WhyredError as error:
            if name in named or not isinstance(error, NotFound):
                on_trouble(name, error)


def _of_app(services: Services, on_trouble: OnTrouble) -> Iterator[Repository]:
    config = services.config
    try:
        installations = services.account.installations()
    except WhyredError as error:
        on_trouble("the App's installations", error)
        return
    for number in installations:
        if config.github.installations and number not in config.github.installations:
            continue
        try:
            listed = services.account.installed_repositories(number)
        except WhyredError as error:
            on_trouble(f"installation {number}", error)
            continue
        yield from listed


def _unique(repositories: Iterable[Repository]) -> tuple[Repository, ...]:
    """The last of each key wins."""
    return tuple({repository.key: repository for repository in repositories}.values())
