"""The features that a candidate has by its position in the step, and among the other candidates."""

from collections.abc import Iterator

from whyred.category import Category
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.ranking.candidate import Candidate
from whyred.diagnosis.ranking.features import COMPLAINTS, Feature
from whyred.diagnosis.ranking.scanned_step import ScannedStep
from whyred.diagnosis.ranking.survival import survival
from whyred.diagnosis.rule import Role, Trait
from whyred.diagnosis.scanning import match_line
from whyred.logs.lines import Lines

_NEARNESS = (
    (3, Feature.WITHIN_3),
    (10, Feature.WITHIN_10),
    (30, Feature.WITHIN_30),
    (100, Feature.WITHIN_100),
)
_BLOCK_GAP = 3  # errors with no more lines between them are one block
_FOLLOW_ON_LINES = 20
_NEARBY = 100
_QUOTING = 4  # the last candidates, which may quote an earlier one
_UNFINISHED = Pattern(r"^(?:\S+ ){6,}[a-z]+,?$")
_FAILED_DOWNLOAD = Pattern(r"(?i)(?:failed to|unable to|could not|error) (?:fetch|download|pull|clon)")
_MAX_OUTAGES = 10
_MAX_FRAMES = 300
_NESTED_VERDICTS = 6  # lines; each make above the one that failed adds its own
_CHAINED = ("During handling of the above", "The above exception was")

_RULES = frozenset({Feature.SURE_RULE, Feature.LIKELY_RULE, Feature.WEAK_RULE})
_ERRORS = COMPLAINTS | _RULES
_NO_MESSAGE = frozenset(
    {Feature.HEADING, Feature.BARE_VERDICT, Feature.COUNTS, Feature.WARNING, Feature.ALL_IS_WELL}
)
_EXPLICIT = frozenset({Feature.ERROR_LABEL, Feature.SAYS_WHAT})
_STRONG = _RULES | {Feature.ERROR_LABEL, Feature.ERROR_LEVEL, Feature.PLACE, Feature.CROSS}

_Found = tuple[int, Feature]  # a candidate's position in the list, and a feature of it


def in_context(
    candidates: list[Candidate], step: ScannedStep, first_failed_test: int | None
) -> list[Candidate]:
    """`candidates` are in the order of the log."""
    ends = _block_ends(candidates)
    gave_up = max((one.at for one in candidates if Feature.GAVE_UP in one.features), default=-1)
    shared = (
        {Feature.ANY_LINE, Feature.BESIDE_FAILED_TEST}
        if first_failed_test is not None
        else {Feature.ANY_LINE}
    )
    added = [
        {*shared, *_position(one, end, step), *_neighbours(one, step.lines), *survival(one, step, gave_up)}
        for one, end in zip(candidates, ends, strict=True)
    ]
    for one, more in zip(candidates, added, strict=True):
        if first_failed_test is not None and one.at > first_failed_test:
            more.add(Feature.AFTER_SURE_CAUSE)
    for comparison in (_order, _quotations, _downloads, _log_dumps):
        for n, feature in comparison(candidates, step):
            added[n].add(feature)
    return [one._replace(features=one.features | more) for one, more in zip(candidates, added, strict=True)]


def _block_ends(candidates: list[Candidate]) -> list[int]:
    """The lines of one block of errors are all as near to the end as its last."""
    ends = [max(one.last, one.at) for one in candidates]
    for n in range(len(candidates) - 2, -1, -1):
        following = candidates[n + 1]
        if following.hit.at - ends[n] <= _BLOCK_GAP and not _ERRORS.isdisjoint(following.features):
            ends[n] = max(ends[n], ends[n + 1])
    return ends


def _position(candidate: Candidate, end: int, step: ScannedStep) -> Iterator[Feature]:
    count, verdict = len(step.lines), step.after(Role.WRAPPER, end)
    distance = count - 1 - end
    if verdict is not None:  # what follows a tool's verdict is mostly its advice and clean-up
        is_parallel = step.between(verdict, verdict + _NESTED_VERDICTS, Trait.OTHER_JOBS_FINISH)
        distance = min(distance, verdict - end + (0 if is_parallel else (count - verdict) // 4))
    for limit, feature in _NEARNESS:
        if distance <= limit:
            yield feature
    exits = step.all(Trait.SCRIPT_EXITS)
    if exits and candidate.hit.at > exits[-1]:
        yield Feature.AFTER_EXIT


def _neighbours(candidate: Candidate, lines: Lines) -> Iterator[Feature]:
    if Feature.SURE_RULE in candidate.features:
        return
    at, line = candidate.at, candidate.hit.line
    above, following = lines[at - 1], lines.next_filled(at, 2)
    below = lines[-1 if following is None else following]
    has_stack = below.indent > line.indent and match_line(0, below).has(Trait.STACK_FRAME)
    after_stack = _after_stack(at, lines) if has_stack else below.body
    is_first_of_several = above.body == "Caused by:" and line.body.startswith("0: ")
    if after_stack.startswith(("Caused by:", *_CHAINED)) or is_first_of_several:
        yield Feature.CAUSE_BELOW
    elif above.body == "Caused by:" or line.body.startswith("Caused by: "):
        yield Feature.DEEPEST_CAUSE
    if has_stack:
        yield Feature.HAS_STACK
    elif (
        candidate.hit.has(Trait.EXCEPTION) and above.indent > line.indent and not above.body.startswith("at ")
    ):
        yield Feature.ENDS_TRACEBACK
    if line.body[0].islower() and not candidate.rule and _UNFINISHED.found_in(above.body):
        yield Feature.MID_SENTENCE


def _after_stack(at: int, lines: Lines) -> str:
    """Return the first line below an exception that is no frame of its stack."""
    below = (line.body for _, line in lines.filled(at + 1, at + _MAX_FRAMES))
    return next((body for body in below if not body.startswith(("at ", "... "))), "")


def _order(candidates: list[Candidate], step: ScannedStep) -> Iterator[_Found]:
    """The first error tends to say why, and those after it to elaborate or to follow from it."""
    message = explicit = known = strong = sure = -_NEARBY - 1  # where the latest of each kind ended
    for n, one in enumerate(candidates):
        at, features = one.hit.at, one.features
        if 0 < at - message <= _BLOCK_GAP and Feature.SURE_RULE not in features:
            yield n, Feature.FOLLOWS_ERROR
        if one.hit.has(Trait.FOLLOW_ON) and (at - known <= _FOLLOW_ON_LINES or at - explicit <= _BLOCK_GAP):
            yield n, Feature.FOLLOW_ON
        elif at - known <= _FOLLOW_ON_LINES and one.rule is None and Feature.DEEPEST_CAUSE not in features:
            yield n, Feature.LATER_ERROR
        if 0 < at - sure <= _NEARBY:
            yield n, Feature.AFTER_SURE_CAUSE
        if at - strong <= _NEARBY and not one.is_sure and step.between(strong, at, Role.WRAPPER):
            yield n, Feature.AFTER_VERDICT
        if _NO_MESSAGE.isdisjoint(features) and not _ERRORS.isdisjoint(features):
            message = one.last
            explicit = one.last if Feature.SAYS_WHAT in features else explicit
            strong = strong if _STRONG.isdisjoint(features) else one.last
            known = one.last if one.is_credible or features >= _EXPLICIT else known
            sure = one.last if one.is_sure else sure


def _quotations(candidates: list[Candidate], _step: ScannedStep) -> Iterator[_Found]:
    closing = candidates[-_QUOTING:]
    for n, one in enumerate(candidates):
        body = one.hit.line.body
        is_quoted = any(later.at > one.at and body in later.hit.line.body for later in closing)
        if is_quoted and len(body) > 20 and Feature.SURE_RULE not in one.features:
            yield n, Feature.QUOTED_LATER


def _downloads(candidates: list[Candidate], _step: ScannedStep) -> Iterator[_Found]:
    """A network error explains a failed download near it, which a tool may blame on the package."""
    outages = [(n, one) for n, one in enumerate(candidates) if one.hit.has(Trait.NETWORK)]
    for n, outage in outages[-_MAX_OUTAGES:]:
        for m in range(max(0, n - _FOLLOW_ON_LINES), min(n + _FOLLOW_ON_LINES, len(candidates))):
            download = candidates[m]
            is_near = abs(download.at - outage.at) <= _FOLLOW_ON_LINES and not download.hit.has(Trait.NETWORK)
            if is_near and _is_failed_download(download, outage):
                yield from ((n, Feature.EXPLAINS_DOWNLOAD), (m, Feature.FOLLOW_ON))


def _is_failed_download(candidate: Candidate, outage: Candidate) -> bool:
    if candidate.category is Category.DEPENDENCY and Feature.SURE_RULE in candidate.features:
        return outage.at < candidate.at or bool(outage.hit.line.indent)  # below, only as an indented reason
    return _FAILED_DOWNLOAD.found_in(candidate.hit.line.body)


def _log_dumps(candidates: list[Candidate], step: ScannedStep) -> Iterator[_Found]:
    """A script that complains and then prints its servers' logs failed where it complained."""
    for dump in step.all(Trait.LOG_DUMP)[:10]:
        if complaints := [n for n, one in enumerate(candidates) if 0 < dump - one.last <= _BLOCK_GAP]:
            yield from ((n, Feature.BEFORE_LOG_DUMP) for n in complaints)
            dumped = (n for n, one in enumerate(candidates) if one.at > dump and not one.is_sure)
            yield from ((n, Feature.IN_LOG_DUMP) for n in dumped)
            return
