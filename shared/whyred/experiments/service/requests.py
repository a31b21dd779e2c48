"""What a person can ask for. Each call only stores the request and queues the work, so it answers at once.

Each returns what it did in words, or raises `WhyredError` with the reason. `by` names the person.
"""

from whyred.blame.service.handover import wake_investigator
from whyred.config.experiments import ExperimentSettings
from whyred.errors import CannotAct
from whyred.experiments.bisection import objection_to_bisecting
from whyred.experiments.service.records import bisections, requests, reverts
from whyred.messages.outbox import Outbox
from whyred.model.blame import BisectionState, RevertState
from whyred.model.experiments import ExperimentRequest, Requests
from whyred.model.incident import Incident
from whyred.store.partitions import Store, padded


def start_bisection(
    incident: Incident, by: str, settings: ExperimentSettings, store: Store, outbox: Outbox
) -> str:
    run = store.runs().get(padded(incident.sample.run_id))
    objection = objection_to_bisecting(incident, run.workflow, settings) if run else "its run is too old"
    if objection:
        raise CannotAct(f"Incident {incident.id} cannot be bisected: {objection}")
    found = incident.investigation
    shown, accused = (found.bisection, found.accused) if found else (None, None)
    # A proof that a person has overruled may be made again.
    if shown and shown.state == BisectionState.PROVEN and accused and accused.sha in shown.remaining:
        return f"It has been bisected already: the culprit is {accused.sha[:7]}."
    if shown and shown.state == BisectionState.RUNNING:
        return "It is being bisected already."
    _request(
        incident, store, outbox, start_bisection=ExperimentRequest(by=by, at=store.now()), stop_bisection=None
    )
    return "Asked for a dry run of the bisection." if settings.dry_run else "Asked for a bisection."


def stop_bisection(incident: Incident, by: str, store: Store, outbox: Outbox) -> str:
    bisection, asked = bisections(store).get(incident.id), requests(store).get(incident.id) or Requests()
    start = asked.start_bisection
    is_about_to_start = start is not None and (bisection is None or bisection.started_at < start.at)
    if not (is_about_to_start or (bisection and bisection.state == BisectionState.RUNNING)):
        raise CannotAct(f"Incident {incident.id} is not being bisected")
    _request(
        incident, store, outbox, stop_bisection=ExperimentRequest(by=by, at=store.now()), start_bisection=None
    )
    return "Asked for the bisection to stop, and for its branches to be deleted."


def request_revert(
    incident: Incident, by: str, settings: ExperimentSettings, store: Store, outbox: Outbox
) -> str:
    accused = incident.investigation.accused if incident.investigation else None
    if not settings.reverts:
        raise CannotAct("Reverts are switched off: set experiments.reverts in whyred.toml")
    if incident.ending:
        raise CannotAct(f"Incident {incident.id} has already ended: {incident.ending}")
    if accused is None:
        raise CannotAct(f"Incident {incident.id} has no suspect or culprit; name one with `whyred blame`")
    if settings.dry_run:
        return f"Dry run: would open a draft pull request that reverts {accused.sha[:7]}."
    _request(incident, store, outbox, revert=ExperimentRequest(by=by, at=store.now()), revert_sha=accused.sha)
    earlier = reverts(store).get(accused.sha)
    if earlier and earlier.state == RevertState.OPENED:
        return f"Draft pull request #{earlier.pull} reverts {accused.sha[:7]} already."
    return f"Asked for a draft pull request that reverts {accused.sha[:7]}."


def _request(incident: Incident, store: Store, outbox: Outbox, **fields: object) -> None:
    requests(store).update(incident.id, lambda stored: (stored or Requests()).model_copy(update=fields))
    wake_investigator(incident.branch, incident.id, outbox)
