"""What a rule is. The rules themselves are in `tools/`."""

from collections.abc import Set
from dataclasses import dataclass
from enum import Enum, IntEnum, StrEnum, auto

from whyred.category import Category

# How far a rule's line can be trusted to be the cause, wherever in the step it stands.
CERTAIN = 20.0  # the platform or the user says so
SURE = 8.0  # the tool prints this only when it fails
LIKELY = 5.0  # an error, though programs survive it or print it on purpose
WEAK = 3.0  # says that something failed, but little of why
LAST_RESORT = 0.5

# Pieces of patterns.
FILE = r"(?P<file>(?:[A-Za-z]:)?[^\s:(]+\.\w*[A-Za-z+]\d*)"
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
    ABOVE = auto()  # the line follows a list of files, and the first of them is shown
    PRECEDING = auto()  # the complaint is the line before, as with a usage text
    WITHIN = auto()  # the line opens another tool's output, which may say more
    WARNING = auto()  # the line says that earlier warnings were errors


class Trait(StrEnum):
    """What the engine may ask about a rule. It never asks for a rule by its id."""

    # What kind of cause it is.
    NETWORK = auto()  # a request failed, which explains a failed download near it
    FOLLOW_ON = auto()  # often only follows from an earlier error that a script ignored
    EXCEPTION = auto()  # an exception's own line
    CANNOT_START = auto()  # ends its program at once, as a failed import does
    FAILS_TEST_RUN = auto()  # fails a run of tests even if every test passes
    INTERRUPTION = auto()  # the step was stopped from outside, for a reason that the line does not give
    AUDIT = auto()  # reports known vulnerabilities
    FINDING = auto()  # from a compiler or a linter; only the step's purpose tells which
    CONFIGURES = auto()  # from a tool that looks for libraries before a build
    TYPE_CHECK = auto()  # from a compiler that is mostly run only to check types
    CHECKS_EVERY_FILE = auto()  # from a compiler that goes on after a file with errors
    # How the tool lays out its output.
    DIFF = auto()  # opens a diff
    DIFF_FOLLOWS = auto()  # the next lines are those of a diff
    SHOWS_DIFF = auto()  # a diff elsewhere in the step may be this tool's
    SEVERITY_BELOW = auto()  # whether it is a warning shows two lines down
    SEVERITY_ABOVE = auto()  # or on the line above
    ENDS_RUN = auto()  # the last line of its findings: any more are those of another run
    QUOTES_ERROR = auto()  # its first character only marks the rest as an error
    FILE_BELOW = auto()  # the tool names the file on one of the next lines
    FILE_AFTER_BLANK = auto()  # the tool names the file two lines down
    FILE_IN_HEADING = auto()  # the tool names the file once, above its findings
    # What a line that is no cause tells about the step.
    ENDS_COMMAND = auto()  # gives a command's exit status
    NAMES_TASK = auto()  # may name the task that failed
    SCRIPT_EXITS = auto()  # whatever follows is the script's clean-up
    OTHER_JOBS_FINISH = auto()  # a parallel build has failed, and what follows is from its other jobs
    LOG_DUMP = auto()  # logs of servers follow
    PASSED_SECTION = auto()  # opens the output of a task that passed
    GOOD_NEWS = auto()  # reports progress or a pass; ignored unless the CI service marks it as an error
    STACK_FRAME = auto()
    POINTS_AT_PLACE = auto()  # gives the place of the finding above it
    # Its words are so common that searching a whole step for them would find most lines.
    NOT_SOUGHT = auto()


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
    If a pattern begins with `^`, all its alternatives are anchored to the start of the line. Otherwise do not
    begin an alternative with `^` or `\\b`: one that begins with a letter matches only at the start of a word.
    """

    id: str
    patterns: tuple[str, ...]
    matches: tuple[str, ...]
    ignores: tuple[str, ...]
    category: Category = Category.UNKNOWN  # on a cause: judge by its wording and its step's command
    role: Role = Role.CAUSE
    weight: float = SURE
    message: MessagePlace = MessagePlace.HERE
    summary: bool = False  # only sums up: a more specific line nearby should win
    cascades: bool = False  # its consecutive lines are one failure. Always so for a SURE rule
    located: bool = False  # counts only if a `--> file:line` follows
    reproduce: str | None = None
    generic: bool = False  # too vague to show that two failures have the same cause
    consequence: bool = False  # usually caused by another job's failure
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
