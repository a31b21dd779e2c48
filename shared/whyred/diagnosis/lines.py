"""One line of a log, without what the CI service and nested tools wrote in front of it."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

MAX_LINE_CHARACTERS = 2000

_TIMESTAMP = r"\d{4}-\d\d-\d\dT[\d:.]+Z"
# `gh run view --log` puts the job and the step first; Jenkins brackets its times; GitLab adds a stream.
_STAMP = re.compile(
    rf"\ufeff?(?:{_TIMESTAMP}(?: \d\d[OE][ +]| |$)|\[{_TIMESTAMP}\] |[^\t]+\t[^\t]+\t\ufeff?{_TIMESTAMP} ?)|\ufeff"
)
# `gh` spells the escape character `^[`.
_ESCAPE = re.compile(r"\x1b(?:\[8mha:[^\x1b]*|\[[0-9;?]*[A-Za-z]|\]8;[^\x07\x1b]*[\x07]?|\(B|\\)")
_RED = re.compile(r"\x1b\[(?:\d;)?(?:[39]1|38;5;9)[;m]")
_SCRIPT_COLOUR = "\x1b[36;1m"  # GitHub echoes a step's script in it
_FOLD = re.compile(r"(?:travis_(?:time|fold)|section_(?:start|end)):[^\r]*\r")
_COMMAND = re.compile(r"##\[(error|warning)\]|::(error|warning)(?: [^:]*(?::[^:]+)*)?::")
_PREFIXES = re.compile(
    r"(?:#\d+ (?:\d+\.\d+ )?|\d+\.\d{2,3} (?=\D)"  # BuildKit, and its replay of the failed command
    r"|[A-Za-z][\w.-]*[-_]\d+ +\| ?|updater \| |│ (?=Error: )|[@\w/.-]+:(?:build|test|lint|check|type|e2e|format)[\w:-]*: "  # compose, turbo
    r"|[@\w/.-]+/[\w.-]+ (?:build|test|lint|check|type)[\w:-]*: "  # pnpm
    r"|\[gw\d+\] (?:\[ *\d+%\] )?|\[rank\d+\]: ?| *\d+>(?=\S)|\[\d{1,2}\] |\(\d\d:\d\d:\d\d\) "  # xdist, MSBuild, Bazel
    r"|\[?\d\d:\d\d:\d\d(?:\.\d+)?\]?:? +| *\[(?:junit|javac|java|exec|javadoc|testng|checkstyle)\] ?|\[INFO\] ?|\[info\] ?"
    r"|(?P<error>\[(?:ERROR|error|FATAL)\] ?|npm (?:ERR!|error) ?)|(?P<warning>\[(?:WARN(?:ING)?|warn)\] ?))*\s*"
)


class Line(NamedTuple):
    text: str  # as reported
    body: str  # as rules see it: without prefixes and indentation
    level: str  # "annotated" (##[error]), "error" or "warning" by its prefix, "red" or "echo" by its colour

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.body)


BLANK = Line("", "", "")


def read_line(raw: bytes) -> Line:
    text, level = raw.decode(errors="replace").rstrip(), ""
    if stamp := _STAMP.match(text):
        text = text[stamp.end() :]
    if "^[[" in text:
        text = text.replace("^[[", "\x1b[")
    if "\x1b" in text:
        level = "echo" if text.startswith(_SCRIPT_COLOUR) else "red" if _RED.search(text) else ""
        text = _ESCAPE.sub("", text).rstrip()
    if "\r" in text or text.startswith(("travis_", "section_")):
        # A terminal shows only the last state of a progress line.
        text = _FOLD.sub("", text + "\r").rstrip().rpartition("\r")[2]
    text = text[:MAX_LINE_CHARACTERS]
    if text.startswith(("##[", "::")) and (command := _COMMAND.match(text)):
        text, level = text[command.end() :], "annotated" if "error" in command.groups() else "warning"
    prefixes = _PREFIXES.match(text)
    assert prefixes is not None  # the pattern can match nothing
    if prefixes.lastgroup and level != "annotated":
        level = prefixes.lastgroup
    return Line(text, text[prefixes.end() :], level)


class Passage(NamedTuple):
    """Consecutive whole lines of a log."""

    first_line: int
    data: bytes


class Lines:
    """What was kept of a step, by index. Few lines are ever looked at, so each is cleaned on demand."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.data = b"".join(passage.data for passage in passages)
        self._raw: list[bytes] = []
        self._starts: list[int] = []
        self._numbers = [passage.first_line for passage in passages]
        self._read: dict[int, Line] = {}
        for passage in passages:
            self._starts.append(len(self._raw))
            self._raw += passage.data.split(b"\n")
            self._raw.pop()

    def __len__(self) -> int:
        return len(self._raw)

    def __getitem__(self, index: int) -> Line:
        """Blank beyond either end, so that looking around a line needs no bounds."""
        line = self._read.get(index)
        if line is None:
            line = self._read[index] = read_line(self._raw[index]) if 0 <= index < len(self._raw) else BLANK
        return line

    def each(self) -> Iterator[tuple[int, Line]]:
        return enumerate(map(read_line, self._raw))

    def passage(self, start: int, stop: int) -> Passage:
        return Passage(self.number(start), b"\n".join(self._raw[start:stop]) + b"\n")

    def number(self, index: int) -> int:
        passage = bisect_right(self._starts, index) - 1
        return self._numbers[passage] + index - self._starts[passage]

    def filled(self, start: int, stop: int) -> Iterator[tuple[int, Line]]:
        """The lines that are not blank, from `start` up or down to just before `stop`."""
        for index in range(
            start, min(stop, len(self._raw)) if start <= stop else max(stop, -1), 1 if start <= stop else -1
        ):
            if (line := self[index]).body:
                yield index, line

    def next_filled(self, index: int, within: int = 4) -> int | None:
        return next((found for found, _ in self.filled(index + 1, index + 1 + within)), None)

    def containing(self, text: str) -> Iterator[int]:
        needle, index, position = text.encode(), 0, 0
        while (found := self.data.find(needle, position)) >= 0 and position < len(self.data):
            index += self.data.count(b"\n", position, found)
            yield index
            index, position = index + 1, self.data.find(b"\n", found) + 1
