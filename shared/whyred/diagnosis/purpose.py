"""What a step was for: by its command, the task that failed within it, or the name of its job."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from whyred.category import Category
from whyred.diagnosis.patterns import Matcher, Pattern, compile_set
from whyred.diagnosis.rule import Trait
from whyred.diagnosis.scanning import Hit

# In order: the first that fits wins.
_SUBJECTS = (
    (
        Category.LINT,
        r"lint|\bformat|fmt\b|style\b|spell|typos|coverage|type-?check|check-?format|noemit|tidy|violation"
        r"|\baudit\b|vulnerab|\bunused\b|dead ?code|circular dep|static analysis|quality"
        r"|breaking change|incompatible change|compatibility check|:(?:check|analyze\S*|enforce) \("
        r"|git (?:diff|status)|uncommitted|i18n|locales?\b|translations?\b"
        # Rules for contributions.
        r"|\bpolicy|changelog|licen[cs]e|copyright|boilerplate|sign-?off|\bcla\b|\bdco\b|pull request|\bpr\b"
        r"|\blabels?\b|\btitle\b|\bdescription is|linked issue|milestone|approvals?\b|reviewers?\b"
        r"|commit message|merge commits?|branch name"
        # Checkers whose names do not say what they are.
        r"|prettier|spotless|pre-commit|clippy|mypy|pyright|ruff|flake8|isort|rubocop|phpstan|\bpmd|spotbugs"
        r"|(?:static|shell|cpp|err|vuln|dep)check|\b(?:prek|vet|black|rat|zizmor|semgrep|brakeman|bandit"
        r"|checkov|tfsec|trivy|grype|snyk|osv-scanner|gitleaks|trufflehog|conftest test|kubeconform|rector"
        r"|psalm|pint|phpcs|srb|vulture|interrogate|deptry|pyrefly|ty check|knip|madge|attw|sherif|syncpack"
        r"|biome|remark|vale|lychee|ajv|oasdiff|iwyu|danger|\w*scriptanalyzer|sonar-?(?:scanner|qube|cloud)"
        r"|cargo[ -](?:shear|udeps|machete|deny|sort|semver)|buf breaking)\b",
    ),
    (
        Category.TEST,
        r"(?:\b|_|py|c|vi|unit|run)tests?(?:\b|_)|\b(?:assert\w*|r?specs?|e2e|smoke|jest|mocha|tox|cypress"
        r"|playwright|surefire|benchmarks?|suite)\b",
    ),
    (
        Category.DEPENDENCY,
        r"\b(?:dependenc\w+|install\w*|requirements?|lock ?file|npm ci|uv sync|checksum)\b",
    ),
    (
        Category.BUILD,
        r"\b(?:build\w*|compil\w+|link(?:er|ing)|bundl\w+|c?make|packag\w+|docs?|javadoc|sphinx|doxygen"
        r"|mkdocs|jekyll|hugo)\b",
    ),
)
# GitHub fills in `${{ needs.test.result }}` before it echoes the script.
OTHER_JOBS_RESULT = Pattern(
    r"""(?:^|[\s\["'])(?:failure|cancelled)["']? +(?:==?|!=) +["']?(?:success|failure|cancelled)"""
    r"""|"result": *"(?:failure|cancelled)"|echo .*: (?:failure|cancelled)["']"""
)
_CHECKS = Pattern(
    r"(?i)check(?:$|[^osi]|s\b)|verif(?:y|ication)|validat|enforce|ensure|\bdiff\b|(?:!|if|git) +grep\b"
    r"|scan\b|hygiene|compliance|guard\b|warnings?.?as.?errors|(?:fail.on|max|deny).warn"
)
# Work for a service, which fails for its settings and permissions.
_ERRANDS = Pattern(
    r"(?i)\bgh \w+ (?:merge|edit|create|comment|review|upload|close)|git (?:push|commit)"
    r"|\b(?:terraform|tofu|pulumi|helm|kubectl|cdk) (?:apply|plan|up|upgrade|install|rollout|deploy)"
    r"|^\S+/\S*(?:setup|checkout|token|login|auth|artifact|cache|labeler|stale)\S*@"
)
_SHIPS = Pattern(r"(?i)(?:^|[^-])(?:deploy|publish|release)")
# `test -z` runs no tests, `make lint` builds nothing, and tests that measure coverage are no check of it.
_IDLE_WORDS = re.compile(
    r"\btest (?=[!\"$]|-[a-z] )|\bmake (?=[a-z])|(?i:health.?check)|(?:--|=|(?<=test):)coverage|coverage run"
)
# How make, npm, pnpm, turbo, tox, nox, just, Task and Gradle name what failed.
_FAILED_TASK = Pattern(
    r"\*\*\* \[(?:\S+:\d+: )?(?P<task>[\w-]+)\] Error|\S@\S+ (?P<task_2>[\w:-]+): `|#(?P<task_3>[\w:-]+)$"
    r"""|(?:[Ss]cript|task|[Rr]ecipe|ERROR:) [`"](?P<task_4>[\w:-]+)[`"]|^(?P<task_5>[\w.-]+): exit \d+ \("""
    r"|^nox > (?:Command|Session) (?P<task_6>.*) failed|^Execution failed for task '\S*:(?P<task_7>\w+)'"
)
_COMMENT = re.compile(r"^[ \t]*#.*\n", re.MULTILINE)
_ADDRESS = re.compile(r"https?://\S+")
_VERDICT_HITS = 16  # the step's last ones


class Purpose(NamedTuple):
    command: str
    subjects: list[Category]  # of the failed task, or else of the command
    job_subjects: list[Category]  # only where those say nothing
    is_check: bool
    is_errand: bool

    @property
    def only_lints(self) -> bool:
        return self.subjects == [Category.LINT]


def purpose_of(command: str, job: str, hits: Sequence[Hit]) -> Purpose:
    script = _COMMENT.sub("", command.partition("shell: ")[0])[:400]
    own = _IDLE_WORDS.sub("", script.partition("\nwith:")[0].partition("\nenv:")[0])
    task = _failed_task(hits)
    named = subjects(task) or subjects(own)
    if not task and _is_errand(own, named):
        return Purpose(command, [], [], is_check=False, is_errand=True)
    job = "" if named else job
    job_subjects = subjects(job)
    is_check = (
        Category.LINT in named
        or job_subjects == [Category.LINT]
        or _CHECKS.found_in(f"{own}\n{task}\n{'' if job_subjects else job}")
    )
    return Purpose(command, named, job_subjects, is_check, is_errand=False)


def subjects(text: str) -> list[Category]:
    """The kinds of work that a message or a command speaks of, the most telling first."""
    return [
        _SUBJECTS[n][0] for n in sorted(_subject_set()(_ADDRESS.sub("", text[:400]).lower().encode()) or ())
    ]


def _is_errand(command: str, named: list[Category]) -> bool:
    if Category.BUILD in named or Category.TEST in named or _CHECKS.found_in(command):
        return False
    return _ERRANDS.found_in(command) or (not named and _SHIPS.found_in(command))


def _failed_task(hits: Sequence[Hit]) -> str:
    """The innermost task is the first to report its failure."""
    for hit in hits[-_VERDICT_HITS:]:
        if hit.has(Trait.NAMES_TASK) and _FAILED_TASK.found_in(hit.line.body):
            return (_FAILED_TASK.fields(hit.line.body) or {}).get("task", "")
    return ""


@cache
def _subject_set() -> Matcher:
    return compile_set([pattern for _, pattern in _SUBJECTS])
