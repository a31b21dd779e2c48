"""Plays a Function URL: HTTP requests in, the handlers' answers out."""

import base64
import json
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from whyred.errors import WhyredError
from whyred.telemetry import correlate, logger
from whyred_cli.host.events import Context, url_event
from whyred_cli.host.wiring import handler_of
from whyred_functions.runtime.services import Services, use_services

LOOPBACK = "127.0.0.1"
WEBHOOK_PATH = "/webhook"
MAX_BODY_BYTES = {"intake": 25 * 1024 * 1024, "api": 1024 * 1024}  # GitHub sends nothing over 25 MB
MAX_CONNECTIONS = 256
_SILENCE_SECONDS = 20

Router = Callable[[str], str]  # from a path to the function that answers it


class Server(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 128

    def __init__(self, services: Services, route: Router, address: str, port: int) -> None:
        self.services, self.route = services, route
        self.address_family = socket.AF_INET6 if ":" in address else socket.AF_INET
        self._connections: set[Any] = set()
        try:
            super().__init__((address, port), _Exchange)
        except OSError as error:
            raise WhyredError(f"cannot listen on {address}, port {port}: {error.strerror}") from None
        self.port: int = self.server_address[1]
        self.url = f"http://[{address}]:{self.port}" if ":" in address else f"http://{address}:{self.port}"

    def verify_request(self, request: Any, client_address: Any) -> bool:
        self._connections.add(request)
        return len(self._connections) <= MAX_CONNECTIONS

    def shutdown_request(self, request: Any) -> None:
        self._connections.discard(request)
        super().shutdown_request(request)

    def server_close(self) -> None:
        super().server_close()
        for connection in list(self._connections):  # kept-alive ones would go on asking a closed store
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RD)


@contextmanager
def serve_dashboard(services: Services, port: int = 0, address: str = LOOPBACK) -> Iterator[Server]:
    """The `api` function alone, at `.url`, while the block runs."""
    with _running(Server(services, lambda _: "api", address, port)) as server:
        yield server


@contextmanager
def serve_webhooks_and_dashboard(services: Services, port: int, address: str) -> Iterator[Server]:
    def route(path: str) -> str:
        return "intake" if path.rstrip("/") == WEBHOOK_PATH else "api"

    with _running(Server(services, route, address, port)) as server:
        yield server


@contextmanager
def _running(server: Server) -> Iterator[Server]:
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    timeout = _SILENCE_SECONDS
    disable_nagle_algorithm = True
    server: Server

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def exchange(self) -> None:
        function = self.server.route(self.path.partition("?")[0])
        if (body := self._read_body(MAX_BODY_BYTES[function])) is None:
            return
        event = url_event(self.command, self.path, self.headers.items(), body)
        try:
            correlate(None)
            use_services(self.server.services)
            answer = handler_of(function)(event, Context(function))
        except Exception:
            logger.exception("a function failed", function=function)
            self._refuse(HTTPStatus.BAD_GATEWAY, "whyred failed; its log says why")
        else:
            self._write(answer)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = exchange  # noqa: N815

    def version_string(self) -> str:
        return "whyred"

    def log_message(self, *_: Any) -> None:
        """Addresses hold sign-in tickets."""

    def _read_body(self, limit: int) -> bytes | None:
        length = ",".join(self.headers.get_all("Content-Length", ["0"])).strip()
        if "Transfer-Encoding" in self.headers:
            self._refuse(HTTPStatus.LENGTH_REQUIRED, "send the body with a Content-Length")
        elif not length.isdecimal():
            self._refuse(HTTPStatus.BAD_REQUEST, "Content-Length is not a number")
        elif len(length) > 12 or int(length) > limit:
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"the body is larger than {limit >> 20} MB")
        elif len(body := self.rfile.read(int(length))) < int(length):
            self._refuse(HTTPStatus.BAD_REQUEST, "the body is shorter than its Content-Length")
        else:
            return body
        return None

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        headers = {"content-type": "application/json", "connection": "close"}
        self._write({"statusCode": status, "headers": headers, "body": json.dumps({"error": reason})})

    def _write(self, answer: dict[str, Any]) -> None:
        text = answer.get("body") or ""
        body = base64.b64decode(text) if answer.get("isBase64Encoded") else text.encode(errors="replace")
        self.send_response(answer["statusCode"])
        cookies = [("set-cookie", cookie) for cookie in answer.get("cookies", ())]
        for name, value in [*answer.get("headers", {}).items(), *cookies, ("content-length", len(body))]:
            self.send_header(name, " ".join(str(value).splitlines()))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)
