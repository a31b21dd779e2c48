"""Stores what each chat has been told of each incident."""

from whyred.alerts.announcement import Announcement
from whyred.store import registry
from whyred.store.collection import Collection
from whyred.store.partitions import Store


def announcements(store: Store) -> Collection[Announcement]:
    """By incident id."""
    return store.open(registry.ANNOUNCEMENTS, Announcement)
