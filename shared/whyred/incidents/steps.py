"""Finds a step that once failed in another result of its job, and says how it ended there."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from enum import Enum, auto

from whyred.model.result import Outcome, Result, Step

_FILLER = frozenset({"run", "the", "and", "with", "for", "all", "job", "step"})
# A step that took minutes was not renamed to one that takes seconds: it was replaced by a lesser one.
_REAL_WORK_SECONDS = 30
_SAME_WORK_SHARE = 0.2


class Fate(Enum):
    PASSED = auto()
    FAILED = auto()
    NOT_REACHED = auto()  # the job stopped earlier
    SKIPPED = auto()  # by a job that passed
    REMOVED = auto()  # from a job that passed


def fate_of(step: str | None, steps_then: Sequence[Step], result: Result) -> Fate:
    passed = result.outcome is Outcome.PASSED
    if step is None or not result.steps:
        return Fate.PASSED if passed else Fate.FAILED if result.failed_step == step else Fate.NOT_REACHED
    named = [now for now in result.steps if now.name == step] or _renamed(step, steps_then, result.steps)
    outcomes = {now.outcome for now in named}
    if passed:
        return Fate.PASSED if Outcome.PASSED in outcomes else Fate.SKIPPED if named else Fate.REMOVED
    if any(now.name == result.failed_step for now in named) or Outcome.FAILED in outcomes:
        return Fate.FAILED
    return Fate.PASSED if outcomes == {Outcome.PASSED} else Fate.NOT_REACHED


def _renamed(step: str, then: Sequence[Step], now: Sequence[Step]) -> list[Step]:
    """Return the new steps that stand where the old one stood, or that have a similar name."""
    names = [old.name for old in then]
    if step not in names:
        return []
    index = names.index(step)
    added = [new for new in now if new.name not in names and not new.name.startswith("Post ")]
    candidates = [new for new in added if _words(new.name) & _words(step)]
    for change, old_start, old_end, start, end in SequenceMatcher(
        None, names, [s.name for s in now]
    ).get_opcodes():
        if change == "replace" and old_start <= index < old_end:
            block = list(now[start:end])
            if len(block) == old_end - old_start:
                block = [block[index - old_start]]
            elif len(block) < old_end - old_start:
                block = [new for new in block if new in candidates]
            candidates = [new for new in block if new in added] or candidates
    if then[index].seconds < _REAL_WORK_SECONDS:
        return candidates
    enough = min(then[index].seconds * _SAME_WORK_SHARE, _REAL_WORK_SECONDS)  # the old one may have hung
    return [new for new in candidates if new.outcome is not Outcome.PASSED or new.seconds >= enough]


def _words(name: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[a-z]{3,}", name.lower())} - _FILLER
