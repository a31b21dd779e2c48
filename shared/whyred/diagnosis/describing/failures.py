"""Describes a chosen line: its place, signature, excerpt and command to reproduce."""

import re
import shlex
from functools import lru_cache

from whyred.category import Category
from whyred.diagnosis.describing.chosen import ChosenLine
from whyred.diagnosis.describing.identity import signature_of, signature_of_test
from whyred.diagnosis.describing.places import place_of
from whyred.diagnosis.passes import MAX_NAME_CHARACTERS, suite_name
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.result import Failure
from whyred.diagnosis.rule import Role
from whyred.diagnosis.signature import repository_path
from whyred.diagnosis.tools.python.reader import last_frame
from whyred.diagnosis.tools.runner_output import RunnerOutput
from whyred.logs.lines import Lines
from whyred.logs.redaction import REDACTED, plain_text

MAX_LINE_CHARACTERS = 1000
MAX_EXCERPT_LINES = 40

_ABOVE = 12  # lines of context above the cause
_FIELD = re.compile(r"\{(\w+)\}")
_KEY_MATERIAL = re.compile(  # a full line of a key, or the last, which may be short
    r"(?m)^[ \t]*+(?:(?=\S*[a-z])(?=\S*[A-Z])[A-Za-z0-9+/]{64,76}$"
    r"|[A-Za-z0-9+/=]++(?=\n[ \t]*-----END [A-Z0-9 ]*PRIVATE KEY))"
)
# The words of a program that only saw another one fail.
_PASSES_IT_ON = Pattern(
    r"(?i)CalledProcessError|ProcessException|\b(?:command|process|task|script|subprocess|recipe"
    r"|target)\b.{0,200}"
    r"(?:\bexit(?:ed)?(?: with)?(?: \S+){0,2} (?:code|status|value)\W*(?:\d+\W*)?$|\bfailed\W*$)"
    r"|^\W*(?:\w*error: )?command failed\b|too many retries"
)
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
        signature=_signature(chosen, report, fields),
        test=fields["test"][:MAX_NAME_CHARACTERS] if test else None,
        message=fields["message"] if test else None,
        file=fields.get("file"),
        file_line=int(fields["line"])
        if "file" in fields and _is_line_number(fields.get("line", ""))
        else None,
        reproduce=_reproduce(rule.reproduce, fields) if rule and rule.reproduce else None,
        rule=rule.id if rule else None,
        generic=not test and _is_generic(chosen, line.body, names_a_file=bool(fields.get("file"))),
        consequence=bool(rule and rule.consequence),
        suite=_suite(chosen),
        excerpt=(lines.number(first), lines.number(last)),
        excerpt_lines=_excerpt_lines(lines, first, last) if with_excerpt_lines else (),
    )


@lru_cache(maxsize=256)  # a failure has the same text in several fields
def one_line(text: str) -> str:
    return plain_text(text.strip(), MAX_LINE_CHARACTERS)


def is_vague(body: str) -> bool:
    return len(body) < 60 and _VAGUE.found_in(body)


def _suite(chosen: ChosenLine) -> str | None:
    whole = chosen.test.passes_with if chosen.test else None
    return None if whole is None else suite_name(one_line(whole))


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


def _signature(chosen: ChosenLine, report: RunnerOutput, fields: dict[str, str]) -> str:
    if chosen.test:
        return signature_of_test(chosen.test, report, fields["test"], fields["message"])
    # "Missing semicolon" in two files is two causes; an exception is one cause wherever it was imported from.
    file = "" if "frame" in fields else fields.get("file", "")
    return signature_of(chosen, report, one_line(report.lines[chosen.at].body), file)


def _is_generic(chosen: ChosenLine, body: str, *, names_a_file: bool) -> bool:
    """Whether unrelated failures could share this line."""
    if chosen.hit.rule and chosen.hit.rule.generic:
        return True
    if chosen.at == chosen.hit.at and chosen.hit.role is Role.WRAPPER:
        return True
    is_unexplained = chosen.stated_category not in (Category.INFRA, Category.DEPENDENCY)
    return (is_unexplained and _PASSES_IT_ON.found_in(body)) or (not names_a_file and is_vague(body))


def _reproduce(template: str, fields: dict[str, str]) -> str | None:
    """Fill in the command. Names come from strangers, and people paste it into a shell."""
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
    return tuple(one[:MAX_LINE_CHARACTERS] for one in _KEY_MATERIAL.sub(REDACTED, text).split("\n"))
