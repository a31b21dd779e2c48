"""Candidates that rules name. A tool's run of findings is one candidate, and its first stands for it."""

from collections.abc import Iterator

from whyred.category import Category
from whyred.diagnosis.ranking.candidate import Candidate
from whyred.diagnosis.ranking.features import Feature
from whyred.diagnosis.ranking.messages import message_of
from whyred.diagnosis.ranking.scanned_step import ScannedStep
from whyred.diagnosis.ranking.wording import wording
from whyred.diagnosis.rule import CERTAIN, LIKELY, SURE, WEAK, MessagePlace, Role, Rule, Trait
from whyred.diagnosis.scanning import Hit, match_line
from whyred.logs.lines import Lines

MAX_CANDIDATES = 200  # half from each end of the step

_MAX_FOLLOWERS = 3000
_RUN_GAP = 300  # lines between two findings of one run
_DIFF_LINE = ("+", "-", " ", "@@")
_MILD = ("info ", "warning ")


def known_causes(step: ScannedStep, *, tests_found: bool) -> list[Candidate]:
    runs = _runs(list(_cause_hits(step, tests_found=tests_found)), step)
    if len(runs) > MAX_CANDIDATES:
        runs = runs[: MAX_CANDIDATES // 2] + runs[-MAX_CANDIDATES // 2 :]
    return [candidate for run in runs if (candidate := _candidate(run, step))]


def _cause_hits(step: ScannedStep, *, tests_found: bool) -> Iterator[Hit]:
    in_diff = False
    unquote = not tests_found and bool(step.all(Trait.QUOTES_ERROR))
    for hit in map(_unquoted, step.hits) if unquote else step.hits:
        rule = hit.rule
        if in_diff and hit.line.text.startswith(_DIFF_LINE) and not hit.has(Trait.DIFF):
            continue
        in_diff = rule is not None and Trait.DIFF_FOLLOWS in rule.traits
        if rule and rule.role is Role.CAUSE and _counts(hit, rule, step):
            yield hit


def _unquoted(hit: Hit) -> Hit:
    """pytest puts `E` before an error even where it never came to run a test."""
    if not hit.has(Trait.QUOTES_ERROR):
        return hit
    return match_line(hit.at, hit.line._replace(body=hit.line.body[1:].lstrip()))


def _counts(hit: Hit, rule: Rule, step: ScannedStep) -> bool:
    """Whether the line is what its rule takes it for, and not a warning in the same shape."""
    lines = step.lines
    if rule.weight >= CERTAIN:
        return True
    if rule.located:
        return step.between(hit.at, hit.at + 3, Trait.POINTS_AT_PLACE)
    if Trait.SEVERITY_BELOW in rule.traits:
        return not lines[hit.at + 2].body.startswith(("! ", "⚠", "i ", "ℹ"))
    if Trait.SEVERITY_ABOVE in rule.traits and lines[hit.at - 1].body.startswith("WARNING in "):
        return False
    return hit.line.level != "warning" or rule.category is Category.LINT


def _runs(hits: list[Hit], step: ScannedStep) -> list[list[Hit]]:
    """Groups each tool's findings, up to the line that says that the tool failed."""
    runs: list[list[Hit]] = []
    open_runs: dict[str, list[Hit]] = {}
    for hit in hits:
        rule = hit.rule
        assert rule is not None
        tool = _tool(rule)
        run = open_runs.get(tool) or (runs[-1] if tool and runs and _adjoins(runs[-1][-1], hit) else None)
        if run and hit.at - run[-1].at > 1 and _has_ended(run[-1].at, hit.at, step):
            run = None
        if run is None:
            runs.append(run := [])
        run.append(hit)
        if tool and Trait.ENDS_RUN not in rule.traits:
            open_runs[tool] = run
        else:
            open_runs.pop(tool, None)
    return runs


def _tool(rule: Rule) -> str:
    """What the findings of one run share. Empty if each line stands alone."""
    if rule.message is MessagePlace.WITHIN or rule.weight >= CERTAIN:
        return ""
    if rule.weight < SURE:
        return rule.id if rule.cascades else ""
    return rule.id if rule.category is Category.LINT else rule.category


def _adjoins(above: Hit, hit: Hit) -> bool:
    """One linter's findings may match several rules."""
    return hit.at == above.at + 1 and all(
        one.rule and one.rule.weight == SURE and one.rule.category is Category.LINT and _tool(one.rule)
        for one in (above, hit)
    )


def _has_ended(last: int, at: int, step: ScannedStep) -> bool:
    return at - last > _RUN_GAP or step.between(last, at, Role.WRAPPER, Role.TESTS_END)


def _severity(hit: Hit) -> int:
    return (hit.line.level == "error") - hit.line.body.startswith(_MILD)


def _candidate(run: list[Hit], step: ScannedStep) -> Candidate | None:
    hit = max(run, key=_severity) if len(run) > 1 else run[0]
    rule, at = hit.rule, message_of(hit, step)
    assert rule is not None
    if rule.message is MessagePlace.PRECEDING and at == hit.at:
        return None  # a usage text that no complaint comes before
    followers = tuple(one for one in run[:_MAX_FOLLOWERS] if one is not hit)
    return Candidate(
        hit, at, run[-1].at, _features(hit, rule, at, step.lines), rule.category, None, followers
    )


def _features(hit: Hit, rule: Rule, at: int, lines: Lines) -> frozenset[Feature]:
    says_nothing = at > hit.at and match_line(at, lines[at]).role is Role.WRAPPER
    if rule.weight >= SURE and not says_nothing:
        found = {Feature.SURE_RULE}
        if hit.line.level == "error":
            found.add(Feature.MARKED_FINDING)
        if rule.category is Category.INFRA:
            found.add(Feature.MACHINE_FAULT)
        elif rule.category is Category.BUILD:
            found.add(Feature.BUILD_ERROR)
    elif rule.generic and rule.weight == WEAK:  # its words are always the same, and say nothing more
        found = {Feature.WEAK_RULE}
    else:
        found = {_strength(rule), *wording(lines[at] if at != hit.at else hit.line)}
        found.discard(Feature.ADVICE)  # a check may complain by saying what to do
        only_sums_up = rule.summary and at == hit.at and rule.category is not Category.LINT
        if rule.weight == LIKELY and not (only_sums_up or says_nothing or hit.has(Trait.EXCEPTION)):
            found = found - {Feature.BARE_VERDICT, Feature.COUNTS} | {
                Feature.SAYS_WHAT
            }  # the rule knows better
        if says_nothing:
            found.add(Feature.PASSES_IT_ON)
    if rule.summary:
        found.add(Feature.SUMMARY_RULE)
    if rule.generic:
        found.add(Feature.GENERIC_RULE)
    return frozenset(found)


def _strength(rule: Rule) -> Feature:
    if rule.weight >= LIKELY:
        return Feature.LIKELY_RULE
    return Feature.WEAK_RULE if rule.weight >= WEAK else Feature.LAST_RESORT_RULE
