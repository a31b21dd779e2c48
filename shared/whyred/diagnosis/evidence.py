"""What a line's own words say: whether it reads as an error, and of which kind."""

import re
from functools import cache

from whyred.category import Category
from whyred.diagnosis.lines import Line
from whyred.diagnosis.patterns import Matcher, Pattern, compile_set

# A line with less evidence than this is never called the cause.
ENOUGH = 0.9

POINTS_BACK = (
    r"(?i)(?:check|validation|verification|analysis)s? (?:has |have )?failed\W*$|problems found(?: ->|\W*$)"
    r"|\bsee (?:the )?(?:logs?|above|output|errors above)\b"
)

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
        r"|untracked|circular"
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
        "starts with a place in a file",
        2.2,
        r"^(?:[A-Za-z]:)?[\w./\\@+-]*[\w-]\.[A-Za-z]\w*(?::|\(| line |, line )\d+\S* *\S|^\d+:\d+\s+\S",
    ),
    ("starts with a file and a rule's code", 2.2, r"^[\w./\\-]+\.\w+:? +\[?[A-Z]{1,5}\d{2,4}\b"),
    (
        "introduces a list of offenders",
        1.0,
        r"(?i)\b(?:following|these) (?:\w+ )?(?:files?|commits?) .*\b(?:but|not?|without|need|lack)\b.*:$",
    ),
    ("names a line", 1.0, r"(?i)\b(?:at|on) line \d+"),
    ("marked with a cross", 2.0, r"^(?:\S+ )?(?:✖|✗|✘|×|✕|❌|⨯|🚫|⛔|🛑)"),
    (
        "counts nothing wrong",
        -3.0,
        r"(?i)\b(?:0|no|without|zero) (?:\w+ )?(?:errors?|fail\w*|issues|problems|violations)|\b(?:errors?"
        r"|fail\w*)(?::|=) *(?:0|false|none|null)\b",
    ),
    ("only says that something failed", -1.0, r"(?i)^(?:\S+ ){0,5}(?:failed|failure|summary)\W*$"),
    ("points to earlier output", -1.0, POINTS_BACK),
    (
        "only counts failures",
        -1.0,
        r"(?i)\b\d+ (?:\w+ )?(?:errors?|fail\w*|problems?|issues?)\b|\b(?:errors|failures|failed)(?::|=) *\d",
    ),
    (
        "a warning or a note",
        -2.0,
        r"^(?:\S+ ){0,3}\W?(?i:warn(?:ing)?|info|debug|notice|note|trace)\b|(?i:deprecat)"
        r"|^[IW]\d{4} \d\d:|level=(?:info|debug|warn)",
    ),
    (
        "gives advice",
        -1.5,
        r"(?i)^\W*(?:see|for (?:more|details|help|further)|if you|you (?:can|may)|try|to (?:see|reproduce"
        r"|rerun|debug)|learn more|usage:|please (?:see|check|report|refer|include|consult|file|read"
        r"|visit))\b|\bsee (?:above|below|the logs?)",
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
    "starts with a place in a file",
    "starts with a file and a rule's code",
    "introduces a list of offenders",
    "states a requirement",
)
# GitHub fills in `${{ needs.test.result }}` before it echoes the script.
OTHER_JOBS_RESULT = Pattern(
    r"""(?:^|[\s\["'])(?:failure|cancelled)["']? +(?:==?|!=) +["']?(?:success|failure|cancelled)"""
    r"""|"result": *"(?:failure|cancelled)"|echo .*: (?:failure|cancelled)["']"""
)
_CHECKS = Pattern(r"(?i)check(?:$|[^o])|verify|validat|enforce|ensure|\bdiff\b|\bgrep\b|scan\b")
_SHELL_TEST = re.compile(r"\btest (?=[!\"$]|-[a-z] )")
_LEVELS = {"annotated": 4.5, "error": 1.5, "red": 1.0, "warning": -1.5}

# In order: the first that fits wins.
_SUBJECTS = (
    (
        Category.INFRA,
        r"\b(?:network|connection|unreachable|dns|outage|unavailable|disk space|out of memory"
        r"|failed to (?:download|fetch|pull)|become (?:ready|healthy))\b",
    ),
    (
        Category.LINT,
        r"lint|\bformat|fmt\b|prettier|style\b|spotless|spell|typos|coverage|changelog|licen[cs]e (?:header"
        r"|check)|\blabels?\b|\btitle\b|sign-?off|pre-commit|\bprek\b|type-?check|check-?format|clippy"
        r"|\bvet\b|mypy|pyright|ruff|flake8|\bblack\b|isort|rubocop|phpstan|staticcheck|shellcheck"
        r"|\baudit\b|pull request|\bpr\b|breaking change|incompatible change|tidy"
        r"|violation|\bpolicy|git (?:diff|status)|noemit|commit message|\bpmd|spotbugs|\brat\b"
        r"|vulnerab|quality gate|uncommitted|merge commits?|approvals?\b|reviewers?\b|\bcla\b|\bdco\b"
        r"|milestone"
        r"|\bunused\b|dead ?code|circular dep|compatibility check|static analysis|:(?:check|analyze\S*"
        r"|enforce) \("
        # Checkers whose names do not say what they are.
        r"|\b(?:zizmor|semgrep|brakeman|bandit|checkov|tfsec|trivy|grype|snyk|osv-scanner|gitleaks|trufflehog"
        r"|conftest test|kubeconform|rector|psalm|pint|phpcs|srb|vulture|deptry|pyrefly|ty check|knip|madge"
        r"|attw"
        r"|sherif|syncpack|depcheck|biome|remark|vale|lychee|ajv|oasdiff|iwyu|danger|\w*scriptanalyzer"
        r"|go-licenses"
        r"|sonar-?(?:scanner|qube|cloud)|cargo[ -](?:shear|udeps|machete|deny|sort|semver)|buf breaking)\b",
    ),
    (
        Category.CONFIG,
        r"\b(?:secret|token|credentials?|permissions?|unauthori[sz]ed|forbidden\W*$|environment variable"
        r"|workflow|input|not set|must be set|not enabled|quota|configuration)\b",
    ),
    (
        Category.TEST,
        r"(?:\b|_|py|c|vi|unit|run)tests?(?:\b|_)|\b(?:assert\w*|r?specs?|e2e|jest|mocha|tox|cypress"
        r"|playwright"
        r"|surefire)\b",
    ),
    (Category.DEPENDENCY, r"\b(?:dependenc\w+|install\w*|requirements?|lock ?file|npm ci|uv sync)\b"),
    (
        Category.BUILD,
        r"\b(?:build\w*|compil\w+|link(?:er|ing)|bundl\w+|c?make|packag\w+|docs?|javadoc|sphinx)\b",
    ),
)


def wording(line: Line) -> dict[str, float]:
    """Each piece of evidence in the line, with its weight."""
    found = {_WORDING[n][0]: _WORDING[n][1] for n in _wording_set()(line.body[:300].encode()) or ()}
    if line.level in _LEVELS:
        found[f"shown as {line.level}"] = _LEVELS[line.level]
    return found


def subjects(text: str) -> list[Category]:
    """The kinds of failure that a message or a command speaks of, the most telling first."""
    return [_SUBJECTS[n][0] for n in sorted(_subject_set()(text[:400].lower().encode()) or ())]


def command_subjects(command: str) -> list[Category]:
    """By a script's or action's own words, without its environment and inputs. Never infra or config."""
    own = command.partition("shell: ")[0].partition("\nwith:")[0].partition("\nenv:")[0]
    return [
        one
        for one in subjects(_SHELL_TEST.sub("", own[:400]))
        if one not in (Category.INFRA, Category.CONFIG)
    ]


def is_check(command: str) -> bool:
    return Category.LINT in command_subjects(command) or _CHECKS.found_in(
        command.partition("shell: ")[0][:400]
    )


@cache
def _wording_set() -> Matcher:
    return compile_set([pattern for _, _, pattern in _WORDING])


@cache
def _subject_set() -> Matcher:
    return compile_set([pattern for _, pattern in _SUBJECTS])
