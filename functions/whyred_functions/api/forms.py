"""Where the dashboard's forms are sent: one route for each action of the catalog."""

from whyred.oncall.action_catalog import ACTIONS
from whyred.oncall.verbs import Action
from whyred_functions.api.exchange import Response, redirect
from whyred_functions.api.links import REPOSITORY_PAGES, Links, is_own_page
from whyred_functions.api.routing import Call, Endpoint, Needs


def perform(call: Call, action: Action) -> Response:
    """Answer with a redirect, so that reloading the next page does not act again."""
    done = action.perform(call.services, [call.reader], str(call.visitor.name))
    links, back = Links(done.repository), call.request.query.get("back", "")
    if done.follow_up:
        return redirect(links.of(done.follow_up))
    page = links.to("incidents", done.incident_id) if done.incident_id else links.to("flakes")
    page = back if is_own_page(back) else page
    return redirect(f"{page}{'&' if '?' in page else '?'}done={action.verb}")


ROUTES = [
    Endpoint("POST", f"{REPOSITORY_PAGES}/{action.route}/{verb}", Needs.FORM, action, perform, Response, verb)
    for verb, action in ACTIONS.items()
]
