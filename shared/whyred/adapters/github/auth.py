"""The two ways to sign in to GitHub: a token, or an App that mints one for each installation."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from whyred.adapters.github.transport import Caller, Transport
from whyred.errors import BadInput
from whyred.ports.refusals import NotFound

RENEW_BEFORE_EXPIRY = timedelta(minutes=5)
JWT_BACKDATE = timedelta(seconds=60)
JWT_LIFETIME = timedelta(minutes=9)  # GitHub allows 10, by its own clock
JWT_REUSE = timedelta(minutes=5)


class TokenAuth:
    """A personal or workflow token. With none, only public data can be read."""

    def __init__(self, token: str | None) -> None:
        token = (token or "").strip() or None
        if token and not (token.isascii() and token.isprintable()):
            raise BadInput("The GitHub token holds a line break or another character that no token has")
        self._caller = Caller(token=lambda: token, account=lambda: "token")

    def for_repository(self, transport: Transport, full_name: str, installation_id: int | None) -> Caller:
        return self._caller

    def for_installation(self, transport: Transport, installation_id: int) -> Caller:
        return self._caller

    def for_app(self, transport: Transport) -> Caller:
        raise BadInput("This needs a GitHub App's id and private key, not a token")


class AppAuth:
    def __init__(self, app_id: int | str, private_key: str) -> None:
        self._app_id = str(app_id)
        # Keys kept in one-line secrets often have their line breaks spelled out.
        self._private_key = private_key.replace("\\n", "\n")
        self._jwt: tuple[str, datetime] | None = None
        self._tokens: dict[int, tuple[str, datetime]] = {}
        self._installations: dict[str, int] = {}

    def for_repository(self, transport: Transport, full_name: str, installation_id: int | None) -> Caller:
        if installation_id is not None:
            return self.for_installation(transport, installation_id)
        key = full_name.lower()

        def installation() -> int:
            if key not in self._installations:
                try:
                    found = transport.call(self.for_app(transport), "GET", f"/repos/{full_name}/installation")
                except NotFound as error:
                    raise NotFound(f"The GitHub App is not installed on {full_name}") from error
                self._installations[key] = found["id"]
            return self._installations[key]

        def token() -> str:
            try:
                return self._token(transport, installation())
            except NotFound:
                if self._installations.pop(key, None) is None:
                    raise
                return self._token(transport, installation())  # reinstalled, under a new id

        return Caller(token, lambda: f"installation {installation()}", lambda: self._forget(installation()))

    def for_installation(self, transport: Transport, installation_id: int) -> Caller:
        return Caller(
            token=lambda: self._token(transport, installation_id),
            account=lambda: f"installation {installation_id}",
            renew=lambda: self._forget(installation_id),
        )

    def for_app(self, transport: Transport) -> Caller:
        return Caller(token=lambda: self._signed(transport.clock()), account=lambda: "app")

    def _token(self, transport: Transport, installation_id: int) -> str:
        held = self._tokens.get(installation_id)
        if held is None or transport.clock() >= held[1] - RENEW_BEFORE_EXPIRY:
            path = f"/app/installations/{installation_id}/access_tokens"
            minted = transport.call(self.for_app(transport), "POST", path)
            held = self._tokens[installation_id] = (
                minted["token"],
                datetime.fromisoformat(minted["expires_at"]),
            )
        return held[0]

    def _forget(self, installation_id: int) -> None:
        self._tokens.pop(installation_id, None)

    @cached_property
    def _signing_key(self) -> Any:
        """Checking a key takes 40 ms, which PyJWT would spend on every signature."""
        from jwt.algorithms import RSAAlgorithm

        return RSAAlgorithm(RSAAlgorithm.SHA256).prepare_key(self._private_key)

    def _signed(self, now: datetime) -> str:
        if self._jwt is None or not self._jwt[1] <= now < self._jwt[1] + JWT_REUSE:
            import jwt  # 120 ms that token users and cached installations never pay

            claims = {"iss": self._app_id, "iat": now - JWT_BACKDATE, "exp": now + JWT_LIFETIME}
            try:
                self._jwt = jwt.encode(claims, self._signing_key, algorithm="RS256"), now
            except (jwt.PyJWTError, ValueError, TypeError, AttributeError) as error:
                raise BadInput(
                    "The GitHub App's private key is not an RSA private key in PEM form"
                ) from error
        return self._jwt[0]


Auth = TokenAuth | AppAuth


def is_app(secret: Mapping[str, str]) -> bool:
    return bool(secret.get("app_id") and secret.get("private_key"))


def auth_of(secret: Mapping[str, str]) -> Auth | None:
    """From the GitHub secret. An App wins over a token."""
    if is_app(secret):
        return AppAuth(secret["app_id"], secret["private_key"])
    return TokenAuth(secret["token"]) if secret.get("token") else None
