"""Decides which step really failed: not one that was allowed to, nor an upload or clean-up after it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from whyred.diagnosis.categories import category_of
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.ranking.candidate import Candidate, ScoredCandidate
from whyred.diagnosis.ranking.scoring import Ranking
from whyred.diagnosis.result import FailedStep
from whyred.logs.steps import LogStep

MAX_STEPS = 4

_ACTION = re.compile(r"[\w.-]+/[\w./-]+@\S+$|\./\S+\nwith:", re.MULTILINE)
_AFTERMATH = Pattern(
    r"(?i)upload|artifact@|codecov|coveralls|test-report|junit|test-result|test-summary|slack|notif"
    r"|cache/save"
    r"|clean-?up|teardown|sticky|^(?:cat|tail|zip|tar|rm|ls|find|kill|cp|mv) |compose.* (?:down|logs|stop)"
    r"|(?:docker|kubectl) (?:logs|stop|rm)"
)
_SAYS_NOTHING_NEW = re.compile(r"(?:echo|printf|exit|false|then|else|fi)\b|(?:el)?if (?:\[|test )|#|$")
_RUNS_MORE = re.compile(r"\$\((?!cat )|[^|]\| ")


class ReadStep(NamedTuple):
    step: LogStep
    ranking: Ranking
    judged: list[ScoredCandidate]  # best first

    @property
    def causes(self) -> list[Candidate]:
        return [one.candidate for one in self.judged if not one.rejected]


def failed_steps(steps: Iterable[LogStep], known: FailedStep | None) -> list[LogStep]:
    """The steps to read, in the order of the log. Empty if the log shows none."""
    marked: list[LogStep] = []
    named: list[LogStep] = []
    ordinary: list[LogStep] = []  # the last two that are no upload or clean-up
    passes = 0
    for step in steps:
        step.passes_before = passes
        if known and _is_named(step, known) and (step.last_error is not None or not step.cleanup):
            named = _add(named, step)
        if _strength(step):
            marked = _add(marked, step)
        if step.service == "github" and step.header and not step.cleanup and not _is_aftermath(step):
            ordinary = [*ordinary[-1:], step]
            passes += bool(marked) and marked[-1] is not step
    if named:
        return [max(reversed(named), key=_rank)]
    if marked and marked[0].service != "github":
        return marked  # elsewhere, every command that is marked fails the job
    # When an action's container or program just exits, the runner writes nothing, and skips what follows.
    if ordinary and max(map(_strength, marked), default=0) < 2 and _ACTION.match(ordinary[-1].command):
        return ordinary[-1:]
    if not marked:
        return []
    last = max(reversed(marked), key=_rank)
    earlier = [step for step in marked[: marked.index(last)] if _rank(step) == _rank(last) and not known]
    if only_reports(last):
        just_before = [step for step in ordinary if step.first_line < last.first_line]
        return [*(earlier or just_before)[-1:], last]
    # If the job went on with ordinary work after a step, that step had `continue-on-error`.
    return [*(step for step in earlier if step.passes_before == last.passes_before), last]


def also_failed(earlier: ReadStep, last: ReadStep) -> bool:
    """Whether a step's failure counts although the next one ran and failed too.

    The log does not say if the first had `continue-on-error` or the second `if: always()`. It is taken
    to be the latter if the second only reports, says less, or is another check of the same kind.
    """
    if last.step.service != "github":
        return True
    is_sure = bool(earlier.causes) and earlier.causes[0].is_sure
    if only_reports(last.step):  # a step may also keep its result for the next one to fail on
        return _strength(earlier.step) == 2 or (is_sure and not any(one.rule for one in last.causes))
    if not is_sure or not last.causes:
        return False
    first, second = (category_of(one.causes[0], one.ranking.step) for one in (earlier, last))
    return last.causes[0].rule is None or first is second


def _add(steps: list[LogStep], step: LogStep) -> list[LogStep]:
    if len(steps) < MAX_STEPS:
        return [*steps, step]
    if step.service != "github":
        return steps
    weakest = min(steps, key=_rank)
    return [*(one for one in steps if one is not weakest), step]


def _is_named(step: LogStep, known: FailedStep) -> bool:
    time = step.last_error or step.started
    if known.started_at and time:
        return known.started_at[:19] <= time <= (known.completed_at or "9")[:19]
    return f"Run {step.title}".rstrip() == known.name


def _strength(step: LogStep) -> int:
    """Problem matchers write `##[error]` into scripts that pass; an action has no other way to fail."""
    if step.last_error is None or step.exited:
        return 2 * step.exited
    if _ACTION.match(step.command) or not step.command:
        return 2
    return 2 if step.output.ends_with_error() else 1


def _rank(step: LogStep) -> tuple[bool, bool, int]:
    return _strength(step) == 2 and not step.cleanup, not _is_aftermath(step), _strength(step)


def _is_aftermath(step: LogStep) -> bool:
    return _AFTERMATH.found_in(step.title)


def only_reports(step: LogStep) -> bool:
    if step.command.startswith("actions/github-script@"):
        return "script: core.setFailed(" in step.command
    for body in map(str.strip, step.command.splitlines()):
        if body.startswith("shell: "):
            return True
        if not _SAYS_NOTHING_NEW.match(body) or _RUNS_MORE.search(body):
            return False
    return False
