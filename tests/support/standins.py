"""A stand-in for GitHub with a client on it, and a clock that a test moves."""

from contextlib import contextmanager
from datetime import timedelta
from types import SimpleNamespace

from tests.support.history import START
from whyred.github.auth import TokenAuth
from whyred.github.client import GitHub
from whyred_cli.recording import Recording
from whyred_cli.standins.github import GitHubStandIn


class MovableClock:
    def __init__(self, now=START):
        self.now = now

    def __call__(self):
        return self.now

    def sleep(self, seconds):
        self.now += timedelta(seconds=seconds)


@contextmanager
def serve_github(history, folder, **options):
    """Writes the history unless the folder holds one. The clock starts at the history's present."""
    if not (folder / "deliveries.jsonl").exists():
        history.write(folder)
    clock = MovableClock(history.now)
    with GitHubStandIn(Recording.open(folder), clock, **options) as server:
        github = GitHub(server.url, TokenAuth(server.token), clock)
        yield SimpleNamespace(
            server=server, clock=clock, github=github, repository=github.repository(history.name)
        )
        github.close()
