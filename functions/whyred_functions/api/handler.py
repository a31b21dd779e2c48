"""The api function's entry point, behind a Function URL."""

from http import HTTPStatus
from typing import Any

from whyred.errors import HttpRefusal
from whyred.ports.services import Services
from whyred_functions.api.exchange import Request, Response, json_response
from whyred_functions.runtime.services import current_services

SLACK_PATH = "/slack"


def handler(event: dict[str, Any], context: object) -> dict[str, Any]:
    request, services = Request.from_event(event), current_services()
    # Slack waits three seconds, cold start included, so neither side loads the other's code.
    if request.method == "POST" and request.path.rstrip("/") == SLACK_PATH:
        return _answer_slack(request, services).for_lambda(request)
    from whyred_functions.api.dispatch import dispatch

    return dispatch(request, services)


def _answer_slack(request: Request, services: Services) -> Response:
    from whyred_functions.api.slack_requests import handle_slack

    try:
        body = request.body
    except HttpRefusal as refusal:
        return json_response({"error": str(refusal)}, HTTPStatus.BAD_REQUEST)
    status, answer = handle_slack(dict(request.headers), body, services)
    return Response("", "text/plain", status) if answer is None else json_response(answer, status)
