"""Opens the draft pull request that a person asked for, once for each commit."""

from datetime import timedelta

from whyred.alerts.service.forge_posts import create_once
from whyred.blame.service.sources import merged_pull
from whyred.errors import TryLater
from whyred.experiments.reverts import revert_body, revert_title
from whyred.experiments.service.records import reverts
from whyred.model.blame import RevertState, Suspect
from whyred.model.experiments import Requests, Revert
from whyred.model.incident import Incident
from whyred.model.repository import Repository
from whyred.ports.forge import Forge
from whyred.ports.refusals import Refused
from whyred.store.partitions import Store
from whyred.wording import one_line

GIVE_UP_AFTER = timedelta(hours=1)


def prepare_revert(
    incident: Incident, requests: Requests, repository: Repository, store: Store, forge: Forge
) -> Revert | None:
    """Return the revert that was asked for. It is still `REQUESTED` if GitHub could not be reached."""
    request, sha = requests.revert, requests.revert_sha
    if request is None or sha is None:
        return None
    revert = reverts(store).get(sha)
    if revert is None or (revert.state == RevertState.FAILED and revert.requested_at < request.at):
        revert = Revert(
            state=RevertState.REQUESTED,
            sha=sha,
            requested_by=request.by,
            incident_id=incident.id,
            requested_at=request.at,
        )
        reverts(store).put(sha, revert)
    if revert.state != RevertState.REQUESTED:
        return revert
    try:
        outcome = {"state": RevertState.OPENED, "pull": _open(incident, revert, repository, store, forge)}
    except (Refused, TryLater) as error:
        if isinstance(error, TryLater) and store.now() - revert.requested_at < GIVE_UP_AFTER:
            return revert
        outcome = {"state": RevertState.FAILED, "reason": one_line(str(error), 300)}
    revert = revert.model_copy(update=outcome)
    reverts(store).put(sha, revert)
    return revert


def _open(incident: Incident, revert: Revert, repository: Repository, store: Store, forge: Forge) -> int:
    suspects = incident.investigation.suspects if incident.investigation else ()
    suspect = next((each for each in suspects if each.sha == revert.sha), Suspect(sha=revert.sha))
    # A number in the commit's title is a stranger's word, and may be another pull request's.
    pull = merged_pull(forge, revert.sha)
    if pull is None:
        raise Refused(f"it was not merged through a pull request, so run `{suspect.revert_command}`", 422)
    return create_once(
        store,
        f"revert#{pull}",
        revert_body(incident, suspect, pull, revert.requested_by, repository),
        send=lambda body: forge.revert_pull(pull, revert_title(suspect), body),
        recent=forge.recent_pull_posts,
    ).number
