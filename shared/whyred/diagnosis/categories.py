"""The category of a cause whose rule leaves it open: by its words, or else by what its step was for."""

import re

from whyred.category import Category
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.purpose import subjects
from whyred.diagnosis.ranking.candidate import Candidate
from whyred.diagnosis.ranking.features import Feature
from whyred.diagnosis.ranking.scanned_step import ScannedStep
from whyred.diagnosis.rule import Role, Trait
from whyred.diagnosis.scanning import match_line

_REASON_LINES = 20
_CONTINUED_LINES = 2  # of an error's message; further indented lines are mostly advice
# Words that settle the category, whatever the step was for. The first that fits wins.
_STATED = (
    (
        Category.TIMEOUT,
        Pattern(r"(?i)\b(?:job|build|step|stage|pipeline)\b.*(?:timed out|time limit|maximum (?:\w+ )?time)"),
    ),
    (
        Category.INFRA,
        Pattern(
            r"(?i)network (?:is|error|failure)|unreachable|service unavailable|outage|out of (?:memory|disk)"
            r"|failed to (?:download|fetch|pull)|(?:become|is not) (?:ready|healthy)|rate.?limit|overloaded"
            r"|internal server error|try again later|connection (?:error|lost|failure)|went offline"
            r"|(?:can't|cannot) reach"
        ),
    ),
    (
        Category.CONFIG,
        Pattern(
            r"(?i)\b(?:api.?key|credentials?|permissions?|unauthori[sz]ed|forbidden\W*$|not logged in"
            r"|(?:access|auth|api|github|npm).?token|authenticat\w+|environment variables?|not set"
            r"|must be set"
            r"|not (?:been )?(?:enabled|configured)|quota|protected branch|failed to push|denied|bad object"
            r"""|(?:directory|folder|config\w* file|project) (?:["'`]\S+ )?(?:was )?(?:not found"""
            r"""|does not exist)|(?:file|path) ["'`]\S+ (?:\w+ ){0,2}(?:not found|does not exist))\b"""
            r"|^(?:xargs|sed|awk|jq|cp|mv|tar|cd|bash|sh|find|grep|chmod|mkdir|git|gh|cat|ls|rm|ln|head|tail"
            r"|tee|sort|cut|tr|yes|touch|chown|unzip): |\.sh: line \d+: "
            r"|KeyError: .\w*(?:TOKEN|KEY|SECRET|PASSWORD|URL)\b"
        ),
    ),
    (
        Category.DEPENDENCY,
        Pattern(
            r"(?i)lock ?file|checksum (?:mismatch|verif)|pkg-config|peer dep|(?:is )?not installed"
            r"|no (?:matching )?(?:package"
            r"|version)"
            r"|could not find (?:\S+ ){1,2}(?:library|package|using the following)|failed to (?:install"
            r"|parse manifest)"
            r"|requires (?:\S+ ){1,2}(?:version|>=|or (?:newer|later|higher))|version of \w+ is older"
            r"""|cannot find (?:module|package) ['"][@a-z][^:]"""
        ),
    ),
)
# Configuring a build fails mostly for a library or a program that is not installed.
_NOT_THERE = Pattern(r"(?i)not f[io]u?nd|\brequires\b|\bis required\b|\bmissing\b")
_COULD_NOT_RUN = Pattern(r"(?i)failed to|unable to|could not|cannot|not set|not installed")
_OWN_MODULE = Pattern(r"""Cannot find module ['"]\.\.?/""")
_UNPARSED = Pattern(
    r"^error: (?:expected |unexpected (?:closing|token)|mismatched closing|this file contains)"
)
_PATH = re.compile(r"(?<!\S)[^\s/\\]*[/\\]\S*")  # its folders' names say nothing about the error
_DENIED_LINT = ("clippy", "-D warnings", "#[deny(")
_OF_A_FINDING = frozenset({Feature.PLACE, Feature.UNDER_FILE, Feature.UNDER_HEADING})


def category_of(candidate: Candidate, step: ScannedStep) -> Category:
    """`UNKNOWN` if nothing in the line or the step tells."""
    category = candidate.category
    if candidate.test or candidate.is_certain:
        return category
    if candidate.hit.has(Trait.CANNOT_START) and _OWN_MODULE.found_in(candidate.hit.line.body):
        return Category.BUILD
    is_open = category is Category.BUILD and not candidate.is_sure  # such as a build tool's summary
    if (is_open or category in (Category.UNKNOWN, Category.DEPENDENCY)) and (
        stated := _stated(candidate, step)
    ):
        return stated
    if category is Category.BUILD:
        return _build_or_other(candidate, step)
    if category is not Category.UNKNOWN:
        return category
    return _by_purpose(candidate, step)


def category_of_words(text: str) -> Category | None:
    """For a message that comes without a step, as an annotation does."""
    return next(
        iter([category for category, words in _STATED if words.found_in(text)] + subjects(text)), None
    )


def _stated(candidate: Candidate, step: ScannedStep) -> Category | None:
    """By the rules or the words of the line itself, and of the reasons that are given below it."""
    lines, at = step.lines, candidate.at
    reasons = [at, *_reasons_below(at, step)]
    for index in reversed(reasons):
        inner = match_line(index, lines[index]).rule
        if inner is None or inner is candidate.rule or inner.role is not Role.CAUSE or inner.located:
            continue
        fills_in = candidate.category is Category.UNKNOWN and inner.category is not Category.UNKNOWN
        if fills_in or inner.category is Category.INFRA:
            return inner.category
    is_finding = not candidate.features.isdisjoint((Feature.PLACE, Feature.UNDER_FILE))
    is_crash = candidate.rule is not None and candidate.rule.generic
    if candidate.category is Category.DEPENDENCY or is_finding or is_crash:
        return None
    text = "\n".join(lines[index].body for index in reasons)
    if step.purpose.only_lints and not _COULD_NOT_RUN.found_in(text):
        return None  # a linter's finding may be about anything, such as a secret or a lock file
    return next((category for category, words in _STATED if words.found_in(text)), None)


def _reasons_below(at: int, step: ScannedStep) -> list[int]:
    """The lines of a `Caused by:` chain, as Rust programs print it, or those indented under `error:`."""
    reasons: list[int] = []
    in_chain = False
    own_lines = _CONTINUED_LINES if step.lines[at].text.lower().startswith("error: ") else 0
    for index, line in step.lines.filled(at + 1, at + _REASON_LINES):
        in_chain = in_chain or line.body == "Caused by:"
        if line.body != "Caused by:" and not (line.indent and (in_chain or index - at <= own_lines)):
            break
        reasons.append(index)
    return reasons


def _build_or_other(candidate: Candidate, step: ScannedStep) -> Category:
    """Compilers also serve as linters and type checkers."""
    hit, purpose, lines = candidate.hit, step.purpose, step.lines
    if hit.has(Trait.CONFIGURES) and _NOT_THERE.found_in(lines[candidate.at].body):
        return Category.DEPENDENCY
    if hit.has(Trait.CHECKS_EVERY_FILE) and not (hit.has(Trait.TYPE_CHECK) or hit.has(Trait.FINDING)):
        return Category.BUILD  # a linter that compiles has only met the same error
    if _UNPARSED.found_in(hit.line.body):
        return Category.BUILD
    if hit.has(Trait.TYPE_CHECK):
        is_lint = Category.LINT in purpose.subjects or Category.BUILD not in purpose.subjects
    elif hit.rule and hit.rule.located:
        below = lines.filled(candidate.at, candidate.at + 25)
        is_lint = any(word in line.body for _, line in below for word in _DENIED_LINT)
    else:
        is_lint = False
    return Category.LINT if is_lint or purpose.only_lints else Category.BUILD


def _by_purpose(candidate: Candidate, step: ScannedStep) -> Category:
    purpose, body = step.purpose, step.lines[candidate.at].body
    if candidate.hit.has(Trait.FINDING):
        return Category.BUILD if purpose.subjects[:1] == [Category.BUILD] else Category.LINT
    ran_tests = bool(step.all(Role.TESTS_START) or step.all(Role.TESTS_END))
    if candidate.rule and not candidate.rule.summary and (ran_tests or Category.TEST in purpose.subjects):
        return Category.TEST  # an exception or a crash
    if purpose.is_errand:
        return Category.CONFIG
    words = _PATH.sub("", f"{candidate.hit.line.body} {body}")
    said = subjects(words) if not candidate.hit.has(Trait.EXCEPTION) else []
    # A check may well speak of tests, packages or docs: they are what it checks.
    if purpose.only_lints or (Category.TEST not in purpose.subjects and Category.LINT in said):
        return Category.LINT
    if purpose.is_check and not candidate.rule and purpose.subjects[:1] != [Category.TEST]:
        return Category.LINT
    if named := said + purpose.subjects + purpose.job_subjects:
        return named[0]
    if ran_tests:
        return Category.TEST
    if (
        not candidate.rule
        and not _OF_A_FINDING.isdisjoint(candidate.features)
        and Feature.ERROR_LABEL not in candidate.features
    ):
        return Category.LINT
    return Category.CONFIG if candidate.hit.line.level == "annotated" else Category.UNKNOWN
