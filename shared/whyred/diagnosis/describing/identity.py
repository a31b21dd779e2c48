"""Chooses the text that a failure's signature is made from."""

import re
from itertools import chain

from whyred.category import Category
from whyred.diagnosis.describing.chosen import ChosenLine
from whyred.diagnosis.describing.places import changed_file
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.rule import Trait
from whyred.diagnosis.signature import findings_signature, line_signature, test_failure_signature
from whyred.diagnosis.signature_assertions import LINES_ABOVE, LINES_BELOW, assertion_of
from whyred.diagnosis.signature_paths import has_usual_name
from whyred.diagnosis.tools.runner_output import FailedTest, RunnerOutput
from whyred.logs.lines import Lines
from whyred.logs.redaction import redact

_URL_PATH = re.compile(r"""(://[^/\s"']+)/[^\s"']*""")
_MISSING_SYMBOL = Pattern(
    r"(?P<what>\S+ was not declared|(?:undeclared identifier|undefined reference to|undefined:"
    r"|cannot find (?:symbol|value|function|type)|Unresolved reference:?) \S.*)"
)
_NAMES_IT_BELOW = Pattern(
    r"(?::|cannot find symbol|mismatched types|set of packages\.|--check-formatted\.)$|^ERESOLVE"
    r"|test timed out after|Fatal Python error|for environment specs$|circular dependenc\w+!$"
)
_NAMES_IT = Pattern(
    r'^(?:symbol ?:|Found: |- Root |Test\w+ \(|File ".*test|\S+\.exs?$|(?:└|├)─ |1\) |\|.*\^ expected )'
)
_UNDERLINING = re.compile(r"[-^|]{2,}")
_ABOUT_AN_AUDIT = Pattern(r"(?i)vulnerab|advisor|\b(?:CVE|GHSA|PYSEC|RUSTSEC)-")
_ADVISORY_SERIES = ("CVE-", "GHSA-", "GO-2", "PYSEC-", "RUSTSEC-")
_ADVISORY = re.compile(r"\b(?:(?:CVE|GO|PYSEC|RUSTSEC)-\d{4}-\d+|GHSA(?:-\w{4}){3})")
_TOLERATED = Pattern(r"(?i)^warn|\b(?:ignor(?:ed|ing)|allowlisted|filtered out)\b|--ignore")
_MOST_ADVISORY_LINES = 200
_ENTRY_LINES = 10


def signature_of(chosen: ChosenLine, report: RunnerOutput, body: str, file: str) -> str:
    """Sign a failure that is not a test's. `body` is its line, and `file` the file that is at fault."""
    if chosen.hit.has(Trait.DIFF):
        return line_signature(f"diff {file}")
    # An outage is one cause, whatever each job asked the host for.
    if chosen.stated_category is Category.INFRA:
        return line_signature(_URL_PATH.sub(r"\1", body))
    if (chosen.hit.has(Trait.AUDIT) or _ABOUT_AN_AUDIT.found_in(body)) and (
        advisories := _advisories(report)
    ):
        return findings_signature(advisories)
    body = body.partition(" (from versions")[0] + _detail_below(report.lines, chosen.at)
    if not file and chosen.category is Category.LINT:
        file = redact(changed_file(report, chosen.at))
    name = file.rpartition("/")[2]
    if chosen.stated_category is Category.BUILD:
        # A parallel build meets a missing symbol in any of the files that use it.
        if missing := _MISSING_SYMBOL.fields(body):
            return line_signature(missing["what"])
        # Build tools change into folders of their own, so only the file's name is certain.
        if name and not has_usual_name(name):
            body, file = _without_folders(body, name), name
    return line_signature(body if name in body else f"{file}: {body}")


def signature_of_test(test: FailedTest, report: RunnerOutput, name: str, message: str) -> str:
    """`name` and `message` are the test's own, once redacted."""
    name = name.partition(" (line ")[0]  # Rust names a doctest by its place
    return test_failure_signature(name, message, package=test.package, assertion=_assertion(test, report))


def _assertion(test: FailedTest, report: RunnerOutput) -> str:
    if test.message_at is None:
        return ""
    at, lines = test.message_at, report.lines
    above = (lines[index].body for index in range(at - LINES_ABOVE, at))
    below = (lines[index].body for index in range(at + 1, min(report.section_end(at), at + 1 + LINES_BELOW)))
    assertion = assertion_of(test.message, above, below)
    return assertion and redact(assertion)


def _without_folders(body: str, file_name: str) -> str:
    words = body.replace("\\", "/").split(" ")
    return " ".join(word[word.find(file_name) :] if f"/{file_name}" in word else word for word in words)


def _advisories(report: RunnerOutput) -> list[str]:
    """Find the advisories that fail the audit. Its total may stand anywhere among them."""
    mentions = chain.from_iterable(report.containing(one)[:_MOST_ADVISORY_LINES] for one in _ADVISORY_SERIES)
    lines = report.lines
    return [
        one for at in mentions if not _is_tolerated(lines, at) for one in _ADVISORY.findall(lines[at].body)
    ]


def _is_tolerated(lines: Lines, at: int) -> bool:
    """Whether the line, or the entry that it belongs to, says that this is only a warning."""
    for index in range(at, at - _ENTRY_LINES, -1):
        body = lines[index].body
        if lines[index].level == "echo" or (index == at and _TOLERATED.found_in(body)):
            return True
        if body.startswith(("Warning:  ", "warning[")):
            return True
        if not body or body.startswith(("Crate: ", "error")):
            break
    return False


def _detail_below(lines: Lines, at: int) -> str:
    """Some messages read the same for any package, symbol or test, and name it further down."""
    body = lines[at].body
    if not _NAMES_IT_BELOW.found_in(body):
        return ""
    below = (line.body for _, line in lines.filled(at + 1, at + 12))
    detail = next((one for one in below if body.endswith(":") or _NAMES_IT.found_in(one)), "")
    return f" {redact(_UNDERLINING.sub('', detail))}"
