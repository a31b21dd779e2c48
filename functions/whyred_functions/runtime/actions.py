"""What a person can do about an incident, from the terminal, Slack or the API.

Each may be repeated safely, and raises `WhyredError` with the reason if it cannot be done.
`by` is a name, or `<@U012AB3CD>` for a Slack user.
"""

from collections.abc import Callable
from datetime import timedelta

from whyred.errors import BadInput, WhyredError
from whyred.messages.notices import RerunRequested
from whyred.messages.sending import send_notice
from whyred.model.incident import Handling, Incident, Note
from whyred.model.run import Scope
from whyred.redaction import plain_text
from whyred.storage.store import padded
from whyred_functions.runtime.workspace import Workspace

DEFAULT_SNOOZE = timedelta(hours=4)
LONGEST_SNOOZE = timedelta(days=30)
MAX_NOTE = 1000
MOST_NOTES = 50
_MAX_NAME = 100
_SAME_NOTE = timedelta(minutes=1)


def take(workspace: Workspace, incident: Incident, by: str) -> Handling:
    """Takes it over if someone else had it."""
    _require_open(incident)
    name = _name(by)

    def change(handling: Handling) -> Handling:
        if handling.taken_by == name:
            return handling
        return handling.model_copy(update={"taken_by": name, "taken_at": workspace.now()})

    return _announced(workspace, incident, change)


def release(workspace: Workspace, incident: Incident) -> Handling:
    _require_open(incident)
    return _announced(workspace, incident, _setting(taken_by=None, taken_at=None))


def snooze(workspace: Workspace, incident: Incident, by: str, length: timedelta = DEFAULT_SNOOZE) -> Handling:
    """Quiets this incident alone: another cause is another incident, and is heard of."""
    _require_open(incident)
    if not timedelta(0) < length <= LONGEST_SNOOZE:
        raise BadInput(f"A snooze lasts {LONGEST_SNOOZE.days} days at most, and some time at least")
    return _announced(
        workspace, incident, _setting(snoozed_by=_name(by), snoozed_until=workspace.now() + length)
    )


def wake(workspace: Workspace, incident: Incident) -> Handling:
    _require_open(incident)
    return _announced(workspace, incident, _setting(snoozed_by=None, snoozed_until=None))


def close(workspace: Workspace, incident: Incident, by: str) -> Handling:
    """`track` ends it when it next reviews the branch, and tells Slack."""
    _require_open(incident)
    handling = _updated(workspace, incident, _setting(closed_by=_name(by), closed_at=workspace.now()))
    workspace.request_review(Scope(kind="branch", name=incident.branch))
    return handling


def note(workspace: Workspace, incident: Incident, by: str, text: str) -> Handling:
    """Also on one that has ended, for whoever meets its cause next."""
    added = Note(by=_name(by), at=workspace.now(), text=checked_note(text))

    def change(handling: Handling) -> Handling:
        last = handling.notes[-1] if handling.notes else None
        if last and (last.by, last.text) == (added.by, added.text) and added.at - last.at < _SAME_NOTE:
            return handling
        if len(handling.notes) >= MOST_NOTES:
            raise WhyredError(f"Incident {incident.id} has {MOST_NOTES} notes, which is the most it can hold")
        return handling.model_copy(update={"notes": (*handling.notes, added)})

    return _announced(workspace, incident, change)


def checked_note(text: str) -> str:
    if len(text) > MAX_NOTE:
        raise BadInput(f"A note holds {MAX_NOTE} characters at most; this one has {len(text)}")
    if not (cleaned := _storable(text).strip()):
        raise BadInput("The note is empty")
    return cleaned


def rerun(workspace: Workspace, incident: Incident, by: str) -> RerunRequested:
    """Asks for the failed jobs of the incident's newest run to run again."""
    _require_open(incident)
    if not workspace.config.github.reruns:
        raise WhyredError("Re-runs are switched off: set github.reruns in whyred.toml")
    run_id = incident.latest.run_id
    finished = workspace.store.attempts().query(padded(run_id), descending=True, limit=1)
    if not finished or finished[0].number < incident.last_seen.attempt:
        raise WhyredError(f"Run {run_id} has not finished, and GitHub re-runs only runs that have")
    request = RerunRequested(**workspace.envelope, run_id=run_id, attempt=finished[0].number, by=_name(by))
    send_notice(workspace.services.queue, request)
    return request


def _require_open(incident: Incident) -> None:
    if incident.ending:
        raise WhyredError(f"Incident {incident.id} has already ended: {incident.ending}")


def _storable(text: str) -> str:
    # A shell passes bytes that are not UTF-8 as lone surrogates, which JSON cannot hold.
    return plain_text(text.encode(errors="replace").decode())


def _name(by: str) -> str:
    name = " ".join(_storable(by[: _MAX_NAME + 1]).split())
    if not name or len(by) > _MAX_NAME:
        raise BadInput(f"Say who is acting, in 1 to {_MAX_NAME} characters")
    return name


def _setting(**fields: object) -> Callable[[Handling], Handling]:
    return lambda handling: handling.model_copy(update=fields)


def _updated(workspace: Workspace, incident: Incident, change: Callable[[Handling], Handling]) -> Handling:
    return workspace.store.handling().update(incident.id, lambda old: change(old or Handling())) or Handling()


def _announced(workspace: Workspace, incident: Incident, change: Callable[[Handling], Handling]) -> Handling:
    handling = _updated(workspace, incident, change)
    workspace.announce(incident)
    return handling
