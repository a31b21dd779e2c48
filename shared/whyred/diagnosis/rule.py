"""What a rule is. The rules themselves are in `tools/`."""

from collections.abc import Set
from dataclasses import dataclass
from enum import Enum, IntEnum, auto

from whyred.category import Category

# How far a rule's line can be trusted to be the cause, wherever in the step it stands.
CERTAIN = 20.0  # the platform or the user says so
SURE = 8.0  # the tool prints this only when it fails
LIKELY = 5.0  # an error, though programs survive it or print it on purpose
WEAK = 3.0  # says that something failed, but little of why
LAST_RESORT = 0.5

# Pieces of patterns.
FILE = r"(?P<file>(?:[A-Za-z]:)?[^\s:(]+\.[\w+]+)"
PLACE = FILE + r":(?P<line>\d+)(?::\d+)?"
CROSS = r"(?:✖|✗|✘|×|✕|❌|⨯)"


class Role(IntEnum):  # hashes faster than Enum
    CAUSE = auto()
    TEST = auto()  # may name a failed test; its reader in `tools/` decides, and finds the error
    DETAIL = auto()  # part of a test report, for such a reader
    TESTS_START = auto()
    TESTS_END = auto()
    WRAPPER = auto()  # reports that something before it failed
    WARNING = auto()  # a cause only if the tool then says that warnings are errors
    SUCCESS = auto()  # a tool ended well, so it survived what it printed
    RETRY = auto()  # what failed just before is tried again
    NOISE = auto()  # looks like an error and is none


class MessagePlace(Enum):
    """Where the words are that say what is wrong."""

    HERE = auto()
    BELOW = auto()  # the line is a header
    IN_TABLE = auto()  # the line introduces a table of error codes
    ABOVE = auto()  # the line sums up a list of files
    PRECEDING = auto()  # the line follows the complaint
    WITHIN = auto()  # the line opens another tool's output, which may say more
    WARNING = auto()  # the line says that earlier warnings were errors


class Trait(Enum):
    """What the engine may ask about a rule. It never asks for a rule by its id."""

    AUDIT = auto()  # reports known vulnerabilities
    DIFF = auto()  # opens a diff
    FILE_BELOW = auto()  # the tool names the file on one of the next lines
    FILE_AFTER_BLANK = auto()  # the tool names the file two lines down
    FILE_IN_HEADING = auto()  # the tool names the file once, above its findings


class Precedence(IntEnum):
    """Which rule gets a line that several match: the first in this order."""

    PLATFORM = auto()
    TEST_REPORT = auto()
    NOISE = auto()
    WRAPPER = auto()
    INFRA = auto()  # a compiler that passes on a network error has not found a fault in the code
    DEPENDENCY = auto()
    LINT = auto()
    BUILD = auto()
    CONFIG = auto()
    FALLBACK = auto()


_PRECEDENCE_OF_CAUSES = {
    Category.INFRA: Precedence.INFRA,
    Category.TIMEOUT: Precedence.INFRA,
    Category.DEPENDENCY: Precedence.DEPENDENCY,
    Category.LINT: Precedence.LINT,
    Category.BUILD: Precedence.BUILD,
    Category.CONFIG: Precedence.CONFIG,
}


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    """Patterns for one line, matched after timestamps, colours, prefixes and indentation are removed.

    Groups named `file`, `line`, `test`, `suite` and `message` fill the failure's fields and `reproduce`.
    A pattern that starts with `^` is tried only at the start of the line, in all its alternatives. Any other
    may match anywhere, but an alternative that starts with a word, or a group of words, matches only where
    a word starts. None should start with `^` or `\\b`, which is slow.
    """

    id: str
    patterns: tuple[str, ...]
    matches: tuple[str, ...]
    ignores: tuple[str, ...]
    category: Category = Category.UNKNOWN  # on a cause: judge by its wording and its step's command
    role: Role = Role.CAUSE
    weight: float = SURE
    message: MessagePlace = MessagePlace.HERE
    summary: bool = False  # sums up or shows what another line may say better
    cascades: bool = False  # the first of a run stands for all, as for every sure rule
    located: bool = False  # counts only if a `--> file:line` follows, or the line itself names a file
    reproduce: str | None = None
    generic: bool = False
    consequence: bool = False
    traits: Set[Trait] = frozenset()
    precedence: Precedence | None = None  # None: it follows from the role and the category

    def order(self) -> Precedence:
        if self.precedence:
            return self.precedence
        if self.weight == CERTAIN:
            return Precedence.PLATFORM
        if self.role is Role.CAUSE:
            return _PRECEDENCE_OF_CAUSES.get(self.category, Precedence.FALLBACK)
        if self.role in (Role.TEST, Role.DETAIL, Role.TESTS_START, Role.TESTS_END):
            return Precedence.TEST_REPORT
        return Precedence.WRAPPER if self.role is Role.WRAPPER else Precedence.NOISE
