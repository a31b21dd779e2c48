"""Plays a Function URL: HTTP requests in, the handlers' answers out."""

import base64
import json
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from http import HTTPStatus
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from whyred.ports.services import Services
from whyred.telemetry import correlate, logger
from whyred_cli.host.events import Context, url_event
from whyred_cli.host.web_server import WebServer, running_server
from whyred_cli.host.wiring import handler_of
from whyred_functions.runtime.services import use_services

LOOPBACK = "127.0.0.1"
WEBHOOK_PATH = "/webhook"
MAX_BODY_BYTES = {"intake": 25 * 1024 * 1024, "api": 1024 * 1024}  # GitHub sends nothing over 25 MB


def serve_dashboard(
    services: Services, port: int = 0, address: str = LOOPBACK
) -> AbstractContextManager[WebServer]:
    """Serve the `api` function alone, at `.url`, while the block runs."""
    return running_server(_FunctionUrls(services, lambda _: "api"), address, port, MAX_BODY_BYTES["api"])


def serve_webhooks_and_dashboard(
    services: Services, port: int, address: str
) -> AbstractContextManager[WebServer]:
    def route(path: str) -> str:
        return "intake" if path.rstrip("/") == WEBHOOK_PATH else "api"

    return running_server(_FunctionUrls(services, route), address, port, MAX_BODY_BYTES["intake"])


class _FunctionUrls:
    """A WSGI application. `route` names the function that answers a path."""

    def __init__(self, services: Services, route: Callable[[str], str]) -> None:
        self._services, self._route = services, route

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        answer = self._answer(environ)
        text, status = answer.get("body") or "", HTTPStatus(answer["statusCode"])
        body = base64.b64decode(text) if answer.get("isBase64Encoded") else text.encode(errors="replace")
        cookies = [("set-cookie", cookie) for cookie in answer.get("cookies", ())]
        headers = [*answer.get("headers", {}).items(), *cookies, ("content-length", len(body))]
        start_response(
            f"{status.value} {status.phrase}",
            [(name, " ".join(str(value).splitlines())) for name, value in headers],
        )
        return [] if environ["REQUEST_METHOD"] == "HEAD" else [body]

    def _answer(self, environ: WSGIEnvironment) -> dict[str, Any]:
        target = environ["REQUEST_URI"]  # still percent-encoded, as on Lambda
        function = self._route(target.partition("?")[0])
        limit = MAX_BODY_BYTES[function]
        if len(body := environ["wsgi.input"].read(limit + 1)) > limit:
            return _refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"the body is larger than {limit >> 20} MB")
        headers = [
            (key.removeprefix("HTTP_").replace("_", "-"), value)
            for key, value in environ.items()
            if key.startswith(("HTTP_", "CONTENT_"))
        ]
        event = url_event(environ["REQUEST_METHOD"], target, headers, body)
        try:
            correlate(None)
            use_services(self._services)
            answer: dict[str, Any] = handler_of(function)(event, Context(function))
        except Exception:
            logger.exception("a function failed", function=function)
            return _refusal(HTTPStatus.BAD_GATEWAY, "whyred failed; its log says why")
        return answer


def _refusal(status: HTTPStatus, reason: str) -> dict[str, Any]:
    headers = {"content-type": "application/json"}
    return {"statusCode": status, "headers": headers, "body": json.dumps({"error": reason})}
