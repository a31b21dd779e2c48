"""Moves a job's log from GitHub to the blob store, in constant memory."""

from collections import deque
from collections.abc import Iterable, Iterator

from whyred.logs.redaction import redact_stream
from whyred.logs.service.compressed import log_key, read_compressed, write_compressed
from whyred.logs.steps import OMISSION_MARKER
from whyred.model.diagnosis import Evidence
from whyred.pipeline.workspace import Workspace
from whyred.ports.refusals import Refused

MAX_LOG_BYTES = 2 * 1024**3
TAIL_BYTES = 32 * 1024**2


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


def store_log(workspace: Workspace, job_id: int) -> bool:
    """Says whether the middle was left out. Raises GitHub's refusal before anything is stored."""
    kept = HeadAndTail(redact_stream(workspace.github.log(job_id)))
    write_compressed(workspace.services.blobs, log_key(workspace.repository.name, job_id), kept)
    return kept.omitted > 0


def log_of(workspace: Workspace, evidence: Evidence) -> Iterator[bytes] | None:
    """A failed job's log, from its start; None if GitHub had none or it has expired."""
    return read_compressed(workspace.services.blobs, evidence.log_key) if evidence.log_key else None


def read_log(workspace: Workspace, job_id: int, budget: str = "green-logs") -> Iterator[bytes] | None:
    """A stored log, or a green job's, fetched now unless today's budget is spent or GitHub has none."""
    blobs, key = workspace.services.blobs, log_key(workspace.repository.name, job_id)
    if (stored := read_compressed(blobs, key)) is not None:
        return stored
    if not workspace.store.spend(budget, on=str(job_id), limit=workspace.config.limits.green_logs_per_day):
        return None
    try:
        store_log(workspace, job_id)
    except Refused:
        return None
    return read_compressed(blobs, key)
