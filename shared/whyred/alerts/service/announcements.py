"""Stores what each chat has been told of each incident."""

from collections.abc import Iterable, Mapping

from whyred.alerts.announcement import Announcement
from whyred.store import registry
from whyred.store.partitions import Store


class Announcements:
    """One chat's, by incident id. Earlier releases had one chat for an incident, and the id alone as key."""

    def __init__(self, store: Store, channel: str) -> None:
        self._stored, self._channel = store.open(registry.ANNOUNCEMENTS, Announcement), channel.lower()

    def get_many(self, ids: Iterable[str]) -> dict[str, Announcement]:
        wanted = {key: id_ for id_ in ids for key in (id_, self._key(id_))}
        found = self._stored.get_many(wanted)
        return {
            id_: found[key]
            for key, id_ in wanted.items()
            if key in found and found[key].channel.lower() == self._channel
        }

    def get(self, incident_id: str) -> Announcement | None:
        return self.get_many([incident_id]).get(incident_id)

    def put(self, incident_id: str, announcement: Announcement) -> None:
        self._stored.put(self._key(incident_id), announcement)

    def put_many(self, announcements: Mapping[str, Announcement]) -> None:
        self._stored.write_many({self._key(id_): each for id_, each in announcements.items()})

    def delete(self, incident_id: str) -> None:
        self._stored.delete(self._key(incident_id))
        if self.get(incident_id):
            self._stored.delete(incident_id)

    def _key(self, incident_id: str) -> str:
        return f"{incident_id}#{self._channel}"


def announcements_of(store: Store, incident_id: str) -> list[Announcement]:
    """Return one for each chat that has the incident."""
    stored = store.open(registry.ANNOUNCEMENTS, Announcement).query(first=incident_id, last=f"{incident_id}#")
    return list({announcement.channel.lower(): announcement for announcement in stored}.values())
