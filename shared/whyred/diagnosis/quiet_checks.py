"""Candidates where a step fails without an error: with a list of files, a warning or a mild remark."""

from whyred.category import Category
from whyred.diagnosis import evidence
from whyred.diagnosis.candidates import Candidate, first_listed, first_warning
from whyred.diagnosis.lines import Lines
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.places import ARROW, is_path
from whyred.diagnosis.purpose import OTHER_JOBS_RESULT, Purpose
from whyred.diagnosis.rule import LIKELY, Role
from whyred.diagnosis.scanning import CLOSING_LINES, Hit, match_line

_SHORT_STEP = 80  # lines
_MAX_VERDICTS = 20
_BLAND = Pattern(
    r"(?i)^\W*(?:\w+ing\b|done|finished|checked|completed?|ran|all|$)|(?:ok|ready|done|complete"
    r"|\d ?m?s)\W*$|^\S*$|^> |\.\.\.$"
)
_PREAMBLE = Pattern(
    r"(?i)^\W*(?:\w+ed |note\b|make\b|npm |npx |pnpm |yarn |go |cargo |uv |from \S+$)|\bv?\d+\.\d+\.\d"
    r"|\s--?[a-z]"
)
_ADVICE = Pattern(r"(?i)^\W*(?:run|see|use|fix|bump|try|add|hint|to fix|for more|more info)\b")
_SENTENCE = Pattern(r"(?i)\S (?:is|are|has|lacks|was|were|not|no|over|than|but|set the) \S")
_EXITS_NEXT = Pattern(r"""^["']?(?: *>&2)?(?:;|\s|&&)+exit [1-9]""")
_UNFINISHED = Pattern(r"^(?:\S+ ){8,}[a-z]+,?$")
_HOUSEKEEPING = Pattern(r"(?i)cache|deprecat|unexpected input|node\.?js|telemetry|rate limit|new version")
_LISTS_FILES = Pattern(r"(?:fmt|fumpt|imports|prettier)\b.* (?:-l|--list-different)\b")


def candidates(lines: Lines, hits: list[Hit], others: list[Candidate], purpose: Purpose) -> list[Candidate]:
    """`others` are those found so far. The weaker a kind of evidence, the less else there may be."""
    found = _listed_files(lines, hits, purpose) + _warning_candidates(lines, hits, is_check=purpose.is_check)
    found += _last_words(lines, hits, others + found, is_check=purpose.is_check)
    if others or found or not any(hit.role is Role.WRAPPER for hit in hits):
        return found
    return _scripts_own_words(lines, hits, purpose) or (_first_words(lines) if purpose.is_check else [])


def _listed_files(lines: Lines, hits: list[Hit], purpose: Purpose) -> list[Candidate]:
    """`gofmt -l`, `prettier -l` and `git diff --name-only` fail with nothing but the names of files."""
    verdicts = {hit.at for hit in hits if hit.role is Role.WRAPPER}
    for at, line in lines.filled(len(lines) - 1, len(lines) - 12) if verdicts else ():
        if is_path(line.body) and not line.body.endswith(".log"):
            is_introduced = lines[first_listed(lines, at) - 1].body.endswith(":")  # which says more
            weight = 3.0 if purpose.is_check and not is_introduced else 1.0
            return [_file_list(lines, at, {"ends the step with a list of files": weight})]
        if at not in verdicts and not _ADVICE.found_in(line.body):
            break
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


def _warning_candidates(lines: Lines, hits: list[Hit], *, is_check: bool) -> list[Candidate]:
    """Many linters fail on warnings without saying so."""
    warnings = [hit for hit in hits if hit.role is Role.WARNING and (is_check or "line" in hit.fields())]
    if is_check and not warnings:  # an action may annotate its findings and fail without another word
        warnings = [hit for hit in hits if not hit.rule and _is_annotated_finding(hit)]
    warnings = warnings[-200:]
    if not warnings or len(lines) - warnings[-1].at > 100:
        return []
    at = first_warning(warnings, len(lines))
    hit = next(hit for hit in warnings if hit.at == at)
    is_finding = is_check and (not hit.rule or "line" in hit.fields() or ARROW.found_in(lines[at + 1].body))
    reasons = {"a warning, and perhaps an error here": 3.0 if is_finding else 0.5}
    category = Category.LINT if is_check else Category.UNKNOWN
    return [Candidate(hit, at, None, reasons, warnings[-1].at, category=category)]


def _is_annotated_finding(hit: Hit) -> bool:
    is_annotated = (hit.line.level == "warning" and not hit.line.indent) or hit.line.body.startswith(
        "##[notice]"
    )
    return is_annotated and not _HOUSEKEEPING.found_in(hit.line.body)


def _last_words(lines: Lines, hits: list[Hit], others: list[Candidate], *, is_check: bool) -> list[Candidate]:
    """What a program prints last before it fails is often its complaint, however mildly put."""
    closing = [hit for hit in hits[-CLOSING_LINES:] if hit.at >= len(lines) - CLOSING_LINES]
    if not closing or closing[-1].role is not Role.WRAPPER:
        return []
    for hit in reversed(closing):
        body = hit.line.body
        in_traceback = lines[hit.at - 1].body.startswith('File "')
        if hit.role is Role.WRAPPER or in_traceback or _ADVICE.found_in(body):
            continue
        if (
            _is_bland(hit)
            or _is_wrapped_prose(lines, hit)
            or any(0 <= hit.at - one.last <= 8 for one in others)
        ):
            break
        if is_check or _SENTENCE.found_in(body):
            category = Category.LINT if is_check else Category.UNKNOWN
            return [Candidate(hit, hit.at, None, {"the step's last words": 0.8}, hit.at, category=category)]
        break
    return []


def _is_wrapped_prose(lines: Lines, hit: Hit) -> bool:
    """The end of a paragraph is advice; a complaint starts its own line."""
    return _UNFINISHED.found_in(lines[hit.at - 1].body) and not hit.line.body[0].isupper()


def _scripts_own_words(lines: Lines, hits: list[Hit], purpose: Purpose) -> list[Candidate]:
    """A script that echoes a sentence and exits has said why, even if the sentence is only advice."""
    command = purpose.command
    if len(hits) < 2 or hits[-1].role is not Role.WRAPPER or OTHER_JOBS_RESULT.found_in(command):
        return []
    hit = hits[-2]
    body = hit.line.body
    if hit.rule or body.count(" ") < 2 or not _EXITS_NEXT.found_in(command.partition(body)[2]):
        return []
    category = Category.LINT if purpose.is_check else Category.UNKNOWN
    return [Candidate(hit, hit.at, None, {"the script says it and exits": 0.8}, hit.at, category=category)]


def _first_words(lines: Lines) -> list[Candidate]:
    """A check that prints little prints its findings, in whatever words, and then its advice and totals."""
    if len(lines) > _SHORT_STEP:
        return []
    for at, line in lines.filled(0, len(lines)):
        hit = match_line(at, line)
        is_aside = line.level == "echo" or _PREAMBLE.found_in(line.body) or _ADVICE.found_in(line.body)
        if not is_aside and not _is_bland(hit):
            return [Candidate(hit, at, None, {"a check's first words": 0.4}, at, category=Category.LINT)]
    return []


def _is_bland(hit: Hit) -> bool:
    return bool(hit.rule) or sum(evidence.wording(hit.line).values()) < 0 or _BLAND.found_in(hit.line.body)
