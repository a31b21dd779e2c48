"""Decides which step really failed: not one that was allowed to, nor an upload or clean-up after it."""

import re
from collections.abc import Iterable

from whyred.diagnosis.candidates import Candidate
from whyred.diagnosis.layout import Step
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.result import FailedStep

MAX_STEPS = 4

_ACTION = re.compile(r"[\w.-]+/[\w./-]+@\S+$|\./\S+\nwith:", re.MULTILINE)
_AFTERMATH = Pattern(
    r"(?i)upload|artifact@|codecov|coveralls|test-report|junit|test-result|test-summary|slack|notif"
    r"|cache/save"
    r"|clean-?up|teardown|sticky|^(?:cat|tail|zip|tar|rm|ls|find|kill|cp|mv) |compose.* (?:down|logs|stop)"
    r"|(?:docker|kubectl) (?:logs|stop|rm)"
)
_SAYS_NOTHING_NEW = re.compile(r"(?:echo|exit|false|if|then|else|fi|#|core\.setFailed)\b|#|$")


def failed_steps(steps: Iterable[Step], known: FailedStep | None) -> list[Step]:
    """The steps to read, in the order of the log. Empty if the log marks none."""
    marked: list[Step] = []
    named: list[Step] = []
    passes = 0
    for step in steps:
        step.passes_before = passes
        if known and _is_named(step, known) and (step.last_error is not None or not step.cleanup):
            named = _add(named, step)
        if _strength(step):
            marked = _add(marked, step)
        elif step.service == "github" and marked and not step.cleanup and not _is_aftermath(step):
            passes += 1
    if named:
        return [max(reversed(named), key=_rank)]
    if not marked or marked[0].service != "github":
        return marked  # elsewhere, every command that is marked fails the job
    last = max(reversed(marked), key=_rank)
    earlier = [step for step in marked[: marked.index(last)] if _rank(step) == _rank(last) and not known]
    if _only_reports(last):
        return [*earlier[-1:], last]
    # If the job went on with ordinary work after a step, that step had `continue-on-error`.
    return [*(step for step in earlier if step.passes_before == last.passes_before), last]


def also_failed(earlier: list[Candidate], last: list[Candidate], last_step: Step) -> bool:
    """Whether a step's failure counts although the next one ran and failed too.

    The log does not say if the first had `continue-on-error` or the second `if: always()`. It is taken
    to be the latter if the second only reports, says less, or is another check of the same kind.
    """
    if last_step.service != "github" or _only_reports(last_step):
        return True
    if not earlier or not earlier[0].sure or not last:
        return False
    return last[0].rule is None or last[0].category is earlier[0].category


def _add(steps: list[Step], step: Step) -> list[Step]:
    if len(steps) < MAX_STEPS:
        return [*steps, step]
    if step.service != "github":
        return steps
    weakest = min(steps, key=_rank)
    return [*(one for one in steps if one is not weakest), step]


def _is_named(step: Step, known: FailedStep) -> bool:
    time = step.last_error or step.started
    if known.started_at and time:
        return known.started_at[:19] <= time <= (known.completed_at or "9")[:19]
    return f"Run {step.command}".partition("\n")[0] == known.name


def _strength(step: Step) -> int:
    """Problem matchers write `##[error]` into scripts that pass; an action has no other way to fail."""
    if step.last_error is None or step.exited:
        return 2 * step.exited
    if _ACTION.match(step.command) or not step.command:
        return 2
    return 2 if step.output.ends_with_error() else 1


def _rank(step: Step) -> tuple[bool, bool, int]:
    return _strength(step) == 2 and not step.cleanup, not _is_aftermath(step), _strength(step)


def _is_aftermath(step: Step) -> bool:
    return _AFTERMATH.found_in(step.command.partition("\n")[0])


def _only_reports(step: Step) -> bool:
    for body in map(str.strip, step.command.splitlines()):
        if body.startswith("shell: "):
            return True
        if not _SAYS_NOTHING_NEW.match(body):
            return False
    return False
