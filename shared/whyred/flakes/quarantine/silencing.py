"""Which causes a `DISABLED` or `UNSTABLE` issue silences."""

from collections.abc import Iterable
from datetime import datetime

from whyred.flakes.quarantine.names import covers
from whyred.flakes.quarantine.platforms import applies_to
from whyred.globs import matches_any
from whyred.model.family import Span
from whyred.model.flake import Quarantine


def in_force(quarantine: Quarantine, now: datetime) -> bool:
    return quarantine.is_open and (quarantine.expires_at is None or now < quarantine.expires_at)


def silenced_since(span: Span, quarantines: Iterable[Quarantine], now: datetime) -> datetime | None:
    """Return when an issue silenced this span. A span that ended before the issue did stays silenced."""
    covering = (
        quarantine.opened_at
        for quarantine in quarantines
        if _covers(quarantine, span) and (in_force(quarantine, now) or _outlasted(quarantine, span))
    )
    return min(covering, default=None)


def _outlasted(quarantine: Quarantine, span: Span) -> bool:
    ends = [end for end in (quarantine.closed_at, quarantine.expires_at) if end]
    return bool(ends) and span.last.at <= min(ends)


def _covers(quarantine: Quarantine, span: Span) -> bool:
    if not applies_to(quarantine.platforms, span.platform, span.family):
        return False
    if quarantine.job:
        names = [span.family, *span.jobs]
        return any(matches_any(name, [quarantine.job, f"* / {quarantine.job}"]) for name in names)
    return span.cause.test is not None and any(
        covers(entry.test, span.cause.test) and (not entry.signatures or span.key in entry.signatures)
        for entry in quarantine.tests
    )
