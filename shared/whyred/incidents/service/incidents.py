"""Derives a branch's incidents from its causes, stores those that changed, and announces them."""

from collections.abc import Collection, Iterator

from whyred.alerts.service.announcing import announce
from whyred.blame.service.investigation import investigate
from whyred.config.schema import Config
from whyred.incidents.episodes import is_over_for_good
from whyred.incidents.grouping import continued, derive_incidents, incident_id, match_known, without_basis
from whyred.incidents.service.saving import save_incident
from whyred.logs.service.job_logs import JobLogs
from whyred.messages.outbox import Outbox
from whyred.model.incident import Ending, Incident, IncidentKind
from whyred.model.repository import Branch
from whyred.ports.forge import Forge
from whyred.store.partitions import Store, padded


def settle_incidents(
    branch: Branch,
    store: Store,
    config: Config,
    outbox: Outbox,
    forge: Forge,
    logs: JobLogs,
    *,
    retell_runs: Collection[int] = (),
) -> bool:
    """Says whether one opened. Those that began in one of `retell_runs` are announced even if unchanged."""
    thresholds, now = config.thresholds, store.now()
    live = store.live_incidents(branch.name)
    known = {key: each for key, each in live.items().items() if each.kind is IncidentKind.BREAK}
    unmatched = dict(known)
    derived = list(_derived(branch, list(known.values()), store, config, outbox, forge, logs))
    for incident in derived:
        if incident != unmatched.pop(incident.id, None):
            save_incident(incident, known.get(incident.id), store, config, outbox)
        elif incident.ending is None and incident.sample.run_id in retell_runs:
            announce(incident, config, outbox)
    for old in unmatched.values():
        if is_over_for_good(old, thresholds, now):
            live.delete(old.id)
        elif (incident := without_basis(old, branch, thresholds, now)) != old:
            save_incident(incident, old, store, config, outbox)
    return any(incident.id not in known for incident in derived)


def _derived(
    branch: Branch,
    known: list[Incident],
    store: Store,
    config: Config,
    outbox: Outbox,
    forge: Forge,
    logs: JobLogs,
) -> Iterator[Incident]:
    thresholds = config.thresholds
    causes = store.cause_states(branch.name).query()
    derived = derive_incidents(
        outbox.repository.name, branch.name, causes, thresholds, branch.wide_breaks, store.now()
    )
    taken = {incident.id for incident in known}
    for new, old in zip(derived, match_known(derived, known), strict=True):
        if old is None:
            while new.id in taken:
                new = new.model_copy(update={"id": incident_id(new.id)})
            taken.add(new.id)
            old = store.incidents().get(new.id)  # it went stale long ago, or a crash interrupted its opening
        is_unchanged = (
            old is not None and old.ending not in (None, Ending.CLOSED) and new.ending is old.ending
        )
        handling = store.handling().get(old.id) if old and not is_unchanged else None
        yield _with_details(continued(new, old, handling, branch), old, store, forge, logs)


def _with_details(
    incident: Incident, old: Incident | None, store: Store, forge: Forge, logs: JobLogs
) -> Incident:
    if old is None or (old.key, old.sample) != (incident.key, incident.sample):
        diagnosis = store.diagnoses().get(padded(incident.sample.job_id))
        if failure := diagnosis and diagnosis.failure(incident.cause.signature):
            incident = incident.model_copy(
                update={"excerpt": failure.excerpt_lines, "reproduce": failure.reproduce}
            )
    range_moved = old is None or (old.first_bad, old.last_good) != (incident.first_bad, incident.last_good)
    is_unfinished = incident.investigation is None or not incident.investigation.complete
    if incident.ending is None or range_moved or is_unfinished:
        return incident.model_copy(update={"investigation": investigate(incident, store, forge, logs)})
    return incident
