"""Answers that the stand-in has no reason to give, from a server that says what it is told to."""

import io
import threading
from datetime import timedelta
from itertools import count

import pytest
import urllib3

from tests.support.history import START
from whyred.adapters.github import transport
from whyred.adapters.github.auth import TokenAuth
from whyred.adapters.github.client import GitHub
from whyred.errors import BadInput, TryLater
from whyred.ports.refusals import Gone, NotFound, RateLimited, Refused, TooSlow
from whyred_cli.host.services import SettableClock
from whyred_cli.standins.server import StandIn, StandInResponse, json_response


class Scripted(StandIn):
    def __init__(self):
        super().__init__(SettableClock(START), None, 0)
        self.script, self.seen = [], []

    def _answer(self, request):
        self.seen.append(request)
        step = self.script.pop(0)
        return step() if callable(step) else step

    def _is_write(self, request):
        return request.method != "GET"

    def _rate_limited(self, seconds):
        return StandInResponse(429)


@pytest.fixture
def server():
    with Scripted() as scripted:
        yield scripted


@pytest.fixture
def elsewhere():
    with Scripted() as scripted:
        yield scripted


@pytest.fixture
def repository(server):
    return GitHub(server.url, TokenAuth("secret"), server.clock).repository("acme/widgets")


def exhausted(seconds):
    reset = int((START + timedelta(seconds=seconds)).timestamp())
    return {"X-RateLimit-Limit": "5000", "X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(reset)}


@pytest.mark.parametrize(
    ("status", "error"),
    [
        (404, NotFound),
        (410, Gone),
        (401, Refused),
        (403, Refused),
        (422, Refused),
        (500, TryLater),
        (503, TryLater),
    ],
)
def test_each_status_has_its_error_with_githubs_words(server, repository, status, error):
    server.script = [
        json_response({"message": "Nope", "errors": [{"field": "title", "code": "missing"}]}, status)
    ]
    with pytest.raises(error, match=f"{status}: Nope; title missing") as raised:
        repository.info()
    assert type(raised.value) is error
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("status", "headers", "seconds"),
    [
        (403, exhausted(900), 900),
        (429, {"Retry-After": "7"} | exhausted(900), 7),
        (403, {}, 60),
        (429, {}, 60),
    ],
)
def test_no_call_is_made_until_a_rate_limit_lifts(server, repository, status, headers, seconds):
    server.script = [json_response({"message": "a secondary rate limit"}, status, headers), json_response({})]
    for expected, wait in ((seconds, seconds - 1), (1, 1)):
        with pytest.raises(RateLimited) as raised:
            repository.info()
        assert (raised.value.seconds, len(server.seen)) == (expected, 1)
        server.clock.advance(seconds=wait)
    assert repository.info() == {}


def test_a_limit_that_names_no_time_is_backed_off_from(server, repository):
    waits = []
    for _ in range(3):
        server.script = [StandInResponse(429)]
        with pytest.raises(RateLimited) as raised:
            repository.info()
        waits.append(raised.value.seconds)
        server.clock.advance(seconds=raised.value.seconds)
    assert waits == [60, 120, 240]


@pytest.mark.parametrize("header", ["Link", "Location"])
def test_the_token_is_not_taken_to_another_host(server, elsewhere, repository, header):
    link = json_response([], headers={"Link": f'<{elsewhere.url}/page2>; rel="next"'})
    server.script = [link if header == "Link" else StandInResponse(301, headers={"Location": elsewhere.url})]
    with pytest.raises(Refused, match="another host"):
        repository.comments(1)
    assert elsewhere.seen == []


def test_storage_gets_the_download_but_not_the_token(server, elsewhere, repository):
    server.script = [StandInResponse(302, headers={"Location": f"{elsewhere.url}/blob?sig=1"})]
    elsewhere.script = [StandInResponse(200, b"the log")]
    assert b"".join(repository.log(1)) == b"the log"
    assert (server.seen[0].token, elsewhere.seen[0].token) == ("secret", None)


@pytest.mark.parametrize(
    ("status", "error"), [(404, NotFound), (403, TryLater), (500, TryLater), (206, TryLater)]
)
def test_an_error_from_storage_is_raised_at_the_call(server, repository, status, error):
    server.script = [
        StandInResponse(302, headers={"Location": "/blob"}),
        StandInResponse(status, b"<Error/>"),
    ]
    with pytest.raises(error):
        repository.log(1)


def test_a_redirect_loop_ends(server, repository):
    server.script = [StandInResponse(301, headers={"Location": "/again"}) for _ in range(10)]
    with pytest.raises(Refused, match="keeps redirecting"):
        repository.info()


def test_a_page_that_is_not_json_is_transient(server, repository):
    server.script = [StandInResponse(200, b"<html>Down for maintenance</html>")]
    with pytest.raises(TryLater, match="not JSON"):
        repository.info()


def test_a_silent_server_times_out(server, repository, monkeypatch):
    monkeypatch.setattr(transport, "TIMEOUT", urllib3.Timeout(connect=5, read=0.05))
    released = threading.Event()
    server.script = [lambda: released.wait() and StandInResponse(200)]
    with pytest.raises(TryLater, match="Timeout"):
        repository.info()
    released.set()


def test_the_environments_proxy_is_used(server, elsewhere, monkeypatch):
    monkeypatch.setenv("http_proxy", elsewhere.url)
    monkeypatch.setenv("no_proxy", "")
    elsewhere.script = [json_response({"id": 1})]
    assert GitHub(server.url, TokenAuth("secret"), server.clock).repository("a/b").info() == {"id": 1}
    assert (elsewhere.seen[0].path, server.seen) == (f"{server.url}/repos/a/b", [])


def test_names_cannot_lead_to_another_route(server, repository):
    github = GitHub(server.url, TokenAuth("secret"), server.clock)
    for name in ("acme", "acme/..", "../widgets", "acme/widgets/issues", "acme/w?x"):
        with pytest.raises(BadInput, match="OWNER/REPO"):
            github.repository(name)
    with pytest.raises(NotFound):
        repository.branch_head("../../issues")
    assert server.seen == []


class Trickle(io.BytesIO):
    def read1(self, size=-1):
        return super().read1(1)


def trickling(monkeypatch, size, headers):
    """Return the chunks of a body that arrives at one byte a second."""
    monkeypatch.setattr(transport.time, "monotonic", count().__next__)
    response = urllib3.HTTPResponse(Trickle(b"." * size), headers, preload_content=False)
    return transport._chunks(response, "/log")


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [({}, transport.DOWNLOAD_SECONDS), ({"content-length": "100"}, transport.JUDGE_PACE_AFTER_SECONDS)],
)
def test_a_download_that_trickles_ends_once_it_cannot_meet_its_deadline(monkeypatch, headers, seconds):
    received = []
    with pytest.raises(TooSlow, match="30 s"):
        received.extend(trickling(monkeypatch, 100, headers))
    assert len(received) == seconds


def test_a_slow_download_that_will_meet_its_deadline_goes_on(monkeypatch):
    assert len(list(trickling(monkeypatch, 25, {"content-length": "25"}))) == 25
