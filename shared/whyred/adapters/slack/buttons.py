"""The buttons under an incident, and what pressing one does."""

from whyred.adapters.slack import markup
from whyred.adapters.slack.markup import Block, SlackMessage
from whyred.adapters.slack.pages import error_message, page_message
from whyred.config import Config
from whyred.errors import WhyredError
from whyred.oncall.offers import offered_actions
from whyred.oncall.performing import action_of_button, outcome_page
from whyred.oncall.questions.incidents import HandledIncident
from whyred.oncall.questions.reader import readers_on
from whyred.ports.services import Services


def button_row(incident: HandledIncident, config: Config) -> list[Block]:
    """Return one block, or none if nothing can be done. A button's value is `REPOSITORY ID [SHA]`."""
    buttons = [
        markup.button(
            offer.label, offer.button, f"{incident.repository} {incident.id} {offer.sha or ''}".strip()
        )
        for offer in offered_actions(incident, incident.handling, incident.facts, config)
    ]
    return [markup.actions(buttons)] if buttons else []


def answer_press(button: str, value: str, by: str, services: Services) -> SlackMessage:
    repository, incident_id, sha, *_ = [*value.split(), "", "", ""]
    try:
        readers = readers_on(services, repository, exactly=True)
        done = action_of_button(button, readers[0], incident_id, sha or None).perform(services, readers, by)
        return page_message(outcome_page(done, services))
    except WhyredError as error:
        return error_message(error)
