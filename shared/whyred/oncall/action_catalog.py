"""Everything that a person can do or correct.

A class here is a command of the terminal, a verb of `/whyred`, a route of the JSON API and the target of a
form on the dashboard. The work is done in `actions.py` and `corrections.py`.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, Self

from pydantic import Field, model_validator

from whyred.model.incident import Incident
from whyred.oncall import actions, corrections
from whyred.oncall.actions import ActionContext
from whyred.oncall.pages.elements import Line
from whyred.oncall.questions.catalog import AskRuleOffer, Number
from whyred.oncall.questions.incidents import find_incident
from whyred.oncall.questions.names import parse_span
from whyred.oncall.questions.reader import Reader
from whyred.oncall.verbs import Action, Done
from whyred.ports.services import Services


class IncidentAction(Action):
    arguments: ClassVar[Mapping[str, str]] = {"id": "ID"}
    id: str

    def perform(self, services: Services, readers: Sequence[Reader], by: str) -> Done:
        context, incident = actions.open_incident(services, readers, self.id)
        return Done(self.act(context, incident, by), context.repository, incident.id)

    @abstractmethod
    def act(self, context: ActionContext, incident: Incident, by: str) -> Line: ...


class Take(IncidentAction):
    """Take an incident, so others know you are on it."""

    verb = "ack"
    undo: bool = Field(False, description="Leave it to somebody else.")

    def act(self, context: ActionContext, incident: Incident, by: str) -> Line:
        return actions.release(context, incident) if self.undo else actions.take(context, incident, by)


class Assign(IncidentAction):
    """Give an incident to somebody."""

    verb, arguments = "assign", {"id": "ID", "to": "NAME"}
    takes_words = True
    to: str

    def act(self, context: ActionContext, incident: Incident, by: str) -> Line:
        return corrections.assign(context, incident, by, self.to)


class Snooze(IncidentAction):
    """Quiet an incident for a while.

    LENGTH is such as 30m or 2d; without it, 4 hours. A new cause is still announced.
    """

    verb, arguments = "snooze", {"id": "ID", "length": "LENGTH"}
    takes_words, option_aliases = True, {"for": "length"}
    length: str | None = None
    undo: bool = Field(False, description="End the snooze now.")

    @model_validator(mode="after")
    def _one_or_the_other(self) -> Self:
        if self.undo and self.length:
            raise ValueError("give a length or --undo, not both")
        return self

    def act(self, context: ActionContext, incident: Incident, by: str) -> Line:
        if self.undo:
            return actions.wake(context, incident)
        length = parse_span(self.length) if self.length else actions.DEFAULT_SNOOZE
        return actions.snooze(context, incident, by, length)


class AddNote(IncidentAction):
    """Add a note to an incident's timeline."""

    verb, arguments = "note", {"id": "ID", "text": "TEXT"}
    takes_words = takes_pasted_text = True
    text: str

    def act(self, context: ActionContext, incident: Incident, by: str) -> Line:
        return actions.note(context, incident, by, self.text)


class RunAgain(IncidentAction):
    """Run the failed jobs of an incident's newest run again."""

    verb = "rerun"

    def act(self, context: ActionContext, incident: Incident, by: str) -> Line:
        return actions.rerun(context, incident, by)


class Bisect(IncidentAction):
    """Find the culprit by testing the commits in range."""

    verb, is_derived = "bisect", True
    stop: bool = Field(False, description="Stop the bisection, and delete its branches.")

    def act(self, context: ActionContext, incident: Incident, by: str) -> Line:
        return actions.bisect(context, incident, by, stop=self.stop)


class PrepareRevert(IncidentAction):
    """Open a draft pull request that reverts the culprit."""

    verb, is_derived = "revert", True

    def act(self, context: ActionContext, incident: Incident, by: str) -> Line:
        return actions.revert(context, incident, by)


class Close(IncidentAction):
    """End an incident by hand.

    REASON is kept as a note.
    """

    verb, arguments = "close", {"id": "ID", "reason": "REASON"}
    takes_words = takes_pasted_text = is_derived = True
    reason: str = ""

    def act(self, context: ActionContext, incident: Incident, by: str) -> Line:
        return actions.close(context, incident, by, self.reason)


class Reopen(IncidentAction):
    """Open an incident again that is not really over."""

    verb, is_derived = "reopen", True

    def act(self, context: ActionContext, incident: Incident, by: str) -> Line:
        return corrections.reopen(context, incident, by)


class NameCulprit(IncidentAction):
    """Say which commit caused an incident, or that none did."""

    verb, arguments = "blame", {"id": "ID", "sha": "SHA"}
    sha: str | None = None
    nobody: bool = Field(False, description="No commit is to blame.")

    @model_validator(mode="after")
    def _one_or_the_other(self) -> Self:
        if self.nobody == bool(self.sha):
            raise ValueError("give either the commit's SHA or --nobody")
        return self

    def act(self, context: ActionContext, incident: Incident, by: str) -> Line:
        return corrections.name_culprit(context, incident, by, self.sha)


class Merge(Action):
    """Make an incident part of another, which lives on."""

    verb, arguments, is_derived = "merge", {"id": "ID", "into": "INTO_ID"}, True
    id: str
    into: str

    def perform(self, services: Services, readers: Sequence[Reader], by: str) -> Done:
        context, incident = actions.open_incident(services, readers, self.id)
        survivor = find_incident(context.reader, self.into)
        return Done(corrections.merge(context, incident, by, survivor), context.repository, survivor.id)


class Split(Action):
    """Make one of an incident's causes an incident of its own.

    CAUSE is some words of its test or error, or its key. `whyred incident ID` lists the causes.
    """

    verb, arguments = "split", {"id": "ID", "cause": "CAUSE"}
    takes_words = takes_pasted_text = is_derived = True
    id: str
    cause: str

    def perform(self, services: Services, readers: Sequence[Reader], by: str) -> Done:
        context, incident = actions.open_incident(services, readers, self.id)
        line, key = corrections.split(context, incident, by, self.cause)
        return Done(line, context.repository, incident.id, split_key=key)


class PickLine(IncidentAction):
    """Say which line explains an incident, and get a rule.

    LINE is its number in the log, or some of its text.
    """

    verb, arguments = "pick", {"id": "ID", "line": "LINE"}
    takes_words = takes_pasted_text = True
    line: str
    job_id: Number | None = Field(None, description="Whose log; without it, that of the first failure.")

    def perform(self, services: Services, readers: Sequence[Reader], by: str) -> Done:
        done = super().perform(services, readers, by)
        return done._replace(follow_up=AskRuleOffer(id=str(done.incident_id)))

    def act(self, context: ActionContext, incident: Incident, by: str) -> Line:
        return corrections.pick_line(context, incident, by, self.line, self.job_id)


class Undo(IncidentAction):
    """Undo a correction of an incident.

    NUMBER is the one that its timeline shows; without it, the latest correction.
    """

    verb, arguments, is_derived = "undo", {"id": "ID", "number": "NUMBER"}, True
    number: Number | None = None

    def act(self, context: ActionContext, incident: Incident, by: str) -> Line:
        return corrections.undo(context, incident, by, self.number)


class MarkFlaky(Action):
    """Say that a test is flaky, or that it is not.

    TEST is part of its name, a flake's key, or the id of an incident about it.
    """

    verb, route, arguments = "mark", "tests", {"test": "TEST"}
    takes_words = is_derived = True
    test: str
    flaky: bool = Field(False, description="It comes and goes.")
    not_flaky: bool = Field(False, description="Its failures are real.")
    undo: bool = Field(False, description="Take the last mark back.")

    @model_validator(mode="after")
    def _exactly_one(self) -> Self:
        if self.flaky + self.not_flaky + self.undo != 1:
            raise ValueError("give one of --flaky, --not-flaky and --undo")
        return self

    def perform(self, services: Services, readers: Sequence[Reader], by: str) -> Done:
        context, test = actions.open_test(services, readers, self.test)
        if self.undo:
            return Done(corrections.unmark(context, test, by), context.repository)
        return Done(corrections.mark(context, test, by, flaky=self.flaky), context.repository)


class QuarantineTest(Action):
    """Quarantine a test, so that its known errors no longer fail a job."""

    verb, route, arguments = "quarantine", "tests", {"test": "TEST"}
    takes_words = True
    test: str

    def perform(self, services: Services, readers: Sequence[Reader], by: str) -> Done:
        context, test = actions.open_test(services, readers, self.test)
        return Done(actions.quarantine(context, test, by), context.repository)


ACTIONS: dict[str, type[Action]] = {
    action.verb: action
    for action in (*IncidentAction.__subclasses__(), *Action.__subclasses__())
    if action is not IncidentAction
}
