"""Addresses on github.com, Enterprise servers and data residency hosts."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from whyred.errors import BadInput

PUBLIC_API = "https://api.github.com"
PUBLIC_WEB = "https://github.com"

_NAME = r"(?!\.+/)[\w.-]{1,100}/(?!\.+(?:/|$))[\w.-]{1,100}"
_PATH = re.compile(rf"/(?P<repository>{_NAME})(?P<rest>/.*)?", re.ASCII)
_NUMBER = "[0-9]{1,19}"
_SHA = "(?P<sha>[0-9a-f]{7,64})"
_SUBJECTS = [
    re.compile(f"{pattern}(?:/.*)?", re.IGNORECASE)
    for pattern in (
        f"/actions/runs/(?P<run_id>{_NUMBER})(?:/attempts/(?P<attempt>{_NUMBER}))?(?:/job/(?P<job_id>{_NUMBER}))?",
        f"/(?:runs|actions/jobs|check-runs)/(?P<job_id>{_NUMBER})",
        f"/commits?/{_SHA}",
        f"/pulls?/(?P<pull>{_NUMBER})(?:/(?:commits|changes)/{_SHA})?",
    )
]


@dataclass(frozen=True)
class Address:
    """What a pasted address points at. With only `repository` set, it is the repository itself."""

    api_url: str
    repository: str
    run_id: int | None = None
    attempt: int | None = None
    job_id: int | None = None
    sha: str | None = None
    pull: int | None = None


def api_url_of(host_or_url: str) -> str:
    """The API's base address for a host name, a web address or an API address."""
    scheme, host = _site(host_or_url)
    if host == "github.com" or host.endswith(".ghe.com"):
        return f"https://api.{host}"
    return f"{scheme}://{host}/api/v3"


def web_url_of(host_or_url: str) -> str:
    """The site's base address for a host name, a web address or an API address."""
    return "://".join(_site(host_or_url))


def check_repository_name(full_name: str) -> None:
    if not re.fullmatch(_NAME, full_name, re.ASCII):
        raise BadInput(f"A repository is named OWNER/REPO, not {full_name[:200]!r}")


def parse_address(text: str) -> Address | None:
    """Reads a web, API or clone address. None if the text is no address of anything in a repository."""
    text = re.sub(r"^(?:ssh://)?git@([^:/]+)[:/]", r"https://\1/", text.strip().strip("<>"))
    if text.lower().startswith(("github.com/", "www.github.com/")):
        text = f"https://{text}"
    try:
        parts = urlsplit(text)
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return None
    prefix = "/repos" if parts.hostname.startswith("api.") else "/api/v3/repos"
    if not (found := _PATH.fullmatch(parts.path.removeprefix(prefix))):
        return None
    subject = next(filter(None, (pattern.fullmatch(found["rest"] or "") for pattern in _SUBJECTS)), None)
    fields = {key: value for key, value in subject.groupdict().items() if value} if subject else {}
    if "pull" in fields and (checked := re.search(f"check_run_id=({_NUMBER})", parts.query)):
        fields["job_id"] = checked[1]
    sha = fields.pop("sha", "").lower() or None
    numbers = {key: int(value) for key, value in fields.items()}
    return Address(api_url_of(text), found["repository"].removesuffix(".git"), sha=sha, **numbers)


def _site(host_or_url: str) -> tuple[str, str]:
    parts = urlsplit(host_or_url if "://" in host_or_url else f"https://{host_or_url}")
    host = parts.netloc.rpartition("@")[2].lower()
    if parts.scheme == "https":
        host = host.removesuffix(":443")
    if host in ("github.com", "www.github.com", "api.github.com"):
        return "https", "github.com"
    return ("https", host.removeprefix("api.")) if host.endswith(".ghe.com") else (parts.scheme, host)
