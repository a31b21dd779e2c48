"""Candidates that no rule names: lines that read as errors, or that stand where a complaint would."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice

from whyred.category import Category
from whyred.diagnosis.describing.places import ARROW, file_above, is_path
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.purpose import OTHER_JOBS_RESULT
from whyred.diagnosis.ranking.candidate import Candidate
from whyred.diagnosis.ranking.features import COMPLAINTS, Feature
from whyred.diagnosis.ranking.messages import first_listed, first_warning
from whyred.diagnosis.ranking.scanned_step import ScannedStep
from whyred.diagnosis.ranking.wording import complaints_prefilter, wording
from whyred.diagnosis.rule import Role, Trait
from whyred.diagnosis.scanning import Hit, match_line
from whyred.logs.lines import Lines

_SEARCHED_LINES = 4000  # the step's last ones
_MAX_WORDED = 60  # of the lines among those that may read as errors, the last ones
_MAX_READ = 2000  # in search of those, since stack frames do not count
_CLOSING_LINES = 12  # read whatever their words
_SHORT_CHECK = 60  # lines; a check that prints no more is read whole
_TRAILER = 6  # the lines that a task runner may print between two verdicts
_MAX_VERDICTS = 20
_MAX_ITEMS = 40

_HEADS_ERRORS = Pattern(
    r"(?i)^\W*(?:\S+ ){0,8}(?:errors?|fail\w*|exception|fatal|violations?|problems?|issues?)(?:\(s\))?"
    r"(?: \w+){0,3}(?::| \(\d+\):?)$|^\W*(?:found|detected) [1-9]\d* [^:]*:$|^#+ (?:Errors|Failures)$"
    r"|^\W*(?:un[a-z]+ed|missing|invalid) [\w ]+ \(\d+\):?$|^\W*\w+ failed!$|\) ERROR$|^Error: [A-Z]+\d+$"
    r"|^(?:\w+ ){0,2}errors (?:were|have been) (?:encountered|found|detected)\.?$"
)
_HEADS_WARNINGS = Pattern(
    r"(?i)^\W*(?:found )?(?:\d+ )?(?:warnings?|suggestions?|hints?)\b[^a-z]*(?:s\)|found)?\W*$"
)
_WORD = Pattern(r"[A-Za-z]{2}")
_NUMBERED = Pattern(r"^\d+: ")
_SENTENCE = Pattern(r"\S (?:no|not|than|but|over|nothing|twice) \S")
_LOCATED = Pattern(r"^\S*[\w)]:\d+\b|:docstring of ")
_HOUSEKEEPING = Pattern(r"(?i)cache|deprecat|unexpected input|node\.?js|telemetry|rate limit|new version")
_PREAMBLE = Pattern(
    r"(?i)^\W*(?:\w+ed |note\b|make\b|npm |npx |pnpm |yarn |go |cargo |uv |from \S+$)|\bv?\d+\.\d+\.\d"
    r"|\s--?[a-z]"
)
_EXITS_NEXT = Pattern(r"""^["']?(?: *>&2)?(?:;|\s|&&)+exit [1-9]""")
_LISTS_FILES = Pattern(r"(?:fmt|fumpt|imports|prettier)\b.* (?:-l|--list-different)\b")

_NOTEWORTHY = COMPLAINTS | {Feature.REQUIREMENT, Feature.RED}
_BLAND = frozenset({Feature.PROGRESS, Feature.ONE_WORD, Feature.ALL_IS_WELL, Feature.SUCCESS, Feature.ADVICE})
_STANDING_OUT = frozenset(
    {
        Feature.UNDER_HEADING,
        Feature.UNDER_FILE,
        Feature.DEEPEST_CAUSE,
        Feature.SCRIPT_SAYS_IT,
        Feature.CHECKS_WARNING,
        Feature.CHECKS_FILE_LIST,
        Feature.CHECKS_FIRST_WORDS,
    }
)
_SILENT_ROLES = (Role.NOISE, Role.WRAPPER, Role.SUCCESS, Role.TESTS_START, Role.TESTS_END)

_Pointed = tuple[int, Feature]  # a line, and what its position says about it


def other_lines(step: ScannedStep, known: list[Candidate]) -> list[Candidate]:
    """In the order of the log, together with `known`, which gain the features of their positions."""
    lines = step.lines
    read = [hit for at in _worth_reading(step) if (hit := match_line(at, lines[at])).line.body]
    positions: defaultdict[int, set[Feature]] = defaultdict(set)
    for at, feature in chain(
        _under_headings(read, lines), _innermost_reason(lines), _at_the_end(step), _in_a_check(read, step)
    ):
        positions[at].add(feature)
    taken = {at for one in known for at in (one.at, one.hit.at, *(hit.at for hit in one.followers))}
    found = [one._replace(features=one.features.union(positions.get(one.at, ()))) for one in known]
    for at in {*(hit.at for hit in read), *positions} - taken:
        if not _in_a_diff(at, step) and (
            candidate := _candidate(match_line(at, lines[at]), positions[at], lines)
        ):
            found.append(candidate)
    return sorted(found, key=lambda one: one.hit.at)


def formatters_lists(step: ScannedStep) -> list[Candidate]:
    """Lists of files that count beside another tool's failure: a formatter printed them, and then failed."""
    found = []
    for verdict in step.all(Trait.ENDS_COMMAND)[-_MAX_VERDICTS:]:
        first = first_listed(step.lines, verdict)
        if first < verdict and _LISTS_FILES.found_in(f"{step.purpose.command}\n{step.lines[first - 1].body}"):
            features = frozenset({Feature.LIKELY_RULE, Feature.CHECKS_FILE_LIST, Feature.ONE_WORD})
            found.append(
                Candidate(Hit(first, step.lines[first]), first, verdict - 1, features, Category.LINT)
            )
    return found


def _worth_reading(step: ScannedStep) -> list[int]:
    count = len(step.lines)
    start = max(0, count - _SEARCHED_LINES)
    found = [start + index for index in complaints_prefilter().indexes(step.lines.raw(start))[-_MAX_READ:]]
    telling = (at for at in reversed(found) if not match_line(at, step.lines[at]).has(Trait.STACK_FRAME))
    worded = islice(telling, _MAX_WORDED)
    closing = _SHORT_CHECK if step.purpose.is_check else _CLOSING_LINES
    return sorted({*worded, *range(max(0, count - closing), count)})


def _in_a_diff(at: int, step: ScannedStep) -> bool:
    opening = step.before(Trait.DIFF_FOLLOWS, at)
    is_marked = step.lines[at].text.startswith(("+", "-", " ", "@@"))
    return is_marked and opening is not None and not step.between(opening, at, Role.WRAPPER)


def _candidate(hit: Hit, position: set[Feature], lines: Lines) -> Candidate | None:
    line = hit.line
    if hit.has(Trait.POINTS_AT_PLACE):
        return None
    is_marked_error = line.level == "annotated" and hit.has(Trait.GOOD_NEWS)
    if line.level == "echo" or not line.body or (hit.role in _SILENT_ROLES and not is_marked_error):
        return None
    features = wording(line) | position
    if line.indent and file_above(lines, hit.at):
        features |= {Feature.UNDER_FILE}
    if features.isdisjoint(_NOTEWORTHY):
        if not features & _STANDING_OUT and not _are_telling_last_words(features, line.body):
            return None
        features |= {Feature.NO_COMPLAINT}
    if hit.role is Role.WARNING:
        features |= {Feature.WARNING}
    is_finding = Feature.CHECKS_WARNING in position or Feature.CHECKS_FILE_LIST in position
    own = hit if hit.role in (Role.WARNING, Role.RETRY) else Hit(hit.at, line)
    return Candidate(own, hit.at, hit.at, features, Category.LINT if is_finding else Category.UNKNOWN)


def _are_telling_last_words(features: frozenset[Feature], body: str) -> bool:
    """Any step has last words. Without a complaint they count only in a check, or as a sentence."""
    if Feature.LAST_WORDS not in features or features & _BLAND:
        return False
    return Feature.CHECKS_LAST_WORDS in features or _SENTENCE.found_in(body)


def _under_headings(read: list[Hit], lines: Lines) -> Iterator[_Pointed]:
    for at, line, _, _ in read:
        if len(line.body) > 100:
            continue
        if _HEADS_ERRORS.found_in(line.body):
            below = (n for n, item in lines.filled(at + 1, at + 5) if _WORD.found_in(item.body))
            if (first := next(below, None)) is not None:
                yield first, Feature.UNDER_HEADING
        elif _HEADS_WARNINGS.found_in(line.body):
            for n, item in lines.filled(at + 1, at + _MAX_ITEMS):
                if item.indent <= line.indent and not item.body.startswith(("-", "*", "•")):
                    break
                yield n, Feature.UNDER_WARNINGS


def _innermost_reason(lines: Lines) -> Iterator[_Pointed]:
    """Rust programs number the reasons under `Caused by:` from 0, and indent further what each adds."""
    for heading in list(lines.containing("Caused by:"))[-1:]:
        first, innermost = lines[heading + 1], None
        if not first.body.startswith("0: "):
            return
        for at, line in lines.filled(heading + 1, heading + _MAX_READ):
            if line.indent < first.indent:
                break
            if line.indent == first.indent and _NUMBERED.found_in(line.body):
                innermost = at
        if innermost is not None:
            yield innermost, Feature.DEEPEST_CAUSE


def _at_the_end(step: ScannedStep) -> Iterator[_Pointed]:
    lines, purpose = step.lines, step.purpose
    # In a parallel build, the other jobs may print any amount after the one that failed.
    for waits in step.all(Trait.OTHER_JOBS_FINISH)[:1]:
        yield from ((hit.at, Feature.LAST_WORDS) for hit in islice(_last_words(step, waits + 1), 1))
    for at, line, _, _ in _last_words(step, len(lines)):
        if is_path(line.body):
            first = first_listed(lines, at + 1)
            # `gofmt -l` and `git diff --name-only` fail with nothing but the names of files.
            if (
                (purpose.is_check or first == 0)
                and not line.body.endswith(".log")
                and not lines[first - 1].body.endswith(":")
            ):
                yield first, Feature.CHECKS_FILE_LIST
            continue
        yield at, Feature.LAST_WORDS
        if purpose.is_check:
            yield at, Feature.CHECKS_LAST_WORDS
    for at, line in lines.filled(len(lines) - 1, len(lines) - _TRAILER):
        script_goes_on = purpose.command.partition(line.body)[2] if line.body.count(" ") > 1 else ""
        if _EXITS_NEXT.found_in(script_goes_on) and not OTHER_JOBS_RESULT.found_in(purpose.command):
            follows_complaint = not COMPLAINTS.isdisjoint(wording(lines[at - 1]))
            if not (follows_complaint and Feature.ADVICE in wording(line)):
                yield at, Feature.SCRIPT_SAYS_IT


def _last_words(step: ScannedStep, end: int) -> Iterator[Hit]:
    """The last line, advice aside, before each of the verdicts just above `end`, from the outermost in.

    A task runner adds totals and a verdict of its own after those of the tool that it ran.
    """
    lines, reached = step.lines, end
    for verdict in reversed(step.all(Role.WRAPPER)[-_MAX_VERDICTS:]):
        if verdict >= reached:
            continue
        if reached - verdict > _TRAILER:
            return
        above = (match_line(*one) for one in lines.filled(verdict - 1, verdict - 20))
        if (last := next((hit for hit in above if not _is_aside(hit, lines)), None)) is None:
            return
        reached = last.at
        yield last


def _is_aside(hit: Hit, lines: Lines) -> bool:
    if hit.role is Role.WRAPPER or (hit.role is Role.NOISE and not hit.has(Trait.GOOD_NEWS)):
        return True
    in_traceback = lines[hit.at - 1].body.startswith('File "')
    return in_traceback or hit.line.level == "echo" or Feature.ADVICE in wording(hit.line)


def _in_a_check(read: list[Hit], step: ScannedStep) -> Iterator[_Pointed]:
    """A check may fail on a warning, or print its findings in words that do not sound like errors."""
    lines = step.lines
    start = (step.all(Role.SUCCESS) or [-1])[-1] + 1  # of the last tool's output
    if not step.purpose.is_check:
        return
    warnings = [hit for hit in step.warnings if hit.at >= start and _is_finding(hit, lines)]
    if warnings and not any(hit.line.level == "error" for hit in read):
        first = first_warning(warnings, len(lines))
        if step.before(Trait.ENDS_COMMAND, first) is None:  # otherwise something had failed already
            yield first, Feature.CHECKS_WARNING
    if len(lines) - start <= _SHORT_CHECK:
        plain = (hit for hit in read if hit.at >= start and not hit.rule and hit.line.level != "echo")
        for at, line, _, _ in plain:
            features = wording(line)
            if (
                _BLAND.isdisjoint(features)
                and Feature.WARNING not in features
                and not _PREAMBLE.found_in(line.body)
            ):
                yield at, Feature.CHECKS_FIRST_WORDS
                return


def _is_finding(warning: Hit, lines: Lines) -> bool:
    body = warning.line.body
    if _LOCATED.found_in(body) or ARROW.found_in(lines[warning.at + 1].body):
        return True
    return len(lines) - warning.at < _SHORT_CHECK and not _HOUSEKEEPING.found_in(body)
