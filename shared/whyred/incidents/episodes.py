"""Joins one cause's spans in all families into episodes, each with a beginning and an end."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta

from whyred.config.schema import Thresholds
from whyred.flakes.quarantine.silencing import silenced_since
from whyred.incidents.opening import chance_of, confirm_spans, soonest
from whyred.model.family import Point, Span
from whyred.model.flake import Quarantine
from whyred.model.incident import Affected, CauseState, Confirmation, Ending, Episode, Progress

# A test that whyred quarantined still opens an incident if it fails this often, or this improbably often.
_FAILURES_PAST_A_QUARANTINE = 8
_CHANCE_PAST_A_QUARANTINE = 0.00001


def derive_episodes(
    spans: Sequence[Span],
    thresholds: Thresholds,
    now: datetime,
    *,
    flaky_since: datetime | None = None,
    suspected_since: datetime | None = None,
    wide_breaks: Collection[int] = (),
    quarantines: Sequence[Quarantine] = (),
    bad_in_a_row: int = 0,
    rerun_workflows: Collection[str] = (),
) -> list[Episode]:
    """Return the episodes that are confirmed, oldest first."""
    stale = timedelta(days=thresholds.stale_days)
    by_people = [quarantine for quarantine in quarantines if not quarantine.by_whyred]
    silenced: dict[str, datetime] = {}
    vouched_for = set()
    for span in spans:
        since = silenced_since(span, quarantines, now)
        # whyred's own quarantine vouches for a flake, not for a test that has begun to fail every time.
        if since and since <= span.first.at and not silenced_since(span, by_people, now):
            flaky_since = min(flaky_since or since, since, span.first.run_created_at)
            vouched_for.add(span.id)
        elif since:
            silenced[span.id] = since
    # A failure that begins while its test is quarantined is not announced.
    heard = sorted(
        (span for span in spans if span.id not in silenced or span.first.at < silenced[span.id]),
        key=lambda span: (span.first.moment, span.id),
    )
    confirmed = confirm_spans(
        heard,
        thresholds,
        wide_breaks,
        flaky_since=flaky_since,
        suspected_since=suspected_since,
        bad_in_a_row=bad_in_a_row,
        rerun_workflows=rerun_workflows,
    )
    groups = _grouped([span for span in heard if span.id in confirmed], stale)
    bounds = [_Bounds(group) for group in groups]
    for span in heard:
        if span.id not in confirmed:
            fitting = [group for group, known in zip(groups, bounds, strict=True) if known.admit(span, stale)]
            if fitting:
                fitting[-1].append(span)
    return [
        _episode(group, confirmed, silenced, stale, now)
        for group in groups
        if any(span.id not in vouched_for for span in group)
        or sum(span.count for span in group) >= _FAILURES_PAST_A_QUARANTINE
        or chance_of(group) < _CHANCE_PAST_A_QUARANTINE
    ]


def relapse_chains(episodes: Sequence[Episode], thresholds: Thresholds) -> list[list[Episode]]:
    """Return the episodes in chains of an episode and its relapses. Each chain is one incident."""
    chains: list[list[Episode]] = []
    for episode in episodes:
        ended_at = chains[-1][-1].ended_at if chains else None
        relapses = chains and (
            ended_at is None or episode.first_bad.at - ended_at < timedelta(hours=thresholds.relapse_hours)
        )
        if relapses:
            chains[-1].append(episode)
        else:
            chains.append([episode])
    return chains


def is_over_for_good(episode: Episode, thresholds: Thresholds, now: datetime) -> bool:
    """Whether it is too old to relapse, with a day to spare for results that come late."""
    keep = timedelta(hours=thresholds.relapse_hours + 24)
    return episode.ended_at is not None and now - episode.ended_at > keep


def still_live(
    episodes: Sequence[Episode], before: CauseState | None, thresholds: Thresholds, now: datetime
) -> tuple[Episode, ...]:
    """Return the episodes to keep. An ending that is learned very late is kept once, so that it is told."""
    was_open = before is not None and before.is_open
    chains = relapse_chains(episodes, thresholds)
    return tuple(
        episode
        for chain in chains
        if (was_open and chain is chains[-1]) or not is_over_for_good(chain[-1], thresholds, now)
        for episode in chain
    )


def may_have_aged(cause: CauseState, thresholds: Thresholds, now: datetime) -> bool:
    """Whether time alone can have changed the cause: by making it stale, or too old to keep."""
    stale = timedelta(days=thresholds.stale_days)
    return any(
        is_over_for_good(chain[-1], thresholds, now)
        or any(episode.ending is None and now - episode.last_seen.at > stale for episode in chain)
        for chain in relapse_chains(cause.episodes, thresholds)
    )


class _Bounds:
    """Where an episode's confirmed spans put its beginning and its last sighting."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self.first = spans[0].first
        self.last = _latest(*(span.last for span in spans))
        good = _last_good(spans, self.first)
        self.last_good = good.last_good if good else None
        self.fixed = _first_pass_after(self.last, (span.cleared for span in spans))
        self.is_open = any(span.is_open for span in spans)

    def admit(self, span: Span, stale: timedelta) -> bool:
        """A lone failure belongs to an episode unless a pass shows that it came before or after."""
        if self.first.is_after(span.first):
            is_too_early = self.last_good is not None and not span.first.is_after(self.last_good)
            return not is_too_early and not (span.cleared and not span.cleared.is_after(self.first))
        if _starts_anew(span, self.last, self.fixed, stale):
            return False
        if self.is_open or not span.first.is_after(self.last):
            return True
        # A job that has never passed may have replaced one that was removed while it had the cause.
        if span.last_good is None:
            return self.fixed is None
        return self.last.is_after(span.last_good)


def _grouped(spans: Sequence[Span], stale: timedelta) -> list[list[Span]]:
    groups: list[list[Span]] = []
    last: Point | None = None
    cleared: Point | None = None  # the group's first pass after its last sighting
    for span in spans:
        if last is None or _starts_anew(span, last, cleared, stale):
            groups.append([])
            last, cleared = span.last, None
        groups[-1].append(span)
        last = _latest(last, span.last)
        cleared = _first_pass_after(last, (cleared, span.cleared))
    return groups


def _starts_anew(span: Span, last: Point, cleared: Point | None, stale: timedelta) -> bool:
    """Whether the cause was gone in between, both from a family that had it and from this one."""
    if span.first.at - last.at > stale:
        return True
    was_gone = cleared is not None and cleared.moment < span.first.moment
    return was_gone and span.last_good is not None and span.last_good.moment > last.moment


def _episode(
    spans: Sequence[Span],
    confirmed: Mapping[str, Confirmation],
    silenced: dict[str, datetime],
    stale: timedelta,
    now: datetime,
) -> Episode:
    first = min(spans, key=lambda span: (span.first.moment, span.rank, span.id))
    last = max(spans, key=lambda span: (span.last.moment, span.id))
    ordered = sorted(spans, key=lambda span: span.first.moment)
    newest = {span.family_key: span for span in ordered}
    since = {span.family_key: span.first.sha for span in reversed(ordered)}
    fixed = _first_pass_after(last.last, (span.cleared for span in newest.values()))
    good = _last_good(spans, first.first)
    ending, ended_at = _ending(list(newest.values()), silenced)
    last_sign = max([last.last.at, *(span.reopened_at for span in spans if span.reopened_at)])
    if ending is None and now - last_sign > stale:
        ending, ended_at = Ending.STALE, last_sign + stale
    return Episode(
        key=first.key,
        cause=first.cause,
        rank=first.rank,
        step=first.step,
        jobs=tuple(sorted({job for span in spans for job in span.jobs})),
        workflows=tuple(sorted({span.workflow for span in spans})),
        affected=tuple(
            Affected(
                family=span.family, progress=_progress(span, fixed), since=since[key], untested=span.untested
            )
            for key, span in sorted(newest.items(), key=lambda entry: entry[1].family)
        ),
        sample=first.sample,
        latest=last.latest,
        first_bad=first.first,
        last_seen=last.last,
        last_good=good and good.last_good,
        last_good_job=good and good.last_good_job,
        fixed=fixed,
        failures=sum(span.count for span in spans),
        test_count=max(span.test_count for span in spans),
        ending=ending,
        ended_at=ended_at,
        confirmed_by=soonest({confirmed[span.id] for span in spans if span.id in confirmed}),
    )


def _ending(spans: Sequence[Span], silenced: dict[str, datetime]) -> tuple[Ending | None, datetime | None]:
    ends: list[tuple[Ending, datetime]] = []
    for span in spans:
        own = [(Ending.DISABLED, silenced[span.id])] if span.id in silenced else []
        own += [(Ending.FIXED, span.cleared.at)] if span.cleared else []
        own += [(Ending.REMOVED, span.removed_at)] if span.removed_at else []
        if not (own := [end for end in own if span.may_end_at(end[1])]):
            return None, None
        ends.append(min(own, key=lambda end: end[1]))
    kinds = {kind for kind, _ in ends}
    ending = next(kind for kind in (Ending.DISABLED, Ending.FIXED, Ending.REMOVED) if kind in kinds)
    return ending, max(moment for _, moment in ends)


def _progress(span: Span, fixed: Point | None) -> Progress:
    if not span.is_open:
        return Progress.FIXED if span.cleared else Progress.REMOVED
    if span.untested:
        return Progress.UNTESTED
    if span.checked:
        return Progress.HIDDEN
    return Progress.WAITING if fixed else Progress.FAILING


def _last_good(spans: Sequence[Span], first_bad: Point) -> Span | None:
    """Return the span with the newest pass before the break. A pass on the bad commit does not count."""
    before = [
        (span.last_good, span) for span in spans if span.last_good and first_bad.is_after(span.last_good)
    ]
    return max(before, key=lambda entry: (entry[0].moment, entry[1].id))[1] if before else None


def _first_pass_after(last: Point, passes: Iterable[Point | None]) -> Point | None:
    later = (point for point in passes if point and point.moment > last.moment)
    return min(later, key=lambda point: point.moment, default=None)


def _latest(*points: Point) -> Point:
    return max(points, key=lambda point: point.moment)
