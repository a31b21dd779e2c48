"""What the readers of test runners' output share."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from whyred.category import Category
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.rule import Role
from whyred.diagnosis.scanning import Hit
from whyred.diagnosis.tools.catalog import RULES
from whyred.logs.lines import Lines

MAX_TESTS = 2000
RULE_IDS = frozenset(rule.id for rule in RULES)

_BORDERS = frozenset((Role.TEST, Role.TESTS_START, Role.TESTS_END))
_NEXT_TEST = ("✔ ", "✓ ")
_MAX_OUTPUT_LINES = 200
_PLACE = Pattern(r"^(?P<file>\S+):(?P<line>\d{1,9})$")
_LABEL = Pattern(
    r"^(?:(?:Error )?[Mm]essage:|Error:|Failure(?:/Error)?:|(?:---|\.\.\.|[-=_]{3,}|(?:⎯|─)+)|Error Trace:.*"
    r"|Stack ?[Tt]race:|\S+:\d+:?|(?:duration_ms|type|location|failureType): .*|error: \|-?"
    r"|AssertionError:?)$"
)


@dataclass(slots=True)
class FailedTest:
    name: str
    header: Hit  # the line that names it
    message_at: int | None = None
    message: str = ""
    file: str | None = None
    file_line: int | None = None
    suite: str = ""
    package: str = ""  # its package or file, where the name leaves that out
    passes_with: str | None = None  # the package, file or class that its tool reports as a whole
    title: str = ""  # the name without its suite, as the tool's filter takes it
    flaky: bool = False  # the tool says that it passed on a later try
    has_subtests: bool = False  # each of its errors is a cause


class RunnerOutput:
    """A step's lines and hits, as the readers ask for them."""

    def __init__(self, lines: Lines, hits: list[Hit]) -> None:
        self.lines = lines
        self._by_rule: defaultdict[str, list[Hit]] = defaultdict(list)
        self._borders: list[int] = []
        self._causes: list[int] = []
        for hit in hits:
            if hit.rule:
                self._by_rule[hit.rule.id].append(hit)
                if hit.rule.role in _BORDERS:
                    self._borders.append(hit.at)
                elif hit.rule.role is Role.CAUSE and hit.rule.category is Category.TEST:
                    self._causes.append(hit.at)
        self.rule_ids = frozenset(self._by_rule)
        self._containing: dict[str, list[int]] = {}

    def containing(self, text: str) -> list[int]:
        """Return the indexes of the lines that hold the text. The step is searched once for each text."""
        if text not in self._containing:
            self._containing[text] = list(self.lines.containing(text))
        return self._containing[text]

    def has(self, rule_id: str) -> bool:
        return bool(self._hits_of(rule_id))

    def hits(self, rule_id: str) -> list[Hit]:
        return self._hits_of(rule_id)[: MAX_TESTS * 3]

    def between(self, rule_id: str, start: int, stop: int) -> list[Hit]:
        hits = self._hits_of(rule_id)
        return hits[bisect_left(hits, start, key=_at) : bisect_left(hits, stop, key=_at)]

    def before(self, rule_id: str, at: int) -> Hit | None:
        position = bisect_left(self._hits_of(rule_id), at, key=_at)
        return self._hits_of(rule_id)[position - 1] if position else None

    def after(self, rule_id: str, at: int) -> Hit | None:
        hits = self._hits_of(rule_id)
        position = bisect_right(hits, at, key=_at)
        return hits[position] if position < len(hits) else None

    def _hits_of(self, rule_id: str) -> list[Hit]:
        if rule_id not in RULE_IDS:
            raise KeyError(f"no rule is called {rule_id!r}")
        return self._by_rule.get(rule_id, [])

    def section_end(self, at: int) -> int:
        """Return where the next test's report starts, or the run ends."""
        position = bisect_right(self._borders, at)
        return self._borders[position] if position < len(self._borders) else len(self.lines)

    def section(self, at: int, limit: int) -> Iterator[tuple[int, str]]:
        for index, line in self.lines.filled(at + 1, min(self.section_end(at), at + 1 + limit)):
            yield index, line.body

    def message_below(self, at: int, limit: int = 12) -> int | None:
        below = next((index for index, body in self.section(at, limit) if not _LABEL.found_in(body)), None)
        return None if below is None or self.lines[below].body.startswith(_NEXT_TEST) else below

    def cause_below(self, at: int) -> int | None:
        """Find the first failed assertion, or report of a sanitizer, in a test's own output."""
        position = bisect_right(self._causes, at)
        below = self._causes[position : position + 1]
        return below[0] if below and below[0] < min(self.section_end(at), at + _MAX_OUTPUT_LINES) else None

    def failed(self, name: str, header: Hit, message_at: int | None) -> FailedTest:
        return FailedTest(name, header, message_at, "" if message_at is None else self.lines[message_at].body)


def only_a_place(body: str) -> tuple[str | None, int | None]:
    place = _PLACE.fields(body)
    return (place["file"], int(place["line"])) if place else (None, None)


def _at(hit: Hit) -> int:
    return hit.at
