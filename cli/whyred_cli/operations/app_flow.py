"""GitHub's manifest flow: a page on loopback posts the manifest, and the browser comes back with a code.

https://docs.github.com/apps/sharing-github-apps/registering-a-github-app-from-a-manifest
"""

import hmac
import json
import secrets
import threading
from collections.abc import Callable
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Empty, SimpleQueue
from typing import Any
from urllib.parse import parse_qs, quote, urlsplit

from whyred.errors import WhyredError
from whyred_cli.operations.manifests import Json

WAIT_SECONDS = 3600  # as long as GitHub's code lasts
_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>whyred setup</title>
<body style="font: 1rem/1.5 system-ui; max-width: 36rem; margin: 4rem auto"><h1>whyred setup</h1>{}"""


def new_app_url(web_url: str, organization: str | None) -> str:
    owner = f"/organizations/{quote(organization, safe='')}" if organization else ""
    return f"{web_url}{owner}/settings/apps/new"


def await_code(manifest: Json, form_url: str, port: int, show: Callable[[str], None]) -> str:
    """Serve GitHub's form on loopback, pass its address to `show`, and return the code that comes back."""
    state = secrets.token_urlsafe(24)
    codes: SimpleQueue[str] = SimpleQueue()

    class Pages(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            address = urlsplit(self.path)
            query = {key: values[0] for key, values in parse_qs(address.query).items()}
            # Any site can send a browser here; only this run's own address knows the state.
            if not hmac.compare_digest(query.get("state", "").encode(), state.encode()):
                self._answer(403, "<p>Open the address that <code>whyred setup</code> printed.</p>")
            elif address.path == "/created" and "code" in query:
                self._answer(200, "<p>GitHub created the App. Go back to the terminal.</p>")
                codes.put(query["code"])
            else:
                self._answer(200, _form(manifest | {"redirect_url": f"{home}/created"}, form_url, state))

        def _answer(self, status: int, content: str) -> None:
            body = _PAGE.format(content).encode()
            self.send_response(status)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            pass  # the request line holds the code

    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), Pages)
    except OSError as error:
        raise WhyredError(f"cannot listen on port {port}: {error.strerror}") from None
    home = f"http://127.0.0.1:{server.server_port}"
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            show(f"{home}/?state={state}")
            return codes.get(timeout=WAIT_SECONDS)
        except Empty:
            raise WhyredError("GitHub did not send the browser back within an hour") from None
        finally:
            server.shutdown()


def _form(manifest: Json, form_url: str, state: str) -> str:
    asked = "".join(f"<li>{name}: {level}</li>" for name, level in manifest["default_permissions"].items())
    return (
        f"<p>The App will ask for these permissions:</p><ul>{asked}</ul>"
        f'<form method="post" action="{escape(form_url)}?state={state}">'
        f'<input type="hidden" name="manifest" value="{escape(json.dumps(manifest))}">'
        "<button>Create the App on GitHub</button></form>"
    )
