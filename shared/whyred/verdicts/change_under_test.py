"""Revises a verdict in the light of what the change under test touches."""

from collections.abc import Sequence
from dataclasses import dataclass

from whyred.category import Category
from whyred.flakes.changes import Change, could_be_tested, is_only_documentation, tested_path
from whyred.flakes.values import Outlier
from whyred.model.flake import Sighting
from whyred.model.result import Cause
from whyred.model.run import Verdict
from whyred.verdicts.run_summary import Judgement

# Documents can break a build or a linter, but none of these.
_UNAFFECTED_BY_DOCUMENTS = (Category.TEST, Category.TIMEOUT, Category.DEPENDENCY)


@dataclass(frozen=True)
class Doubts:
    """What may speak against a first verdict."""

    is_pull: bool = True
    outlier: Outlier | None = None  # of a known flake
    earlier: Sequence[Sighting] = ()  # evidence from other changes, too little to call it a flake


def depends_on_change(cause: Cause, first: Judgement, doubts: Doubts) -> bool:
    """Return whether `reconsider` could decide otherwise, and so whether the change is worth fetching."""
    if first.verdict is Verdict.FLAKY:
        return doubts.outlier is not None
    is_blamed = first.verdict in (Verdict.NEW, Verdict.UNKNOWN)
    return is_blamed and doubts.is_pull and cause.category in _UNAFFECTED_BY_DOCUMENTS


def reconsider(cause: Cause, first: Judgement, doubts: Doubts, change: Change | None) -> Judgement:
    """`change` is None if it could not be fetched."""
    if not depends_on_change(cause, first, doubts):
        return first
    change = change or Change()
    touched = tested_path(change, cause)
    if first.verdict is Verdict.FLAKY:
        unusual = f"the test is flaky, but it has {doubts.outlier}"
        if touched:
            return Judgement(Verdict.NEW, f"{unusual}, and this change touches `{touched}`")
        return Judgement(Verdict.UNKNOWN, unusual) if could_be_tested(change, cause) else first
    if is_only_documentation(change, cause):
        reason = f", and {first.evidence}" if first.verdict is Verdict.UNKNOWN else ""
        return Judgement(Verdict.UNKNOWN, f"this change touches only documentation{reason}", not_own=True)
    passed_again = any(sighting.passed_again for sighting in doubts.earlier)
    if first.verdict is Verdict.NEW and passed_again and not touched:
        return Judgement(
            Verdict.UNKNOWN, "on another change it failed the same way, then passed when run again"
        )
    return first
