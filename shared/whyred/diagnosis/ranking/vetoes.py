"""The few facts that rule a candidate out, whatever its score."""

import re
from bisect import bisect_right
from itertools import accumulate

from whyred.category import Category
from whyred.diagnosis.ranking.candidate import Candidate
from whyred.diagnosis.ranking.features import Feature
from whyred.diagnosis.ranking.scanned_step import ScannedStep
from whyred.diagnosis.rule import MessagePlace, Role, Trait
from whyred.diagnosis.tools.runner_output import FailedTest

_TEST_OUTPUT_LINES = 60  # where nothing marks the end of a failed test's output
_HOOK_OUTPUT_LINES = 300
_IGNORES_FAILURE = ("|| true", "|| :")


def vetoes(candidates: list[Candidate], tests: list[FailedTest], step: ScannedStep) -> list[str]:
    """For each candidate, why it cannot be the cause, or an empty string."""
    spans = sorted(_output_of(test, step) for test in tests) if candidates else []
    starts, reaches = [start for start, _ in spans], list(accumulate((end for _, end in spans), max))
    group_ends = list(step.lines.containing("group]")) if step.all(Trait.PASSED_SECTION) else []
    messages = {test.message for test in tests}
    tolerated = _tolerated_programs(step.command)
    sure = [one for one in candidates if one.is_sure]
    hooks = [one for one in sure if one.rule and one.rule.message is MessagePlace.WITHIN]

    def veto(candidate: Candidate) -> str:
        hit, span = candidate.hit, bisect_right(starts, candidate.hit.at)
        if step.user_rules and step.user_rules.ignores(step.lines[candidate.at]):
            return "your configuration ignores it"
        if candidate.is_certain or hit.has(Trait.INTERRUPTION):
            return ""
        in_test = (span and hit.at <= reaches[span - 1]) or (
            tests and Feature.DURING_TESTS in candidate.features
        )
        if in_test and not (hit.has(Trait.FAILS_TEST_RUN) and candidate.category is not Category.TEST):
            return "part of a test's output"
        if hit.line.body in messages:  # as runners do in their annotations
            return "repeats a failed test's error"
        if not candidate.is_sure and hit.line.body.partition(": ")[0] in tolerated:
            return "the script ignores that command's failure"
        if step.all(Trait.INTERRUPTION) and not candidate.is_sure and hit.line.level != "annotated":
            return "the step went on until it was stopped"
        if _in_passed_section(hit.at, group_ends, step) or _in_passed_hook(candidate, hooks, step):
            return "printed by a task that passed"
        return "the tool that it ran says more" if _has_inner_tool(candidate, sure) else ""

    return list(map(veto, candidates))


def _tolerated_programs(script: str) -> set[str]:
    """The programs that the script runs only with `|| true`."""
    if "||" not in script:
        return set()
    commands = [command.strip() for command in re.split(r"\n|;|&&", script) if command.strip()]
    strict = {command.split()[0] for command in commands if not command.endswith(_IGNORES_FAILURE)}
    return {command.split()[0] for command in commands} - strict


def _output_of(test: FailedTest, step: ScannedStep) -> tuple[int, int]:
    first, last = sorted((test.header.at, test.header.at if test.message_at is None else test.message_at))
    limit = last + _TEST_OUTPUT_LINES
    end = step.after(Role.TESTS_END, last)
    return first, end or min(step.report.section_end(last), step.after(Role.WRAPPER, last) or limit, limit)


def _in_passed_section(at: int, group_ends: list[int], step: ScannedStep) -> bool:
    """Task runners fold each task's output under a heading that says how the task ended."""
    heading = step.before(Trait.PASSED_SECTION, at)
    end = len(group_ends) if heading is None else bisect_right(group_ends, heading)
    return end < len(group_ends) and at < group_ends[end]


def _in_passed_hook(candidate: Candidate, failed_hooks: list[Candidate], step: ScannedStep) -> bool:
    if not failed_hooks or candidate.at >= failed_hooks[0].at:
        return False
    above = step.lines.filled(candidate.at, candidate.at - 30)
    return any(line.body.startswith("- hook id:") for _, line in above)


def _has_inner_tool(hook: Candidate, sure: list[Candidate]) -> bool:
    if hook.rule is None or hook.rule.message is not MessagePlace.WITHIN:
        return False
    inner = next((one for one in sure if one.hit.at > hook.at), None)
    return inner is not None and inner.rule is not hook.rule and inner.hit.at - hook.at < _HOOK_OUTPUT_LINES
