"""The blob store as a directory."""

import errno
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from whyred.errors import TryLater
from whyred.ports.limits import check_blob_key

_CHUNK_BYTES = 256 * 1024
_UNFINISHED = ".unfinished-"


class FileBlobs:
    def __init__(self, root: Path, *, durable: bool = True) -> None:
        self._root, self._durable = root, durable

    def write(self, key: str, chunks: Iterable[bytes]) -> None:
        try:
            self._replace(self._path(key), chunks)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise TryLater(f"the disk that holds {self._root} is full") from error
            raise

    def read(self, key: str) -> Iterator[bytes] | None:
        return _chunks(self._path(key)) if self.exists(key) else None

    def exists(self, key: str) -> bool:
        return self._path(key).is_file()

    def remove_older_than(self, timestamp: float) -> int:
        """Delete old files, as the bucket's expiry rule does, and return how many."""
        old = [path for path in self._root.rglob("*") if path.is_file() and path.stat().st_mtime < timestamp]
        for path in old:
            path.unlink(missing_ok=True)
        return len(old)

    def remove_unfinished(self) -> None:
        """Delete the partial files of a killed writer. Call it only while nobody else writes."""
        for path in self._root.glob(f"{_UNFINISHED}*"):
            path.unlink()

    def _replace(self, path: Path, chunks: Iterable[bytes]) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(prefix=_UNFINISHED, dir=self._root)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.writelines(chunks)
                if self._durable:
                    file.flush()
                    os.fsync(descriptor)
            Path(name).replace(path)
        finally:
            Path(name).unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        check_blob_key(key)
        return self._root / key


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
