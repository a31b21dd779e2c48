"""Derives a branch's incidents from its causes, stores those that changed, and announces them."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from whyred.alerts.service.announcing import announce
from whyred.blame.service.handover import with_findings, with_subject
from whyred.config.schema import Config
from whyred.incidents.corrections import Corrections
from whyred.incidents.episodes import is_over_for_good
from whyred.incidents.grouping import (
    continued,
    derive_incidents,
    incident_id,
    match_known,
    merged_away,
    without_basis,
)
from whyred.incidents.service.marks import Mark, Marks, while_time_lasts
from whyred.incidents.service.saving import save_incident
from whyred.messages.outbox import Outbox
from whyred.model.handling import Handling
from whyred.model.incident import Incident, IncidentKind
from whyred.model.repository import Branch
from whyred.store.partitions import Store, padded


class LiveIncidents(NamedTuple):
    """A branch's breaks that are open or ended lately, and what people did about them. Both are by id."""

    incidents: dict[str, Incident]
    handling: dict[str, Handling]

    @property
    def corrections(self) -> Corrections:
        return Corrections(self.incidents.values(), self.handling)


def read_live_incidents(branch: str, store: Store) -> LiveIncidents:
    live = store.live_incidents(branch).items()
    breaks = {key: incident for key, incident in live.items() if incident.kind is IncidentKind.BREAK}
    return LiveIncidents(breaks, store.handling().get_many(breaks))


def settle_incidents(branch: Branch, store: Store, config: Config, outbox: Outbox, marks: Marks) -> None:
    if not (own_marks := marks.of("incidents")):
        return
    live = read_live_incidents(branch.name, store)
    present = dict(_present(branch, live, store, config, outbox))
    store.live_incidents(branch.name).write_many(deletes=live.incidents.keys() - present.keys())
    changed = [incident for key, incident in present.items() if incident != live.incidents.get(key)]
    # The widest of the new ones goes first: in a storm, the first few get posts of their own.
    changed.sort(key=lambda incident: (incident.id in live.incidents, -len(incident.jobs)))
    saved = 0
    for [incident] in while_time_lasts(changed, 1, store.now):
        if (before := live.incidents.get(incident.id)) is None:
            marks.add("run", incident.sample.run_id)  # its causes can now name the incident
            # It may have gone stale long ago, or a crash may have interrupted its opening.
            if old := store.incidents().get(incident.id):
                incident = continued(incident, old, store.handling().get(old.id), branch)
        save_incident(_with_details(incident, before, store), before, store, config, outbox)
        saved += 1
    if saved == len(changed):
        marks.remember([Mark(kind="streaks", name="")] if changed else [])
        marks.erase(own_marks)


def announce_again(
    run_ids: Collection[int], branch: str, store: Store, config: Config, outbox: Outbox
) -> None:
    """An incident's message describes the run of its first failure, and that run has more results now."""
    for incident in store.live_incidents(branch).query() if run_ids else ():
        is_held = incident.investigation is not None and incident.investigation.pending
        if incident.ending is None and incident.sample.run_id in run_ids and not is_held:
            announce(incident, config, outbox)


def take_findings(incident_id: str, store: Store, config: Config, outbox: Outbox) -> None:
    """Add what the investigator found to the incident, and send the announcement that waited for it."""
    if (old := store.incidents().get(incident_id)) is None:
        return
    live, new = store.live_incidents(old.branch), with_findings(old, store)
    if new != old:
        if live.get(new.id):
            live.put(new.id, new)
        store.incidents().put(new.id, new)
    announce(new, config, outbox)


def _present(
    branch: Branch, live: LiveIncidents, store: Store, config: Config, outbox: Outbox
) -> Iterator[tuple[str, Incident]]:
    """Yield every incident that is to stay live, as it is now, with its id."""
    thresholds, now, corrections = config.thresholds, store.now(), live.corrections
    derived = derive_incidents(
        outbox.repository.name,
        branch.name,
        store.cause_states(branch.name).query(),
        thresholds,
        branch.wide_breaks,
        now,
        regroupings=corrections.regroupings(),
        repository_key=outbox.repository.key,
    )
    unmatched, taken = dict(live.incidents), set(live.incidents)
    for new, match in zip(derived, match_known(derived, corrections.identities()), strict=True):
        if match:
            new = continued(new, unmatched.pop(match.id), live.handling.get(match.id), branch)
        while not match and new.id in taken:
            new = new.model_copy(update={"id": incident_id(new.id)})
        taken.add(new.id)
        yield new.id, new
    for old in unmatched.values():
        if merge := corrections.merged.get(old.id):  # it stays, so that undoing the merge brings its id back
            yield old.id, merged_away(old, *merge)
        elif not is_over_for_good(old, thresholds, now):
            yield old.id, without_basis(old, branch, thresholds, now)


def _with_details(incident: Incident, before: Incident | None, store: Store) -> Incident:
    if before is None or (before.key, before.sample) != (incident.key, incident.sample):
        diagnosis = store.diagnoses().get(padded(incident.sample.job_id))
        if failure := diagnosis and diagnosis.failure(incident.cause.signature):
            incident = incident.model_copy(
                update={"excerpt": failure.excerpt_lines, "reproduce": failure.reproduce}
            )
    return with_subject(incident)
