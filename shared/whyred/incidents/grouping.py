"""Groups causes that broke together into incidents, and keeps each incident's identity."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from itertools import combinations

from whyred.config.schema import Thresholds
from whyred.hashing import short_hash
from whyred.incidents.episodes import relapse_chains
from whyred.incidents.likeness import fail_alike
from whyred.incidents.opening import can_be_part_of_wide_break
from whyred.model.family import SAME_PUSH, Point
from whyred.model.handling import Handling
from whyred.model.incident import Affected, CauseState, Ending, Episode, Incident, Progress
from whyred.model.repository import Branch

_MOST_TESTS = 20
_CROWD = 4  # causes
_WORST_FIRST = list(Progress)

Chain = Sequence[Episode]


def derive_incidents(
    repository: str,
    branch: str,
    causes: Iterable[CauseState],
    thresholds: Thresholds,
    wide_breaks: Collection[int],
    now: datetime,
) -> list[Incident]:
    """As if none had been seen before: `match_known` and `continued` connect them with those that have."""
    by_commit: dict[int, list[Chain]] = defaultdict(list)
    for cause in sorted(causes, key=lambda cause: cause.key):
        for chain in relapse_chains(cause.episodes, thresholds):
            by_commit[chain[0].first_bad.seq].append(chain)
    return [
        _incident(repository, branch, group, now)
        for seq, chains in sorted(by_commit.items())
        for group in _broken_together(chains, is_wide=seq in wide_breaks)
    ]


def match_known(derived: Sequence[Incident], known: Sequence[Incident]) -> list[Incident | None]:
    """For each derived incident, the known one that it is. When two merge, the older one lives on."""
    by_key = defaultdict(list)
    for index, incident in enumerate(derived):
        for key in incident.keys:
            by_key[key].append(index)
    pairs = []
    for old in known:
        for index in {index for key in old.keys for index in by_key.get(key, ())}:
            new = derived[index]
            overlaps = new.began.moment <= old.last_seen.moment and old.began.moment <= new.last_seen.moment
            # A force push moves a cause to other commits without ending it.
            if overlaps or old.ending in (None, Ending.WITHDRAWN):
                rank = (not overlaps, old.ending is Ending.WITHDRAWN, old.opened_at, old.key not in new.keys)
                pairs.append(((*rank, old.id, index), index, old))
    matches: list[Incident | None] = [None] * len(derived)
    taken = set()
    for _, index, old in sorted(pairs, key=lambda pair: pair[0]):
        if matches[index] is None and old.id not in taken:
            matches[index] = old
            taken.add(old.id)
    return matches


def continued(new: Incident, old: Incident | None, handling: Handling | None, branch: Branch) -> Incident:
    """The derived incident, with what only its past and people can add."""
    closed_at = handling.closed_at if handling else None
    if closed_at and new.first_bad.at <= closed_at and not (new.ended_at and new.ended_at <= closed_at):
        new = new.model_copy(update={"ending": Ending.CLOSED, "ended_at": closed_at})
    if old is None:
        return new
    same_failure = (old.key, old.sample) == (new.key, new.sample)
    if new.ending is None:
        is_lost = old.ending is Ending.FIXED and old.fixed and not branch.holds(old.fixed.seq)
        new = new.model_copy(update={"lost_fix": old.fixed if is_lost else old.lost_fix})
    return new.model_copy(
        update={
            "id": old.id,
            "opened_at": old.opened_at,
            "relapses": old.relapses + _has_relapsed(new, old),
            "investigation": old.investigation,
            "excerpt": old.excerpt if same_failure else (),
            "reproduce": old.reproduce if same_failure else None,
        }
    )


def without_basis(old: Incident, branch: Branch, thresholds: Thresholds, now: datetime) -> Incident:
    """A known incident that the results no longer give."""
    if old.ending is Ending.WITHDRAWN:
        return old
    stale_at = old.last_seen.at + timedelta(days=thresholds.stale_days)
    ending = Ending.STALE if now > stale_at and old.ending in (None, Ending.STALE) else Ending.WITHDRAWN
    dropped = ending is Ending.WITHDRAWN and not branch.holds(old.first_bad.seq)
    return old.model_copy(update={"ending": ending, "ended_at": min(now, stale_at), "dropped": dropped})


def incident_id(*parts: object) -> str:
    return short_hash("\n".join(map(str, parts)), 8)


def _has_relapsed(new: Incident, old: Incident) -> bool:
    """News, as opposed to late results that correct what was said."""
    if new.ending is not None:
        return False
    # Not before a result shows it: a force push often brings the fix back in another commit.
    if new.lost_fix and old.last_seen.seq < new.lost_fix.seq < new.last_seen.seq:
        return True
    if old.ending is None:  # fixed where it had run, while a slower job had yet to confirm it
        return old.fixed is not None and new.first_bad.moment > old.fixed.moment
    if old.dropped:  # nobody was told of an end, so it is news only if the branch has passed since
        return new.last_good is not None and new.last_good.seq > old.last_seen.seq
    if old.ending is Ending.REMOVED and old.ended_at:  # within one push, its job has only moved
        return new.last_seen.run_created_at - old.ended_at > SAME_PUSH
    if old.ending in (Ending.STALE, Ending.DISABLED):
        return new.last_seen.moment > old.last_seen.moment
    return new.first_bad.moment > old.last_seen.moment


def _broken_together(chains: Sequence[Chain], *, is_wide: bool) -> list[list[Chain]]:
    alike: dict[object, list[Chain]] = defaultdict(list)
    for chain in chains:
        first = chain[0]
        if is_wide and can_be_part_of_wide_break(first.cause):
            alike["wide"].append(chain)
        else:
            alike[first.cause.category, _families(first), first.sample.run_id].append(chain)
    groups = list(alike.values())
    leaders = list(range(len(groups)))
    for left, right in combinations(range(len(groups)), 2):
        if leaders[left] != leaders[right] and _belong_together(groups[left], groups[right]):
            old, new = leaders[right], leaders[left]
            leaders = [new if leader == old else leader for leader in leaders]
    merged: dict[int, list[Chain]] = defaultdict(list)
    for leader, group in zip(leaders, groups, strict=True):
        merged[leader] += group
    return list(merged.values())


def _belong_together(some: Sequence[Chain], others: Sequence[Chain]) -> bool:
    one, other = some[0][0], others[0][0]
    if one.cause.category != other.cause.category:
        return False
    if one.first_bad.is_after(other.first_bad) or other.first_bad.is_after(one.first_bad):
        return False
    fewer, more = sorted((_families(one), _families(other)), key=len)
    # In a crowd, some tests fail only on some platforms. So do some of a checker's findings.
    is_crowd = len(some) + len(others) >= _CROWD or any(chain[0].cause.further for chain in (*some, *others))
    if fewer == more or (fewer < more and is_crowd):
        return True
    in_one_step = one.sample.run_id == other.sample.run_id and one.step == other.step
    return in_one_step and fail_alike(one.sample.job, one.cause, other.sample.job, other.cause)


def _families(episode: Episode) -> frozenset[str]:
    return frozenset(affected.family for affected in episode.affected)


def _incident(repository: str, branch: str, chains: Sequence[Chain], now: datetime) -> Incident:
    latest = [chain[-1] for chain in chains]
    lead = min(latest, key=_prominence)
    # After a relapse, the causes that stayed fixed are no part of what is broken now.
    current = [
        episode for episode in latest if not (episode.ending and lead.first_bad.is_after(episode.last_seen))
    ]
    began = min((chain[0].first_bad for chain in chains), key=_moment)
    tests = sorted({episode.cause.test for episode in current if episode.cause.test})
    ends = [(episode.ended_at, episode.ending) for episode in current if episode.ending and episode.ended_at]
    ended_at, ending = max(ends) if len(ends) == len(current) else (None, None)
    fixes = [episode.fixed for episode in current if episode.fixed]
    fields = dict(lead) | {
        "jobs": tuple(sorted({job for chain in chains for episode in chain for job in episode.jobs})),
        "workflows": tuple(sorted({workflow for episode in current for workflow in episode.workflows})),
        "affected": _worst_of_each_family(current),
        "last_seen": max((episode.last_seen for episode in current), key=_moment),
        "fixed": max(fixes, key=_moment) if len(fixes) == len(current) else None,
        "test_count": max(len(tests), lead.test_count if len(current) > 1 else 0),
        "ending": ending,
        "ended_at": ended_at,
    }
    return Incident(
        **fields,
        id=incident_id(repository.lower(), branch, lead.key, began.sha, began.run_created_at),
        repository=repository,
        branch=branch,
        keys=tuple(sorted({episode.key for episode in latest})),
        began=began,
        tests=tuple(tests[:_MOST_TESTS]),
        opened_at=now,
    )


def _prominence(episode: Episode) -> tuple[bool, bool, int, int, int, str]:
    is_over = episode.ending is not None
    is_unseen = not is_over and all(each.progress is Progress.HIDDEN for each in episode.affected)
    return is_over, is_unseen, -episode.first_bad.seq, -len(episode.jobs), episode.rank, episode.key


def _moment(point: Point) -> tuple[int, datetime, int]:
    return point.moment


def _worst_of_each_family(episodes: Iterable[Episode]) -> tuple[Affected, ...]:
    every = (affected for episode in episodes for affected in episode.affected)
    best_first = sorted(every, key=lambda affected: _WORST_FIRST.index(affected.progress), reverse=True)
    worst = {affected.family: affected for affected in best_first}
    return tuple(worst[family] for family in sorted(worst))
