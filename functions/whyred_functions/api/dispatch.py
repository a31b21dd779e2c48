"""From a request to its route's answer, or to an error in the form that the caller reads."""

from http import HTTPStatus
from typing import Any

from whyred.errors import BadInput, CannotAct, HttpRefusal, TryLater, WhyredError
from whyred.logs.redaction import plain_text
from whyred.oncall.access import NoSessionKey
from whyred.oncall.questions.names import NothingNamed
from whyred.ports.services import Services
from whyred.telemetry import logger
from whyred_functions.api import assets, forms, guard, json_api, pages
from whyred_functions.api.exchange import Request, Response, json_response
from whyred_functions.api.links import page_before
from whyred_functions.api.rendering import render
from whyred_functions.api.routing import Call, Needs, route_for

ROUTES = (*assets.ROUTES, *guard.ROUTES, *json_api.ROUTES, *pages.ROUTES, *forms.ROUTES)

_RETRY_SECONDS = 10


def dispatch(request: Request, services: Services) -> dict[str, Any]:
    try:
        return _answer(request, services).for_lambda(request)
    except Exception as error:
        return _refuse(request, _refusal_for(error)).for_lambda(request)


def _answer(request: Request, services: Services) -> Response:
    route = route_for(ROUTES, request)
    if isinstance(route, HttpRefusal):
        guard.admit(request, Needs.ANY_TOKEN if _wants_json(request) else Needs.SESSION, services)
        raise route
    call = Call(request, services, guard.admit(request, route.needs, services), route.path_values(request))
    answer = route.answer(call, route.read(request))
    return answer if isinstance(answer, Response) else Response(answer.model_dump_json(), "application/json")


def _refusal_for(error: Exception) -> HttpRefusal:
    match error:
        case HttpRefusal():
            return error
        case NothingNamed():
            return HttpRefusal(HTTPStatus.NOT_FOUND, str(error))
        case BadInput():
            return HttpRefusal(HTTPStatus.BAD_REQUEST, str(error))
        case CannotAct():
            return HttpRefusal(HTTPStatus.CONFLICT, str(error))
        case NoSessionKey():
            return HttpRefusal(HTTPStatus.SERVICE_UNAVAILABLE, str(error))
    # These can name the stack's resources, and the caller may not be signed in.
    logger.error("a request could not be answered", exc_info=error)
    if isinstance(error, TryLater):
        wait = {"retry-after": str(round(error.seconds or _RETRY_SECONDS))}
        return HttpRefusal(
            HTTPStatus.SERVICE_UNAVAILABLE, "whyred's storage is busy or down: try again", wait
        )
    hint = "`whyred doctor` or the api function's log" if isinstance(error, WhyredError) else "its log"
    return HttpRefusal(HTTPStatus.INTERNAL_SERVER_ERROR, f"whyred could not answer; {hint} will say why")


def _refuse(request: Request, refusal: HttpRefusal) -> Response:
    text, status = plain_text(str(refusal), 2_000), HTTPStatus(refusal.status)
    if _wants_json(request):
        response = json_response({"status": status.value, "error": text}, status)
    elif status is HTTPStatus.UNAUTHORIZED:
        response = Response(render("signed_out.html", text=text), cookies=guard.remember_page(request))
    else:
        response = Response(render("error.html", status=status, text=text, back=page_before(request)))
    response.status, response.headers = refusal.status, refusal.headers
    return response


def _wants_json(request: Request) -> bool:
    return request.path.startswith("/api/")
