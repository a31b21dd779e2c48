"""What a person can do about an incident, from the terminal, Slack or the API.

Each may be repeated safely. It returns what it did in words, or raises `WhyredError` with the reason.
`by` is a name, or `<@U012AB3CD>` for a Slack user.
"""

from collections.abc import Callable, Sequence
from datetime import timedelta
from uuid import uuid4

from whyred.alerts.service.announcing import announce
from whyred.errors import BadInput, WhyredError
from whyred.logs.redaction import plain_text
from whyred.messages.notices import RerunRequested
from whyred.messages.sending import send_notice
from whyred.model.handling import Handling, Note
from whyred.model.incident import Incident
from whyred.model.run import Scope
from whyred.oncall.pages.elements import Line, Moment, Person, Text
from whyred.oncall.questions.incidents import find_incident
from whyred.oncall.questions.reader import Reader, ask_each
from whyred.pipeline.workspace import Workspace
from whyred.ports.services import Services
from whyred.store.partitions import padded

DEFAULT_SNOOZE = timedelta(hours=4)
LONGEST_SNOOZE = timedelta(days=30)
MAX_NOTE = 1000
MOST_NOTES = 50
_MAX_NAME = 100
_SAME_NOTE = timedelta(minutes=1)

Change = Callable[[Handling], Handling]


def open_incident(services: Services, readers: Sequence[Reader], text: str) -> tuple[Workspace, Incident]:
    """Finds the incident in whichever of the repositories has it."""
    repository, incident = ask_each(readers, lambda reader: (reader.repository, find_incident(reader, text)))
    return Workspace(services, repository, f"action-{uuid4()}"), incident


def take(workspace: Workspace, incident: Incident, by: str) -> Line:
    """Takes it over if someone else had it."""
    _require_open(incident)
    name = _name(by)
    before = (workspace.store.handling().get(incident.id) or Handling()).taken_by
    change = _setting(taken_by=name, taken_at=workspace.now())
    _announce(
        workspace, incident, lambda handling: handling if handling.taken_by == name else change(handling)
    )
    return [
        "Taken by ",
        Person(name),
        *((", from ", Person(before)) if before and before != name else ()),
        ".",
    ]


def release(workspace: Workspace, incident: Incident) -> Line:
    _require_open(incident)
    _announce(workspace, incident, _setting(taken_by=None, taken_at=None))
    return ["Nobody has it now."]


def snooze(workspace: Workspace, incident: Incident, by: str, length: timedelta = DEFAULT_SNOOZE) -> Line:
    """Quiets this incident alone: another cause is another incident, and is heard of."""
    _require_open(incident)
    if not timedelta(0) < length <= LONGEST_SNOOZE:
        raise BadInput(f"A snooze lasts up to {LONGEST_SNOOZE.days} days")
    until = workspace.now() + length
    _announce(workspace, incident, _setting(snoozed_by=_name(by), snoozed_until=until))
    return ["Snoozed until ", Moment(until), "."]


def wake(workspace: Workspace, incident: Incident) -> Line:
    _require_open(incident)
    _announce(workspace, incident, _setting(snoozed_by=None, snoozed_until=None))
    return ["No longer snoozed."]


def close(workspace: Workspace, incident: Incident, by: str, reason: str = "") -> Line:
    """`track` ends it when it next reviews the branch, and tells Slack."""
    _require_open(incident)
    closing = _setting(closed_by=_name(by), closed_at=workspace.now())
    noting = _noting(workspace, by, reason) if reason else _setting()
    _update(workspace, incident, lambda handling: closing(noting(handling)))
    workspace.request_review(Scope(kind="branch", name=incident.branch))
    return ["Closed by ", Person(_name(by)), "."]


def note(workspace: Workspace, incident: Incident, by: str, text: str) -> Line:
    """Also on one that has ended, for whoever meets its cause next."""
    _announce(workspace, incident, _noting(workspace, by, text))
    return ["Noted."]


def rerun(workspace: Workspace, incident: Incident, by: str) -> Line:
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
    return [
        "Asked for the failed jobs of ",
        Text(f"run {run_id}", url=workspace.repository.run_url(run_id)),
        " to run again.",
    ]


def _noting(workspace: Workspace, by: str, text: str) -> Change:
    if len(text) > MAX_NOTE:
        raise BadInput(f"A note holds {MAX_NOTE:,} characters at most; this one has {len(text):,}")
    added = Note(by=_name(by), at=workspace.now(), text=_storable(text).strip())
    if not added.text:
        raise BadInput("The note is empty")

    def change(handling: Handling) -> Handling:
        last = handling.notes[-1] if handling.notes else None
        if last and (last.by, last.text) == (added.by, added.text) and added.at - last.at < _SAME_NOTE:
            return handling
        if len(handling.notes) >= MOST_NOTES:
            raise WhyredError(f"The incident has {MOST_NOTES} notes, which is the most that it can hold")
        return handling.model_copy(update={"notes": (*handling.notes, added)})

    return change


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


def _setting(**fields: object) -> Change:
    return lambda handling: handling.model_copy(update=fields)


def _update(workspace: Workspace, incident: Incident, change: Change) -> None:
    workspace.store.handling().update(incident.id, lambda stored: change(stored or Handling()))


def _announce(workspace: Workspace, incident: Incident, change: Change) -> None:
    _update(workspace, incident, change)
    announce(incident, workspace.config, workspace.outbox)
