"""Who may call, and how often."""

import math
import secrets
from collections import deque
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from whyred.clock import timestamp
from whyred_cli.standins.github.answers import ALWAYS, NEVER, ApiRefusal
from whyred_cli.standins.server import Json, StandInRequest

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey

APP_ID = 4242
HOUR, MINUTE = timedelta(hours=1), timedelta(minutes=1)
LONGEST_JWT_SECONDS = 600
SECONDARY_LIMIT = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."


class Credentials:
    def __init__(self) -> None:
        self.token = f"standin-{secrets.token_hex(16)}"
        self._tokens: dict[str, tuple[int | None, datetime]] = {self.token: (None, NEVER)}

    @cached_property
    def private_key(self) -> str:
        from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

        return self._key.private_bytes(
            Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()
        ).decode()

    @cached_property
    def _key(self) -> "RSAPrivateKey":
        from cryptography.hazmat.primitives.asymmetric.rsa import generate_private_key

        return generate_private_key(public_exponent=65537, key_size=2048)

    def installation_of(self, request: StandInRequest) -> int | None:
        """Return the installation whose token signs the request, or None for the personal token."""
        if not request.token:
            raise ApiRefusal(401, "Requires authentication")
        installation, expires = self._tokens.get(request.token, (None, ALWAYS))
        if request.now >= expires:
            raise ApiRefusal(401, "Bad credentials")
        return installation

    def check_app(self, request: StandInRequest) -> None:
        import jwt

        try:  # times are checked below, by the stand-in's clock
            key, token = self._key.public_key(), request.token or ""
            claims = jwt.decode(token, key, ["RS256"], {"verify_exp": False, "verify_iat": False})
        except jwt.PyJWTError as error:
            raise ApiRefusal(401, "A JSON web token could not be decoded") from error
        now = request.now.timestamp()
        if str(claims.get("iss")) != str(APP_ID):
            raise ApiRefusal(401, "'Issuer' claim ('iss') names no App")
        if not claims.get("iat", math.inf) <= now < claims.get("exp", 0) <= now + LONGEST_JWT_SECONDS:
            raise ApiRefusal(401, "The token is not valid now, or expires more than 10 minutes ahead")

    def mint(self, installation: int, now: datetime) -> Json:
        token = f"standin-{APP_ID}-{secrets.token_hex(32)}"
        self._tokens[token] = installation, now + HOUR
        return {"token": token, "expires_at": timestamp(now + HOUR), "repository_selection": "all"}

    def revoke_minted(self) -> None:
        self._tokens = {self.token: (None, NEVER)}


@dataclass
class Quota:
    """One token's or installation's rate limits. A limit of None is off."""

    calls_per_hour: int | None
    writes_per_minute: int | None
    writes_per_hour: int | None
    _used: int = 0
    _reset: datetime = ALWAYS
    _writes: deque[datetime] = field(default_factory=deque)

    def spend_call(self, now: datetime) -> dict[str, str]:
        """Count a call, and return the headers that state the primary rate limit."""
        if self.calls_per_hour is None:
            return {}
        if now >= self._reset:
            self._used, self._reset = 0, now.replace(microsecond=0) + HOUR
        allowed = self._used < self.calls_per_hour
        self._used += allowed
        headers = {
            "X-RateLimit-Limit": str(self.calls_per_hour),
            "X-RateLimit-Remaining": str(self.calls_per_hour - self._used),
            "X-RateLimit-Used": str(self._used),
            "X-RateLimit-Reset": str(int(self._reset.timestamp())),
        }
        if not allowed:
            raise ApiRefusal(403, "API rate limit exceeded", headers)
        return headers

    def spend_write(self, now: datetime) -> None:
        while self._writes and self._writes[0] <= now - HOUR:
            self._writes.popleft()
        for limit, window in ((self.writes_per_hour, HOUR), (self.writes_per_minute, MINUTE)):
            if limit and len(self._writes) >= limit and (lifts := self._writes[-limit] + window) > now:
                wait = math.ceil((lifts - now).total_seconds())
                raise ApiRefusal(403, SECONDARY_LIMIT, {"Retry-After": str(wait)})
        self._writes.append(now)
