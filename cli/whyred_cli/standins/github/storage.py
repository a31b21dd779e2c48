"""The storage that GitHub redirects downloads to."""

import secrets
import zlib
from collections.abc import Iterator
from datetime import datetime, timedelta
from io import BufferedIOBase
from itertools import chain

from whyred.errors import BadInput
from whyred_cli.standins.github.answers import Download
from whyred_cli.standins.server import StandInRequest, StandInResponse

STORAGE_PREFIX = "/storage/"
REDIRECT_LIFETIME = timedelta(minutes=1)
CHUNK_BYTES = 1024 * 1024


class DownloadStorage:
    def __init__(self) -> None:
        self._downloads: dict[str, tuple[Download, datetime]] = {}

    def offer(self, download: Download, now: datetime) -> str:
        """Return the path at which the file can be fetched for a minute."""
        path = STORAGE_PREFIX + secrets.token_hex(16)
        self._downloads[path] = download, now + REDIRECT_LIFETIME
        return path

    def fetch(self, request: StandInRequest, path: str) -> StandInResponse:
        if "Authorization" in request.headers:
            return _storage_error(401, "InvalidAuthenticationInfo")
        download, expires = self._downloads.get(path, (None, request.now))
        if download is None or request.now > expires:
            return _storage_error(403, "AuthenticationFailed")
        if (file := download.opener()) is None:
            return _storage_error(404, "BlobNotFound")
        chunks = _chunks(file, str(getattr(file, "name", path)))
        first = next(chunks, b"")
        whole = chain([first], chunks)
        return StandInResponse(200, b"".join(whole) if len(first) < CHUNK_BYTES else whole)


def _storage_error(status: int, code: str) -> StandInResponse:
    body = f'<?xml version="1.0" encoding="utf-8"?><Error><Code>{code}</Code></Error>'
    return StandInResponse(status, body.encode(), {"Content-Type": "application/xml"})


def _chunks(file: BufferedIOBase, name: str) -> Iterator[bytes]:
    with file:
        try:
            yield from iter(lambda: file.read(CHUNK_BYTES), b"")
        except (OSError, EOFError, zlib.error) as error:
            raise BadInput(f"Cannot read {name}: {error}") from error
