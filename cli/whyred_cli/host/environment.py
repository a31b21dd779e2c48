"""The secrets of `whyred serve`, from environment variables."""

from collections.abc import Mapping
from pathlib import Path

from whyred.errors import BadInput
from whyred.logs.decoding import encoding_of
from whyred.ports.storage import SecretName

_MAX_KEY_BYTES = 64 * 1024
_VARIABLES = {
    SecretName.WEBHOOK: {"current": "WHYRED_WEBHOOK_SECRET", "previous": "WHYRED_PREVIOUS_WEBHOOK_SECRET"},
    SecretName.GITHUB: {"token": "GITHUB_TOKEN"},
    SecretName.SLACK: {"bot_token": "SLACK_BOT_TOKEN", "webhook_url": "SLACK_WEBHOOK_URL"},
    SecretName.API: {"slack_signing_secret": "SLACK_SIGNING_SECRET"},
}
_CHANNEL_PREFIX = "WHYRED_CHANNEL_"
_APP_ID, _KEY_FILE = "WHYRED_GITHUB_APP_ID", "WHYRED_GITHUB_PRIVATE_KEY_FILE"


def secrets_from(environment: Mapping[str, str]) -> dict[SecretName, dict[str, str]]:
    """Read the secrets. Raise `BadInput` if one that the pipeline needs is missing or wrong."""
    given = {name: value.strip() for name, value in environment.items() if value.strip()}
    secrets = {
        secret: {key: given[variable] for key, variable in variables.items() if variable in given}
        for secret, variables in _VARIABLES.items()
    }
    secrets[SecretName.CHANNELS] = {
        _destination(name): value for name, value in given.items() if name.startswith(_CHANNEL_PREFIX)
    }
    if _APP_ID in given or _KEY_FILE in given:
        if _APP_ID not in given or _KEY_FILE not in given:
            raise BadInput(f"a GitHub App needs both {_APP_ID} and {_KEY_FILE}")
        secrets[SecretName.GITHUB] = {"app_id": given[_APP_ID], "private_key": _read_key(given[_KEY_FILE])}
    missing = []
    if "current" not in secrets[SecretName.WEBHOOK]:
        missing.append("set WHYRED_WEBHOOK_SECRET to the secret that GitHub signs its webhooks with")
    if not secrets[SecretName.GITHUB]:
        missing.append(f"set GITHUB_TOKEN, or {_APP_ID} and {_KEY_FILE}, so that logs can be fetched")
    if missing:
        raise BadInput("; ".join(missing))
    return secrets


def _destination(variable: str) -> str:
    """`WHYRED_CHANNEL_PAGERDUTY_ON_CALL` holds the secret of `pagerduty:on-call`."""
    return variable.removeprefix(_CHANNEL_PREFIX).lower().replace("_", ":", 1).replace("_", "-")


def _read_key(path: str) -> str:
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    if "PRIVATE KEY" in path:
        raise BadInput(f"{_KEY_FILE} takes the path of the key's file, not the key")
    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(_MAX_KEY_BYTES)
        text = data.decode(encoding_of(data))
        load_pem_private_key(text.encode(), password=None)
    except OSError as error:
        raise BadInput(f"cannot read {path} ({_KEY_FILE}): {error.strerror}") from None
    except (ValueError, TypeError):
        raise BadInput(f"{path} ({_KEY_FILE}) is not a private key in PEM form") from None
    return text
