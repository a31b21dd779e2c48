"""Which repositories to reconcile, including those that no webhook has ever come from."""

from collections.abc import Callable
from datetime import datetime

from whyred.errors import TryLater, WhyredError
from whyred.messages.from_github import repository_of
from whyred.model.base import Model
from whyred.model.repository import Repository
from whyred.storage.collection import Collection
from whyred.storage.ports import SecretName
from whyred.storage.store import served_repositories
from whyred_functions.reconcile.cursor import HOURLY
from whyred_functions.runtime.services import Services

OnTrouble = Callable[[str, Exception], None]


class Directory(Model):
    """What GitHub last said of the configured repositories."""

    asked_for: str
    asked_at: datetime
    complete: bool
    repositories: tuple[Repository, ...] = ()


def uses_app(services: Services) -> bool:
    return "app_id" in services.secrets.get(SecretName.GITHUB)


def repositories_to_reconcile(services: Services, on_trouble: OnTrouble) -> list[Repository]:
    if not services.config.repositories:
        return []
    directory = _directory(services, on_trouble)
    found = {repository.name.lower(): repository for repository in directory.repositories}
    for name, served in served_repositories(services.table, services.clock).items().items():
        if name not in found or served.last_event_at > directory.asked_at:
            found[name] = served.repository
    return [
        entry for entry in found.values() if services.config.repository(entry.name, entry.installation_id)
    ]


def _directory(services: Services, on_trouble: OnTrouble) -> Directory:
    config, now = services.config, services.clock()
    stored = Collection(services.table, services.clock, Directory, "reconcile")
    asked_for = repr(([entry.name for entry in config.repositories], config.github.installations))
    before = stored.get("directory")
    if before and before.complete and before.asked_for == asked_for and now - before.asked_at < HOURLY:
        return before
    troubles: list[Exception] = []

    def note(subject: str, error: Exception) -> None:
        troubles.append(error)
        on_trouble(subject, error)

    found = _ask_github(services, note)
    if before and any(isinstance(error, TryLater) for error in troubles):
        found = [*before.repositories, *found]
    unique = {repository.name.lower(): repository for repository in found}
    # A new stack has its configuration before its App is installed, so nothing found is asked again soon.
    complete = bool(found) and not any(isinstance(error, TryLater) for error in troubles)
    directory = Directory(
        asked_for=asked_for, asked_at=now, complete=complete, repositories=tuple(unique.values())
    )
    stored.put("directory", directory)
    return directory


def _ask_github(services: Services, on_trouble: OnTrouble) -> list[Repository]:
    config, found = services.config, []
    if not uses_app(services):
        # A token has no list of its own: a glob's repositories are known from their first webhook.
        for name in (entry.name for entry in config.repositories if not {"*", "?"} & set(entry.name)):
            try:
                found.append(repository_of(services.github.repository(name).info(), None))
            except WhyredError as error:
                on_trouble(name, error)
        return found
    try:
        installations = services.github.installations()
    except WhyredError as error:
        on_trouble("the App's installations", error)
        return []
    allowed = config.github.installations
    for number in (entry["id"] for entry in installations if not entry.get("suspended_at")):
        try:
            listed = (
                services.github.installed_repositories(number) if number in allowed or not allowed else []
            )
        except WhyredError as error:
            on_trouble(f"installation {number}", error)
            continue
        found += [
            repository_of(entry, number)
            for entry in listed
            if config.repository(entry["full_name"], number) and not entry.get("archived")
        ]
    return found
