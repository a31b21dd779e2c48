"""Serves the dashboard on this machine, and brings a browser to it."""

import os
import secrets
import signal
import sys
import threading
import time
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import click

from whyred.oncall import access
from whyred.ports.storage import QueueName, SecretName
from whyred.wording import duration
from whyred_cli.asking import login_name
from whyred_cli.host.http import serve_dashboard
from whyred_cli.host.services import LocalServices, SettableClock
from whyred_cli.target import catch_up
from whyred_functions.api.message_preview import Preview, PreviewedPost, Thread

if TYPE_CHECKING:
    from whyred_cli.replay import Replay

_LOOK_FOR_WORK_SECONDS = 0.5
_AS_GOOD_AS_FOR_EVER = timedelta(days=365)


def open_dashboard(session: "Replay", *, port: int = 0, browser: bool = True) -> None:
    """Serve a finished replay, with the Slack messages that it sent, until the user stops it."""

    def play_on() -> None:
        """The stand-ins are still running, so what a form does also shows in the Slack tab."""
        if _has_work_due(session.services, QueueName.TRACK, QueueName.NOTIFY):
            session.run_for(minutes=1)
            keep_slack_messages(session)

    keep_slack_messages(session)
    serve_until_stopped(session.services, port=port, browser=browser, do_queued_work=play_on)


def keep_slack_messages(session: "Replay") -> None:
    writes = [write for write in session.slack.writes if write["method"] != "chat.update"]
    posted = [write["body"] for write in writes if not write["body"].get("thread_ts")]
    threads = [
        Thread(
            channel=message["channel_name"],
            first=_post({"at": message["at"], **first}),
            edits=message["edits"],
            edited=_post(message) if message["edits"] else None,
            replies=tuple(map(_post, message["replies"])),
        )
        for message, first in zip(session.slack.messages, posted, strict=True)
    ]
    Preview(session.services.table, session.services.clock).keep(threads)


def serve_until_stopped(
    services: LocalServices,
    *,
    port: int = 0,
    browser: bool = True,
    do_queued_work: Callable[[], None] | None = None,
) -> None:
    # A replay's clock moves only when a form is sent, so its links end with this key and not with time.
    key = secrets.token_hex(32)
    services.secrets[SecretName.API] = {"session_key": key}
    is_replay = isinstance(services.clock, SettableClock)
    lifetime = "while this runs" if is_replay else f"for {duration(access.LINK_LIFETIME)}"
    issued_at = services.clock() + (_AS_GOOD_AS_FOR_EVER if is_replay else timedelta(0))
    # Either ends it in order, so that a replay's temporary store is removed. A script's background job
    # starts with SIGINT ignored.
    before = {
        number: signal.signal(number, signal.default_int_handler)
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        with serve_dashboard(services, port) as server, suppress(KeyboardInterrupt):
            click.echo(
                f"The dashboard is served until you press Ctrl-C. This link signs in {lifetime}:", err=True
            )
            show_link(access.sign_in_link(server.url, key, user_name(), issued_at), browser=browser)
            while True:
                time.sleep(_LOOK_FOR_WORK_SECONDS)
                if do_queued_work:
                    do_queued_work()
                else:
                    derive_what_was_asked(services)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def derive_what_was_asked(services: LocalServices) -> None:
    """A form such as Close leaves work for `track`, and no host is running to do it."""
    if _has_work_due(services, QueueName.TRACK):
        catch_up(services)


def _has_work_due(services: LocalServices, *queues: QueueName) -> bool:
    return any(
        queue in queues and due <= services.clock() for queue, due in services.queue.next_due().items()
    )


def show_link(link: str, *, browser: bool) -> None:
    click.echo(link)
    if browser and _has_screen():
        # With some browsers, opening returns only when the window is closed.
        opening = threading.Thread(target=webbrowser.open, args=(link,), daemon=True)
        opening.start()
        opening.join(timeout=3)


def user_name() -> str:
    """The name under which this person acts on the dashboard."""
    return os.environ.get("WHYRED_USER") or login_name() or "someone"


def _has_screen() -> bool:
    """Without one, Python would start a text browser in this terminal."""
    told = any(os.environ.get(name) for name in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"))
    return told or sys.platform in ("darwin", "win32")


def _post(message: dict[str, Any]) -> PreviewedPost:
    return PreviewedPost(
        at=message["at"],
        text=message.get("text") or "",
        blocks=tuple(message.get("blocks") or ()),
        broadcast=bool(message.get("reply_broadcast")),
    )
