"""Reports that list their findings under a heading, in words that need not sound like errors."""

from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.ranking.candidates import Candidate
from whyred.diagnosis.ranking.evidence import UNDER_A_HEADING
from whyred.diagnosis.rule import Role
from whyred.diagnosis.scanning import NEAR_LINES, Hit, match_line
from whyred.logs.lines import Lines

_OF_ERRORS = Pattern(
    r"(?i)^\W*(?:\d+ )?(?:errors?|violations?|problems?|issues?|failures?)(?:\(s\))?(?: found)?(?::"
    r"| \(\d+\):?)$"
    r"|^\W*(?:found|detected) [1-9]\d* [^:]*:$|^\W*(?:un[a-z]+ed|missing|invalid) [\w ]+ \(\d+\):?$"
)
_OF_WARNINGS = Pattern(
    r"(?i)^\W*(?:found )?(?:\d+ )?(?:warnings?|suggestions?|hints?)\b[^a-z]*(?:s\)|found)?\W*$"
)
_RULER = Pattern(r"^\W*$")
_BULLET = Pattern(r"^(?:[-*]|•|\d+\.) ")


def headed_lists(lines: Lines, hits: list[Hit], general: list[Candidate]) -> list[Candidate]:
    """The first item of each list of errors. Marks down the `general` candidates in lists of warnings."""
    found = []
    for hit in hits[-NEAR_LINES:]:
        if (
            len(lines) - hit.at > NEAR_LINES
            or len(hit.line.body) > 100
            or hit.role not in (None, Role.WRAPPER)
        ):
            continue
        if _OF_WARNINGS.found_in(hit.line.body):
            items = _items(lines, hit)
            for candidate in general:
                if candidate.at in items:
                    candidate.reasons["listed as a warning"] = -2.0
        elif _OF_ERRORS.found_in(hit.line.body) and (items := _items(lines, hit)):
            first = match_line(items[0], lines[items[0]])
            if first.rule is None:
                found.append(Candidate(first, first.at, None, {UNDER_A_HEADING: 3.5}, items[-1]))
    return found


def _items(lines: Lines, heading: Hit) -> list[int]:
    items = []
    for at, line in lines.filled(heading.at + 1, len(lines)):
        if line.indent > heading.line.indent or _BULLET.found_in(line.body):
            items.append(at)
        elif items or not _RULER.found_in(line.body):
            break
    return items
