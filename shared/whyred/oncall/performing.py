"""What the surfaces share around an action: making one from a button, and showing what it did."""

from whyred.errors import CannotAct
from whyred.oncall.action_catalog import ACTIONS
from whyred.oncall.offers import BUTTONS
from whyred.oncall.pages.elements import Entry, Page, Text
from whyred.oncall.pages.incidents import done_page
from whyred.oncall.questions.incidents import HandledIncident, find_incident, open_incidents, with_handling
from whyred.oncall.questions.reader import Reader, only_reader, readers_on
from whyred.oncall.verbs import Action, Done
from whyred.ports.services import Services


def action_of_button(button: str, reader: Reader, incident_id: str, sha: str | None = None) -> Action:
    verb, parameters = BUTTONS[button]
    action = ACTIONS[verb]
    # An action about a test takes an incident's id for the test's name.
    given = {next(iter(action.arguments)): incident_id, **parameters}
    if button == "confirm":
        suspects = with_handling(reader, find_incident(reader, incident_id)).facts.suspects
        if not sha and not suspects:
            raise CannotAct(f"Incident {incident_id} has no suspect to confirm")
        given["sha"] = sha or suspects[0].sha
    return action.parse(given)


def incident_after(done: Done, services: Services) -> HandledIncident | None:
    """Read the incident that was acted on as it is now."""
    reader = _reader(done, services)
    return with_handling(reader, find_incident(reader, done.incident_id)) if done.incident_id else None


def outcome_page(done: Done, services: Services) -> Page:
    incident = incident_after(done, services)
    yield from done_page(incident, done.line) if incident else [Entry(done.line)]
    if incident and done.split_key:
        for other in open_incidents(_reader(done, services), incident.branch):
            if done.split_key in other.keys and other.id != incident.id:
                yield Entry(["The new incident is ", Text(other.id, code=True), "."])
    if done.follow_up:
        yield from done.follow_up.page(done.follow_up.answer(_reader(done, services)))


def _reader(done: Done, services: Services) -> Reader:
    return only_reader(readers_on(services, done.repository.name, exactly=True))
