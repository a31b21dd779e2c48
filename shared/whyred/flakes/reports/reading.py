"""Reads JUnit XML as pytest, Surefire, Gradle, jest-junit and gotestsum write it."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from whyred.errors import BadInput
from whyred.flakes.reports.dialects import Dialect, dialect_of, error_of, name_of

MAX_CASES = 200_000
MAX_ELEMENTS = 1_000_000
MAX_DEPTH = 100
MAX_TAG = 8 << 20  # characters; the parser holds a whole tag in memory
MAX_DETAIL = 20_000  # characters kept of a failure's text
_ROOTS = ("testsuites", "testsuite")
_FAILED = ("failure", "error")
_RETRIED = ("flakyfailure", "flakyerror")  # Surefire: it failed, and passed when run again
_DECLARATION = re.compile(r"\s*<\?xml[^>]*?(?:encoding=[\"']([\w.-]+)[\"'][^>]*)?\?>")
# XML forbids these, and test runners write them anyway.
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:x0*1[bB]|0*27|x?0+);")
_COLOUR = re.compile(r"(?:\x1b|&#(?:x0*1[bB]|0*27);|#x1B)\[[0-9;]*m")


class TooLarge(BadInput):
    """Reading on would only cost more, so the whole archive is given up."""


@dataclass(frozen=True, slots=True)
class FailedCase:
    """As the report has it: not yet redacted."""

    test: str
    dialect: Dialect
    attributes: dict[str, str]
    detail: str
    file: str | None

    @property
    def message(self) -> str:
        return error_of(self.attributes, self.detail, self.dialect)


@dataclass(slots=True)
class Report:
    passed: set[str] = field(default_factory=set)
    failed: dict[str, FailedCase] = field(default_factory=dict)
    recovered: dict[str, FailedCase] = field(default_factory=dict)  # failed, then passed when run again
    elements: int = field(default=0, compare=False)

    def merge(self, other: "Report") -> None:
        """Two files are two environments, so a pass in one does not undo a failure in the other."""
        for test, case in other.failed.items():
            self.failed.setdefault(test, case)
            self.recovered.pop(test, None)
            self.passed.discard(test)
        for test, case in other.recovered.items():
            if test not in self.failed:
                self.recovered.setdefault(test, case)
        self.passed.update(test for test in other.passed if test not in self.failed)
        self.elements += other.elements
        self.check_size()

    def check_size(self) -> None:
        if len(self.passed) + len(self.failed) > MAX_CASES:
            raise TooLarge(f"it holds more than {MAX_CASES:,} tests")
        if self.elements > MAX_ELEMENTS:
            raise TooLarge(f"it holds more than {MAX_ELEMENTS:,} XML elements")


class _OtherDocument(Exception):
    """Artifacts also hold coverage reports and the like."""


def read_report(chunks: Iterable[bytes]) -> Report:
    """Builds no tree and expands no entity. XML that is not a test report gives an empty one."""
    reader = _Reader()
    parser = DefusedXMLParser(target=reader)
    try:
        for text in _decoded(chunks):
            reader.unparsed += len(text)
            parser.feed(_FORBIDDEN.sub("", _COLOUR.sub("", text)))
            reader.report.check_size()
            if reader.unparsed > MAX_TAG:
                raise TooLarge(f"it holds a tag of more than {MAX_TAG >> 20} MB")
        parser.close()
    except _OtherDocument:
        return Report()
    except DefusedXmlException:
        raise BadInput("it declares XML entities, which whyred does not expand") from None
    except ParseError as error:
        raise BadInput(f"it is not well-formed XML: {error}") from None
    return reader.report


def _decoded(chunks: Iterable[bytes]) -> Iterator[str]:
    """Without the declaration, which is often wrong once an editor or a shell has saved the file."""
    pieces, head = iter(chunks), b""
    while len(head) < 1024 and (piece := next(pieces, None)) is not None:
        head += piece
    decoder = codecs.getincrementaldecoder(_encoding_of(head))(errors="replace")
    pending = decoder.decode(head).lstrip("\ufeff")
    if declaration := _DECLARATION.match(pending):
        pending = pending[declaration.end() :]
    for piece in pieces:
        pending += decoder.decode(piece)
        # A character reference or a colour code must not be parted.
        cut = max(pending.rfind(">"), pending.rfind("\n")) + 1 or len(pending)
        yield pending[:cut]
        pending = pending[cut:]
    yield pending + decoder.decode(b"", final=True)


def _encoding_of(head: bytes) -> str:
    if head.startswith((codecs.BOM_UTF16_LE, b"<\0")):
        return "utf-16-le"
    if head.startswith((codecs.BOM_UTF16_BE, b"\0<")):
        return "utf-16-be"
    declaration = _DECLARATION.match(head[:200].decode("latin-1"))
    declared = (declaration[1] or "").lower() if declaration else ""
    return "cp1252" if declared in ("iso-8859-1", "latin1", "windows-1252", "cp1252") else "utf-8"


@dataclass(slots=True)
class _Problem:
    tag: str
    attributes: dict[str, str]
    text: str = ""


class _Reader:
    """The XML parser's target."""

    def __init__(self) -> None:
        self.report = Report()
        self._open: list[tuple[str, dict[str, str]]] = []
        self._problems: list[_Problem] = []
        self._reading: _Problem | None = None
        self.unparsed = 0  # characters fed since the parser last reported anything
        self._failed_in: dict[str, str] = {}  # test -> class or package, which its name may leave out

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag, self.unparsed = tag.rpartition("}")[2].lower(), 0
        self.report.elements += 1
        if not self._open and tag not in _ROOTS:
            raise _OtherDocument
        if len(self._open) >= MAX_DEPTH:
            raise BadInput(f"it nests more than {MAX_DEPTH} elements")
        attributes = {key.rpartition("}")[2].lower(): value for key, value in attributes.items()}
        if tag == "testcase":
            self._problems = []
        elif tag in (*_FAILED, *_RETRIED, "skipped") and self._open[-1][0] == "testcase":
            if all(problem.tag != tag for problem in self._problems):
                self._reading = _Problem(tag, attributes)
                self._problems.append(self._reading)
        elif tag.startswith("system-"):
            self._reading = None
        self._open.append((tag, attributes))

    def data(self, text: str) -> None:
        self.unparsed = 0
        if (problem := self._reading) is not None:
            problem.text += text
            if len(problem.text) > 2 * MAX_DETAIL:  # Java's error is at the start, Python's at the end
                half = MAX_DETAIL // 2
                problem.text = problem.text[:half].rpartition("\n")[0] + "\n" + problem.text[-half:]

    def end(self, _tag: str) -> None:
        tag, attributes = self._open.pop()
        if self._reading and self._reading.tag == tag:
            self._reading = None
        if tag == "testcase" and attributes.get("name", "").strip():
            self._record(attributes)

    def close(self) -> None:
        pass

    def _record(self, case: dict[str, str]) -> None:
        dialect = dialect_of(case, [attributes for _, attributes in self._open])
        test, report = name_of(case, self._open[-1][1], dialect), self.report
        problems = {problem.tag: problem for problem in self._problems}
        problem = next((problems[tag] for tag in chain(_FAILED, _RETRIED) if tag in problems), None)
        if problem is None and ("skipped" in problems or case.get("status") in ("notrun", "skipped")):
            return
        failure = problem and FailedCase(test, dialect, problem.attributes, problem.text, case.get("file"))
        if problem and failure and problem.tag in _FAILED:
            report.passed.discard(test)
            self._failed_in.setdefault(test, case.get("classname", ""))
            report.failed.setdefault(test, report.recovered.pop(test, failure))
            return
        # Gradle's retries and gotestsum's re-runs repeat the case. Elsewhere two tests can share a name.
        repeats = dialect in (Dialect.GO, Dialect.GRADLE) and not case["name"].startswith("[")
        if repeats and self._failed_in.get(test) == case.get("classname", ""):
            failure = report.failed.pop(test, failure)
        if test not in report.failed:
            report.passed.add(test)
            if failure:
                report.recovered.setdefault(test, failure)
