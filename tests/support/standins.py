"""A stand-in for GitHub with a client on it, and a clock that a test moves."""

from contextlib import contextmanager
from types import SimpleNamespace

import urllib3

from whyred.adapters.github.auth import TokenAuth
from whyred.adapters.github.client import GitHub
from whyred_cli.host.services import SettableClock
from whyred_cli.recording import Recording
from whyred_cli.standins.github import GitHubStandIn


@contextmanager
def serve_github(history, folder, **options):
    """Writes the history unless the folder holds one. The clock starts at the history's present."""
    if not (folder / "deliveries.jsonl").exists():
        history.write(folder)
    clock = SettableClock(history.now)
    with GitHubStandIn(Recording.open(folder), clock, **options) as server:
        github = GitHub(server.url, TokenAuth(server.token), clock)
        yield SimpleNamespace(
            server=server, clock=clock, github=github, repository=github.repository(history.name)
        )
        github.close()


def call(served, path, method="GET", *, token=None, **body):
    """One plain HTTP request, to a whole address or to a path within acme/widgets."""
    url = path if path.startswith("http") else f"{served.server.url}/repos/acme/widgets{path}"
    headers = {"Authorization": f"Bearer {token or served.server.token}"}
    return urllib3.request(method, url, json=body or None, headers=headers, redirect=False, retries=False)
