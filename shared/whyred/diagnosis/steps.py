"""Decides which step really failed: not one that was allowed to, nor an upload or clean-up after it."""

import re
from collections.abc import Iterable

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
    """The steps to read, the likeliest first. Empty if the log marks none."""
    marked: list[Step] = []
    named: list[Step] = []
    for step in steps:
        if known and _is_named(step, known) and (step.last_error is not None or not step.cleanup):
            named = _add(named, step)
        if _strength(step):
            marked = _add(marked, step)
    if named:
        return [max(reversed(named), key=_rank)]
    if not marked or marked[0].service != "github":
        return marked  # elsewhere, every command that is marked fails the job
    best = max(reversed(marked), key=_rank)
    earlier = [step for step in marked[: marked.index(best)] if _rank(step) == _rank(best)]
    # `continue-on-error` and then `if: steps.x.outcome == 'failure'`: the cause is in the step before.
    return [earlier[-1], best] if earlier and not known and _only_reports(best) else [best]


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
    first_line = step.command.partition("\n")[0]
    return _strength(step) == 2 and not step.cleanup, not _AFTERMATH.found_in(first_line), _strength(step)


def _only_reports(step: Step) -> bool:
    for body in map(str.strip, step.command.splitlines()):
        if body.startswith("shell: "):
            return True
        if not _SAYS_NOTHING_NEW.match(body):
            return False
    return False
