"""What did a failed job's log say?"""

from collections import deque
from collections.abc import Iterator
from datetime import datetime

from whyred.addresses import parse_address
from whyred.diagnosis.result import Failure
from whyred.errors import BadInput
from whyred.logs.redaction import plain_text
from whyred.logs.service.compressed import read_compressed
from whyred.logs.timestamps import without_timestamp
from whyred.model.result import JobRef
from whyred.oncall.questions.hindsight import flaky_signatures
from whyred.oncall.questions.names import Ambiguous, NothingNamed, number_in
from whyred.oncall.questions.reader import Answer, Reader
from whyred.ports.storage import Blobs
from whyred.store.partitions import padded

MOST_LINES = 2000
MAX_LINE = 1000
_MAX_LINE_BYTES = 1 << 16


class JobLog(Answer):
    job: JobRef
    sha: str
    finished_at: datetime
    failed_step: str | None
    failures: tuple[Failure, ...]  # best first, with their excerpts
    tests: tuple[str, ...]
    test_count: int
    log_key: str | None  # None: it could not be downloaded
    log_cut: bool
    flaky: tuple[str, ...] = ()  # the signatures in `failures` that are known flakes

    def line_of(self, signature: str | None) -> int | None:
        """Return the number of a cause's line, or of the best cause's if the log does not have that one."""
        numbered = [failure for failure in self.failures if failure.line_number]
        chosen = [failure for failure in numbered if failure.signature == signature] or numbered
        return chosen[0].line_number if chosen else None


class LogPage(JobLog):
    first_line: int  # the number of `lines[0]`, from 1
    lines: tuple[str, ...]
    total_lines: int


def job_log(reader: Reader, text: str) -> JobLog:
    """Find a log by its job's id or address, or the address of a run in which one job failed."""
    job_id = _job_id(reader, text)
    diagnosis = reader.store.diagnoses().get(padded(job_id))
    if diagnosis is None:
        is_run = reader.store.runs().get(padded(job_id)) is not None
        hint = "That is the id of a run." if is_run else "Only the logs of failed jobs are kept."
        raise NothingNamed(f"No log of job {job_id}", hint=hint)
    result = diagnosis.evidence.result
    return JobLog(
        repository=reader.repository,
        freshness=reader.freshness,
        job=result.ref,
        sha=result.sha,
        finished_at=result.finished_at,
        failed_step=result.failed_step,
        failures=diagnosis.failures,
        tests=diagnosis.tests,
        test_count=diagnosis.test_count,
        log_key=diagnosis.evidence.log_key,
        log_cut=diagnosis.evidence.log_cut,
        flaky=flaky_signatures(reader, (failure.signature for failure in diagnosis.failures)),
    )


def log_page(
    blobs: Blobs, log: JobLog, *, first: int | None = None, count: int = 500, signature: str | None = None
) -> LogPage:
    """Without `first`, give the lines around the cause with that signature, or the best cause, or the end."""
    if not 1 <= count <= MOST_LINES or (first is not None and first < 1):
        raise BadInput(f"A page holds 1 to {MOST_LINES} lines, from line 1 on")
    if first is None and (error := log.line_of(signature)):
        first = max(1, error - count // 2)
    kept: deque[bytes] = deque(maxlen=count)
    total = 0
    for total, line in enumerate(_raw_lines(_chunks(blobs, log)), 1):
        if first is None or first <= total < first + count:
            kept.append(line)
    lines = tuple(_readable(line, MAX_LINE) for line in kept)
    return LogPage(**dict(log), first_line=first or total - len(kept) + 1, lines=lines, total_lines=total)


def log_lines(blobs: Blobs, log: JobLog) -> Iterator[str]:
    """Yield the whole log in constant memory, without timestamps and terminal codes."""
    return map(_readable, _raw_lines(_chunks(blobs, log)))


def _readable(line: bytes, limit: int | None = None) -> str:
    return plain_text(without_timestamp(line.decode(errors="replace")), limit)


def _raw_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    pending = b""
    for chunk in chunks:
        *lines, pending = (pending + chunk).split(b"\n")
        pending = pending[: _MAX_LINE_BYTES + 1]
        yield from map(_cut, lines)
    if pending:
        yield _cut(pending)


def _cut(line: bytes) -> bytes:
    return line if len(line) <= _MAX_LINE_BYTES else line[:_MAX_LINE_BYTES] + "…".encode()


def _chunks(blobs: Blobs, log: JobLog) -> Iterator[bytes]:
    if log.log_key is None:
        raise NothingNamed(f"The log of job {log.job.job_id} could not be downloaded from GitHub")
    chunks = read_compressed(blobs, log.log_key)
    if chunks is None:
        raise NothingNamed(f"The log of job {log.job.job_id} has expired", hint="Its excerpt is still kept.")
    return chunks


def _job_id(reader: Reader, text: str) -> int:
    address = parse_address(text)
    if address and address.job_id:
        return address.job_id
    if not address or not address.run_id:
        return number_in(text, "job id")
    summaries = reader.store.summaries().query(padded(address.run_id), descending=True, limit=1)
    failed = {job.job_id: job.job for summary in summaries for cause in summary.causes for job in cause.jobs}
    if len(failed) > 1:
        raise Ambiguous("More than one job failed", (f"{job_id}  {job}" for job_id, job in failed.items()))
    if not failed:
        raise NothingNamed(f"No job is known to have failed in run {address.run_id}")
    return next(iter(failed))
