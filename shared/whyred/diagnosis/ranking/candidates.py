"""Turns a step's hits into candidates for its cause, each with a score and the reasons for it."""

from bisect import bisect_left
from dataclasses import dataclass, field

from whyred.category import Category
from whyred.diagnosis.describing.places import ARROW, file_above, is_path
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.ranking import evidence
from whyred.diagnosis.rule import CERTAIN, LAST_RESORT, LIKELY, SURE, WEAK, MessagePlace, Role, Rule
from whyred.diagnosis.scanning import Hit, match_line
from whyred.diagnosis.tools.runner_output import FailedTest, RunnerOutput
from whyred.logs.lines import Lines

MAX_RULE_HITS = 3000
_FLOOD = 500  # past this many, a run of one rule's lines is not looked at singly
MAX_OTHER_HITS = 200  # the last ones of the step
_MAX_EVIDENCE = 4.5  # wording alone stays below a rule's word
_MAX_ANNOTATED = 6.0
_MAX_SUMMARY = 2.0  # below any one finding
_ASIDES = frozenset((evidence.ALL_IS_WELL, evidence.ANNOUNCES, evidence.ADVISES))
_EXCEPTIONS = ("exception", "import-error", "missing-module", "assertion")
_WARNING_GAP = 25  # linters print progress or source between their findings
_HELP_LINES = 100  # how long a usage text may be
_DIFF_LINE = ("+", "-", " ", "@@")
_LOGGED = Pattern(r"^\W?(?:\d{4}[-/]\d\d|\d\d:\d\d|[A-Z]\d{4} )|\b(?:WARN(?:ING)?|INFO|DEBUG)\b")
_ERRAND = Pattern(
    r"(?i)^\W*(?:failed|unable|could not) (?:to )?(?:\w+ and )?(?:upload|send|report|save|cache|remove"
    r"|delete|load test)"
)
# Scripts ask whether a server is up or a commit is tagged, and go on whatever the answer.
_QUERY = Pattern(
    r"^curl: \((?:7|52|56)\) (?:.*(?:localhost|127\.0\.0\.1)|Empty reply|Recv failure)"
    r"|^fatal: (?:no tag exactly|No names found|No tags can describe|ref HEAD is not a symbolic)"
)
_CODE_CELL = Pattern(r"\| [a-z]+_[a-z_]+ +\|")
_POINTS_BACK = Pattern(evidence.POINTS_BACK)
_WORDS = Pattern(r"^[^>]*\w|^> \S+ |^> [^/\s]\S*[./]")  # not a ruler, a one-word subheading or a path
_QUOTED = Pattern(r"^(?:Line|\d+) +\|")  # source, as PowerShell and compilers show it
_INTRODUCES = Pattern(
    r"(?i)^\W*(?:\w+ ){0,3}(?:errors?|fail\w*|exception|fatal)(?: \w+){0,3}\W*:$|\) ERROR$"
    r"|^(?:\w+ ){0,2}errors (?:were|have been) (?:encountered|found|detected)\.?$"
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
    followers: list["Candidate"] = field(default_factory=list)  # the rest of its cascade

    @property
    def score(self) -> float:
        return sum(self.reasons.values())

    @property
    def sure(self) -> bool:
        return self.weight >= SURE


def rule_candidates(
    report: RunnerOutput, hits: list[Hit], *, tests_found: bool
) -> tuple[list[Candidate], list[Hit]]:
    """The candidates that rules name, and the hits left for general evidence."""
    lines = report.lines
    candidates: list[Candidate] = []
    rest: list[Hit] = []
    warnings = report.between("warning", 0, len(lines))
    in_diff = False
    for hit in hits if tests_found or not report.has("pytest-error") else map(_unquoted, hits):
        rule = hit.rule
        if in_diff and hit.line.text.startswith(_DIFF_LINE) and hit.rule_id != "diff":
            continue
        in_diff = rule is not None and rule.id in ("diff", "rustfmt")
        if rule is None:
            rest.append(hit)
        elif (rule.role is Role.TEST and not tests_found) or (rule.located and not _is_located(lines, hit)):
            rest.append(Hit(hit.at, hit.line))
        elif rule.role is Role.CAUSE and len(candidates) > _FLOOD and _continues(candidates[-1], hit):
            candidates[-1].last = hit.at
        elif rule.role is Role.CAUSE:
            candidate = _from_rule(lines, hit, rule, warnings)
            candidate.rejected = "" if candidate.weight else "it is no complaint"
            candidates.append(candidate)
    if len(candidates) > MAX_RULE_HITS:
        candidates = candidates[: MAX_RULE_HITS // 2] + candidates[-MAX_RULE_HITS // 2 :]
    return candidates, rest


def _unquoted(hit: Hit) -> Hit:
    """pytest puts `E` before an error even where it never came to run a test."""
    if hit.rule_id != "pytest-error":
        return hit
    return match_line(hit.at, hit.line._replace(body=hit.line.body[1:].lstrip()))


def _continues(candidate: Candidate, hit: Hit) -> bool:
    return candidate.rule is hit.rule and candidate.sure and hit.at - candidate.last < 50


def general_candidates(lines: Lines, hits: list[Hit]) -> list[Candidate]:
    candidates = []
    for hit in hits[-MAX_OTHER_HITS:]:
        reasons = evidence.wording(hit.line)
        if hit.line.indent and file_above(lines, hit.at):
            reasons[evidence.UNDER_A_FILE] = 2.2
        total = sum(reasons.values())
        says_something = (
            " " in hit.line.body or hit.line.level == "annotated" or evidence.AT_A_PLACE in reasons
        )
        if total < evidence.ENOUGH or not says_something:
            continue
        limit = _MAX_ANNOTATED if hit.line.level == "annotated" else _MAX_EVIDENCE
        if not reasons.keys().isdisjoint(evidence.SUMS_UP) and evidence.AT_A_PLACE not in reasons:
            limit = _MAX_SUMMARY
        if total > limit:
            reasons["limit on wording"] = limit - total
        below = lines.next_filled(hit.at, 2) if _INTRODUCES.found_in(hit.line.body) else None
        usable = below is not None and match_line(below, lines[below]).role in (None, Role.CAUSE)
        candidates.append(Candidate(hit, below if below and usable else hit.at, None, reasons, hit.at))
    return candidates


def _from_rule(lines: Lines, hit: Hit, rule: Rule, warnings: list[Hit]) -> Candidate:
    at = _message_of(lines, hit.at, rule.message, warnings)
    reasons = {f"rule {rule.id}": rule.weight, **_doubts(lines, hit, rule, at)}
    weight = sum(reasons.values())
    if weight == LIKELY and rule.id in _EXCEPTIONS and lines[hit.at - 1].indent > hit.line.indent:
        reasons["ends a traceback"] = 1.5
    if hit.line.level in ("annotated", "error") and weight >= WEAK:
        reasons[f"shown as {hit.line.level}"] = 1.0
    last = min(hit.at + _HELP_LINES, len(lines) - 1) if rule.message is MessagePlace.PRECEDING else hit.at
    return Candidate(hit, at, rule, reasons, last, category=rule.category, weight=weight)


def _message_of(lines: Lines, at: int, message: MessagePlace, warnings: list[Hit]) -> int:
    if message is MessagePlace.BELOW:
        return _message_below(lines, at)
    if message is MessagePlace.IN_TABLE:
        return next(
            (row for row, line in lines.filled(at + 1, at + 12) if _CODE_CELL.found_in(line.body)), at
        )
    if message is MessagePlace.ABOVE:
        return first_listed(lines, at)
    if message is MessagePlace.PRECEDING:
        return next((above for above, _ in lines.filled(at - 1, at - 3)), at)
    if message is MessagePlace.WARNING:
        at = first_warning(warnings, at)
        return at + (lines[at].body.endswith("arning:") and bool(lines[at + 1].body))
    return at


def _doubts(lines: Lines, hit: Hit, rule: Rule, message_at: int) -> dict[str, float]:
    """What speaks against a rule's line here."""
    if rule.message is MessagePlace.PRECEDING and message_at == hit.at:
        return {"no complaint comes before it": -rule.weight}
    if not LIKELY <= rule.weight < CERTAIN:
        return {}
    if _is_a_warning(lines, hit, rule):
        return {"shown as warning": LAST_RESORT - rule.weight}
    if message_at > hit.at and match_line(message_at, lines[message_at]).role is Role.WRAPPER:
        return {"only says that something failed": WEAK - rule.weight}
    if rule.id in ("maven", "exception") and _POINTS_BACK.found_in(hit.line.body):
        return {"points to earlier output": LAST_RESORT - rule.weight}
    if rule.weight < SURE and hit.line.level != "annotated":
        if rule.category is Category.LINT and (asides := _ASIDES.intersection(evidence.wording(hit.line))):
            return {min(asides): -rule.weight}
        if _QUERY.found_in(hit.line.body) and _went_on(lines, hit.at):
            return {"answers a script's question": LAST_RESORT - rule.weight}
        if _LOGGED.found_in(hit.line.body[:60]):
            return {"a program's own logging": WEAK - rule.weight}
        if _ERRAND.found_in(hit.line.body):
            return {"an errand that may fail": WEAK - rule.weight}
    return {}


def _went_on(lines: Lines, at: int) -> bool:
    following = lines.next_filled(at)
    return following is not None and match_line(following, lines[following]).role is not Role.WRAPPER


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
        below = next((n for n, line in lines.filled(at + 1, at + 6) if _has_words(line.body)), None)
        if below is None:
            break
        at, rule = below, match_line(below, lines[below]).rule
        if rule is None or rule.message is not MessagePlace.BELOW:
            break
    return at


def _has_words(body: str) -> bool:
    return _WORDS.found_in(body) and not _QUOTED.found_in(body)


def first_listed(lines: Lines, at: int) -> int:
    first = at
    while at - first < 500 and is_path(lines[first - 1].body.partition(" | ")[0].rstrip()):
        first -= 1
    return first


def first_warning(warnings: list[Hit], at: int) -> int:
    """The first of the run of warnings nearest above."""
    position = bisect_left(warnings, at, key=lambda hit: hit.at) - 1
    if position < 0:
        return at
    for _ in range(200):
        if position == 0 or warnings[position].at - warnings[position - 1].at > _WARNING_GAP:
            break
        position -= 1
    return warnings[position].at
