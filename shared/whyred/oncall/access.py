"""Who may use the dashboard and the API: sign-in links, sessions, forms and API tokens.

Links and sessions are signed, not stored, so replacing the session key ends them all at once. Only a session
that was signed out is stored, until it would have expired.
"""

import base64
import hashlib
import hmac
import re
import secrets
from datetime import datetime, timedelta
from enum import StrEnum

from whyred.clock import Clock
from whyred.errors import BadInput, WhyredError
from whyred.model.base import Model
from whyred.ports.storage import SecretName, Secrets, Table
from whyred.store import registry
from whyred.store.partitions import open_partition

LINK_LIFETIME = timedelta(minutes=10)
SESSION_LIFETIME = timedelta(hours=12)
SIGN_IN_PATH = "/sign-in"

_MAX_USER = 100
_PASS = re.compile(
    r"(?P<claim>v[12]\.(?P<user>[\w-]{0,600})\.(?P<expires>\d{1,12})(?:\.[0-9a-f]{16})?)\.(?P<seal>[\w-]{43})",
    re.A,
)
_TOKEN_NAME = r"[a-z0-9][a-z0-9-]{0,39}"
_TOKEN = re.compile(rf"whyred_(?P<name>{_TOKEN_NAME})_[0-9a-f]{{48}}")


class NoSessionKey(WhyredError):
    def __init__(self) -> None:
        super().__init__("the api secret has no session_key, so nobody can sign in: see `whyred secrets`")


def session_key(store: Secrets, *, fresh: bool = False) -> str:
    if key := store.get(SecretName.API, fresh=fresh).get("session_key"):
        return key
    raise NoSessionKey


def sign_in_link(base_url: str, session_key: str, user: str, now: datetime) -> str:
    ticket = _issue("link", session_key, user, now + LINK_LIFETIME)
    return f"{base_url.rstrip('/')}{SIGN_IN_PATH}?ticket={ticket}"


def user_of_ticket(ticket: str, session_key: str, now: datetime) -> str | None:
    """Return who the link was made for, or None if it is forged or has expired."""
    return _verify("link", session_key, ticket, now)


def start_session(session_key: str, user: str, now: datetime) -> str:
    return _issue("session", session_key, user, now + SESSION_LIFETIME)


def user_of_session(session: str, session_key: str, now: datetime) -> str | None:
    return _verify("session", session_key, session, now)


def form_token(session: str, session_key: str) -> str:
    """Return what a form must send back. Another site cannot know it, so it cannot forge the form (CSRF)."""
    return _seal("form", session_key, session)


class EndedSession(Model):
    """Only its key matters."""


class EndedSessions:
    def __init__(self, table: Table, clock: Clock) -> None:
        self._stored = open_partition(table, clock, registry.ENDED_SESSIONS, EndedSession)

    def add(self, session: str) -> None:
        self._stored.put(_digest(session), EndedSession())

    def __contains__(self, session: str) -> bool:
        return self._stored.get(_digest(session)) is not None


def _issue(purpose: str, key: str, user: str, expires: datetime) -> str:
    name = _encoded(user[:_MAX_USER].encode(errors="replace"))
    # The random part, new in version 2, tells apart two sessions that one person starts in the same second.
    claim = f"v2.{name}.{int(expires.timestamp())}.{secrets.token_hex(8)}"
    return f"{claim}.{_seal(purpose, key, claim)}"


def _verify(purpose: str, key: str, signed: str, now: datetime) -> str | None:
    parts = _PASS.fullmatch(signed)
    if not parts or not hmac.compare_digest(parts["seal"], _seal(purpose, key, parts["claim"])):
        return None
    if now.timestamp() >= int(parts["expires"]):
        return None
    return base64.urlsafe_b64decode(parts["user"] + "==").decode()


def _seal(purpose: str, key: str, claim: str) -> str:
    """The purpose is sealed too, so that a session cannot be renewed by offering it as a link."""
    if not key:
        raise NoSessionKey
    return _encoded(hmac.digest(key.encode(), f"{purpose}:{claim}".encode(), "sha256"))


def _encoded(raw: bytes) -> str:
    return base64.urlsafe_b64encode(raw).rstrip(b"=").decode()


class TokenScope(StrEnum):
    ACT = "act"  # the whole JSON API, actions and corrections too
    READ = "read"  # every question of the JSON API
    QUARANTINE = "quarantine"  # only the quarantine list: every CI job can see such a token


class ApiToken(Model):
    name: str
    scope: TokenScope
    digest: str  # SHA-256; 192 random bits need no slow hash
    created_by: str
    created_at: datetime
    expires_at: datetime | None = None

    def has_expired(self, now: datetime) -> bool:
        return self.expires_at is not None and self.expires_at <= now


class Tokens:
    """The partition `tokens`, by name. A token carries its name, so checking it takes one read."""

    def __init__(self, table: Table, clock: Clock) -> None:
        self._stored, self._clock = open_partition(table, clock, registry.TOKENS, ApiToken), clock

    def create(self, name: str, scope: TokenScope, *, by: str, lifetime: timedelta | None = None) -> str:
        """Return the token. Only its hash is stored, so it cannot be shown again."""
        name = name.lower()
        if not re.fullmatch(_TOKEN_NAME, name):
            raise BadInput(f"a token's name is 1 to 40 letters, digits and hyphens, not {name[:60]!r}")
        token = f"whyred_{name}_{secrets.token_hex(24)}"
        now = self._clock()
        expires_at = now + lifetime if lifetime else None
        record = ApiToken(
            name=name,
            scope=scope,
            digest=_digest(token),
            created_by=by,
            created_at=now,
            expires_at=expires_at,
        )
        if not self._stored.create(name, record):
            raise WhyredError(f"there is already a token named {name!r}: revoke it or choose another name")
        return token

    def all(self) -> list[ApiToken]:
        return self._stored.query()

    def revoke(self, name: str) -> None:
        names = [token.name for token in self.all()]
        if name.lower() not in names:
            known = f"the tokens are {', '.join(names)}" if names else "there are no tokens"
            raise WhyredError(f"no token is named {name[:60]!r}; {known}")
        self._stored.delete(name.lower())

    def check(self, token: str) -> ApiToken | None:
        parts = _TOKEN.fullmatch(token)
        record = self._stored.get(parts["name"]) if parts else None
        if record is None or record.has_expired(self._clock()):
            return None
        return record if hmac.compare_digest(record.digest, _digest(token)) else None


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
