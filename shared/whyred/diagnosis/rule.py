"""What a rule is. The rules themselves are in `rules/`."""

from dataclasses import dataclass
from enum import Enum, auto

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


class Role(Enum):
    CAUSE = auto()
    TEST = auto()  # names a failed test; the tool's reader in `frameworks/` finds its error
    WRAPPER = auto()  # reports that something before it failed
    NOISE = auto()  # looks like an error and is none
    RETRY = auto()  # what failed just before is tried again
    TESTS_START = auto()
    TESTS_END = auto()


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    """A pattern for one line, matched after timestamps, colours, prefixes and indentation are removed.

    Groups named `file`, `line`, `test`, `suite` and `message` fill the failure's fields and `reproduce`.
    A pattern that starts with `^` must be anchored in all its alternatives.
    """

    id: str
    pattern: str
    matches: tuple[str, ...]
    ignores: tuple[str, ...]
    category: Category = Category.UNKNOWN  # UNKNOWN on a cause: judged by its wording and its step's command
    role: Role = Role.CAUSE
    weight: float = SURE
    reproduce: str | None = None
    header: bool = False  # the message is on the next line
    generic: bool = False
    consequence: bool = False
