"""Reads an exported quarantine list, in whyred's form or PyTorch's, from a file or an address."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from whyred.errors import BadInput
from whyred.flakes.quarantine.platforms import SYSTEMS, canonical

VERSION = 1
MAX_BYTES = 16 << 20
TIMEOUT_SECONDS = 10
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True, slots=True)
class ListedTest:
    test: str
    url: str = ""
    platforms: tuple[str, ...] = ()  # none: all
    signatures: tuple[str, ...] = ()  # with no reasons either: every failure is excused
    reasons: tuple[str, ...] = ()
    suite: str = ""  # if this passes whole, so has the test


def is_address(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def shown_source(source: str) -> str:
    """Return the source without the parts of an address that can hold a credential."""
    if not is_address(source):
        return source
    scheme, _, rest = source.partition("://")
    host, slash, path = rest.partition("?")[0].partition("#")[0].partition("/")
    return f"{scheme}://{host.rpartition('@')[2]}{slash}{path}"


def fetch(source: str, token: str | None = None) -> bytes:
    data = _download(source, token) if is_address(source) else _read_file(source)
    if len(data) > MAX_BYTES:
        raise BadInput(f"it is larger than {MAX_BYTES >> 20} MB")
    return data


def parse_list(data: bytes) -> list[ListedTest]:
    """Read the whole list or refuse it: one that is half understood could excuse what it should not."""
    try:
        document = json.loads(data)  # finds UTF-16 and byte order marks by itself
    except (ValueError, RecursionError) as error:
        raise BadInput(f"it is not JSON: {error}") from None
    if not isinstance(document, dict):
        raise BadInput("it is not a JSON object")
    if isinstance(document.get("version", []), list):
        return [_pytorch_entry(test, value) for test, value in document.items()]
    if document["version"] != VERSION:
        raise BadInput(f"its version is {document['version']!r}, and this whyred reads {VERSION}: upgrade")
    if not isinstance(document.get("tests"), list):
        raise BadInput('it has no list called "tests"')
    return [_own_entry(value) for value in document["tests"]]


def for_this_platform(entries: Sequence[ListedTest], given: Sequence[str] = ()) -> list[ListedTest]:
    """`given` are platforms that the run counts as. Unless one is an operating system, this one counts."""
    names = {canonical(name) for option in given for name in option.split(",")}
    here = names if names & {*SYSTEMS} else {*names, canonical(sys.platform)}
    return [entry for entry in entries if not entry.platforms or here & {*entry.platforms}]


def _own_entry(value: object) -> ListedTest:
    if not isinstance(value, dict) or not isinstance(value.get("test"), str):
        raise BadInput('an entry of "tests" has no "test"')
    test = value["test"]
    platforms, signatures, reasons = (
        _strings(value.get(key, []), test) for key in ("platforms", "signatures", "reasons")
    )
    url, suite = (str(value.get(key) or "") for key in ("url", "suite"))
    return ListedTest(test, url, tuple(map(canonical, platforms)), signatures, reasons, suite)


def _pytorch_entry(test: str, value: object) -> ListedTest:
    if not isinstance(value, list) or len(value) != 3:
        raise BadInput(f"the entry {test[:100]!r} is not [issue number, address, platforms]")
    return ListedTest(test, str(value[1]), tuple(map(canonical, _strings(value[2], test))))


def _strings(value: object, test: str) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise BadInput(f"the entry {test[:100]!r} has something else where a list of texts belongs")
    return tuple(value)


def _read_file(path: str) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise BadInput(getattr(error, "strerror", None) or str(error)) from None


def _download(address: str, token: str | None) -> bytes:
    from http.client import HTTPException
    from urllib.error import HTTPError, URLError
    from urllib.request import Request, urlopen

    try:
        parts = urlsplit(address)
        request = Request(address, headers={"Accept": "application/json", "User-Agent": "whyred"})
        if token:
            if parts.scheme != "https" and parts.hostname not in _LOOPBACK:
                raise BadInput("the token is sent over https only")
            request.add_unredirected_header("Authorization", f"Bearer {token.strip()}")
        with urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            return bytes(response.read(MAX_BYTES + 1))
    except HTTPError as error:
        error.close()
        raise BadInput(f"the server answered {error.code}") from None
    except URLError as error:
        raise BadInput(str(error.reason)) from None
    except OSError as error:
        raise BadInput(str(error)) from None
    except (HTTPException, ValueError) as error:  # their text can quote the token or the address
        raise BadInput(
            f"the address, the token or the answer is malformed ({type(error).__name__})"
        ) from None
