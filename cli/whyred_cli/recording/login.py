"""Finds the user's GitHub token, and decides which hosts may be sent it."""

import os
import shutil
import subprocess
from urllib.parse import urlsplit

from whyred.adapters.github.auth import TokenAuth
from whyred.adapters.github.client import GitHub
from whyred.addresses import PUBLIC_API, PUBLIC_WEB, api_url_of, web_url_of
from whyred.clock import system_clock
from whyred.errors import BadInput

GH_TIMEOUT_SECONDS = 20


def sign_in(*, pasted: str | None = None, api_url: str | None = None) -> GitHub:
    """`api_url` is the user's own choice. `pasted` comes from a link, which anyone may have written."""
    try:
        chosen = _trusted_api(pasted, api_url)
    except ValueError as error:
        raise BadInput(f"GitHub's address is malformed: {error}") from error
    site = web_url_of(chosen)
    if (token := _token_for(site)) is None:
        raise BadInput(
            f"No token for {site}, which shows logs only to those signed in. "
            "Set GITHUB_TOKEN, or run `gh auth login`."
        )
    return GitHub(chosen, TokenAuth(token), system_clock)


def _trusted_api(pasted: str | None, api_url: str | None) -> str:
    host = os.environ.get("GH_HOST")
    configured = [api_url] if api_url else [os.environ.get("GITHUB_API_URL"), host and api_url_of(host)]
    trusted = [*filter(None, configured), PUBLIC_API]
    if pasted is None:
        return trusted[0]
    site = web_url_of(pasted)
    if found := next((api for api in trusted if web_url_of(api) == site), None):
        return found
    raise BadInput(
        f"{site} is not github.com, so it is not sent your token. "
        f"If it is your GitHub server, set GH_HOST={site.removeprefix('https://')}"
    )


def _token_for(site: str) -> str | None:
    names = ["GH_TOKEN", "GITHUB_TOKEN"]
    if site != PUBLIC_WEB:
        names = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", *names]
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), None) or _gh_login(site)


def _gh_login(site: str) -> str | None:
    if (gh := shutil.which("gh")) is None:
        return None
    command = [gh, "auth", "token", f"--hostname={urlsplit(site).netloc}"]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=GH_TIMEOUT_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.strip() or None
