"""Sends a feed the events that `alerts/feed.py` asks for."""

from whyred.alerts import feed
from whyred.alerts.feed import FeedState
from whyred.alerts.service.incident_views import reports_of
from whyred.alerts.silence import Silence
from whyred.config.schema import Config
from whyred.hashing import short_hash
from whyred.messages.notices import IncidentRouted
from whyred.ports.channel import Feed, FeedEvent
from whyred.store import registry
from whyred.store.partitions import Store
from whyred.telemetry import logger


def send_events(notice: IncidentRouted, config: Config, store: Store, channel: Feed) -> None:
    """The destination's FIFO group makes this the only writer of its states."""
    incident = store.incidents().get(notice.incident_id)
    if incident is None:
        return
    (report,) = reports_of([incident], notice.repository, config, store)
    states, key = store.open(registry.FEED_STATES, FeedState), f"{incident.id}#{notice.channel}"
    state = states.get(key)
    while not isinstance(change := feed.next_change(state, report), Silence):
        state = feed.before_sending(state, change, report)
        states.put(key, state)
        event_id = short_hash(f"{store.repository}\n{key}\n{state.sequence}", 32)
        channel.send(FeedEvent(event_id, state.sequence, change, report))
        state = feed.after_sending(state)
        states.put(key, state)
    logger.debug("no further event", incident=incident.id, reason=change)
    if state and change is Silence.NO_NEWS and (seen := feed.with_latest_failure(state, incident)) != state:
        states.put(key, seen)


def feeds_following(store: Store, incident_id: str) -> list[str]:
    """Return the feeds that have yet to hear that the incident ended, wherever it is routed now."""
    states = store.open(registry.FEED_STATES, FeedState).items(f"{incident_id}#")
    return [key.partition("#")[2] for key, state in states.items() if not (state.ended and state.delivered)]
