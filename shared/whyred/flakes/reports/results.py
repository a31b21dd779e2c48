"""What a test report says, whichever format it came in."""

from dataclasses import dataclass, field, replace
from enum import Enum, auto

from whyred.errors import BadInput
from whyred.flakes.reports.dialects import Dialect
from whyred.flakes.reports.errors import error_of

MAX_CASES = 200_000
MAX_ELEMENTS = 1_000_000
MAX_NAME_CHARACTERS = 24_000_000  # of all tests together
_WITH_DETAIL = 250  # later failures keep only the start of their text
_SHORT_DETAIL = 200


class TooLarge(BadInput):
    """Reading on would only cost more, so the whole archive is given up."""


@dataclass(frozen=True, slots=True)
class FailedCase:
    """A failure as the report has it: not yet redacted."""

    test: str
    dialect: Dialect
    summary: str = ""  # the report's own short message
    error_type: str = ""
    detail: str = ""  # the stack trace, or else what the test printed
    file: str | None = None
    package: str = ""  # as the tool's log gives it, for the signature

    @property
    def message(self) -> str:
        return error_of(self.test, self.dialect, self.summary, self.error_type, self.detail)


class CaseOutcome(Enum):
    PASSED = auto()
    PASSED_MAYBE_ON_RETRY = auto()  # this writer repeats a test's entry for each attempt
    RECOVERED = auto()
    FAILED = auto()


@dataclass(frozen=True, slots=True)
class CaseResult:
    test: str
    origin: str  # the file, class or suite that tells it from another test of its name
    outcome: CaseOutcome
    failure: FailedCase | None = None


@dataclass(slots=True)
class Report:
    """Tests by name. A second test of one name is listed as `name (origin)`."""

    passed: set[str] = field(default_factory=set)
    failed: dict[str, FailedCase] = field(default_factory=dict)
    recovered: dict[str, FailedCase] = field(default_factory=dict)  # failed, then passed when run again
    elements: int = field(default=0, compare=False)
    origins: dict[str, str] = field(default_factory=dict, compare=False)
    name_characters: int = field(default=0, compare=False)

    def add(self, result: CaseResult) -> None:
        key, failure = self._key(result), result.failure
        if failure and len(self.failed) + len(self.recovered) >= _WITH_DETAIL:
            failure = replace(
                failure, summary=failure.summary[:_SHORT_DETAIL], detail=failure.detail[:_SHORT_DETAIL]
            )
        if failure and result.outcome is CaseOutcome.FAILED:
            self.passed.discard(key)
            self.failed.setdefault(key, self.recovered.pop(key, failure))
            return
        if result.outcome is CaseOutcome.PASSED_MAYBE_ON_RETRY:
            failure = self.failed.pop(key, failure)
        if key not in self.failed:
            self.passed.add(key)
            if failure:
                self.recovered.setdefault(key, failure)

    def merge(self, other: "Report") -> None:
        """Add another file's tests. It is another environment, so its passes undo no failure here."""
        for key in (*other.failed, *sorted(other.passed)):
            failure = other.failed.get(key) or other.recovered.get(key)
            outcome = CaseOutcome.FAILED if key in other.failed else CaseOutcome.PASSED
            origin = other.origins.get(key, "")
            self.add(CaseResult(key.removesuffix(f" ({origin})"), origin, outcome, failure))
        self.elements += other.elements
        self.check_size()

    def check_size(self) -> None:
        if len(self.passed) + len(self.failed) > MAX_CASES or self.name_characters > MAX_NAME_CHARACTERS:
            raise TooLarge(f"it holds more than {MAX_CASES:,} tests, or their names are too long")
        if self.elements > MAX_ELEMENTS:
            raise TooLarge(f"it holds more than {MAX_ELEMENTS:,} XML elements")

    def _key(self, result: CaseResult) -> str:
        key = result.test
        if self.origins.get(key, result.origin) != result.origin:
            key = f"{key} ({result.origin})"
        if key not in self.origins:
            self.origins[key] = result.origin
            self.name_characters += len(key) + len(result.origin)
        return key
