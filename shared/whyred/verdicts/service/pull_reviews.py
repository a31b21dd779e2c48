"""Finds the pull requests whose verdicts a change elsewhere may alter, and has each reviewed."""

from collections.abc import Iterable
from datetime import timedelta

from whyred.messages.outbox import Outbox
from whyred.messages.verdicts import PullsDue
from whyred.model.breakage import PlacedSighting
from whyred.model.family import Point
from whyred.model.run import Run, Scope
from whyred.store.partitions import Store, padded

PAGE = 200  # sightings for one message
_REVISED_FOR = timedelta(days=3)
_DELAY_SECONDS = 10  # for the sender to finish writing what changed


def request_pull_reviews(key: str, outbox: Outbox, *, since: Point | None = None) -> None:
    outbox.to_download(PullsDue(**outbox.envelope, key=key, since=since), delay=_DELAY_SECONDS)


def review_pulls(message: PullsDue, store: Store, outbox: Outbox) -> None:
    """Have one page of the pull requests that failed with a cause reviewed, and ask for the next page."""
    last = padded(message.before_run - 1) if message.before_run else None
    page = store.sightings(message.key).query(last=last, descending=True, limit=PAGE)
    recent = [sighting for sighting in page if store.now() - sighting.at < _REVISED_FOR]
    numbers = {each.pull for each in recent if each.pull and _may_build_on(each, message.since)}
    outbox.request_reviews(Scope(kind="pull", name=str(number)) for number in sorted(numbers))
    if recent and len(page) == PAGE:
        outbox.to_download(message.model_copy(update={"before_run": page[-1].job.run_id}))


def review_pulls_stacked_on(
    run: Run, sightings: Iterable[PlacedSighting], store: Store, outbox: Outbox
) -> None:
    """Review those that failed the same way before the results of their base, this run's commit, were in."""
    later = (
        padded(each.job.run_id)
        for each in sightings
        if each.job.run_id > run.id and each.pull and each.seq is None and not each.inherited
    )
    stacked = (
        each for each in store.runs().get_many(later).values() if each.pull and each.pull.base_sha == run.sha
    )
    outbox.request_reviews(dict.fromkeys(each.scope for each in stacked if each.scope != run.scope))


def _may_build_on(sighting: PlacedSighting, point: Point | None) -> bool:
    return (
        point is None or sighting.run_created_at >= point.run_created_at or (sighting.seq or 0) >= point.seq
    )
