"""One repository's logs: fetched from the CI service, decoded, redacted and stored, in constant memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile

from whyred.logs.decoding import as_utf8
from whyred.logs.redaction import redact_stream
from whyred.logs.service.compressed import (
    decompressed,
    log_key,
    passes_key,
    read_compressed,
    write_compressed,
)
from whyred.logs.steps import OMISSION_MARKER
from whyred.ports.ci import Ci
from whyred.ports.refusals import Refused
from whyred.ports.storage import Blobs
from whyred.store.partitions import Store

MAX_LOG_BYTES = 2 * 1024**3
TAIL_BYTES = 32 * 1024**2
_COPY_IN_MEMORY_BYTES = 16 * 1024**2  # compressed; a larger copy goes to a temporary file
_COPY_CHUNK_BYTES = 1 << 18


class HeadAndTail:
    """Passes a log on, leaving out the middle of one that is past the limit."""

    def __init__(self, chunks: Iterable[bytes], limit: int = MAX_LOG_BYTES, tail: int = TAIL_BYTES) -> None:
        self._chunks, self._head_bytes, self._tail_bytes = chunks, limit - tail, tail
        self.omitted = 0

    def __iter__(self) -> Iterator[bytes]:
        tail: deque[bytes] = deque()
        passed = held = 0
        for chunk in self._chunks:
            if passed < self._head_bytes:
                passed += len(chunk)
                yield chunk
                continue
            tail.append(chunk)
            held += len(chunk)
            while held - len(tail[0]) >= self._tail_bytes:
                dropped = len(tail.popleft())
                held, self.omitted = held - dropped, self.omitted + dropped
        if self.omitted:
            yield b"\n" + OMISSION_MARKER + f" {self.omitted:,} bytes\n".encode()
        yield from tail


class LogCopy:
    """A stored log that was fetched once. Each iteration, one at a time, starts from its beginning."""

    def __init__(self, compressed: SpooledTemporaryFile[bytes]) -> None:
        self._file = compressed

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(0)
        return decompressed(iter(lambda: self._file.read(_COPY_CHUNK_BYTES), b""))


class JobLogs:
    def __init__(self, blobs: Callable[[], Blobs], ci: Ci, store: Store, green_logs_per_day: int) -> None:
        """`blobs` is a function, since most messages are handled without the bucket's client."""
        self._blobs, self._ci, self._store, self._green_logs_per_day = blobs, ci, store, green_logs_per_day

    def key(self, job_id: int) -> str:
        return log_key(self._store.repository, job_id)

    def download(self, job_id: int) -> bool:
        """Store the job's log, and return whether its middle was left out. A refusal stores nothing."""
        kept = HeadAndTail(redact_stream(as_utf8(self._ci.log(job_id))))
        write_compressed(self._blobs(), self.key(job_id), kept)
        return kept.omitted > 0

    def download_green(self, job_id: int, budget: str = "green-logs") -> bool:
        """Make sure that a green job's log is stored. False if today's budget is spent or there is no log."""
        if self._blobs().exists(self.key(job_id)):
            return True
        if not self._store.spend(budget, on=str(job_id), limit=self._green_logs_per_day):
            return False
        try:
            self.download(job_id)
        except Refused:
            return False
        return True

    def stored(self, job_id: int) -> Iterator[bytes] | None:
        """Return the log, or None if it was never stored or has expired."""
        return read_compressed(self._blobs(), self.key(job_id))

    def green(self, job_id: int, budget: str = "green-logs") -> Iterator[bytes] | None:
        """Return a green job's log, downloading it first if need be."""
        return self.stored(job_id) if self.download_green(job_id, budget) else None

    @contextmanager
    def copy(self, key: str | None) -> Iterator[LogCopy | None]:
        """Fetch a stored log once, for a caller that has several questions about it."""
        chunks = self._blobs().read(key) if key else None
        if chunks is None:
            yield None
            return
        with SpooledTemporaryFile[bytes](_COPY_IN_MEMORY_BYTES) as file:
            for chunk in chunks:
                file.write(chunk)
            yield LogCopy(file)

    def save_passed_tests(self, job_id: int, tests: Iterable[str]) -> None:
        key = passes_key(self._store.repository, job_id)
        write_compressed(self._blobs(), key, ["\n".join(sorted(tests)).encode()])

    def passed_tests(self, job_id: int) -> set[str]:
        stored = read_compressed(self._blobs(), passes_key(self._store.repository, job_id))
        return set(b"".join(stored or ()).decode(errors="replace").split("\n"))
