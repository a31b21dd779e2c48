"""What a line's own words say: whether it reads as an error."""

from functools import cache, lru_cache

from whyred.diagnosis.patterns import Matcher, alternatives, numbered_set
from whyred.logs.lines import LogLine

# A line with less evidence than this is never called the cause.
ENOUGH = 0.9

POINTS_BACK = (
    r"(?i)(?:check|validation|verification|analysis)s? (?:has |have )?failed\W*$"
    r"|(?:problems|issues) (?:found|detected)(?: ->|\W*$)"
    r"|\bsee (?:the )?(?:logs?|above|output|errors above)\b"
)

ALL_IS_WELL, ANNOUNCES, ADVISES = "counts nothing wrong", "announces a check", "gives advice"
UNDER_A_HEADING = "first in a list of errors"
SUMS_UP = ("points to earlier output", "only counts failures")
BARE_VERDICT = "only says that something failed"
AT_A_PLACE, UNDER_A_FILE = "starts with a place in a file", "listed under a file's name"

# Name, weight, pattern. The weights add up. They are chosen, not fitted.
_WORDING = (
    (
        "labelled as an error",
        2.0,
        r"^(?:[\w./-]+:? |\[[^\]]*\] ?|\W+){0,2}(?i:error|fatal|fail(?:ed|ure)?|critical|err"
        r"|panic)(?: ?\[[^\]]*\]| \w*\d+)?(?:[:!\]]| +-| +[A-Z])|^E: |level=(?:error|fatal)",
    ),
    (
        "says that something failed",
        1.2,
        r"(?i)(?:^|[\s(\[:*])(?:errors?|fail(?:s|ed|ure|ures|ing)?|fatal|exception|abort(?:ed|ing)?"
        r"|crash(?:ed)?|panic(?:ked)?)(?:$|[\s:,!)\]*]|\.(?:$| ))",
    ),
    (
        "says what went wrong",
        1.2,
        r"(?i)\b(?:cannot|can't|could ?n[o']t|unable to|no such|not (?:found|allowed|permitted|supported"
        r"|defined|match|exist|installed|available|valid|set)|doesn't|invalid|illegal|undocumented|unused"
        r"|disallowed|missing|undefined|unknown|unexpected|unsupported|unresolved|unrecogni[sz]ed|denied"
        r"|refused|refusing|rejected|forbidden|mismatch|timed out|exceed(?:s|ed)|violat\w+|conflicts?"
        r"|duplicate|broken|incorrect|wrong|lacks|stale|disagree|regression|not approved|never|incompatible"
        r"|over (?:the )?(?:budget|limit)|malformed|too (?:long|many|large|big)|not used|unsorted|unpinned"
        r"|untracked|circular|unhealthy|not covered|insufficient|unformatted|deadlock"
        r"|vulnerabilit\w+"
        r"|no \w+(?: \w+)? found)(?:$|[\s:,.!'])",
    ),
    (
        "states a requirement",
        0.9,
        r"(?i)\b(?:must|should|please|requires?|required|expected|needs?|(?:is|are|was|does|do|did|has"
        r"|have) not|differs?|out of date|outdated)\b",
    ),
    (
        AT_A_PLACE,
        2.2,
        r"^(?:[A-Za-z]:)?[\w./\\@+-]*[\w-]\.[A-Za-z]\w*(?::|\(| line |, line )\d+\S* *\S|^\d+:\d+\s+\S",
    ),
    ("starts with a file and a rule's code", 2.2, r"^[\w./\\-]+\.\w+:? +\[?[A-Z]{1,5}\d{2,4}\b"),
    (
        "introduces a list of offenders",
        1.0,
        r"(?i)\b(?:following|these) (?:\w+ )?(?:files?|commits?) .*\b(?:but|not?|without|need|lack)\b.*:$"
        r"|^\W*(?:found )?(?:missing|invalid|stale|broken|duplicate|un[a-z]+ed) [\w -]+:$",
    ),
    ("names a line", 1.0, r"(?i)\b(?:at|on) line \d+"),
    ("marked with a cross", 2.0, r"^(?:\S+ )?(?:✖|✗|✘|×|✕|❌|⨯|🚫|⛔|🛑)"),
    (
        ALL_IS_WELL,
        -3.0,
        r"(?i)\b(?:0|no|without|zero) (?:\w+ )?(?:errors?|fail\w*|issues|problems|violations)"
        r"|\bno (?:uncommitted|unformatted|missing)|\b(?:errors?|fail\w*)(?::|=) *(?:0|false|none|null)\b",
    ),
    (BARE_VERDICT, -1.0, r"(?i)^(?:\S+ ){0,5}(?:failed|failure|summary)\W*$"),
    ("points to earlier output", -1.0, POINTS_BACK),
    (
        "only counts failures",
        -1.5,
        r"(?i)\b\d+ (?:[\w()]+ )?(?:errors?|fail\w*|problems?|issues?|violations?)\b"
        r"|\b(?:errors|failures|failed)(?::|=) *\d"
        r"|\b(?:one or more|at least one|some) (?:\w+ )?(?:files?|checks?|\w+s)\b",
    ),
    (
        ANNOUNCES,
        -1.5,
        r"^\W*(?:Check(?:ing)?|Verify(?:ing)?|Ensur(?:e|ing)|Validating|Looking|Searching|Scanning|Running)"
        r" (?:for|that|if|whether) |^\W*(?:Checking|Verifying|Validating|Running) [^:]*\.\.\.$",
    ),
    (
        "a warning or a note",
        -2.0,
        r"^(?:\S+ ){0,3}\W?(?i:warn(?:ing)?|info|debug|notice|note|trace)\b|(?i:deprecat)"
        r"|^[IW]\d{4} \d\d:|level=(?:info|debug|warn)",
    ),
    (
        ADVISES,
        -1.5,
        r"(?i)^\W*(?:see|fix|to fix|re-?run|for (?:more|details|help|further)|if you|you (?:can|may)|try"
        r"|to (?:see|reproduce|rerun|debug)|learn more|usage:"
        r"|please (?:see|check|report|refer|include|consult|file|read"
        r"|visit))\b|\bsee (?:above|below|the logs?)|^\W*to [a-z]+ .*, ",
    ),
    (
        "reports success",
        -1.5,
        r"(?i)\b(?:success(?:ful(?:ly)?)?|succeeded|passed|as expected|expected error|non.blocking"
        r"|ignor(?:ed|ing)|skipp(?:ed|ing))\b",
    ),
    (
        "looks like code or data",
        -1.5,
        r"""[{;(\[,]$|^["'{}<]|^\|.*\|$|^[\w.-]+=\S*$|^(?://|/\*|\* @)|^[A-Z]*_[A-Z_]+: """
        r"""|\s--[a-z-]+[ =].*\s--[a-z]""",
    ),
)
OF_A_FINDING = (
    AT_A_PLACE,
    UNDER_A_FILE,
    UNDER_A_HEADING,
    "starts with a file and a rule's code",
    "introduces a list of offenders",
    "states a requirement",
)
_LEVELS = {"annotated": 4.5, "error": 2.5, "red": 1.0, "warning": -1.5}


def wording(line: LogLine) -> dict[str, float]:
    """Each piece of evidence in the line, with its weight."""
    found = dict(_wording_of(line.body[:300]))
    if line.level in _LEVELS:
        found[f"shown as {line.level}"] = _LEVELS[line.level]
    return found


@lru_cache(maxsize=512)  # logs repeat themselves
def _wording_of(body: str) -> tuple[tuple[str, float], ...]:
    data = body.encode()
    found = {positions[n] for match, positions in _wording_sets() for n in match(data) or ()}
    return tuple(_WORDING[n][:2] for n in sorted(found))


@cache
def _wording_sets() -> list[tuple[Matcher, list[int]]]:
    """One automaton for both a line's start and its phrases would need a state for each combination."""
    groups: dict[bool, list[tuple[str, int]]] = {False: [], True: []}
    for n, (_, _, source) in enumerate(_WORDING):
        for one in alternatives(source):
            groups[one.startswith(("^", "(?i:^"))].append((one, n))
    return [numbered_set(group, at_start=at_start) for at_start, group in groups.items()]
