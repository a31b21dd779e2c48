"""The HTTP server under both stand-ins."""

import os
import socket
import threading
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from email.message import Message
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from types import TracebackType
from typing import Any, Self
from urllib.parse import parse_qsl

from whyred.clock import Clock
from whyred_cli.json_bytes import json_bytes
from whyred_cli.standins.faults import Faults, Kind

Json = dict[str, Any]

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 16 * 1024 * 1024


@dataclass(frozen=True)
class StandInRequest:
    method: str
    path: str  # still percent-encoded
    query: dict[str, str]
    headers: Message
    body: bytes
    now: datetime
    raw_query: str = ""

    @property
    def token(self) -> str | None:
        scheme, _, token = self.headers.get("Authorization", "").partition(" ")
        return token if scheme.lower() in ("bearer", "token") else None


@dataclass
class StandInResponse:
    status: int
    body: bytes | Iterator[bytes] = b""
    headers: dict[str, str] = field(default_factory=dict)
    cut_short: bool = False


def json_response(body: object, status: int = 200, headers: dict[str, str] | None = None) -> StandInResponse:
    content_type = {"Content-Type": "application/json; charset=utf-8"}
    return StandInResponse(status, json_bytes(body), content_type | (headers or {}))


class StandIn(ABC):
    """Listens while its `with` block runs, and answers one request at a time.

    An exception of its own, such as from a damaged file in a recording, is answered with 500 and
    raised again when the block ends, so that it cannot pass for an outage.
    """

    def __init__(self, clock: Clock, faults: Faults | None, port: int) -> None:
        self.clock, self.port = clock, port
        self.faults = faults or Faults()
        self.writes: list[Json] = []
        self.requests: Counter[str] = Counter()
        self.admit: Callable[[], bool] = lambda: True  # may move the clock; False drops the request
        self._lock = threading.Lock()
        self._connections: set[socket.socket] = set()
        self._stopping = False
        self._error: Exception | None = None

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    def __enter__(self) -> Self:
        _bypass_proxies_for_loopback()
        self._listener = socket.create_server((LOOPBACK, self.port))
        self.port, self._stopping = self._listener.getsockname()[1], False
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._stopping = True
        socket.create_connection((LOOPBACK, self.port)).close()  # wakes the acceptor, with no polling
        self._acceptor.join()
        self._listener.close()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        if self._error and error is None:
            raise self._error

    def respond(self, request: StandInRequest) -> StandInResponse | None:
        """Return the answer to a request, or None to drop the connection."""
        with self._lock:
            is_write = self._is_write(request)
            fault = self.faults.draw(request.now, is_write=is_write) if self.faults else None
            if fault and fault.kind is Kind.RATE_LIMIT:
                return self._rate_limited(fault.retry_after)
            if fault and fault.kind is Kind.SERVER_ERROR:
                return StandInResponse(
                    503, b"<html>Service unavailable</html>", {"Content-Type": "text/html"}
                )
            try:
                response = self._answer(request)
            except Exception as error:
                self._error = self._error or error
                return StandInResponse(500)
            if fault and fault.kind is Kind.ERROR_AFTER_WRITE:
                return StandInResponse(502)
            response.cut_short = fault is not None
            return None if fault and is_write else response

    @abstractmethod
    def _answer(self, request: StandInRequest) -> StandInResponse: ...

    @abstractmethod
    def _is_write(self, request: StandInRequest) -> bool: ...

    @abstractmethod
    def _rate_limited(self, seconds: int) -> StandInResponse: ...

    def _accept(self) -> None:
        while True:
            connection, address = self._listener.accept()
            if self._stopping:
                connection.close()
                return
            self._connections.add(connection)
            threading.Thread(target=self._converse, args=(connection, address), daemon=True).start()

    def _converse(self, connection: socket.socket, address: tuple[str, int]) -> None:
        try:
            with connection, suppress(ConnectionError):
                _Handler(connection, address, self)  # type: ignore[arg-type]
        except Exception as error:  # while a file was being streamed
            self._error = self._error or error
        finally:
            self._connections.discard(connection)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: StandIn  # type: ignore[assignment]

    def exchange(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or int(length) > MAX_REQUEST_BYTES or "Transfer-Encoding" in self.headers:
            self.send_error(413 if length.isdecimal() and int(length) else 411)
            return
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(length))
        admitted = self.server.admit()
        request = StandInRequest(
            self.command, path, dict(parse_qsl(query)), self.headers, body, self.server.clock(), query
        )
        response = self.server.respond(request) if admitted else None
        if response is None or response.cut_short:
            self.close_connection = True
        if response is not None:
            self._write(response)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = exchange  # noqa: N815

    def log_message(self, *_: Any) -> None:
        pass

    def _write(self, response: StandInResponse) -> None:
        body = response.body
        lines = [f"HTTP/1.1 {response.status} {HTTPStatus(response.status).phrase}"]
        lines += [f"{name}: {value}" for name, value in response.headers.items()]
        lines += [f"Content-Length: {len(body)}" if isinstance(body, bytes) else "Transfer-Encoding: chunked"]
        head = "\r\n".join([*lines, "", ""]).encode()
        if isinstance(body, bytes):
            self.wfile.write(head + (body[: len(body) // 2] if response.cut_short else body))
            return
        self.wfile.write(head)
        for chunk in body:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        if not response.cut_short:
            self.wfile.write(b"0\r\n\r\n")


def _bypass_proxies_for_loopback() -> None:
    # Behind a proxy, the clients would send a replay's traffic off the machine.
    if any(name.lower() in ("http_proxy", "https_proxy") for name in os.environ):
        hosts = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
        if hosts != "*" and LOOPBACK not in hosts.split(","):
            os.environ["no_proxy"] = f"{hosts},{LOOPBACK}".lstrip(",")
