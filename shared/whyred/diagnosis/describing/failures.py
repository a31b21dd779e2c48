"""Describes a chosen line: its place, signature, excerpt and command to reproduce."""

import re
import shlex
from functools import lru_cache
from itertools import chain

from whyred.category import Category
from whyred.diagnosis.describing.chosen import ChosenLine
from whyred.diagnosis.describing.places import place_of
from whyred.diagnosis.passes import MAX_NAME_CHARACTERS
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.result import Failure
from whyred.diagnosis.rule import Trait
from whyred.diagnosis.signature import line_signature, repository_path, test_failure_signature
from whyred.diagnosis.tools.python.reader import last_frame
from whyred.diagnosis.tools.runner_output import RunnerOutput
from whyred.logs.lines import Lines
from whyred.logs.redaction import REDACTED, plain_text

MAX_LINE_CHARACTERS = 1000
MAX_EXCERPT_LINES = 40

_ABOVE = 12  # lines of context above the cause
_URL_PATH = re.compile(r"""(://[^/\s"']+)/[^\s"']*""")
_FIELD = re.compile(r"\{(\w+)\}")
_KEY_MATERIAL = re.compile(r"(?m)^\s*(?=\S*[a-z])(?=\S*[A-Z])[A-Za-z0-9+/]{64,76}$")
_MISSING_SYMBOL = Pattern(
    r"(?P<what>\S+ was not declared|(?:undeclared identifier|undefined reference to|undefined:"
    r"|cannot find (?:symbol|value|function|type)|Unresolved reference:?) \S.*)"
)
_NAMES_IT_BELOW = Pattern(
    r"(?::|cannot find symbol|set of packages\.|--check-formatted\.)$|^ERESOLVE|test timed out after"
    r"|Fatal Python error|for environment specs$|circular dependenc\w+!$"
)
_NAMES_IT = Pattern(r'^(?:symbol ?:|Found: |- Root |Test\w+ \(|File ".*test|\S+\.exs?$|(?:└|├)─ |1\) )')
_ADVISORY = Pattern(r"\b(?P<id>(?:CVE|GHSA|GO|PYSEC|RUSTSEC)-\w{4}-[\w-]+)")
_DIGITS_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")
_VAGUE = Pattern(
    r"(?i)^\W*(?:\w*error\W+|fatal\W+)*(?:(?:an )?(?:unknown|unexpected|internal) error(?: occurred)?"
    r"|(?:request |operation )?timed? ?out|\w+ (?:failed|error)|not found|permission denied|\w+)\W*$"
)


def describe(chosen: ChosenLine, report: RunnerOutput, *, with_excerpt_lines: bool) -> Failure:
    lines, rule, test = report.lines, chosen.hit.rule, chosen.test
    fields = _test_fields(chosen) if test else _cause_fields(chosen, report)
    if "file" in fields:
        fields["file"] = repository_path(fields["file"])
    fields = {name: value if name == "line" else one_line(value) for name, value in fields.items()}
    line = lines[chosen.at]
    first, last = _excerpt(lines, chosen)
    return Failure(
        category=chosen.category,
        line=one_line(line.text),
        line_number=lines.number(chosen.at),
        signature=_signature(chosen, lines, fields),
        test=fields["test"][:MAX_NAME_CHARACTERS] if test else None,
        message=fields["message"] if test else None,
        file=fields.get("file"),
        file_line=int(fields["line"])
        if "file" in fields and _is_line_number(fields.get("line", ""))
        else None,
        reproduce=_reproduce(rule.reproduce, fields) if rule and rule.reproduce else None,
        rule=rule.id if rule else None,
        generic=not test
        and (bool(rule and rule.generic) or (not fields.get("file") and is_vague(line.body))),
        consequence=bool(rule and rule.consequence),
        excerpt=(lines.number(first), lines.number(last)),
        excerpt_lines=_excerpt_lines(lines, first, last) if with_excerpt_lines else (),
    )


@lru_cache(maxsize=256)  # a failure has the same text in several fields
def one_line(text: str) -> str:
    return plain_text(text.strip(), MAX_LINE_CHARACTERS)


def is_vague(body: str) -> bool:
    return len(body) < 60 and _VAGUE.found_in(body)


def _is_line_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 10


def _test_fields(chosen: ChosenLine) -> dict[str, str]:
    test = chosen.test
    assert test is not None
    fields = {"file": test.file, "line": test.file_line, "suite": test.suite, "title": test.title}
    return {"test": test.name, "message": test.message} | {
        name: str(one) for name, one in fields.items() if one
    }


def _cause_fields(chosen: ChosenLine, report: RunnerOutput) -> dict[str, str]:
    fields, lines = chosen.hit.fields(), report.lines
    if "file" not in fields:
        fields = place_of(lines, chosen.at, chosen.hit) | fields
    if "file" not in fields and any('File "' in lines[chosen.at - n].body for n in (1, 2, 3, 4)):
        file, line = last_frame(report, chosen.at)
        fields |= {"file": file, "line": str(line), "frame": "yes"} if file else {}
    return fields


def _signature(chosen: ChosenLine, lines: Lines, fields: dict[str, str]) -> str:
    if chosen.test:
        name = fields["test"].partition(" (line ")[0]  # Rust names a doctest by its place
        return test_failure_signature(name, fields["message"])
    body = one_line(lines[chosen.at].body).partition(" (from versions")[0]
    # "Missing semicolon" in two files is two causes; an exception is one cause wherever it was imported from.
    file = "" if "frame" in fields else fields.get("file", "")
    if chosen.hit.has(Trait.DIFF):
        return line_signature(f"diff {file}")
    # An outage is one cause, whatever each job asked the host for.
    if chosen.stated_category is Category.INFRA:
        return line_signature(_URL_PATH.sub(r"\1", body))
    if chosen.hit.has(Trait.AUDIT) and (advisory := _advisory_near(lines, chosen.at)):
        return line_signature(advisory.translate(_DIGITS_AS_LETTERS))  # a signature ignores numbers
    body += _detail_below(chosen, lines)
    if chosen.stated_category is Category.BUILD and (missing := _MISSING_SYMBOL.fields(body)):
        return line_signature(missing["what"])  # a parallel build meets it in any of the files that use it
    return line_signature(body if file.rpartition("/")[2] in body else f"{file}: {body}")


def _advisory_near(lines: Lines, at: int) -> str:
    """Audits often say only how many vulnerabilities they found, and list them above or below."""
    for _, line in chain(lines.filled(at, at + 12), lines.filled(at, at - 40)):
        if found := _ADVISORY.fields(line.body):
            return found["id"]
    return ""


def _detail_below(chosen: ChosenLine, lines: Lines) -> str:
    """Some messages read the same for any package, symbol or test, and name it further down."""
    body = lines[chosen.at].body
    if not _NAMES_IT_BELOW.found_in(body):
        return ""
    below = (line.body for _, line in lines.filled(chosen.at + 1, chosen.at + 12))
    detail = next((one for one in below if body.endswith(":") or _NAMES_IT.found_in(one)), "")
    return f" {one_line(detail)}"


def _reproduce(template: str, fields: dict[str, str]) -> str | None:
    """Names come from strangers, and people paste this into a shell."""
    values = [fields.get(name, "") for name in _FIELD.findall(template)]
    if not all(values) or any(value.startswith("-") or REDACTED in value for value in values):
        return None
    return _FIELD.sub(lambda found: shlex.quote(fields[found[1]]), template)


def _excerpt(lines: Lines, chosen: ChosenLine) -> tuple[int, int]:
    at = chosen.at
    start = chosen.hit.at if 0 <= at - chosen.hit.at < MAX_EXCERPT_LINES - 10 else at
    first = max(0, min(start, at - _ABOVE) if start == at or not chosen.test else start)
    last = min(len(lines) - 1, first + MAX_EXCERPT_LINES - 1)
    if not chosen.test:
        first = max(0, last - MAX_EXCERPT_LINES + 1)
    # Where part of the step was dropped, the excerpt stops at the gap.
    while lines.number(at) - lines.number(first) != at - first or (first < at and not lines[first].body):
        first += 1
    while lines.number(last) - lines.number(at) != last - at or (last > at and not lines[last].body):
        last -= 1
    return first, last


def _excerpt_lines(lines: Lines, first: int, last: int) -> tuple[str, ...]:
    text = plain_text("\n".join(lines[at].text for at in range(first, last + 1)))
    # The line that opens a private key may lie above the excerpt.
    return tuple(
        REDACTED if _KEY_MATERIAL.match(one) else one[:MAX_LINE_CHARACTERS] for one in text.split("\n")
    )
