"""Everything that the model may know about a candidate. The words are those that `explain --why` prints."""

from enum import StrEnum


class Feature(StrEnum):
    """The number is where fitting starts, and fitting keeps its sign. `model.json` has the weights in use."""

    expected: float

    def __new__(cls, words: str, expected: float = 0) -> "Feature":
        feature = str.__new__(cls, words)
        feature._value_, feature.expected = words, expected
        return feature

    ANY_LINE = "base score", -3

    # What recognised it.
    FAILED_TEST = "a test failed", 10
    TEST_WITH_ERROR = "the test's error was found", 1
    SURE_RULE = "a tool prints this only when it fails", 10
    LIKELY_RULE = "a known kind of error", 3
    WEAK_RULE = "a known sign of failure", 2.5
    LAST_RESORT_RULE = "a known line that may mean failure", 1
    MARKED_FINDING = "its tool marks it as an error", 1.5
    BUILD_ERROR = "the code did not build", 2
    BESIDE_FAILED_TEST = "tests failed too", -3
    SUMMARY_RULE = "a kind of line that sums up others", -1
    GENERIC_RULE = "a kind of line that says little", -2
    MACHINE_FAULT = "a full disk or memory breaks whatever runs next", 2

    # How it is shown.
    ANNOTATED = "reported to the CI service as an error", 3
    ERROR_LEVEL = "logged as an error", 2
    RED = "printed in red", 1
    WARNING = "a warning or a note", -2
    LOGGED = "a running program's own logging", -1

    # What it says.
    ERROR_LABEL = "labelled as an error", 2
    CROSS = "marked with a cross", 2
    SAYS_FAILED = "says that something failed", 1
    SAYS_WHAT = "says what is wrong", 1.5
    REQUIREMENT = "states a requirement", 0.7
    ERROR_NAME = "gives an error's name or code", 1
    PLACE = "starts with a place in a file", 2
    NAMES_SOMETHING = "names a file, a value or a line", 0.5
    NO_COMPLAINT = "has no word of complaint", -1.5
    BARE_VERDICT = "only says that something failed", -1.5
    PASSES_IT_ON = "only says that a command or task failed", -2
    GAVE_UP = "only says that retrying has ended", -3
    COUNTS = "only counts failures", -1.5
    POINTS_BACK = "points to other output", -1.5
    HEADING = "a heading", -1.5
    ALL_IS_WELL = "says that nothing is wrong", -4
    SUCCESS = "reports success, or skips something", -1.5
    PROGRESS = "reports progress", -1.5
    ADVICE = "gives advice", -2
    PROSE = "speaks to the reader", -1
    ARTIFACT = "says where a report or a screenshot is", -3
    SIDE_JOB = "about an upload, a cache or a clean-up", -2
    PROBE = "answers a script's question", -3
    CODE = "looks like code or data", -1.5
    ONE_WORD = "a single word or path", -1.5
    MID_SENTENCE = "continues the sentence above it", -2

    # What stands around it.
    UNDER_HEADING = "first under a heading of errors", 3
    UNDER_WARNINGS = "under a heading of warnings", -2
    UNDER_FILE = "listed under a file's name", 2
    DEEPEST_CAUSE = "the last in a chain of causes", 2
    CAUSE_BELOW = "its own cause is given below it", -2
    HAS_STACK = "has a stack trace", 1
    ENDS_TRACEBACK = "ends a traceback", 2
    FOLLOWS_ERROR = "directly follows another error", -0.7
    LATER_ERROR = "an error above it already said what is wrong", -1.5
    AFTER_SURE_CAUSE = "comes after another tool's failure", -1.5
    FOLLOW_ON = "may follow from an error above it", -3
    EXPLAINS_DOWNLOAD = "explains a failed download", 5
    QUOTED_LATER = "a later error quotes it", 1
    SCRIPT_SAYS_IT = "the script prints it and exits", 4

    # Where it stands.
    WITHIN_3 = "within 3 lines of the end", 0.7
    WITHIN_10 = "within 10 lines of the end", 0.7
    WITHIN_30 = "within 30 lines of the end", 0.7
    WITHIN_100 = "within 100 lines of the end", 0.7
    LAST_WORDS = "the last words before a command's failure", 1.5
    AFTER_VERDICT = "printed after a tool had reported its failure", -1
    AFTER_EXIT = "printed after the script's exit", -4
    BEFORE_LOG_DUMP = "the script prints its servers' logs next", 3
    IN_LOG_DUMP = "in logs printed after the failure", -2

    # Whether the step survived it.
    DURING_TESTS = "printed while tests ran", -4
    TESTS_PASSED = "the tests after it passed", -3
    TOOL_SUCCEEDED = "its tool ended well", -3
    SUCCESS_FOLLOWS = "a success follows it", -2.5
    RETRIED = "was tried again", -6
    FAILED_EVERY_TRY = "failed on every try", 1

    # A linter or another check may fail without a word of error.
    CHECKS_WARNING = "the first warning of a check", 4
    CHECKS_FILE_LIST = "a check ends with this list of files", 4
    CHECKS_FIRST_WORDS = "the first words of a check that prints little", 2
    CHECKS_LAST_WORDS = "the last words of a check", 1


# A line with one of these reads as an error.
COMPLAINTS = frozenset(
    {
        Feature.ANNOTATED,
        Feature.ERROR_LEVEL,
        Feature.ERROR_LABEL,
        Feature.CROSS,
        Feature.SAYS_FAILED,
        Feature.SAYS_WHAT,
        Feature.PLACE,
        Feature.ERROR_NAME,
    }
)
# With one of these, even a line that a rule knows is not a failure of its own beside a better one.
DOUBTS = frozenset(
    {
        Feature.WARNING,
        Feature.LOGGED,
        Feature.SIDE_JOB,
        Feature.PROBE,
        Feature.POINTS_BACK,
        Feature.FOLLOW_ON,
        Feature.AFTER_EXIT,
        Feature.DURING_TESTS,
        Feature.TESTS_PASSED,
        Feature.TOOL_SUCCEEDED,
        Feature.SUCCESS_FOLLOWS,
        Feature.RETRIED,
    }
)
