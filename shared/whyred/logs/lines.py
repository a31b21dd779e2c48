"""One line of a log, without what the CI service and nested tools wrote in front of it."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from io import BytesIO
from itertools import accumulate
from typing import NamedTuple

from whyred.logs.prefixes import without_closing_prefixes
from whyred.logs.timestamps import without_timestamp

_MAX_CHARACTERS = 2000
_MAX_REMEMBERED_BYTES = 400
_END_BYTES = 3000
_USUAL_BYTES = 200
_T, _DASH = b"T-"
# `gh` spells the escape character `^[`.
_ESCAPE = re.compile(r"\x1b(?:\[8mha:[^\x1b]*|\[[0-9;?]*[A-Za-z]|\]8;[^\x07\x1b]*[\x07]?|\(B|\\)?")
_RED = re.compile(r"\x1b\[(?:\d;)?(?:[39]1|38;5;9)[;m]")
_SCRIPT_COLOUR = "\x1b[36;1m"  # GitHub echoes a step's script in it
_FOLD = re.compile(r"(?:travis_(?:time|fold)|section_(?:start|end)):")
_COMMAND = re.compile(r"##\[(error|warning)\]|::(error|warning)(?: [^:]*(?::[^:]+)*)?::")
_TASK = r"(?:build|test|lint|check|type|e2e|format)[\w:-]*:(?: |$)"
_PREFIX_FORMS = (
    r"#\d+ (?:\d+\.\d+(?: |$))?|\d+\.\d{2,3} (?=\D)",  # BuildKit, and its replay of the failed command
    rf"[@\w/.-]++(?::{_TASK}|(?<=[-_]\d) +\| ?)",  # turbo and nx; compose
    rf"[@\w.-]++/[\w./-]++ {_TASK}",  # pnpm
    r"\[(?:build|test|lint|check|type|e2e|format|prettier|eslint|tsc)[\w:-]* *\](?: |$)",  # concurrently
    r"@[\w-]+/[\w.-]+:(?: |$)",  # lerna
    r"▸ |INTERNALERROR> |updater \| |│ (?=Error: )",  # fastlane, pytest, Dependabot, Terraform
    r" *+cargo:warning=",  # a build script's compiler
    r"\[(?:gw\d+\] (?:\[ *\d+%\] )?|rank\d+\]: ?|\d{1,2}\] |INFO\] ?|info\] ?)",  # xdist, torchrun, Maven
    r"[\[(]?\d\d:\d\d:\d\d(?:\.\d+)?[\])]?:?(?: |$)",  # gulp, Bazel, fastlane
    r" *+(?:\d+>(?=\S)|\[(?:junit|javac|java|exec|javadoc|testng|checkstyle)\] ?)",  # MSBuild, Ant
    r" {7}> ",  # Nix
    r"(?P<error>\[(?:ERROR|error|FATAL)\] ?|npm (?:ERR!|error) ?)",
    r"(?P<warning>\[(?:WARN(?:ING)?|warn(?:ing)?)\] ?)",
)
_PREFIXES = re.compile(rf"(?:{'|'.join(_PREFIX_FORMS)})*\s*")


class LogLine(NamedTuple):
    text: str  # as reported
    body: str  # as rules see it: without prefixes and indentation
    level: str  # "annotated" (##[error]), "error" or "warning" by its prefix, "red" or "echo" by its colour

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.body)


BLANK = LogLine("", "", "")
_new_line = partial(tuple.__new__, LogLine)  # twice as fast as `LogLine(...)`


def read_line(raw: bytes) -> LogLine:
    stamped = raw[27:29] == b"Z " and raw[10] == _T and raw[4] == _DASH  # GitHub's own form, without a regex
    if stamped:
        raw = raw[29:]
    return (_read_remembered if len(raw) < _MAX_REMEMBERED_BYTES else _read)(raw, stamped)


def _read(raw: bytes, stamped: bool) -> LogLine:
    text, level = raw.decode("utf-8", "replace").rstrip(), ""
    if not stamped:
        bare = without_timestamp(text)
        text, stamped = bare, len(text) - len(bare) > 1  # more than a byte order mark
    if "^[[" in text:
        text = text.replace("^[[", "\x1b[")
    if "\r" in text or text.startswith(("travis_", "section_")):
        text = _last_state(text)
    if "\x1b" in text:
        level = "echo" if text.startswith(_SCRIPT_COLOUR) else "red" if _RED.search(text) else ""
        text = _ESCAPE.sub("", text).rstrip()
        if not stamped:  # the timestamp itself may have been coloured
            text = without_timestamp(text)
    text = text[:_MAX_CHARACTERS]
    if text.startswith(("##[", "::")) and (command := _COMMAND.match(text)):
        text, level = text[command.end() :], "annotated" if "error" in command.groups() else "warning"
    prefixes = _PREFIXES.match(text)
    assert prefixes is not None  # the pattern can match nothing
    if prefixes.lastgroup and level != "annotated":
        level = prefixes.lastgroup
    return _new_line((text, text[prefixes.end() :], level))


_read_remembered = lru_cache(maxsize=2048)(_read)  # logs repeat themselves


def _last_state(text: str) -> str:
    """A terminal shows only the last state of a progress line, and none of the markers that fold a log."""
    for state in reversed(text.rsplit("\r", 8)):
        shown = (_ESCAPE.sub("", state) if "\x1b" in state else state).strip()
        if shown and not _FOLD.match(shown):
            return state.rpartition("\r")[2].partition("travis_time:")[0].rstrip()
    return ""


def count_lines(data: bytes) -> int:
    return len(data) - len(data.replace(b"\n", b""))  # twice as fast as `count`, which does not use memchr


def _shorten_lines(data: bytes, line_count: int) -> bytes:
    """Cut the middle out of very long lines, such as progress bars, which can be most of a log's bytes."""
    if len(data) < 2 * _END_BYTES + _USUAL_BYTES * line_count:
        return data
    return b"\n".join(
        one if len(one) <= 2 * _END_BYTES else one[:_END_BYTES] + b" " + one[-_END_BYTES:]
        for one in data.split(b"\n")
    )


class Passage(NamedTuple):
    """Consecutive whole lines of a log."""

    first_line: int
    line_count: int
    data: bytes


class Lines:
    """What was kept of a step, by index. Few lines are looked at, so each is cleaned on demand."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        shortened = (_shorten_lines(one.data, one.line_count) for one in passages)
        self._data = without_closing_prefixes(b"".join([b"\n", *shortened]))  # every line follows a newline
        self._numbers = [passage.first_line for passage in passages]
        *self._firsts, self._count = accumulate((passage.line_count for passage in passages), initial=0)
        self._raw = BytesIO(self._data).readlines()[1:]  # twice as fast as `split`, which does not use memchr
        self._read: dict[int, LogLine] = {}

    @classmethod
    def of(cls, data: bytes) -> "Lines":
        return cls([Passage(1, data.count(b"\n"), data)])

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> LogLine:
        """Return a blank line beyond either end, so that looking around a line needs no bounds."""
        line = self._read.get(index)
        if line is None:
            if not 0 <= index < self._count:
                return BLANK
            line = self._read[index] = read_line(self._raw[index])
        return line

    def chosen(self, indexes: Sequence[int]) -> list[tuple[int, LogLine]]:
        """Return many lines with their indexes, faster than one by one."""
        raw, count = self._raw, self._count
        found = [(index, read_line(raw[index])) for index in indexes if 0 <= index < count]
        self._read.update(found)
        return found

    def raw(self, start: int = 0) -> bytes:
        """Return the bytes of the lines from `start` on, after a newline."""
        return b"".join([b"\n", *self._raw[start:]]) if start else self._data

    def containing(self, text: str) -> Iterator[int]:
        data, needle, index, position = self._data, text.encode(), 0, 1
        while position < len(data) and (found := data.find(needle, position)) >= 0:
            index += data.count(b"\n", position, found)
            yield index
            index, position = index + 1, data.find(b"\n", found) + 1

    def each(self) -> Iterator[tuple[int, LogLine]]:
        return enumerate(map(read_line, self._raw))

    def passage(self, start: int, stop: int) -> Passage:
        return Passage(self.number(start), stop - start, b"".join(self._raw[start:stop]))

    def number(self, index: int) -> int:
        passage = bisect_right(self._firsts, index) - 1
        return self._numbers[passage] + index - self._firsts[passage]

    def filled(self, start: int, stop: int) -> Iterator[tuple[int, LogLine]]:
        """Yield the lines that are not blank, from `start` up or down to just before `stop`."""
        indexes = range(start, min(stop, self._count)) if start <= stop else range(start, max(stop, -1), -1)
        for index in indexes:
            if (line := self[index]).body:
                yield index, line

    def next_filled(self, index: int, within: int = 4) -> int | None:
        return next((found for found, _ in self.filled(index + 1, index + 1 + within)), None)
