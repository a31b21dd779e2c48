"""Passing tests of Jest, Mocha and RSpec, which print a test's title indented under those of its suites."""

import re
from collections.abc import Iterator
from itertools import pairwise

from whyred.diagnosis.patterns import Pattern
from whyred.logs.lines import LogLine, read_line

_STEP = 2  # spaces for each level
_MAX_DEPTH = 20
_TICKS = ("✓ ", "✔ ", "√ ")
_NOT_A_SUITE = ("✕ ", "× ", "○ ", "✎ ", "● ")
_INDENTED_TICK = Pattern(r"(?:  |m ?)(?:✓|✔|√)(?:\x1b\[\d+m)* (?:[^ ]|$)")
_JEST_FILE = re.compile(r"(?:PASS|FAIL) +\S")
_OWN_FORMAT = re.compile(r"^. +\d+ .* › |\(\d+\.\d+ms\)$")  # Playwright and node:test name tests otherwise
_DURATION = re.compile(r" \([\d.]+ ?m?s\)$")
_RSPEC_END = re.compile(rb"Finished in .{1,60} \(files took ")
_RSPEC_LISTS = ("Failures:", "Pending:", "Finished in ")
_NOT_PASSED = re.compile(r"\((?:FAILED - \d+\)$|PENDING: )")
_CONSTANT = re.compile(r"[A-Z][\w:]*$")


class TickedOutline:
    """Jest's verbose report and Mocha's spec report. It keeps its place from one block to the next."""

    def __init__(self) -> None:
        self._suites: list[str] = []
        self._joint = " "

    def passes(self, block: bytes) -> Iterator[str]:
        if next(_INDENTED_TICK.line_ends(block), None) is None:
            self._suites = []
            return
        for line in map(read_line, block.split(b"\n")):
            if line.body and (name := self._read(line)):
                yield name

    def _read(self, line: LogLine) -> str | None:
        if _JEST_FILE.match(line.body):
            self._suites, self._joint = [], " › "
        elif line.body.startswith(("##[group]Run ", "Test Suites: ")):
            self._suites, self._joint = [], " "
        elif _OWN_FORMAT.search(line.body):
            return None
        elif (depth := _depth(line.indent - _STEP, self._suites)) is not None:
            del self._suites[depth:]
            if line.body.startswith(_TICKS):
                return self._joint.join([*self._suites, _DURATION.sub("", line.body[2:])])
            if not line.body.startswith(_NOT_A_SUITE):
                self._suites.append(line.body)
        return None


def rspec_passes(block: bytes) -> Iterator[str]:
    """The documentation format marks only failed and pending examples: any other leaf has passed."""
    start = 0
    while (found := block.find(b" (files took ", start)) >= 0:
        begin = max(start, block.rfind(b"##[endgroup]", start, found))
        if _RSPEC_END.search(block, max(0, found - 80), found + 20):
            yield from _leaves(block[begin:found])
        start = found + 1


def _leaves(report: bytes) -> Iterator[str]:
    path: list[str] = []
    for line in map(read_line, report.split(b"\n")):
        depth = _depth(line.indent, path) if line.body else None
        if depth is None:
            continue
        if 1 < len(path) > depth and not _NOT_PASSED.search(path[-1]):
            yield _rspec_name(path)
        if line.body.startswith(_RSPEC_LISTS):
            return
        path[depth:] = [line.body]


def _rspec_name(path: list[str]) -> str:
    """RSpec puts no space between a class and `#method` or `.method`."""
    name = path[0]
    for parent, part in pairwise(path):
        name += part if part.startswith(("#", ".", "::")) and _CONSTANT.match(parent) else f" {part}"
    return name


def _depth(indent: int, above: list[str]) -> int | None:
    """None for a line that does not fit the outline, such as what a test prints."""
    depth, odd = divmod(indent, _STEP)
    return depth if not odd and 0 <= depth <= min(len(above), _MAX_DEPTH) else None
