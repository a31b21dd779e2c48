"""A stand-in for GitHub with a client on it, and a clock that a test moves."""

from contextlib import contextmanager
from types import SimpleNamespace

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
