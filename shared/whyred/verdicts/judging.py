"""Gives one cause of a failed run its verdict, from its base branch and the known flakes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from whyred.category import Category
from whyred.incidents.opening import unlikely_in_a_row
from whyred.model.family import Span
from whyred.model.flake import Flake
from whyred.model.result import Cause
from whyred.model.run import Verdict
from whyred.wording import NO_CAUSE, NO_LOG, plural

INHERITED = "the unmerged change that it builds on fails the same way"
# A base failure that nothing has confirmed for this long says little about today's.
_BASE_FAILURE_LIFETIME = timedelta(days=7)
_FEWEST_IN_AN_OUTAGE = 3
_OTHERS_HIT = 2  # with this many other authors hit, something outside the repository may have changed


@dataclass(frozen=True)
class Knowledge:
    """What is known of a cause apart from the run being judged.

    whyred passes plain values. Two fields also accept a function that returns the value.
    """

    base_branch: str
    base_seq: int | None  # the place of the commit that it builds on; None: not on the branch
    started_at: datetime
    tests_tip: bool  # a pull request is tested merged into its base's tip, whatever base it names
    spans: Sequence[Span] = ()
    flake: Flake | None = None
    is_breakage: bool = False  # an incident's cause was in the tested code
    is_merged: bool | Callable[[], bool] = False  # matters only if `is_base_untested`
    in_a_row: int = 1  # failures of this job with this cause on the same change
    in_every_leg: bool = False  # of a matrix of several
    inherited: bool = False  # it is stacked on a pull request or a queue entry that fails the same way
    others_hit: int | Callable[[], int] = 0  # other authors whose pull requests just failed the same way
    in_a_row_anywhere: int = 1  # runs of this job with this cause, on any change
    bad_runner: str | None = None  # the machine that it ran on, if that was failing every job


def judge(cause: Cause, known: Knowledge) -> tuple[Verdict, str]:
    """Return the verdict, and its evidence in words."""
    if known.bad_runner:
        return Verdict.INFRA, f"the runner `{known.bad_runner}` was failing every job"
    if cause.signature is None:
        return Verdict.UNKNOWN, NO_LOG if cause.lacks_log else f"{NO_CAUSE} in the log or the annotations"
    if cause.category is Category.INFRA:
        return Verdict.INFRA, "the error is about the network, a service or the runner"
    on_base = min(
        (span for span in known.spans if _was_on_base(span, known)),
        key=lambda s: s.first.moment,
        default=None,
    )
    flake = known.flake if not known.is_breakage else None
    if cause.generic and (on_base or flake or known.inherited):
        return (
            Verdict.UNKNOWN,
            "this line has been seen elsewhere, but says too little to be sure it is the same",
        )
    beyond_chance = max(2, unlikely_in_a_row(flake.rate)) if flake else 0
    is_consistent = known.in_every_leg or known.in_a_row >= beyond_chance
    if flake and not is_consistent and known.in_a_row_anywhere < max(_FEWEST_IN_AN_OUTAGE, beyond_chance):
        return Verdict.FLAKY, _why_flaky(flake)
    if on_base:
        return (
            Verdict.BROKEN_ON_BASE,
            f"{known.base_branch} has failed the same way since {on_base.first.sha[:7]}",
        )
    if known.inherited:
        return Verdict.BROKEN_ON_BASE, INHERITED
    if flake and not is_consistent:
        runs = f"its job's last {known.in_a_row_anywhere} runs"
        return Verdict.UNKNOWN, f"it is known to be flaky, but has failed in {runs}, whatever they tested"
    if flake:
        failures = "failures in every leg" if known.in_every_leg else f"{known.in_a_row} failures in a row"
        return Verdict.NEW, f"it is known to be flaky, but {failures} are not chance"
    if not known.tests_tip:
        return Verdict.NEW, f"{known.base_branch} did not fail this way on the commit before"
    if (others := _value(known.others_hit)) >= _OTHERS_HIT:
        return Verdict.UNKNOWN, f"pull requests by {others} other people have just failed the same way"
    return Verdict.NEW, f"this failure has not been seen on {known.base_branch} at the commit it builds on"


def _why_flaky(flake: Flake) -> str:
    if flake.marked_by:
        return f"`{flake.marked_by}` marked it as flaky"
    return f"it comes and goes: it failed in {flake.failures} of its jobs' last {plural(flake.runs, 'run')}"


def is_base_untested(span: Span, base_seq: int | None) -> bool:
    """Return whether the base commit lies between the last pass before a failure and that failure."""
    return span.last_good is not None and span.last_good.seq < (base_seq or 0) < span.first.seq


def _value(given: int | Callable[[], int]) -> int:
    return given() if callable(given) else given


def _was_on_base(span: Span, known: Knowledge) -> bool:
    """Return whether the base branch had this failure in the code that the run tested."""
    if known.base_seq is not None and span.first.seq <= known.base_seq <= span.last.seq and not span.cleared:
        return True
    end = span.checked if span.lapsed and not span.cleared else span.cleared
    if end is None and known.started_at - span.last.at > _BASE_FAILURE_LIFETIME:
        return False
    last_seq = span.last.seq if span.lapsed else end.seq - 1 if end else math.inf
    if known.base_seq is not None and span.first.seq <= known.base_seq <= last_seq:
        return True
    # Once it is merged, the pull request itself may be what broke the base.
    if known.tests_tip and is_base_untested(span, known.base_seq) and not _value(known.is_merged):
        return True
    had_begun = span.first.run_created_at <= known.started_at
    return known.tests_tip and had_begun and (end is None or known.started_at < end.run_created_at)
