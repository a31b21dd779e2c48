"""Turns a step's hits into candidates for its cause, each with a score and the reasons for it."""

from bisect import bisect_left
from dataclasses import dataclass

from whyred.category import Category
from whyred.diagnosis import evidence
from whyred.diagnosis.frameworks.report import FailedTest
from whyred.diagnosis.lines import Lines
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.places import ARROW, is_path
from whyred.diagnosis.rule import CERTAIN, LAST_RESORT, LIKELY, SURE, WEAK, Message, Role, Rule
from whyred.diagnosis.scanning import CLOSING_LINES, Hit, match_line

MAX_RULE_HITS = 3000
_FLOOD = 500  # past this many, a run of one rule's lines is not looked at singly
MAX_OTHER_HITS = 200  # the last ones of the step
_MAX_EVIDENCE = 4.5  # wording alone stays below a rule's word
_MAX_ANNOTATED = 6.0
_EXCEPTIONS = ("exception", "import-error", "missing-module", "assertion")
_HELP_LINES = 100  # how long a usage text may be
_DIFF_LINE = ("+", "-", " ", "@@")
_LOGGED = Pattern(r"^\W?(?:\d{4}[-/]\d\d|\d\d:\d\d|[A-Z]\d{4} )|\b(?:WARN(?:ING)?|INFO|DEBUG)\b")
_ERRAND = Pattern(
    r"(?i)^\W*(?:failed|unable|could not) (?:to )?(?:\w+ and )?(?:upload|send|report|save|cache|remove"
    r"|delete|load test)"
)
_BLAND = Pattern(
    r"(?i)^\W*(?:\w+ing\b|done|finished|checked|completed?|ran|all|$)|(?:ok|ready|done|complete"
    r"|\d ?m?s)\W*$|^\S*$|^> |\.\.\.$"
)
_ADVICE = Pattern(r"(?i)^\W*(?:run|see|use|fix|bump|try|add|hint|to fix|for more|more info)\b")
_SENTENCE = Pattern(r"(?i)\S (?:is|are|has|lacks|was|were|not|no|over|than|but|set the) \S")
_WORDS = Pattern(r"^[^>]*\w|^> \S+ |^> \S+[./]")  # not a ruler, nor a one-word subheading
_INTRODUCES = Pattern(
    r"(?i)^\W*(?:\w+ ){0,3}(?:errors?|fail\w*|exception|fatal)(?: \w+){0,3}\W*:$|\) ERROR$"
    r"|^\W*\w+ [Ff]ailed!$|^#+ (?:Errors|Failures)$"
)


@dataclass(slots=True, eq=False)
class Candidate:
    hit: Hit  # the line that drew attention
    at: int  # the line to report
    rule: Rule | None
    reasons: dict[str, float]
    last: int = 0  # the last line of its cascade
    test: FailedTest | None = None
    category: Category = Category.UNKNOWN
    rejected: str = ""  # why it is not reported
    weight: float = 0  # its rule's, unless the context speaks against it

    @property
    def score(self) -> float:
        return sum(self.reasons.values())

    @property
    def sure(self) -> bool:
        return self.weight >= SURE


def rule_candidates(lines: Lines, hits: list[Hit], *, tests_found: bool) -> tuple[list[Candidate], list[Hit]]:
    """The candidates that rules name, and the hits left for general evidence."""
    candidates: list[Candidate] = []
    rest: list[Hit] = []
    warnings = [hit for hit in hits if hit.role is Role.WARNING]
    in_diff = False
    for hit in hits:
        rule = hit.rule
        if in_diff and hit.line.text.startswith(_DIFF_LINE) and hit.rule_id != "diff":
            continue
        in_diff = hit.rule_id in ("diff", "rustfmt")
        if (
            rule is None
            or (rule.role is Role.TEST and not tests_found)
            or (rule.located and not _is_located(lines, hit))
        ):
            rest.append(Hit(hit.at, hit.line))
        elif rule.role is Role.CAUSE and len(candidates) > _FLOOD and _continues(candidates[-1], hit):
            candidates[-1].last = hit.at
        elif rule.role is Role.CAUSE:
            candidates.append(_from_rule(lines, hit, rule, warnings))
    if len(candidates) > MAX_RULE_HITS:
        candidates = candidates[: MAX_RULE_HITS // 2] + candidates[-MAX_RULE_HITS // 2 :]
    return candidates, rest


def _continues(candidate: Candidate, hit: Hit) -> bool:
    return candidate.rule is hit.rule and candidate.sure and hit.at - candidate.last < 50


def general_candidates(lines: Lines, hits: list[Hit]) -> list[Candidate]:
    candidates = []
    for hit in hits[-MAX_OTHER_HITS:]:
        reasons = evidence.wording(hit.line)
        total = sum(reasons.values())
        if total < evidence.ENOUGH or (" " not in hit.line.body and hit.line.level != "annotated"):
            continue
        limit = _MAX_ANNOTATED if hit.line.level == "annotated" else _MAX_EVIDENCE
        if total > limit:
            reasons["limit on wording"] = limit - total
        below = lines.next_filled(hit.at, 2) if _INTRODUCES.found_in(hit.line.body) else None
        usable = below is not None and match_line(below, lines[below]).role in (None, Role.CAUSE)
        candidates.append(Candidate(hit, below if below and usable else hit.at, None, reasons, hit.at))
    return candidates


def listed_files(lines: Lines, hits: list[Hit]) -> list[Candidate]:
    """`gofmt -l`, `prettier -l` and `git diff --name-only` fail with nothing but the names of files."""
    verdicts = {hit.at for hit in hits if hit.role is Role.WRAPPER}
    last = next((at for at, _ in lines.filled(len(lines) - 1, len(lines) - 12) if at not in verdicts), None)
    if last is None or not verdicts or not is_path(lines[last].body):
        return []
    first = _first_listed(lines, last + 1)
    hit = Hit(first, lines[first])
    return [
        Candidate(hit, first, None, {"ends the step with a list of files": 1.0}, last, category=Category.LINT)
    ]


def warning_candidates(lines: Lines, hits: list[Hit], *, is_check: bool) -> list[Candidate]:
    """Many linters fail on warnings without saying so."""
    warnings = [hit for hit in hits if hit.role is Role.WARNING and (is_check or "line" in hit.fields())][
        -200:
    ]
    if not warnings or len(lines) - warnings[-1].at > 100:
        return []
    at = _first_warning(warnings, len(lines))
    hit = next(hit for hit in warnings if hit.at == at)
    is_finding = is_check and ("line" in hit.fields() or ARROW.found_in(lines[at + 1].body))
    reasons = {"a warning, and perhaps an error here": 3.0 if is_finding else 0.5}
    return [
        Candidate(
            hit, at, None, reasons, warnings[-1].at, category=Category.LINT if is_check else Category.UNKNOWN
        )
    ]


def last_words(lines: Lines, hits: list[Hit], others: list[Candidate], *, is_check: bool) -> list[Candidate]:
    """What a program prints last before it fails is often its complaint, however mildly put."""
    closing = [hit for hit in hits[-CLOSING_LINES:] if hit.at >= len(lines) - CLOSING_LINES]
    if not closing or closing[-1].role is not Role.WRAPPER:
        return []
    for hit in reversed(closing):
        body = hit.line.body
        in_traceback = lines[hit.at - 1].body.startswith('File "')
        if hit.role is Role.WRAPPER or in_traceback or _ADVICE.found_in(body):
            continue
        is_bland = hit.rule or sum(evidence.wording(hit.line).values()) < 0 or _BLAND.found_in(body)
        if is_bland or any(0 <= hit.at - one.last <= 8 for one in others):
            break
        if is_check or _SENTENCE.found_in(body):
            category = Category.LINT if is_check else Category.UNKNOWN
            return [Candidate(hit, hit.at, None, {"the step's last words": 0.8}, hit.at, category=category)]
        break
    return []


def _from_rule(lines: Lines, hit: Hit, rule: Rule, warnings: list[Hit]) -> Candidate:
    at = _message_of(lines, hit.at, rule.message, warnings)
    reasons = {f"rule {rule.id}": rule.weight, **_doubts(lines, hit, rule, at)}
    weight = sum(reasons.values())
    if weight == LIKELY and rule.id in _EXCEPTIONS and lines[hit.at - 1].indent > hit.line.indent:
        reasons["ends a traceback"] = 1.5
    if hit.line.level in ("annotated", "error") and rule.weight >= WEAK:
        reasons[f"shown as {hit.line.level}"] = 1.0
    last = min(hit.at + _HELP_LINES, len(lines) - 1) if rule.message is Message.PRECEDING else hit.at
    return Candidate(hit, at, rule, reasons, last, category=rule.category, weight=weight)


def _message_of(lines: Lines, at: int, message: Message, warnings: list[Hit]) -> int:
    if message is Message.BELOW:
        return _message_below(lines, at)
    if message is Message.ABOVE:
        return _first_listed(lines, at)
    if message is Message.PRECEDING:
        return next((above for above, _ in lines.filled(at - 1, at - 3)), at)
    if message is Message.WARNING:
        at = _first_warning(warnings, at)
        return at + (lines[at].body.endswith("arning:") and bool(lines[at + 1].body))
    return at


def _doubts(lines: Lines, hit: Hit, rule: Rule, message_at: int) -> dict[str, float]:
    """What speaks against a rule's line here."""
    if rule.message is Message.PRECEDING and message_at == hit.at:
        return {"no complaint comes before it": -rule.weight}
    if not LIKELY <= rule.weight < CERTAIN:
        return {}
    if _is_a_warning(lines, hit, rule):
        return {"shown as warning": LAST_RESORT - rule.weight}
    if message_at > hit.at and match_line(message_at, lines[message_at]).role is Role.WRAPPER:
        return {"only says that something failed": WEAK - rule.weight}
    if rule.weight < SURE and hit.line.level != "annotated":
        if _LOGGED.found_in(hit.line.body[:60]):
            return {"a program's own logging": WEAK - rule.weight}
        if _ERRAND.found_in(hit.line.body):
            return {"an errand that may fail": WEAK - rule.weight}
    return {}


def _is_a_warning(lines: Lines, hit: Hit, rule: Rule) -> bool:
    if rule.id == "biome":  # the severity comes after the heading
        return lines[hit.at + 2].body.startswith(("! ", "⚠", "i ", "ℹ"))
    if rule.id == "bundler-error":
        return lines[hit.at - 1].body.startswith("WARNING in ")
    return hit.line.level == "warning" and rule.category is not Category.LINT


def _is_located(lines: Lines, hit: Hit) -> bool:
    return any(ARROW.found_in(lines[hit.at + n].body) for n in (1, 2)) or "file" in hit.fields()


def _message_below(lines: Lines, at: int) -> int:
    for _ in range(4):  # a header may introduce another
        below = next((n for n, line in lines.filled(at + 1, at + 6) if _WORDS.found_in(line.body)), None)
        if below is None:
            break
        at, rule = below, match_line(below, lines[below]).rule
        if rule is None or rule.message is not Message.BELOW:
            break
    return at


def _first_listed(lines: Lines, at: int) -> int:
    first = at
    while at - first < 500 and is_path(lines[first - 1].body):
        first -= 1
    return first


def _first_warning(warnings: list[Hit], at: int) -> int:
    """The first of the run of warnings nearest above."""
    position = bisect_left(warnings, at, key=lambda hit: hit.at) - 1
    if position < 0:
        return at
    for _ in range(200):
        if position == 0 or warnings[position].at - warnings[position - 1].at > 10:
            break
        position -= 1
    return warnings[position].at
