"""The repository that a question is about, and how fresh what is known of it is."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import TypeVar

from whyred.addresses import parse_address
from whyred.clock import Clock
from whyred.config.schema import Config
from whyred.errors import WhyredError
from whyred.model.base import Model
from whyred.model.repository import Branch, Repository, Served
from whyred.oncall.questions.names import Ambiguous, NothingNamed, choose, typed
from whyred.ports.services import Services
from whyred.ports.storage import Blobs, Table
from whyred.store.collection import Collection, Document
from whyred.store.partitions import Store, served_repositories

STALE_AFTER = timedelta(hours=24)
_DASHBOARD_PAGE = re.compile(r"(://[^/]+)/r(?=/[^/]+/[^/]+/incidents/)")
MOST_REPOSITORIES = 1000
MOST_ASKED_AT_ONCE = 25
MOST_BRANCHES = 200

Found = TypeVar("Found")
OpenBlobs = Callable[[], Blobs]  # most questions read no log, and need not pay for a client


class Freshness(Model):
    asked_at: datetime
    last_event_at: datetime  # when whyred last heard from the repository
    stale: bool  # that is too long ago to call anything green


class Answer(Model):
    repository: Repository
    freshness: Freshness


class Reader:
    """Serves one request: it remembers the time and the branches."""

    def __init__(
        self, table: Table, clock: Clock, config: Config, served: Served, blobs: OpenBlobs | None = None
    ) -> None:
        self._blobs = blobs
        self.config, self.repository, self.now = config, served.repository, clock()
        self.store = Store(table, clock, served.repository.key)
        self.freshness = Freshness(
            asked_at=self.now,
            last_event_at=served.last_event_at,
            stale=self.now - served.last_event_at > STALE_AFTER,
        )

    @property
    def blobs(self) -> Blobs:
        if self._blobs is None:
            raise WhyredError("This reader was opened without the blob store, so it cannot read logs")
        return self._blobs()

    @cached_property
    def branches(self) -> dict[str, Branch]:
        """The watched branches that have a history, the default one first."""
        stored = self.store.branches().query(limit=MOST_BRANCHES)
        if len(stored) == MOST_BRANCHES and (
            main := self.store.branches().get(self.repository.default_branch)
        ):
            stored.append(main)
        stored.sort(key=lambda branch: branch.name != self.repository.default_branch)
        return {branch.name: branch for branch in stored}

    def branch_name(self, text: str | None = None) -> str:
        """Return the watched branch that the text names, or else the default branch if that is watched."""
        default = self.repository.default_branch
        if text:
            names = {name: name for name in (default, *self.branches)}
            hint = f"Try {', '.join(list(names)[:10])}."
            return choose("watched branch", text.removeprefix("refs/heads/"), names, hint, whole=True)
        if self.config.settings_of(*self.repository.names).watches(default, default):
            return default
        return next(iter(self.branches), default)

    def branch_names(self, text: str | None = None) -> list[str]:
        """Return the watched branch that the text names, or else all of them."""
        return list(dict.fromkeys([self.branch_name(text), *(() if text else self.branches)]))


def open_readers(
    table: Table,
    clock: Clock,
    config: Config,
    repository: str | None = None,
    *,
    exactly: bool = False,
    blobs: OpenBlobs | None = None,
) -> list[Reader]:
    """Open a reader for every known repository, or only for the one that a name or an address gives."""
    stored = served_repositories(table, clock)
    # A dashboard's address has /r before the repository's name.
    address = parse_address(_DASHBOARD_PAGE.sub(r"\1", repository)) if repository else None
    if address or exactly:
        # acme/shop must not be answered with acme/shop-admin.
        name = typed(address.repository if address else repository or "", "repository")
        entry = stored.get(name.lower())
        if entry is None or entry.repository.name.lower() != name.lower():
            # A renamed repository is stored under its first name, which leads to it until another takes it.
            renamed = (each for each in stored.query() if each.repository.name.lower() == name.lower())
            entry = next(renamed, entry)
        if entry is None:
            raise NothingNamed(f"whyred has heard nothing from {name}")
        return [Reader(table, clock, config, entry, blobs)]
    served = stored.query(limit=MOST_REPOSITORIES)
    if repository and served:
        named = {entry.repository.name: entry for entry in served}
        if repository.lower() not in map(str.lower, named) and (
            renamed_from := stored.get(repository.lower()[:200])
        ):
            return [Reader(table, clock, config, renamed_from, blobs)]
        hint = f"Try {', '.join(list(named)[:10])}."
        served = [choose("repository", repository, named, hint, whole="/" in repository)]
    return [Reader(table, clock, config, entry, blobs) for entry in served]


def readers_on(services: Services, repository: str | None = None, *, exactly: bool = False) -> list[Reader]:
    """Open readers on a host's services, logs included."""
    return open_readers(
        services.table,
        services.clock,
        services.config,
        repository,
        exactly=exactly,
        blobs=lambda: services.blobs,
    )


def open_reader(table: Table, clock: Clock, config: Config, repository: str | None = None) -> Reader:
    return only_reader(open_readers(table, clock, config, repository))


def only_reader(readers: Sequence[Reader], advice: str = "Name one of these repositories") -> Reader:
    if not readers:
        raise NothingNamed("No data yet: whyred has not heard from any repository")
    if len(readers) > 1:
        raise Ambiguous(advice, (reader.repository.name for reader in readers))
    return readers[0]


def ask_each(readers: Sequence[Reader], question: Callable[[Reader], Found]) -> Found:
    """Ask every repository about an id or a SHA, and return the answer of the one that knows it."""
    if not 1 < len(readers) <= MOST_ASKED_AT_ONCE:
        return question(only_reader(readers))
    answers, misses = {}, []
    for reader in readers:
        try:
            answers[reader.repository.name] = question(reader)
        except NothingNamed as miss:
            misses.append(miss)
    if len(answers) > 1:
        raise Ambiguous("More than one repository has that; name one", answers)
    if not answers:
        raise max(misses, key=lambda miss: bool(miss.nearest))
    return next(iter(answers.values()))


def newest_first(
    collection: Collection[Document], *, most: int, first: str | None = None, before: str | None = None
) -> Iterator[tuple[str, Document]]:
    """Yield keys and documents. Pages grow, so a caller who stops early pays for little."""
    if first and before and before <= first:
        return
    size = 100
    while most > 0:
        # A page begins with the item that ended the one before.
        asked = min(size, most) + (before is not None)
        page = collection.items(first=first, last=before, descending=True, limit=asked)
        fresh = [(key, document) for key, document in page.items() if before is None or key < before][:most]
        yield from fresh
        if len(page) < asked or not fresh:
            return
        most, before, size = most - len(fresh), fresh[-1][0], size * 2
