"""Decides which causes broke together, and so are one incident."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from whyred.incidents.families import split_leg
from whyred.incidents.likeness import fail_alike
from whyred.incidents.opening import can_be_part_of_wide_break
from whyred.incidents.subjects import broken_file, subjects_of
from whyred.model.incident import Episode

_CROWD = 4  # causes
_MOST_COMPARED = 25  # for each thing that groups have in common, so that the work grows linearly

Chain = Sequence[Episode]  # an episode and its relapses


@dataclass(frozen=True)
class _Group:
    """Causes of one category that began in the same families of one run, or those of a wide break."""

    chains: list[Chain]
    families: frozenset[str]

    @property
    def first(self) -> Episode:
        return self.chains[0][0]


def broken_together(chains: Iterable[Chain], wide_breaks: Collection[int]) -> list[list[Chain]]:
    alike: dict[Hashable, list[Chain]] = defaultdict(list)
    for chain in sorted(chains, key=lambda chain: (chain[0].first_bad.seq, chain[0].key)):
        first, seq = chain[0], chain[0].first_bad.seq
        if seq in wide_breaks and can_be_part_of_wide_break(first.cause):
            alike[seq].append(chain)
        else:
            alike[seq, first.cause.category, _families(first), first.sample.run_id].append(chain)
    groups = [_Group(own, _families(own[0][0])) for own in alike.values()]
    leaders = list(range(len(groups)))

    def leader_of(index: int) -> int:
        while leaders[index] != index:
            index = leaders[index]
        return index

    likenesses = (_in_the_same_jobs, _in_one_log, _about_the_same_thing, _in_one_step_without_logs)
    for left, right in (pair for pairs_of in likenesses for pair in pairs_of(groups)):
        first_leader, second_leader = sorted((leader_of(left), leader_of(right)))
        leaders[second_leader] = first_leader
    merged: dict[int, list[Chain]] = defaultdict(list)
    for index, group in enumerate(groups):
        merged[leader_of(index)] += group.chains
    return list(merged.values())


def _in_the_same_jobs(groups: Sequence[_Group]) -> Iterator[tuple[int, int]]:
    """Yield pairs of groups that fail in the same families, or alike in the legs of one matrix."""
    seen: dict[Hashable, list[int]] = defaultdict(list)
    for index, group in enumerate(groups):
        first = group.first
        places = [*group.families, (first.sample.run_id, first.step, split_leg(first.sample.job)[0])]
        neighbours = [seen[first.first_bad.seq, first.cause.category, place] for place in places]
        for other in {other for earlier in neighbours for other in earlier}:
            if _fail_as_one(groups[other], group):
                yield other, index
        for earlier in neighbours:
            if len(earlier) < _MOST_COMPARED:
                earlier.append(index)


def _fail_as_one(some: _Group, others: _Group) -> bool:
    one, other = some.first, others.first
    if one.first_bad.is_after(other.first_bad) or other.first_bad.is_after(one.first_bad):
        return False
    fewer, more = sorted((some.families, others.families), key=len)
    # Among many failed tests, some fail only on some platforms. So do some of a checker's findings.
    chains = (*some.chains, *others.chains)
    is_crowd = len(chains) >= _CROWD or any(chain[0].cause.further for chain in chains)
    if fewer == more or (fewer < more and is_crowd):
        return True
    in_one_step = one.sample.run_id == other.sample.run_id and one.step == other.step
    return in_one_step and fail_alike(one.sample.job, one.cause, other.sample.job, other.cause)


def _in_one_log(groups: Sequence[_Group]) -> Iterator[tuple[int, int]]:
    """Yield pairs of groups of different categories that first showed in one job, and fail the same jobs."""
    seen: dict[tuple[int, frozenset[str]], int] = {}
    for index, group in enumerate(groups):
        if can_be_part_of_wide_break(group.first.cause):
            yield seen.setdefault((group.first.sample.job_id, group.families), index), index


def _in_one_step_without_logs(groups: Sequence[_Group]) -> Iterator[tuple[int, int]]:
    """Yield pairs of groups that stopped in the same step of one run, with no log to tell them apart."""
    seen: dict[tuple[int, str], int] = {}
    for index, group in enumerate(groups):
        first = group.first
        if first.cause.lacks_log and first.step and can_be_part_of_wide_break(first.cause):
            yield seen.setdefault((first.sample.run_id, first.step), index), index


def _about_the_same_thing(groups: Sequence[_Group]) -> Iterator[tuple[int, int]]:
    """Yield pairs of groups that miss the same name or reject the same file, whatever tool found them."""
    seen: dict[str, list[tuple[int, Episode]]] = defaultdict(list)
    for index, group in enumerate(groups):
        for chain in group.chains:
            episode, file = chain[0], broken_file(chain[0].cause)
            for subject in (*subjects_of(episode.cause), *([file] if file else [])):
                for other_index, other in seen[subject][-_MOST_COMPARED:]:
                    if _began_together(other, episode, exactly=subject == file):
                        yield other_index, index
                seen[subject].append((index, episode))


def _began_together(earlier: Episode, later: Episode, *, exactly: bool) -> bool:
    """A job that did not run on the first bad commit may have broken on it too."""
    if earlier.first_bad.seq == later.first_bad.seq:
        return True
    did_not_run = later.last_good is not None and later.last_good.seq < earlier.first_bad.seq
    was_still_broken = earlier.fixed is None or later.first_bad.seq < earlier.fixed.seq
    return not exactly and did_not_run and was_still_broken


def _families(episode: Episode) -> frozenset[str]:
    return frozenset(affected.family for affected in episode.affected)
