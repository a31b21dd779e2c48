"""Runs a command, passing its output on as it comes and keeping a copy."""

import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import click

_CHUNK_BYTES = 1 << 16
_POLL_SECONDS = 0.1
_POLLS_AFTER_EXIT = 20  # a process that the command left running may keep the pipe open for ever
_NOT_RUNNABLE, _NOT_FOUND, _SIGNALLED = 126, 127, 128  # as a shell reports them


class OutputCopy:
    """Each iteration, one at a time, starts from the beginning."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(0)
        return iter(lambda: self._file.read(_CHUNK_BYTES), b"")


@contextmanager
def run_and_copy(command: Sequence[str]) -> Iterator[tuple[int, OutputCopy]]:
    """Yield the exit code and the output. Standard error joins standard output, which keeps their order."""
    with tempfile.TemporaryFile() as copy:
        yield _run(command, copy), OutputCopy(copy)


def _run(command: Sequence[str], copy: IO[bytes]) -> int:
    program = shutil.which(command[0]) or command[0]  # on Windows, `npx` is `npx.cmd`
    try:
        child = subprocess.Popen(
            [program, *command[1:]], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, bufsize=0
        )
    except OSError as error:
        click.echo(f"whyred: cannot run {command[0]!r}: {error.strerror}", err=True)
        return _NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_RUNNABLE
    last = b"\n"
    with _passing_signals_to(child) as received:
        for chunk in _output_of(child):
            copy.write(last := chunk)
            sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()
        code = child.wait()
    if not last.endswith(b"\n"):
        click.echo()  # what follows must start a line
    if code < 0:
        return _SIGNALLED - code
    return _SIGNALLED + received[0] if received else code


def _output_of(child: "subprocess.Popen[bytes]") -> Iterator[bytes]:
    chunks: queue.Queue[bytes] = queue.Queue(maxsize=16)

    def read() -> None:
        while chunk := child.stdout and child.stdout.read(_CHUNK_BYTES):
            chunks.put(chunk)
        chunks.put(b"")

    threading.Thread(target=read, daemon=True).start()
    polls_left = _POLLS_AFTER_EXIT
    while polls_left:
        try:
            if not (chunk := chunks.get(timeout=_POLL_SECONDS)):
                return
            yield chunk
        except queue.Empty:
            polls_left -= child.poll() is not None


@contextmanager
def _passing_signals_to(child: "subprocess.Popen[bytes]") -> Iterator[list[int]]:
    """Yield the signals that were received. A cancelled CI job signals only the process that it started."""
    received: list[int] = []

    def pass_on(number: int, _frame: object) -> None:
        received.append(number)
        child.send_signal(signal.SIGTERM if sys.platform == "win32" else number)

    before = {number: signal.signal(number, pass_on) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
