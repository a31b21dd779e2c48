"""Finds the line that says what is wrong, where a rule's own line is only a heading or a summary."""

from bisect import bisect_left

from whyred.diagnosis.describing.places import is_path
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.ranking.scanned_step import ScannedStep
from whyred.diagnosis.rule import MessagePlace, Role
from whyred.diagnosis.scanning import Hit, match_line
from whyred.logs.lines import Lines

_WARNING_GAP = 25  # linters print progress or source between their findings
_MAX_LISTED_FILES = 500
_MAX_NESTED_HEADINGS = 4
_CODE_CELL = Pattern(r"\| [a-z]+_[a-z_]+ +\|")
_WORDS = Pattern(r"^[^>]*\w|^> \S+ |^> [^/\s]\S*[./]")  # not a ruler, a one-word subheading or a path
# Source as PowerShell and compilers show it, or a bundler's line with only the place.
_NO_MESSAGE = Pattern(r"^(?:Line|\d+) +\||^\./\S+$")


def message_of(hit: Hit, step: ScannedStep) -> int:
    lines, at = step.lines, hit.at
    match hit.rule.message if hit.rule else MessagePlace.HERE:
        case MessagePlace.BELOW:
            return message_below(lines, at)
        case MessagePlace.IN_TABLE:
            rows = (row for row, line in lines.filled(at + 1, at + 12) if _CODE_CELL.found_in(line.body))
            return next(rows, at)
        case MessagePlace.ABOVE:
            return first_listed(lines, at)
        case MessagePlace.PRECEDING:
            return next((above for above, _ in lines.filled(at - 1, at - 3)), at)
        case MessagePlace.WARNING:
            at = first_warning(step.warnings, at)
            return at + (lines[at].body.endswith("arning:") and bool(lines[at + 1].body))
    return at


def message_below(lines: Lines, at: int) -> int:
    for _ in range(_MAX_NESTED_HEADINGS):
        below = next((n for n, line in lines.filled(at + 1, at + 6) if _has_words(line.body)), None)
        if below is None:
            break
        at, rule = below, match_line(below, lines[below]).rule
        if rule is None or rule.message is not MessagePlace.BELOW:
            break
    while _is_nested_reason(lines, at):
        at += 1
    return at


def _is_nested_reason(lines: Lines, at: int) -> bool:
    """Gradle indents each reason under the one that it explains."""
    outer, inner = lines[at], lines[at + 1]
    is_nested = outer.body.startswith("> ") and inner.body.startswith("> ") and inner.indent > outer.indent
    return is_nested and match_line(at + 1, inner).role is not Role.WRAPPER


def _has_words(body: str) -> bool:
    return _WORDS.found_in(body) and not _NO_MESSAGE.found_in(body)


def first_listed(lines: Lines, at: int) -> int:
    """The first line of the list of files that ends just above `at`."""
    first = at
    while at - first < _MAX_LISTED_FILES and is_path(lines[first - 1].body.partition(" | ")[0].rstrip()):
        first -= 1
    return first


def first_warning(warnings: list[Hit], at: int) -> int:
    """The first of the run of warnings nearest above `at`, or `at` if there is none."""
    position = bisect_left(warnings, at, key=lambda hit: hit.at) - 1
    if position < 0:
        return at
    while position and warnings[position].at - warnings[position - 1].at <= _WARNING_GAP:
        position -= 1
    return warnings[position].at
