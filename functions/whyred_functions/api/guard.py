"""Signing in and out, and who is calling."""

import ipaddress
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from http import HTTPStatus
from urllib.parse import quote, unquote

from whyred.oncall import access
from whyred_functions.api.exchange import Refusal, Request, Response, redirect
from whyred_functions.api.routing import Call, Needs, Parameters, Routes
from whyred_functions.runtime.services import Services

ROUTES = Routes()

_HOST = re.compile(r"\[?(?P<name>.*?)\]?(?::(?P<port>\d{1,5}))?")
# Only a repository's pages can be returned to, which rules out every other site.
_OWN_PAGE = re.compile(r"/r(?:/[\w.~%-]{1,200}){2,6}/?(?:\?[\w.~%&=+-]{0,1000})?", re.A)


def admit(request: Request, needs: Needs, services: Services) -> str | None:
    """The caller's name, or None on a route that is open. Anyone else is refused."""
    if needs in (Needs.NOTHING, Needs.TICKET):
        return None
    if needs is not Needs.SESSION and "authorization" in request.headers:
        return _token_holder(request.headers["authorization"], needs, services)
    session = request.cookies.get(_cookie_name(request, "session"))
    if session and (user := _verified(access.user_of_session, session, services)):
        return user
    if needs is Needs.SESSION:
        ended = "Your session has ended." if session else "This dashboard is private."
        raise Refusal(HTTPStatus.UNAUTHORIZED, ended)
    raise _no_token("send an API token as `Authorization: Bearer <token>`")


def remember_page(request: Request) -> list[str]:
    """The cookies that bring a caller back to the page they were refused, once they have signed in."""
    page = request.path + (f"?{request.query_string}" if request.query_string else "")
    if not _OWN_PAGE.fullmatch(page):
        return []
    return [_cookie(request, "return", quote(page, safe=""), access.LINK_LIFETIME)]


class SigningIn(Parameters):
    ticket: str = ""


@ROUTES.add(access.SIGN_IN_PATH, Needs.TICKET)
def sign_in(call: Call, asked: SigningIn) -> Response:
    request, services = call.request, call.services
    user = _verified(access.user_of_ticket, asked.ticket, services) if asked.ticket else None
    if user is None:
        raise Refusal(HTTPStatus.UNAUTHORIZED, "This sign-in link has expired or is not complete.")
    session = access.start_session(access.session_key(services.secrets), user, services.clock())
    page = unquote(request.cookies.get(_cookie_name(request, "return"), ""))
    cookies = [_cookie(request, "session", session, access.SESSION_LIFETIME), _forget(request, "return")]
    return redirect(page if _OWN_PAGE.fullmatch(page) else "/", cookies)


@ROUTES.add("/sign-out", method="POST")
def sign_out(call: Call, asked: Parameters) -> Response:
    return redirect("/", [_forget(call.request, "session")])


def _token_holder(authorization: str, needs: Needs, services: Services) -> str:
    scheme, _, offered = authorization.strip().partition(" ")
    tokens = access.Tokens(services.table, services.clock)
    token = tokens.check(offered.strip()) if scheme.lower() == "bearer" else None
    if token is None:
        raise _no_token("this API token is unknown or was revoked")
    if token.scope is not access.TokenScope.READ and needs is not Needs.ANY_TOKEN:
        raise Refusal(HTTPStatus.FORBIDDEN, f"the token {token.name!r} may read only the quarantine list")
    return token.name


def _no_token(text: str) -> Refusal:
    return Refusal(HTTPStatus.UNAUTHORIZED, text, {"www-authenticate": "Bearer"})


def _verified(
    check: Callable[[str, str, datetime], str | None], signed: str, services: Services
) -> str | None:
    """Tries again past the cache of secrets, for a key that was only just set or replaced."""
    now = services.clock()
    try:
        if user := check(signed, access.session_key(services.secrets), now):
            return user
    except access.NoSessionKey:
        pass
    return check(signed, access.session_key(services.secrets, fresh=True), now)


def _plain_loopback_port(request: Request) -> str | None:
    """None unless the browser is on this machine and speaks plain HTTP, where `Secure` would not work."""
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
