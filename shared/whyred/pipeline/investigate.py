"""A branch's investigator: finds its incidents' suspects, bisects them and prepares reverts.

It runs in `track`, in a FIFO group of its own, so it is the only writer of findings and bisections and never
holds up the branch's writer. It hands its findings to that writer, which stores them in the incident.
"""

from datetime import timedelta

from whyred.blame.service.handover import Findings, findings, subject_of, wake_investigator
from whyred.blame.service.investigation import investigate, with_first_pull
from whyred.blame.service.sources import Sources
from whyred.experiments.bisection import with_bisection
from whyred.experiments.service.bisections import Bisector
from whyred.experiments.service.records import requests
from whyred.experiments.service.reverts import prepare_revert
from whyred.experiments.service.trials import TrialRunner
from whyred.experiments.trials import incident_of_branch, is_watched_job
from whyred.messages.investigations import Investigated
from whyred.model.blame import Blame, Investigation, RevertReport, RevertState
from whyred.model.experiments import Requests
from whyred.model.incident import Incident
from whyred.model.run import Run
from whyred.oncall.corrected import corrected, named_culprit
from whyred.pipeline.workspace import Workspace
from whyred.store.partitions import padded

_RETRY_SECONDS = (30, 120, 300, 900, 900)  # after these, only a change of the incident brings another try
_TRIES_BEFORE_BISECTING = 3
_REVERT_RETRY_SECONDS = 60


def investigate_incident(incident_id: str, workspace: Workspace) -> None:
    store = workspace.store
    incident = store.incidents().get(incident_id)
    if incident is None:
        return
    stored = findings(store).get(incident_id)
    found = _with_evidence(incident, stored, workspace)
    if found is None:
        return
    if stored is None or found.evidence != stored.evidence:
        # The announcement waits for this, and should not also wait for an experiment's calls.
        shown = stored.shown if stored and stored.shown.subject == found.evidence.subject else None
        if shown is None or not (shown.bisection or shown.revert):
            stored = _hand_over(incident, found, stored, workspace)
            incident = incident.model_copy(update={"investigation": found.shown})
    shown = _with_experiments(incident, found, workspace)
    _hand_over(incident, found.model_copy(update={"shown": shown}), stored, workspace)


def note_trial_progress(run: Run, job: str | None, workspace: Workspace) -> None:
    """Wake the bisection that a trial belongs to. `job` has ended; None: the whole run has."""
    incident = workspace.store.incidents().get(incident_of_branch(run.branch or ""))
    if incident and (job is None or is_watched_job(incident, run.workflow, job)):
        wake_investigator(incident.branch, incident.id, workspace.outbox)


def _with_evidence(incident: Incident, stored: Findings | None, workspace: Workspace) -> Findings | None:
    """Return findings whose evidence is up to date, or None if another invocation has to go on reading."""
    now = workspace.now()
    earlier = stored if stored and stored.evidence.subject == subject_of(incident) else None
    if earlier and (earlier.evidence.complete or (earlier.retry_at and earlier.retry_at > now)):
        return earlier
    evidence = investigate(incident, workspace.store, workspace.forge, workspace.logs)
    if evidence.pending:
        wake_investigator(incident.branch, incident.id, workspace.outbox)
        return None
    found = Findings(evidence=evidence, shown=evidence)
    if evidence.complete:
        return found
    tries, retry_at = earlier.failed_tries if earlier else 0, None
    for delay in _RETRY_SECONDS[tries : tries + 1]:
        wake_investigator(incident.branch, incident.id, workspace.outbox, delay=delay)
        retry_at = now + timedelta(seconds=delay)
    return found.model_copy(update={"failed_tries": tries + 1, "retry_at": retry_at})


def _with_experiments(incident: Incident, found: Findings, workspace: Workspace) -> Investigation:
    store, outbox, settings = workspace.store, workspace.outbox, workspace.config.experiments
    asked, evidence = requests(store).get(incident.id) or Requests(), found.evidence
    shown = evidence
    incident = incident.model_copy(update={"investigation": evidence})
    handling = store.handling().get(incident.id)
    if run := store.runs().get(padded(incident.sample.run_id)):
        runner = TrialRunner(incident, run, store, workspace.ci, workspace.forge, workspace.logs, outbox)
        # The evidence says which commit to try first, so it is worth a short wait.
        is_ready = evidence.complete or found.failed_tries >= _TRIES_BEFORE_BISECTING
        may_start = is_ready and not (handling and named_culprit(incident, handling))
        if bisection := Bisector(runner, evidence, settings).advance(asked, may_start=may_start):
            shown = with_bisection(evidence, bisection)
        if shown.blame == Blame.PROVEN:
            shown = with_first_pull(shown, Sources(store, workspace.forge, workspace.logs))
    incident = incident.model_copy(update={"investigation": shown})
    incident = corrected(incident, handling) if handling else incident
    if revert := prepare_revert(incident, asked, workspace.repository, store, workspace.forge):
        if revert.state == RevertState.REQUESTED:
            wake_investigator(incident.branch, incident.id, outbox, delay=_REVERT_RETRY_SECONDS)
        shown = shown.model_copy(update={"revert": RevertReport(**dict(revert))})
    return shown


def _hand_over(
    incident: Incident, found: Findings, stored: Findings | None, workspace: Workspace
) -> Findings:
    """Comparing with the incident's own copy makes up for a message that a crash kept from being sent."""
    if found != stored:
        findings(workspace.store).put(incident.id, found)
    if found.shown != incident.investigation:
        done = Investigated(**workspace.envelope, branch=incident.branch, incident_id=incident.id)
        workspace.outbox.to_track(done, done.scope)
    return found
