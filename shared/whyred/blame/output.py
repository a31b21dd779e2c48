"""Picks the lines of a failed job's output that can be evidence."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from whyred.logs.lines import read_line

MAX_BYTES = 16 * 1024**2  # of a log, from its start
_HEAD_LINES = 60  # a tool says where it runs when it starts
_TAIL_LINES = 600
_LINES_BELOW = 200
_LONGEST_RAW_LINE = 20_000
_LONGEST_LINE = 600
# Progress, and tests that passed.
_ROUTINE = re.compile(
    r"\bPASSED\b|\.\.\. ok\b|^\s*(?:ok|PASS|--- PASS|✓|✔|√)[\s:]|^\[(?:INFO|DEBUG)\]|^##\[(?!error)"
    r"|^\s*(?:\[[\d/% ]+\] |go: )?(?i:building|compiling|checking|collecting|download\w+|installing"
    r"|using cached|requirement already|successfully installed)\b|^\s*\+ \S+(?:==|@)\d|^Progress \("
)
_WARNING = re.compile(r"(?i)(?:^\W*|: |npm )warn(?:ing)?\b|\b[A-Z]\w+Warning: ")
_ERROR = re.compile(r"(?i)\berror\b|\bfail(?:ed|ure)\b|-Werror")
# The source code and the notes that a compiler prints below a warning.
_BELOW_A_WARNING = re.compile(r"\s+\S|\s*\d+ \||.*: note: ")
_NUMBERED_SOURCE = re.compile(r"\s*(?P<mark>>)?\s*(?P<number>\d{1,7}) ?[|│] ?(?P<text>.*)")
_UNDERLINE = re.compile(r"\s*[|│]?[\s~]*\^[\s~^]*(?:$|\w)")
_SOURCE_FOLLOWS = re.compile(r"\s*File \".*\", line \d|.*:\d+:\d+: (?:fatal )?error: \S")


def raw_lines(log: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the lines of the log's first `MAX_BYTES`."""
    rest, read = b"", 0
    for chunk in log:
        *lines, rest = (rest[:_LONGEST_RAW_LINE] + chunk).split(b"\n")
        yield from (line[:_LONGEST_RAW_LINE] for line in lines)
        read += len(chunk)
        if read >= MAX_BYTES:
            return
    yield rest[:_LONGEST_RAW_LINE]


def failed_step_output(log: Iterable[bytes], line_number: int | None) -> list[str]:
    """Return the start of the step that holds this line, and its lines around it.

    Without a line number, the step is the first that was cancelled or ended with an error.
    """
    head: list[bytes] = []
    tail: deque[bytes] = deque(maxlen=_TAIL_LINES)
    number = 0
    for number, line in enumerate(raw_lines(log), 1):
        if b"##[group]Run " in line:
            if line_number and number > line_number:
                break
            head.clear()
            tail.clear()
        (head if len(head) < _HEAD_LINES else tail).append(line)
        if number > line_number + _LINES_BELOW if line_number else b"##[error]" in line:
            break
    return [read_line(line).text for line in (*head, *tail)] if number >= (line_number or 0) else []


def telling_lines(
    lines: Iterable[str], *, keep: Sequence[str] = (), warnings_fail: bool = False
) -> Iterator[str]:
    """Leave out progress and warnings. A warning stays if it is in `keep`, or if warnings fail the job."""
    in_warning = in_summary = False
    for whole in lines:
        line = whole[:_LONGEST_LINE]
        is_kept = any(text in line for text in keep)
        if line.startswith("===="):  # a heading of pytest's
            in_summary = " warnings summary " in line
        if in_summary and not is_kept:
            continue
        if not (is_kept or warnings_fail) and _WARNING.search(line) and not _ERROR.search(line):
            in_warning = True
        elif is_kept or not (in_warning and _BELOW_A_WARNING.match(line) and not _ERROR.search(line)):
            in_warning = False
            if is_kept or not _ROUTINE.search(line):
                yield line


def quoted_source(lines: Sequence[str], numbers: set[int]) -> Iterator[str]:
    """Yield the lines of source code that the output points at, but not the neighbours shown with them.

    `numbers` are the line numbers that the output names.
    """
    for above, line, below in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if numbered := _NUMBERED_SOURCE.fullmatch(line):
            if numbered["mark"] or int(numbered["number"]) in numbers or _UNDERLINE.match(below):
                yield numbered["text"]
        elif line.startswith(">  "):  # pytest
            yield line[1:]
        elif _UNDERLINE.match(below) or (_SOURCE_FOLLOWS.match(above) and line[:1].isspace()):
            yield line
