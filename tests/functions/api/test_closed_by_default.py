"""Who gets in. The routes are enumerated, so a new one is covered without being named here."""

import hmac
import re
import secrets
from base64 import urlsafe_b64encode
from datetime import timedelta
from urllib.parse import quote

import pytest

from tests.support.dashboard import API, HOST, PAGES, Caller
from whyred.oncall.access import Tokens, TokenScope, sign_in_link
from whyred.ports.storage import SecretName
from whyred_functions.api.dispatch import ROUTES
from whyred_functions.api.routing import Needs

GUARDED = [route for route in ROUTES if route.path != "/assets/{file}"]
every_route = pytest.mark.parametrize("route", GUARDED, ids=lambda route: route.path)


ACTING = [route for route in ROUTES if route.needs in (Needs.FORM, Needs.ACTOR)]


def token_holder(services, scope, lifetime=None):
    token = Tokens(services.table, services.clock).create(
        secrets.token_hex(4), scope, by="dev-1", lifetime=lifetime
    )
    return Caller(services, token)


@every_route
def test_a_stranger_is_refused_and_learns_nothing(site, route):
    forger = Caller(site.services, token="whyred_ci_" + "0" * 48)
    forger.cookies["__Host-whyred-session"] = "v1.ZGV2.99999999999." + "A" * 43
    for caller in (Caller(site.services), forger):
        answer = caller.send(route.method, site.address_of(route))
        assert answer.status == 401
        assert "widgets" not in answer.text


@every_route
def test_a_token_opens_only_what_its_scope_names(site, route):
    reader, runner = (
        token_holder(site.services, scope) for scope in (TokenScope.READ, TokenScope.QUARANTINE)
    )
    statuses = [caller.send(route.method, site.address_of(route)).status for caller in (reader, runner)]
    is_list = (route.method, route.path.endswith("/quarantine")) == ("GET", True)
    expected = [200 if route.method == "GET" else 403, 200 if is_list else 403]
    assert statuses == (expected if route.path.startswith("/api/") else [401, 401])


@pytest.mark.parametrize("address", ["/nowhere", "/api/v2/repos", "/r/acme/other", f"{PAGES}/grid?commits=0"])
@pytest.mark.parametrize("method", ["GET", "HEAD", "POST", "DELETE"])
def test_a_stranger_cannot_tell_what_exists(site, method, address):
    assert Caller(site.services).send(method, address).status == 401


@pytest.mark.parametrize("name", ["..%2Fguard.py", "base.css", "..%2Ftemplates%2Fpage.html"])
def test_the_open_route_serves_only_the_style_sheet_and_icon(blank, name):
    assert Caller(blank).get("/assets/whyred.css").headers["content-type"].startswith("text/css")
    assert Caller(blank).get(f"/assets/{name}").status == 404


def test_a_revoked_token_stops_at_once(blank):
    caller, tokens = token_holder(blank, TokenScope.READ), Tokens(blank.table, blank.clock)
    assert caller.get("/api/v1/repos").status == 200
    tokens.revoke(tokens.all()[0].name)
    assert caller.get("/api/v1/repos").json == {
        "status": 401,
        "error": "this API token is unknown, has expired or was revoked",
    }


def test_every_route_that_changes_something_is_guarded_as_an_action():
    assert [route.path for route in ROUTES if route.method != "GET" and route not in ACTING] == ["/sign-out"]


@pytest.mark.parametrize("route", ACTING, ids=lambda route: route.path)
def test_a_session_alone_cannot_act(site, member, route):
    """Another site can make the browser send the cookie, but not the form's token."""
    other = Caller(site.services).signed_in()
    foreign = re.search(
        r'name="csrf" value="([^"]+)"', other.get(f"{PAGES}/incidents/{site.broken.id}").text
    )[1]
    before = member.get(f"{API}/incidents/{site.broken.id}").json
    bodies = (b"", b"csrf=", "csrf=é".encode(), f"csrf={foreign}".encode())
    statuses = {member.send("POST", site.address_of(route), body).status for body in bodies}
    assert statuses == {401 if route.needs is Needs.ACTOR else 403}
    assert member.get(f"{API}/incidents/{site.broken.id}").json == before


def test_a_token_stops_when_it_expires(blank):
    caller = token_holder(blank, TokenScope.READ, timedelta(days=1))
    blank.clock.advance(hours=23)
    assert caller.get("/api/v1/repos").status == 200
    blank.clock.advance(hours=1)
    assert caller.get("/api/v1/repos").status == 401


def test_signing_out_ends_that_session_for_a_copy_of_its_cookie_too_and_no_other(blank):
    caller, copy, elsewhere = Caller(blank).signed_in(), Caller(blank), Caller(blank).signed_in()
    copy.cookies = dict(caller.cookies)
    caller.send("POST", "/sign-out")
    assert (copy.get("/").status, elsewhere.get("/").status) == (401, 200)
    assert caller.signed_in().get("/").status == 200


def test_a_session_of_the_first_version_still_works(blank):
    claim = f"v1.ZGV2.{int(blank.clock().timestamp()) + 60}"
    seal = urlsafe_b64encode(hmac.digest(b"k" * 64, f"session:{claim}".encode(), "sha256")).rstrip(b"=")
    caller = Caller(blank)
    caller.cookies["__Host-whyred-session"] = f"{claim}.{seal.decode()}"
    assert "Signed in as dev" in caller.get("/").text


def test_a_session_ends_after_twelve_hours(blank):
    caller = Caller(blank).signed_in()
    blank.clock.advance(hours=11, minutes=59)
    assert caller.get("/").status == 200
    blank.clock.advance(minutes=1)
    assert "Your session has ended" in caller.get("/").text


def test_an_expired_link_starts_no_session(blank):
    link, caller = sign_in_link("", "k" * 64, "dev-1", blank.clock()), Caller(blank)
    blank.clock.advance(minutes=11)
    assert "expired" in caller.get(link).text
    assert caller.cookies == {}


def test_replacing_the_key_signs_everyone_out(blank):
    caller = Caller(blank).signed_in()
    blank.secrets[SecretName.API] = {"session_key": "n" * 64}
    assert caller.get("/").status == 401


def test_a_link_made_with_a_new_key_works_while_the_old_one_is_cached(blank, monkeypatch):
    def cached(_name, *, fresh=False):
        return {"session_key": ("n" if fresh else "k") * 64}

    monkeypatch.setattr(blank.secrets, "get", cached)
    assert Caller(blank).get(sign_in_link("", "n" * 64, "dev-1", blank.clock())).status == 303


@pytest.mark.parametrize("secret", [{}, {"session_key": ""}])
def test_a_missing_key_is_an_error_not_an_open_door(blank, secret):
    caller = Caller(blank).signed_in()
    blank.secrets[SecretName.API] = secret
    answer = caller.get("/")
    assert (answer.status, "no session_key" in answer.text) == (503, True)
    assert Caller(blank).get("/").status == 401


@pytest.mark.parametrize(
    ("host", "headers", "secure"),
    [
        (HOST, {}, True),
        ("localhost.example.com", {}, True),
        ("192.0.2.7:8080", {}, True),
        ("127.0.0.1:8080", {"x_forwarded_proto": "https"}, True),
        ("127.0.0.1:8080", {}, False),
        ("localhost", {}, False),
        ("[::1]:8080", {}, False),
    ],
)
def test_the_cookie_is_secure_except_on_plain_loopback(blank, host, headers, secure):
    link = sign_in_link("", "k" * 64, "dev-1", blank.clock())
    attributes = Caller(blank, host=host).get(link, **headers).raw["cookies"][0].split("; ")
    assert {"HttpOnly", "SameSite=Lax", "Path=/"} <= set(attributes)
    assert ("Secure" in attributes) == attributes[0].startswith("__Host-") == secure


def test_signing_in_returns_to_the_page_that_was_refused(site):
    caller, page = Caller(site.services), f"{PAGES}/grid?job=test+%281%29&failing=true"
    assert caller.get(page).status == 401
    assert caller.get(site.link()).headers["location"] == page
    assert caller.get(site.link()).headers["location"] == "/"


@pytest.mark.parametrize(
    "page", ["https://example.org", "//example.org", "/\\example.org", "/r/..//example.org", "/r/a/b\r\nx: y"]
)
def test_signing_in_never_leaves_the_site(site, page):
    caller = Caller(site.services)
    caller.cookies["__Host-whyred-return"] = quote(page, safe="")
    assert caller.get(f"{site.link()}&next={quote(page)}").headers["location"] == "/"


def test_signing_out_takes_a_post(member):
    assert member.get("/sign-out").status == 405
    assert member.get(f"{API}/status").status == 200
    member.send("POST", "/sign-out")
    assert member.get(f"{API}/status").status == 401


@every_route
def test_every_answer_forbids_scripts_framing_and_caching(site, member, route):
    for caller in (member, Caller(site.services)):
        headers = caller.send(route.method, site.address_of(route)).headers
        policy = headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert not any(word in policy for word in ("script-src", "unsafe", "*", "http"))
        assert (headers["cache-control"], headers["referrer-policy"]) == ("no-store", "no-referrer")


def test_slack_gets_in_by_its_signature_alone(blank):
    blank.secrets[SecretName.API] = {"slack_signing_secret": "s" * 32}
    body, stamp = b"command=%2Fwhyred&text=help&user_id=U123", str(int(blank.clock().timestamp()))
    signature = "v0=" + hmac.digest(b"s" * 32, f"v0:{stamp}:".encode() + body, "sha256").hex()
    headers = {"X_Slack_Request_Timestamp": stamp, "X_Slack_Signature": signature}
    assert "status" in Caller(blank).send("POST", "/slack", body, **headers).text
    assert Caller(blank).send("POST", "/slack", body + b"x", **headers).status == 401
    assert Caller(blank).send("POST", "/slack", body).status == 401
