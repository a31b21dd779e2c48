"""What a person can do about an incident, from the terminal, Slack, the dashboard or the API.

Each action may be repeated safely. It returns what it did in words, or raises `WhyredError` with the reason.
`by` is a name, or `<@U012AB3CD|name>` for a Slack user.
"""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from uuid import uuid4

from whyred.alerts.service.announcing import announce
from whyred.errors import BadInput, CannotAct
from whyred.experiments.service.requests import request_revert, start_bisection, stop_bisection
from whyred.flakes.service.requests import request_quarantine
from whyred.logs.redaction import plain_text
from whyred.messages.notices import RerunRequested
from whyred.messages.outbox import Outbox
from whyred.model.handling import Handling, Note
from whyred.model.incident import Incident, IncidentKind
from whyred.model.run import Scope
from whyred.oncall.corrected import corrected
from whyred.oncall.pages.elements import Line, Moment, Person, Text
from whyred.oncall.questions.incidents import find_incident
from whyred.oncall.questions.lookups import KnownTest, find_test
from whyred.oncall.questions.reader import Reader, ask_each
from whyred.ports.services import Services
from whyred.ports.storage import Queue
from whyred.store.partitions import padded
from whyred.wording import person

DEFAULT_SNOOZE = timedelta(hours=4)
LONGEST_SNOOZE = timedelta(days=30)
MAX_NOTE = 1000
MOST_NOTES = 50
_MAX_NAME = 100
_SAME_NOTE = timedelta(minutes=1)

Change = Callable[[Handling], Handling]


class ActionContext:
    """The repository that an action is on: its store, its settings, and where its messages go."""

    def __init__(self, reader: Reader, queue: Queue) -> None:
        self.reader, self.repository, self.store, self.config = (
            reader,
            reader.repository,
            reader.store,
            reader.config,
        )
        self.outbox = Outbox(queue, reader.repository, f"action-{uuid4()}")

    def now(self) -> datetime:
        return self.store.now()


def open_incident(services: Services, readers: Sequence[Reader], text: str) -> tuple[ActionContext, Incident]:
    """Find the incident in whichever of the repositories has it."""
    reader, incident = ask_each(readers, lambda reader: (reader, find_incident(reader, text)))
    return ActionContext(reader, services.queue), incident


def open_test(services: Services, readers: Sequence[Reader], text: str) -> tuple[ActionContext, KnownTest]:
    """Find the test in whichever of the repositories has seen it fail."""
    reader, test = ask_each(readers, lambda reader: (reader, find_test(reader, text)))
    return ActionContext(reader, services.queue), test


def take(context: ActionContext, incident: Incident, by: str) -> Line:
    """Take the incident, even from somebody else."""
    require_open(incident)
    name = person_name(by)
    before = (context.store.handling().get(incident.id) or Handling()).taken_by
    change = _setting(taken_by=name, taken_at=context.now())
    change_and_announce(
        context, incident, lambda handling: handling if handling.taken_by == name else change(handling)
    )
    return [
        "Taken by ",
        Person(name),
        *((", from ", Person(before)) if before and before != name else ()),
        ".",
    ]


def release(context: ActionContext, incident: Incident) -> Line:
    require_open(incident)
    change_and_announce(context, incident, _setting(taken_by=None, taken_at=None))
    return ["Nobody has it now."]


def snooze(context: ActionContext, incident: Incident, by: str, length: timedelta = DEFAULT_SNOOZE) -> Line:
    """Quiet this incident only. A new cause is a new incident, and is still announced."""
    require_open(incident)
    if not timedelta(0) < length <= LONGEST_SNOOZE:
        raise BadInput(f"A snooze lasts up to {LONGEST_SNOOZE.days} days")
    until = context.now() + length
    change_and_announce(context, incident, _setting(snoozed_by=person_name(by), snoozed_until=until))
    return ["Snoozed until ", Moment(until), "."]


def wake(context: ActionContext, incident: Incident) -> Line:
    require_open(incident)
    change_and_announce(context, incident, _setting(snoozed_by=None, snoozed_until=None))
    return ["No longer snoozed."]


def close(context: ActionContext, incident: Incident, by: str, reason: str = "") -> Line:
    """Record the closing. `track` then ends the incident, and tells Slack."""
    require_open(incident)
    closing = _setting(closed_by=person_name(by), closed_at=context.now())
    noting = _noting(context, by, reason) if reason else _setting()
    change_handling(context, incident, lambda handling: closing(noting(handling)))
    derive_again(context, incident)
    return ["Closed by ", Person(person_name(by)), "."]


def note(context: ActionContext, incident: Incident, by: str, text: str) -> Line:
    """Add a note. One on an ended incident helps whoever meets its cause next."""
    change_and_announce(context, incident, _noting(context, by, text))
    return ["Noted."]


def rerun(context: ActionContext, incident: Incident, by: str) -> Line:
    """Ask for the failed jobs of the incident's newest run to run again."""
    require_open(incident)
    if not context.config.github.reruns:
        raise CannotAct("Re-runs are switched off: set github.reruns in whyred.toml")
    run_id = incident.latest.run_id
    finished = context.store.attempts().query(padded(run_id), descending=True, limit=1)
    if not finished or finished[0].number < incident.last_seen.attempt:
        raise CannotAct(f"Run {run_id} has not finished, and GitHub re-runs only runs that have")
    request = RerunRequested(
        **context.outbox.envelope, run_id=run_id, attempt=finished[0].number, by=person_name(by)
    )
    context.outbox.to_notify(request)
    return [
        "Asked for the failed jobs of ",
        Text(f"run {run_id}", url=context.repository.run_url(run_id)),
        " to run again.",
    ]


def bisect(context: ActionContext, incident: Incident, by: str, *, stop: bool = False) -> Line:
    name, store, outbox = person_name(by), context.store, context.outbox
    if stop:
        return [stop_bisection(incident, name, store, outbox)]
    require_open(incident)
    return [start_bisection(_as_seen(context, incident), name, context.config.experiments, store, outbox)]


def revert(context: ActionContext, incident: Incident, by: str) -> Line:
    """Ask for a draft pull request that reverts the culprit, whether whyred or a person named it."""
    seen, name = _as_seen(context, incident), _name_for_github(by)
    return [request_revert(seen, name, context.config.experiments, context.store, context.outbox)]


def _as_seen(context: ActionContext, incident: Incident) -> Incident:
    return corrected(incident, context.store.handling().get(incident.id) or Handling())


def quarantine(context: ActionContext, test: KnownTest, by: str) -> Line:
    if not any(cause.test for cause in test.causes):
        raise CannotAct("Only a test can be quarantined, and this failure names none")
    return [
        request_quarantine(test.name, _name_for_github(by), context.config, context.store, context.outbox)
    ]


def _noting(context: ActionContext, by: str, text: str) -> Change:
    if len(text) > MAX_NOTE:
        raise BadInput(f"A note holds {MAX_NOTE:,} characters at most; this one has {len(text):,}")
    added = Note(by=person_name(by), at=context.now(), text=_storable(text).strip())
    if not added.text:
        raise BadInput("The note is empty")

    def change(handling: Handling) -> Handling:
        last = handling.notes[-1] if handling.notes else None
        if last and (last.by, last.text) == (added.by, added.text) and added.at - last.at < _SAME_NOTE:
            return handling
        if len(handling.notes) >= MOST_NOTES:
            raise CannotAct(f"The incident has {MOST_NOTES} notes, which is the most that it can hold")
        return handling.model_copy(update={"notes": (*handling.notes, added)})

    return change


def require_open(incident: Incident) -> None:
    if incident.ending:
        raise CannotAct(f"Incident {incident.id} has already ended: {incident.ending}")


def _storable(text: str) -> str:
    # A shell passes bytes that are not UTF-8 as lone surrogates, which JSON cannot hold.
    return plain_text(text.encode(errors="replace").decode())


def person_name(by: str) -> str:
    name = " ".join(_storable(by[: _MAX_NAME + 1]).split())
    if not name or len(by) > _MAX_NAME:
        raise BadInput(f"Say who it is, in 1 to {_MAX_NAME} characters")
    return name


def _name_for_github(by: str) -> str:
    return person(person_name(by))


def _setting(**fields: object) -> Change:
    return lambda handling: handling.model_copy(update=fields)


def change_handling(context: ActionContext, incident: Incident, change: Change) -> None:
    context.store.handling().update(incident.id, lambda stored: change(stored or Handling()))


def derive_again(context: ActionContext, incident: Incident) -> None:
    """Have `track` look again at whatever the incident is derived from."""
    scopes = {
        IncidentKind.BREAK: Scope(kind="branch", name=incident.branch),
        IncidentKind.MERGE_QUEUE: Scope(kind="queue", name=incident.branch),
    }
    context.outbox.request_review(scopes.get(incident.kind, Scope.runners()))


def change_and_announce(context: ActionContext, incident: Incident, change: Change) -> None:
    change_handling(context, incident, change)
    announce(incident, context.config, context.outbox)
