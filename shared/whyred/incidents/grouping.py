"""Makes incidents of the causes that broke together, and keeps each incident's identity."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from whyred.config.schema import Thresholds
from whyred.hashing import short_hash
from whyred.incidents.causes_together import Chain, broken_together
from whyred.incidents.corrections import Regrouping, regrouped
from whyred.incidents.episodes import relapse_chains
from whyred.model.family import SAME_PUSH, Point
from whyred.model.handling import Handling
from whyred.model.incident import Affected, CauseState, Ending, Episode, Incident, PastEpisode, Progress
from whyred.model.repository import Branch

_MOST_TESTS = 20
_MOST_EARLIER = 20  # episodes
_WORST_FIRST = list(Progress)


def derive_incidents(
    repository: str,
    branch: str,
    causes: Iterable[CauseState],
    thresholds: Thresholds,
    wide_breaks: Collection[int],
    now: datetime,
    *,
    regroupings: Sequence[Regrouping] = (),
    repository_key: str | None = None,
) -> list[Incident]:
    """Derive them as if none had been seen before. `match_known` and `continued` then connect the two."""
    chains = (chain for cause in causes for chain in relapse_chains(cause.episodes, thresholds))
    groups = regrouped(broken_together(chains, wide_breaks), regroupings)
    merged_in = {key for each in regroupings if each.into for key in each.keys}
    return [_incident(repository, branch, group, merged_in, now, repository_key) for group in groups]


def match_known(derived: Sequence[Incident], known: Sequence[Incident]) -> list[Incident | None]:
    """Return the known incident that each derived one is. When two become one, the older id lives on."""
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
    """Return the derived incident with what only its past and people can add."""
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
            "earlier": _with_suspects(new.earlier, old),
            "excerpt": old.excerpt if same_failure else (),
            "reproduce": old.reproduce if same_failure else None,
        }
    )


def without_basis(old: Incident, branch: Branch, thresholds: Thresholds, now: datetime) -> Incident:
    """End a known incident that the results no longer give."""
    if old.ending is Ending.WITHDRAWN:
        return old.model_copy(update={"merged_into": None})
    stale_at = old.last_seen.at + timedelta(days=thresholds.stale_days)
    ending = Ending.STALE if now > stale_at and old.ending in (None, Ending.STALE) else Ending.WITHDRAWN
    dropped = ending is Ending.WITHDRAWN and not branch.holds(old.first_bad.seq)
    return old.model_copy(update={"ending": ending, "ended_at": min(now, stale_at), "dropped": dropped})


def merged_away(old: Incident, into: str, at: datetime) -> Incident:
    return old.model_copy(update={"ending": Ending.WITHDRAWN, "ended_at": at, "merged_into": into})


def incident_id(*parts: object) -> str:
    return short_hash("\n".join(map(str, parts)), 8)


def _with_suspects(earlier: Iterable[PastEpisode], old: Incident) -> tuple[PastEpisode, ...]:
    """Keep whom each episode blamed, since the incident's investigation moves on to the relapse."""
    blamed = {episode.first_bad_sha: episode.suspect for episode in old.earlier}
    if found := old.investigation:
        first = found.suspects[0] if found.blame else None
        blamed[old.first_bad.sha] = (found.bisection and found.bisection.guess) or first
    return tuple(each.model_copy(update={"suspect": blamed.get(each.first_bad_sha)}) for each in earlier)


def _has_relapsed(new: Incident, old: Incident) -> bool:
    """Whether it broke again, as opposed to late results that correct what was said."""
    if new.ending is not None or old.merged_into:
        return False
    # Wait until a result shows it, since a force push often brings the fix back in another commit.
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


def _incident(
    repository: str,
    branch: str,
    chains: Sequence[Chain],
    merged_in: Collection[str],
    now: datetime,
    repository_key: str | None,
) -> Incident:
    latest = [chain[-1] for chain in chains]
    *earlier, lead = min(chains, key=lambda chain: _prominence(chain, merged_in))
    # After a relapse, the causes that stayed fixed are no part of what is broken now.
    current = [
        episode for episode in latest if not (episode.ending and lead.first_bad.is_after(episode.last_seen))
    ]
    began = min((chain[0].first_bad for chain in chains), key=_moment)
    tests = sorted({episode.cause.test for episode in current if episode.cause.test})
    is_merged = len({episode.key in merged_in for episode in current}) > 1
    if is_merged and not lead.cause.test:  # the other incident's tests did not fail with this error
        tests = []
    ends = [(episode.ended_at, episode.ending) for episode in current if episode.ending and episode.ended_at]
    ended_at, ending = max(ends) if len(ends) == len(current) else (None, None)
    fix = max((episode for episode in current if episode.fixed), key=_fix_moment, default=lead)
    is_reverted = ending is Ending.FIXED and fix.reverted
    fields = dict(lead) | {
        "reverted": is_reverted,
        "reverted_sha": fix.reverted_sha if is_reverted else None,
        "jobs": tuple(sorted({job for chain in chains for episode in chain for job in episode.jobs})),
        "workflows": tuple(sorted({workflow for episode in current for workflow in episode.workflows})),
        "affected": _worst_of_each_family(current),
        "last_seen": max((episode.last_seen for episode in current), key=_moment),
        "fixed": fix.fixed if all(episode.fixed for episode in current) else None,
        "failures": _failures_in_all(current) if is_merged else lead.failures,
        "test_count": max(len(tests), lead.test_count if len(current) > 1 else 0),
        "ending": ending,
        "ended_at": ended_at,
    }
    return Incident(
        **fields,
        id=incident_id(
            repository_key or repository.lower(), branch, lead.key, began.sha, began.run_created_at
        ),
        repository=repository,
        branch=branch,
        keys=tuple(sorted({episode.key for episode in latest})),
        began=began,
        tests=tuple(tests[:_MOST_TESTS]),
        opened_at=now,
        earlier=tuple(_past(each, later) for each, later in pairwise([*earlier, lead]))[-_MOST_EARLIER:],
    )


def _failures_in_all(episodes: Iterable[Episode]) -> int:
    """Causes that share a job fail in the same results, so only the most frequent of those counts."""
    total, counted = 0, set[str]()
    for episode in sorted(episodes, key=lambda each: (-each.failures, each.key)):
        if counted.isdisjoint(episode.jobs):
            total += episode.failures
            counted.update(episode.jobs)
    return total


def _past(episode: Episode, relapse: Episode) -> PastEpisode:
    """A slow job may not have confirmed the fix before the relapse, so that the episode has no ending."""
    ended_at = episode.ended_at or (episode.fixed.at if episode.fixed else relapse.first_bad.at)
    return PastEpisode(
        first_bad_sha=episode.first_bad.sha,
        began_at=episode.first_bad.at,
        ending=episode.ending or Ending.FIXED,
        ended_at=max(episode.first_bad.at, min(ended_at, relapse.first_bad.at)),
        fixed_sha=episode.fixed_sha,
        reverted=episode.reverted,
        reverted_sha=episode.reverted_sha,
        failures=episode.failures,
    )


def _prominence(chain: Chain, merged_in: Collection[str]) -> tuple[int | str, ...]:
    """The least heads the incident: still showing, newest relapse, first, with a signature, widest."""
    episode, seq = chain[-1], chain[-1].first_bad.seq
    is_over = episode.ending is not None
    is_unseen = not is_over and all(each.progress is Progress.HIDDEN for each in episode.affected)
    is_merged_in = episode.key in merged_in
    relapsed_at = seq if len(chain) > 1 and not is_merged_in else -1
    among_equals = (episode.cause.signature is None, -len(episode.jobs), episode.rank, episode.key)
    return is_over, is_unseen, -relapsed_at, seq, is_merged_in, *among_equals


def _fix_moment(episode: Episode) -> tuple[int, datetime, int]:
    return (episode.fixed or episode.last_seen).moment


def _moment(point: Point) -> tuple[int, datetime, int]:
    return point.moment


def _worst_of_each_family(episodes: Iterable[Episode]) -> tuple[Affected, ...]:
    every = (affected for episode in episodes for affected in episode.affected)
    best_first = sorted(every, key=lambda affected: _WORST_FIRST.index(affected.progress), reverse=True)
    worst = {affected.family: affected for affected in best_first}
    return tuple(worst[family] for family in sorted(worst))
