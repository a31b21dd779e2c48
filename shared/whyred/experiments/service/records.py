"""Where experiments are stored, and what they all share: the daily budget and the check for an outage."""

from whyred.config.experiments import ExperimentSettings
from whyred.experiments.reruns import Rerun
from whyred.model.experiments import Bisection, Requests, Revert
from whyred.model.incident import Incident
from whyred.store import registry
from whyred.store.collection import Collection
from whyred.store.partitions import Store


def reruns(store: Store) -> Collection[Rerun]:
    """By `padded(run id, attempt)`."""
    return store.open(registry.RERUNS, Rerun)


def bisections(store: Store) -> Collection[Bisection]:
    """By incident id."""
    return store.open(registry.BISECTIONS, Bisection)


def unfinished_bisections(store: Store) -> Collection[Bisection]:
    """By incident id: a copy, without trials, of each that is running or has a branch to delete."""
    return store.open(registry.UNFINISHED_BISECTIONS, Bisection)


def reverts(store: Store) -> Collection[Revert]:
    """By commit, since two incidents can have one culprit."""
    return store.open(registry.REVERTS, Revert)


def requests(store: Store) -> Collection[Requests]:
    """By incident id."""
    return store.open(registry.EXPERIMENT_REQUESTS, Requests)


def pay_for_run(store: Store, settings: ExperimentSettings, name: str) -> bool:
    """Take one run from today's budget. Asking again under the same name takes no second one."""
    return store.spend("experiments", on=name, limit=settings.runs_per_day)


def open_incidents(store: Store) -> list[Incident]:
    live = (found for name in store.branches().items() for found in store.live_incidents(name).query())
    return [incident for incident in live if incident.ending is None]
