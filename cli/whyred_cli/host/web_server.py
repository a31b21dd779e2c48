"""waitress, with two additions so that slow clients cannot shut others out.

waitress reads requests without holding a thread, but it times out only silence, and at its connection
limit it stops accepting. Here a request has a total deadline, and a newcomer displaces the client
that has kept the server waiting longest.
"""

import logging
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast
from wsgiref.types import WSGIApplication

from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.server import TcpWSGIServer

from whyred.errors import WhyredError

REQUEST_SECONDS = 30  # to send a request and read its answer; GitHub itself gives up after 10
MAX_CONNECTIONS = 200  # below the 256 open files that macOS allows by default
_THREADS = 8


class _Connection(HTTPChannel):
    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self.waiting_since, self.is_cut, self._is_idle = time.monotonic(), False, False

    def received(self, data: bytes) -> bool:
        if self._is_idle:  # a kept connection begins its next request
            self.waiting_since, self._is_idle = time.monotonic(), False
        return super().received(data)

    def service(self) -> None:
        self.waiting_since, self._is_idle = time.monotonic(), True
        super().service()

    def cut(self) -> None:
        """End the connection. The event loop sees that and frees it."""
        self.is_cut = True
        with suppress(OSError):
            cast(socket.socket, self.socket).shutdown(socket.SHUT_RDWR)


class WebServer(TcpWSGIServer):
    channel_class = _Connection
    # The type stubs of waitress lack these attributes, or give them wrong types.
    active_channels: Any
    trigger: Any
    effective_host: str
    effective_port: str

    @property
    def port(self) -> int:
        return int(self.effective_port)

    @property
    def url(self) -> str:
        host = f"[{self.effective_host}]" if ":" in self.effective_host else self.effective_host
        return f"http://{host}:{self.port}"

    def handle_accept(self) -> None:
        super().handle_accept()
        if len(self.active_channels) > MAX_CONNECTIONS and (waiting := self._waiting_for_clients()):
            min(waiting, key=lambda connection: connection.waiting_since).cut()

    def maintenance(self, now: float) -> None:
        for connection in self._waiting_for_clients():
            if time.monotonic() - connection.waiting_since > REQUEST_SECONDS:
                connection.cut()

    def _waiting_for_clients(self) -> list[_Connection]:
        return [each for each in self.active_channels.values() if not each.requests and not each.is_cut]


@contextmanager
def running_server(
    application: WSGIApplication, address: str, port: int, max_body_bytes: int
) -> Iterator[WebServer]:
    try:
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        listener = socket.create_server((address, port), family=family)
    except OSError as error:
        raise WhyredError(f"cannot listen on {address}, port {port}: {error.strerror}") from None
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever two requests meet
    sockets: dict[int, Any] = {}
    server = WebServer(
        application,
        sockets,
        _sock=listener,
        bind_socket=False,
        sockinfo=(listener.family, listener.type, listener.proto, listener.getsockname()),
        ident="whyred",
        threads=_THREADS,
        connection_limit=MAX_CONNECTIONS + 2 * _THREADS,
        cleanup_interval=1,
        max_request_body_size=max_body_bytes + 1,  # waitress refuses this size itself
        clear_untrusted_proxy_headers=False,  # the dashboard asks X-Forwarded-Proto whether it is behind TLS
    )
    loop = threading.Thread(target=server.run, daemon=True)
    loop.start()
    try:
        yield server
    finally:
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(lambda: wasyncore.close_all(sockets))
        loop.join()
