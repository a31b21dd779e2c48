"""Keeps a quarantine's record, and all that follows from it, in step with its issue."""

from datetime import datetime, timedelta

from whyred.config.schema import Limits
from whyred.flakes.quarantine.issues import after_change, effect_of
from whyred.hashing import short_hash
from whyred.messages.deliveries import IssuePayload
from whyred.messages.outbox import Outbox
from whyred.model.base import Model
from whyred.model.flake import Quarantine, QuarantinedTest
from whyred.model.run import Scope
from whyred.store import registry
from whyred.store.collection import Collection
from whyred.store.partitions import Store, padded

_PUBLISH_TRIES = 3


class Watch(Model):
    """An open quarantine, in brief. Every job reads these, so closed quarantines have none."""

    issue: int
    effect: str  # a digest of what it excused when the branches were last reviewed
    opened_at: datetime
    has_tests: bool = False
    platforms: tuple[str, ...] = ()
    families: tuple[str, ...] = ()  # where its tests fail
    searching: bool = False  # some test of it may run in jobs that are not known yet


class Filing(Model):
    """An issue that whyred is about to create. Its webhook can arrive before its record is written."""

    key: str  # the same for every try, so that the issue is created once
    title: str
    test: QuarantinedTest
    platforms: tuple[str, ...] = ()
    requested_by: str | None = None  # None: whyred found the flake itself


class Traceback(Model):
    """The error of a test that failed and then passed in a green job, which has no diagnosis to quote."""

    lines: tuple[str, ...]


def tracebacks(store: Store) -> Collection[Traceback]:
    """By signature."""
    return store.open(registry.RETRIED_TRACEBACKS, Traceback)


def watches(store: Store) -> Collection[Watch]:
    """By `padded(issue number)`."""
    return store.open(registry.QUARANTINE_WATCHES, Watch)


def filings(store: Store) -> Collection[Filing]:
    """By the flake's key, or for a person's request by a key made from the test."""
    return store.open(registry.QUARANTINE_FILINGS, Filing)


def changed_record(limits: Limits, before: Quarantine | None, issue: IssuePayload, action: str) -> Quarantine:
    unstable_for = timedelta(days=limits.unstable_days)
    return after_change(before, issue, action, unstable_for=unstable_for)


def publish(store: Store, outbox: Outbox, issue: int) -> None:
    """Update the quarantine's watch, and have the branches reviewed if it now excuses other failures.

    Call it after every change of a record. It finishes whatever an interrupted call left undone.
    """
    key = padded(issue)
    for _ in range(_PUBLISH_TRIES):  # looks again, since another writer may have changed the record meanwhile
        stored, wanted = watches(store).get(key), _watch_of(store.quarantines().get(key))
        if stored == wanted:
            return
        if (stored and stored.effect) != (wanted and wanted.effect):
            outbox.request_reviews(Scope(kind="branch", name=branch) for branch in store.branches().items())
        if wanted:
            watches(store).put(key, wanted)
        else:
            watches(store).delete(key)


def _watch_of(quarantine: Quarantine | None) -> Watch | None:
    effect = effect_of(quarantine)
    if quarantine is None or effect is None:
        return None
    return Watch(
        issue=quarantine.issue,
        effect=short_hash(effect, 16),
        opened_at=quarantine.opened_at,
        has_tests=bool(quarantine.tests),
        platforms=quarantine.platforms,
        families=tuple(sorted({family for test in quarantine.tests for family in test.families})),
        searching=not quarantine.by_whyred or any(not test.families for test in quarantine.tests),
    )
