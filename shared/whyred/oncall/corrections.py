"""Stores what a person says that whyred got wrong.

Each correction records who made it and when, and can be undone. Saying the same thing twice stores it once.
Each function returns what it did in words, or raises `WhyredError` with the reason.
"""

from whyred import wording
from whyred.errors import BadInput, CannotAct
from whyred.flakes.service.requests import apply_ruling
from whyred.model.handling import (
    AnyCorrection,
    Assigned,
    CulpritNamed,
    FlakeRuling,
    FlakeRulings,
    Handling,
    LinePicked,
    MergedIn,
    Reopened,
    SplitOff,
)
from whyred.model.incident import Ending, Incident, IncidentKind
from whyred.oncall import actions
from whyred.oncall.actions import ActionContext
from whyred.oncall.corrected import with_correction, with_work_of, without_correction
from whyred.oncall.pages.elements import Line, Person, Text
from whyred.oncall.pages.phrases import commit_line, correction_line
from whyred.oncall.questions.incidents import causes_of, open_incidents
from whyred.oncall.questions.lookups import KnownTest, find_cause, find_commit, find_line

MOST_RULINGS = 50


def name_culprit(context: ActionContext, incident: Incident, by: str, commit: str | None) -> Line:
    """Record the culprit, or with None that there is none. Naming whyred's own suspect confirms it."""
    _require_a_break(incident)
    name, culprit = actions.person_name(by), None
    if commit:
        found = find_commit(context.reader, incident, commit)
        reasons = (f"was named as the culprit by {wording.person(name)}", *found.reasons)
        culprit = found.model_copy(update={"reasons": reasons, "strong": True})
    named = CulpritNamed(
        kind="culprit", by=name, at=context.now(), culprit=culprit, episode=incident.relapses
    )
    actions.change_and_announce(context, incident, lambda handling: with_correction(handling, named))
    if culprit is None:
        return ["No commit is to blame."]
    doubt = _outside_the_range(context, incident, culprit.sha)
    return ["The culprit is ", *commit_line(context.repository, culprit), ".", *doubt]


def _outside_the_range(context: ActionContext, incident: Incident, sha: str) -> Line:
    """A person may know better, as with an old change that a date set off, so this only warns."""
    commit = context.store.commits().get(f"{sha}#{incident.branch}")
    good, bad = incident.last_good, incident.first_bad
    if commit is None or commit.seq is None:
        return []
    if commit.seq > bad.seq:
        doubt = f"it came after the first failure, which was on {wording.short(bad.sha)}"
    elif good and commit.seq <= good.seq:
        doubt = f"the job still passed with it, on {wording.short(good.sha)}"
    else:
        return []
    return [f" But {doubt}. If this is a mistake, undo the correction."]


def assign(context: ActionContext, incident: Incident, by: str, to: str) -> Line:
    actions.require_open(incident)
    assigned = Assigned(
        kind="assign", by=actions.person_name(by), at=context.now(), to=actions.person_name(to)
    )
    actions.change_and_announce(context, incident, lambda handling: with_correction(handling, assigned))
    return ["Assigned to ", Person(assigned.to), "."]


def pick_line(
    context: ActionContext, incident: Incident, by: str, line: str, job_id: int | None = None
) -> Line:
    name = actions.person_name(by)
    found = find_line(context.reader, incident, line, job_id)
    picked = LinePicked(kind="line", by=name, at=context.now(), **found._asdict())
    actions.change_and_announce(context, incident, lambda handling: with_correction(handling, picked))
    return [f"The error is now line {picked.line_number:,} of {picked.job.job}."]


def merge(context: ActionContext, incident: Incident, by: str, into: Incident) -> Line:
    if incident.id == into.id:
        raise BadInput("An incident cannot be merged into itself")
    if incident.branch != into.branch:
        raise CannotAct(
            f"Only incidents of one branch can be merged: not {incident.branch} and {into.branch}"
        )
    if not set(incident.keys) <= set(into.keys):
        for each in (incident, into):
            _require_followed(context, each)
        merged = MergedIn(
            kind="merge",
            by=actions.person_name(by),
            at=context.now(),
            incident_id=incident.id,
            keys=incident.keys,
        )
        work = context.store.handling().get(incident.id) or Handling()
        actions.change_handling(
            context,
            into,
            lambda handling: with_work_of(with_correction(handling, merged), work, actions.MOST_NOTES),
        )
        actions.derive_again(context, into)
    return ["Merged ", Text(incident.id, code=True), " into ", Text(into.id, code=True), "."]


def split(context: ActionContext, incident: Incident, by: str, cause: str) -> tuple[Line, str]:
    """Also return the cause's key, by which its incident can be found once `track` has derived it."""
    _require_followed(context, incident)
    if len(incident.keys) < 2:
        raise CannotAct(f"Incident {incident.id} has only one cause, so nothing can be split off")
    found = find_cause(context.reader, incident, cause)
    split_off = SplitOff(kind="split", by=actions.person_name(by), at=context.now(), keys=(found.key,))
    _store_and_derive(context, incident, split_off)
    title = Text(wording.cause_title(found.cause), code=True)
    return ["Split off ", title, ", as an incident of its own."], found.key


def reopen(context: ActionContext, incident: Incident, by: str) -> Line:
    """Reopen an incident. It then stays open until a later result ends it, or somebody closes it."""
    handling = context.store.handling().get(incident.id) or Handling()
    if incident.ending is None and handling.closed_at is None:
        raise CannotAct(f"Incident {incident.id} is open")
    _require_followed(context, incident)
    name = actions.person_name(by)
    _store_and_derive(context, incident, Reopened(kind="reopen", by=name, at=context.now()))
    return ["Reopened by ", Person(name), "."]


def undo(context: ActionContext, incident: Incident, by: str, number: int | None = None) -> Line:
    """Undo the correction with this number, counted from 1, or else the latest one in force."""
    name, now = actions.person_name(by), context.now()
    if incident.merged_into and (survivor := context.store.incidents().get(incident.merged_into)):
        return undo(context, survivor, by, _number_of_merge(context, survivor, incident.id))
    corrections = (context.store.handling().get(incident.id) or Handling()).corrections
    in_force = [place for place, each in enumerate(corrections, 1) if each.in_force]
    if not in_force:
        raise CannotAct(f"Incident {incident.id} has no correction to undo")
    chosen = number or in_force[-1]
    if chosen not in in_force:
        listed = wording.listed([str(each) for each in in_force], 10)
        raise CannotAct(f"Correction {chosen} is not in force; these are: {listed}")
    actions.change_and_announce(
        context, incident, lambda handling: without_correction(handling, chosen - 1, name, now)
    )
    actions.derive_again(context, incident)
    return ["Undone: ", *correction_line(context.repository, corrections[chosen - 1]), "."]


def mark(context: ActionContext, test: KnownTest, by: str, *, flaky: bool) -> Line:
    ruling = FlakeRuling(by=actions.person_name(by), at=context.now(), flaky=flaky)

    def add(stored: FlakeRulings | None) -> FlakeRulings:
        if stored and stored.current and (stored.current.flaky, stored.current.by) == (flaky, ruling.by):
            return stored
        rulings = (*(stored.rulings if stored else ()), ruling)
        return FlakeRulings(name=test.name, causes=test.causes, rulings=rulings[-MOST_RULINGS:])

    context.store.flake_rulings().update(test.name, add)
    apply_ruling(test.name, context.config, context.store, context.outbox)
    line: Line = [Text(test.name, code=True), f" is marked as {'flaky' if flaky else 'not flaky'}."]
    for incident in _open_incidents_of(context, test) if flaky else ():
        outcome = (
            f" Incident {incident.id} is withdrawn, unless it has other causes or the test has failed"
            " more often than chance explains. To end it even then: "
        )
        line = [*line, outcome, Text(f"whyred close {incident.id}", code=True), "."]
    return line


def _open_incidents_of(context: ActionContext, test: KnownTest) -> list[Incident]:
    reader = context.reader
    return [
        incident
        for branch in reader.branches
        for incident in open_incidents(reader, branch)
        if any(test.name in (each.cause.test, each.key) for each in causes_of(reader, incident))
    ]


def unmark(context: ActionContext, test: KnownTest, by: str) -> Line:
    undone = {"undone_by": actions.person_name(by), "undone_at": context.now()}

    def take_back(stored: FlakeRulings | None) -> FlakeRulings:
        if stored is None or stored.current is None:
            raise CannotAct(f"Nobody has marked {test.name}")
        rulings = tuple(
            each.model_copy(update=undone) if each is stored.current else each for each in stored.rulings
        )
        return stored.model_copy(update={"rulings": rulings})

    context.store.flake_rulings().update(test.name, take_back)
    apply_ruling(test.name, context.config, context.store, context.outbox)
    return ["The last mark of ", Text(test.name, code=True), " is undone."]


def _number_of_merge(context: ActionContext, survivor: Incident, merged_id: str) -> int:
    """A merge is kept with the incident that lives on."""
    corrections = (context.store.handling().get(survivor.id) or Handling()).corrections
    for number, each in enumerate(corrections, 1):
        if isinstance(each, MergedIn) and each.in_force and each.incident_id == merged_id:
            return number
    raise CannotAct(f"The merge of incident {merged_id} is already undone")


def _require_a_break(incident: Incident) -> None:
    if incident.kind is not IncidentKind.BREAK:
        raise CannotAct(
            f"Incident {incident.id} is about a runner or the merge queue, and not about a branch's code"
        )


def _require_followed(context: ActionContext, incident: Incident) -> None:
    """`track` derives only the incidents that are open or ended lately."""
    _require_a_break(incident)
    if incident.merged_into:
        raise CannotAct(f"Incident {incident.id} was merged into {incident.merged_into}")
    if incident.ending is Ending.WITHDRAWN:
        raise CannotAct(f"Incident {incident.id} was withdrawn")
    if context.store.live_incidents(incident.branch).get(incident.id) is None:
        raise CannotAct(f"Incident {incident.id} ended too long ago: its results are no longer followed")


def _store_and_derive(context: ActionContext, incident: Incident, correction: AnyCorrection) -> None:
    actions.change_handling(context, incident, lambda handling: with_correction(handling, correction))
    actions.derive_again(context, incident)
