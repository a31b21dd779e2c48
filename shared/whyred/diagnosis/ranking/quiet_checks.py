"""Candidates where a step fails without an error: with a list of files, a warning or a mild remark."""

from collections.abc import Iterator

from whyred.category import Category
from whyred.diagnosis.describing.places import ARROW, is_path
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.purpose import OTHER_JOBS_RESULT, Purpose
from whyred.diagnosis.ranking import evidence
from whyred.diagnosis.ranking.candidates import Candidate, first_listed, first_warning
from whyred.diagnosis.rule import LIKELY, Role
from whyred.diagnosis.scanning import CLOSING_LINES, Hit, match_line
from whyred.logs.lines import Lines

_SHORT_STEP = 80  # lines
_NEAR = 100
_TRAILER = 6  # the lines that a task runner may print between two verdicts
_FINDING = 3.0  # the weight of what a check found
_MAX_VERDICTS = 20
_BLAND = Pattern(
    r"(?i)^\W*(?:\w+ing\b|done|finished|checked|completed?|ran|all|$)|(?:ok|ready|done|complete"
    r"|\d ?m?s)\W*$|^\S*$|^> |\.\.\.$"
)
_NO_PROGRESS = Pattern(r"(?i)^\W*(?:(?:no|some)th|expect|miss|trail|lead|break|conflict|dangl)ing ")
_PREAMBLE = Pattern(
    r"(?i)^\W*(?:\w+ed |note\b|make\b|npm |npx |pnpm |yarn |go |cargo |uv |from \S+$)|\bv?\d+\.\d+\.\d"
    r"|\s--?[a-z]"
)
_ADVICE = Pattern(
    r"(?i)^\W*(?:(?:re-?)?run|see|use|fix|bump|try|add|hint|to [a-z]+|for (?:more|full)|more info)\b"
)
# A sentence, or a place in a file.
_COMPLAINT = Pattern(
    r"(?i)\S (?:is|are|has|lacks|was|were|not|no|over|than|but|set the) \S|\bnothing\b|\bline \d|\.\w+:\d"
)
_LOCATED = Pattern(r"^\S*[\w)]:\d+\b|:docstring of ")
_EXITS_NEXT = Pattern(r"""^["']?(?: *>&2)?(?:;|\s|&&)+exit [1-9]""")
_UNFINISHED = Pattern(r"^(?:\S+ ){8,}[a-z]+,?$")
_HOUSEKEEPING = Pattern(r"(?i)cache|deprecat|unexpected input|node\.?js|telemetry|rate limit|new version")
_LISTS_FILES = Pattern(r"(?:fmt|fumpt|imports|prettier)\b.* (?:-l|--list-different)\b")


def candidates(lines: Lines, hits: list[Hit], others: list[Candidate], purpose: Purpose) -> list[Candidate]:
    """`others` are those found so far. The weaker a kind of evidence, the less else there may be."""
    start = next((hit.at + 1 for hit in reversed(hits) if hit.role is Role.SUCCESS), 0)  # of the last tool
    closing = list(_before_verdicts(lines, hits))
    found = _listed_files(lines, closing, purpose) + _warnings(lines, hits, start, purpose)
    if not any(one.score >= _FINDING and one.last >= start for one in found):
        found += _last_words(lines, closing, [one for one in others + found if one.last >= start], purpose)
    if any(one.last >= start for one in others + found) or not any(hit.role is Role.WRAPPER for hit in hits):
        return found
    return found + (_scripts_own_words(hits, purpose) or _first_words(lines, start, purpose))


def _before_verdicts(lines: Lines, hits: list[Hit]) -> Iterator[Hit]:
    """The last line, advice aside, before each of the verdicts that end the step, from the outermost in.

    A task runner adds totals and a verdict of its own after those of the tool that it ran.
    """
    reached = len(lines)
    for verdict in [hit.at for hit in hits[-_MAX_VERDICTS:] if hit.role is Role.WRAPPER][::-1]:
        if verdict >= reached:
            continue
        if reached - verdict > _TRAILER:
            return
        above = (match_line(*one) for one in lines.filled(verdict - 1, verdict - 2 * CLOSING_LINES))
        if (last := next((hit for hit in above if not _is_aside(lines, hit)), None)) is None:
            return
        reached = last.at
        yield last


def _is_aside(lines: Lines, hit: Hit) -> bool:
    if hit.role is Role.WRAPPER or (hit.role is Role.NOISE and hit.rule_id != "passed"):
        return True
    in_traceback = lines[hit.at - 1].body.startswith('File "')
    return in_traceback or hit.line.level == "echo" or _ADVICE.found_in(hit.line.body)


def _listed_files(lines: Lines, closing: list[Hit], purpose: Purpose) -> list[Candidate]:
    """`gofmt -l`, `prettier -l` and `git diff --name-only` fail with nothing but the names of files."""
    for hit in closing:
        if is_path(hit.line.body) and not hit.line.body.endswith(".log"):
            is_introduced = lines[first_listed(lines, hit.at) - 1].body.endswith(":")  # which says more
            weight = _FINDING if purpose.is_check and not is_introduced else 1.0
            return [_file_list(lines, hit.at, {"ends the step with a list of files": weight})]
    return []


def formatters_lists(lines: Lines, hits: list[Hit], command: str) -> list[Candidate]:
    """Lists that count beside another tool's failure: a formatter printed them, and a verdict follows."""
    found = []
    for verdict in [hit for hit in hits if hit.role is Role.WRAPPER][-_MAX_VERDICTS:]:
        if verdict.rule_id in ("make", "exit-code") and is_path(lines[verdict.at - 1].body):
            listed = _file_list(lines, verdict.at - 1, {"a formatter's list of files": LIKELY})
            if _LISTS_FILES.found_in(f"{command[:2000]}\n{lines[listed.at - 1].body}"):
                listed.weight = LIKELY
                found.append(listed)
    return found


def _file_list(lines: Lines, last: int, reasons: dict[str, float]) -> Candidate:
    first = first_listed(lines, last + 1)
    return Candidate(Hit(first, lines[first]), first, None, reasons, last, category=Category.LINT)


def _warnings(lines: Lines, hits: list[Hit], start: int, purpose: Purpose) -> list[Candidate]:
    """Many linters fail on warnings without saying so."""
    is_check = purpose.is_check
    warnings = [hit for hit in hits if hit.role is Role.WARNING][-200:]
    warnings = [hit for hit in warnings if hit.at >= start] or warnings
    located = [hit for hit in warnings if _LOCATED.found_in(hit.line.body)]
    if not is_check or (located and not any(ARROW.found_in(lines[hit.at + 1].body) for hit in warnings)):
        warnings = located
    elif not warnings:  # a check may mark its findings and fail without another word
        warnings = [hit for hit in hits if not hit.rule and _is_marked_finding(hit)][-200:]
    reach = len(lines) if located and Category.LINT in purpose.subjects else _NEAR
    if not warnings or len(lines) - warnings[-1].at > reach:
        return []
    at = first_warning(warnings, len(lines))
    hit = next(hit for hit in warnings if hit.at == at)
    is_annotated = not hit.rule and not hit.line.indent  # not by a prefix, which chatter has too
    is_finding = is_check and (is_annotated or hit in located or ARROW.found_in(lines[at + 1].body))
    reasons = {"a warning, and perhaps an error here": _FINDING if is_finding else 0.5}
    category = Category.LINT if is_check else Category.UNKNOWN
    return [Candidate(hit, at, None, reasons, warnings[-1].at, category=category)]


def _is_marked_finding(hit: Hit) -> bool:
    line = hit.line
    is_marked = line.level == "warning" or line.body.startswith("##[notice]")
    return is_marked and not _HOUSEKEEPING.found_in(line.body)


def _last_words(
    lines: Lines, closing: list[Hit], others: list[Candidate], purpose: Purpose
) -> list[Candidate]:
    """What a program prints last before it fails is often its complaint, however mildly put."""
    for hit in closing:
        if any(0 <= hit.at - one.last <= 8 or one.last > hit.at for one in others):
            break
        is_warning = hit.role is Role.WARNING and not others and not _HOUSEKEEPING.found_in(hit.line.body)
        if (_is_bland(hit) and not is_warning) or _is_wrapped_prose(lines, hit):
            continue
        if purpose.is_check or _COMPLAINT.found_in(hit.line.body):
            return [Candidate(hit, hit.at, None, {"the step's last words": 0.8}, hit.at)]
    return []


def _is_wrapped_prose(lines: Lines, hit: Hit) -> bool:
    """The end of a paragraph is advice; a complaint starts its own line."""
    return _UNFINISHED.found_in(lines[hit.at - 1].body) and not hit.line.body[0].isupper()


def _scripts_own_words(hits: list[Hit], purpose: Purpose) -> list[Candidate]:
    """A script that echoes a sentence and exits has said why, even if the sentence is only advice."""
    command = purpose.command
    if len(hits) < 2 or hits[-1].role is not Role.WRAPPER or OTHER_JOBS_RESULT.found_in(command):
        return []
    hit = hits[-2]
    body = hit.line.body
    if hit.rule or body.count(" ") < 2 or not _EXITS_NEXT.found_in(command.partition(body)[2]):
        return []
    return [Candidate(hit, hit.at, None, {"the script says it and exits": 0.8}, hit.at)]


def _first_words(lines: Lines, start: int, purpose: Purpose) -> list[Candidate]:
    """A check that prints little prints its findings, in whatever words, and then its advice and totals."""
    if not purpose.is_check or len(lines) - start > _SHORT_STEP:
        return []
    for at, line in lines.filled(start, len(lines)):
        hit = match_line(at, line)
        is_aside = line.level == "echo" or _PREAMBLE.found_in(line.body) or _ADVICE.found_in(line.body)
        if not is_aside and not _is_bland(hit):
            return [Candidate(hit, at, None, {"a check's first words": 0.4}, at, category=Category.LINT)]
    return []


def _is_bland(hit: Hit) -> bool:
    if hit.rule or (_BLAND.found_in(hit.line.body) and not _NO_PROGRESS.found_in(hit.line.body)):
        return True
    wording = evidence.wording(hit.line)
    return sum(wording.values()) < 0 or evidence.BARE_VERDICT in wording
