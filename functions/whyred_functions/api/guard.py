"""Signing in and out, and who is calling."""

import hmac
import ipaddress
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from http import HTTPStatus
from urllib.parse import quote, unquote

from whyred.errors import HttpRefusal
from whyred.oncall import access
from whyred.oncall.verbs import Parameters
from whyred.ports.services import Services
from whyred_functions.api.exchange import FORM_TOKEN_FIELD, Request, Response, redirect
from whyred_functions.api.links import is_own_page
from whyred_functions.api.routing import Call, Needs, Routes, Visitor

ROUTES = Routes()

_HOST = re.compile(r"\[?(?P<name>.*?)\]?(?::(?P<port>\d{1,5}))?")
_SCOPES = {
    Needs.ANY_TOKEN: tuple(access.TokenScope),
    Needs.READER: (access.TokenScope.READ, access.TokenScope.ACT),
    Needs.ACTOR: (access.TokenScope.ACT,),
}


def admit(request: Request, needs: Needs, services: Services) -> Visitor:
    """Return who is calling, or refuse them. On a route that is open, the visitor has no name."""
    if needs in (Needs.NOTHING, Needs.TICKET):
        return Visitor()
    if needs in _SCOPES and "authorization" in request.headers:
        return _token_holder(request.headers["authorization"], needs, services)
    session = request.cookies.get(_cookie_name(request, "session"))
    visitor = _session_holder(session, services) if session and needs is not Needs.ACTOR else None
    if visitor is None and needs in _SCOPES:
        raise _no_token("send an API token as `Authorization: Bearer <token>`")
    if visitor is None:
        raise HttpRefusal(
            HTTPStatus.UNAUTHORIZED, "Your session has ended." if session else "This dashboard is private."
        )
    if needs is Needs.FORM:
        sent = request.form.get(FORM_TOKEN_FIELD, "")
        if not hmac.compare_digest(sent.encode(), visitor.form_token.encode()):
            raise HttpRefusal(
                HTTPStatus.FORBIDDEN,
                "Nothing was done: the form is not from your present session. Reload its page and try again.",
            )
    return visitor


def remember_page(request: Request) -> list[str]:
    """Return the cookies that bring a caller back to the page they were refused, once they have signed in."""
    page = request.path + (f"?{request.query_string}" if request.query_string else "")
    if request.method != "GET" or not is_own_page(page):
        return []
    return [_cookie(request, "return", quote(page, safe=""), access.LINK_LIFETIME)]


class SigningIn(Parameters):
    ticket: str = ""


@ROUTES.add(access.SIGN_IN_PATH, Needs.TICKET)
def sign_in(call: Call, asked: SigningIn) -> Response:
    request, services = call.request, call.services
    user = _verified(access.user_of_ticket, asked.ticket, services) if asked.ticket else None
    if user is None:
        raise HttpRefusal(HTTPStatus.UNAUTHORIZED, "This sign-in link has expired or is not complete.")
    session = access.start_session(access.session_key(services.secrets), user, services.clock())
    page = unquote(request.cookies.get(_cookie_name(request, "return"), ""))
    cookies = [_cookie(request, "session", session, access.SESSION_LIFETIME), _forget(request, "return")]
    return redirect(page if is_own_page(page) else "/", cookies)


@ROUTES.add("/sign-out", method="POST")
def sign_out(call: Call, asked: Parameters) -> Response:
    request, services = call.request, call.services
    access.EndedSessions(services.table, services.clock).add(
        request.cookies[_cookie_name(request, "session")]
    )
    return redirect("/", [_forget(request, "session")])


def _session_holder(session: str, services: Services) -> Visitor | None:
    user = _verified(access.user_of_session, session, services)
    if user is None or session in access.EndedSessions(services.table, services.clock):
        return None
    return Visitor(user, access.form_token(session, access.session_key(services.secrets)))


def _token_holder(authorization: str, needs: Needs, services: Services) -> Visitor:
    scheme, _, offered = authorization.strip().partition(" ")
    tokens = access.Tokens(services.table, services.clock)
    token = tokens.check(offered.strip()) if scheme.lower() == "bearer" else None
    if token is None:
        raise _no_token("this API token is unknown, has expired or was revoked")
    if token.scope not in _SCOPES[needs]:
        may = "only read" if token.scope is access.TokenScope.READ else "read only the quarantine list"
        raise HttpRefusal(HTTPStatus.FORBIDDEN, f"the token {token.name!r} may {may}")
    return Visitor(f"token {token.name}")


def _no_token(text: str) -> HttpRefusal:
    return HttpRefusal(HTTPStatus.UNAUTHORIZED, text, {"www-authenticate": "Bearer"})


def _verified(
    check: Callable[[str, str, datetime], str | None], signed: str, services: Services
) -> str | None:
    """Try again past the cache of secrets, for a key that was only just set or replaced."""
    now = services.clock()
    try:
        if user := check(signed, access.session_key(services.secrets), now):
            return user
    except access.NoSessionKey:
        pass
    return check(signed, access.session_key(services.secrets, fresh=True), now)


def _plain_loopback_port(request: Request) -> str | None:
    """Return the port if the browser is on this machine and speaks plain HTTP, where `Secure` fails."""
    host = _HOST.fullmatch(request.headers.get("host", "").lower())
    if host is None or request.headers.get("x-forwarded-proto") == "https":
        return None
    try:
        is_loopback = host["name"] == "localhost" or ipaddress.ip_address(host["name"]).is_loopback
    except ValueError:
        return None
    return (host["port"] or "80") if is_loopback else None


def _cookie_name(request: Request, name: str) -> str:
    # Browsers share cookies between ports, and two dashboards may be open on one laptop.
    port = _plain_loopback_port(request)
    return f"whyred-{name}-{port}" if port else f"__Host-whyred-{name}"


def _cookie(request: Request, name: str, value: str, lifetime: timedelta) -> str:
    # Lax, not Strict: a link in Slack must open its incident.
    attributes = f"Max-Age={int(lifetime.total_seconds())}; Path=/; HttpOnly; SameSite=Lax"
    secure = "" if _plain_loopback_port(request) else "; Secure"
    return f"{_cookie_name(request, name)}={value}; {attributes}{secure}"


def _forget(request: Request, name: str) -> str:
    return _cookie(request, name, "", timedelta(0))
