"""Compares two runs' job lists: which families were renamed, and which have left."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import SequenceMatcher

from whyred.incidents.families import Shard, shard_of, split_leg
from whyred.model.run import ListedJob

_SIMILAR_WORDS = 0.5
_SIMILAR_LETTERS = 0.75
_MOST_COMPARED = 8  # names for each job, so that the work grows in proportion to the matrix

Shards = Mapping[str, Shard]


class JobList:
    """A run's jobs by family. `shards` tells the shards that their own names do not."""

    def __init__(self, jobs: Sequence[ListedJob], shards: Shards | None = None) -> None:
        self.jobs, self._shards = jobs, shards or {}
        self._families = {self.family_of(job.name) for job in jobs}
        self._unexpanded = tuple(prefix for job in jobs for prefix in _stands_for(job))

    def family_of(self, job_name: str) -> str:
        shard = self._shards.get(job_name) or shard_of(job_name)
        # The mark keeps `test (1)` and `test (2)` apart from a job that is called just `test`.
        return f"{shard.family} #" if shard.inferred else shard.family

    def lacks(self, job_name: str) -> bool:
        """Whether the list proves that the job's family is not in the workflow."""
        is_listed = self.family_of(job_name) in self._families or job_name.startswith(self._unexpanded)
        return bool(self.jobs) and not is_listed

    def one_of_each_family(self, jobs: Iterable[ListedJob]) -> dict[str, str]:
        names = sorted((job.name for job in jobs), reverse=True)
        return {self.family_of(name): name for name in names}


def lacks(listing: Sequence[ListedJob], job_name: str) -> bool:
    return JobList(listing).lacks(job_name)


def find_renames(
    before: Sequence[ListedJob],
    after: Sequence[ListedJob],
    fail_alike: Callable[[str, str], bool],
    shards: Shards | None = None,
) -> dict[str, str]:
    """Map old job names to new ones, one job of each family. Jobs that ran side by side are never paired."""
    old_list, new_list = JobList(before, shards), JobList(after, shards)
    gone = old_list.one_of_each_family(job for job in before if new_list.lacks(job.name))
    added = new_list.one_of_each_family(job for job in after if job.ran and old_list.lacks(job.name))
    staying = _NameIndex(
        old_list.one_of_each_family(before).keys() & new_list.one_of_each_family(after).keys()
    )
    newcomers = _NameIndex(added)
    candidates = []
    for old, old_job in gone.items():
        # Swapping one value of a matrix for another drops a leg; it does not rename it.
        nearest_sibling = max((_word_likeness(old, each) for each in staying.nearest(old)), default=0)
        for new in newcomers.nearest(old):
            words, same_failure = _word_likeness(old, new), fail_alike(old_job, added[new])
            is_no_swap = words > nearest_sibling or nearest_sibling < _SIMILAR_WORDS
            if same_failure or (is_no_swap and _are_similar(old, new)):
                candidates.append(
                    (-words, not same_failure, -_letter_likeness(old, new), old_job, added[new])
                )
    renames: dict[str, str] = {}
    taken = set()
    for *_, old_job, new_job in sorted(candidates):
        if old_job not in renames and new_job not in taken:
            renames[old_job] = new_job
            taken.add(new_job)
    return renames


def with_skipped_successor(
    before: Sequence[ListedJob], after: Sequence[ListedJob], shards: Shards | None = None
) -> set[str]:
    """Return the families whose likely new name was skipped or cancelled. A later run has to tell."""
    if not (skipped := {job.name for job in after if not job.ran}):
        return set()
    as_if_run = [job.model_copy(update={"ran": True}) for job in after]
    renames, names = find_renames(before, as_if_run, lambda *_: False, shards), JobList((), shards)
    return {names.family_of(old) for old, new in renames.items() if new in skipped}


def awaits_successor(before: Sequence[ListedJob], after: Sequence[ListedJob], job_name: str) -> bool:
    return shard_of(job_name).family in with_skipped_successor(before, after)


class _NameIndex:
    def __init__(self, names: Iterable[str]) -> None:
        self._names = set(names)
        self._by_word: dict[str, set[str]] = defaultdict(set)
        for name in self._names:
            for word in _words(name):
                self._by_word[word].add(name)

    def nearest(self, name: str) -> list[str]:
        """Return a few names, narrowed down by the given name's rarest words."""
        found = self._names
        for having in sorted((self._by_word.get(word, set()) for word in _words(name)), key=len):
            if len(found) > _MOST_COMPARED:
                found = found & having or found
        return sorted(found)[:_MOST_COMPARED]


def _are_similar(old: str, new: str) -> bool:
    """A shared leg proves nothing: `docs (ubuntu, 3.12)` is not the new name of `lint (ubuntu, 3.12)`."""
    (old_stem, old_leg), (new_stem, new_leg) = split_leg(old), split_leg(new)
    if old_leg and new_leg:
        share_a_word = not set(_words(old_stem)).isdisjoint(_words(new_stem))
        if not share_a_word and _letter_likeness(old_stem, new_stem) < _SIMILAR_LETTERS:
            return False
        if old_leg == new_leg:
            return True
    return _word_likeness(old, new) > _SIMILAR_WORDS or _letter_likeness(old, new) >= _SIMILAR_LETTERS


def _stands_for(job: ListedJob) -> tuple[str, ...]:
    """Return how the names begin that a job stands for, if its matrix or called workflow was not expanded."""
    if "${{" in job.name:
        return (job.name.partition("${{")[0],)
    return () if job.ran or split_leg(job.name)[1] else (f"{job.name} (", f"{job.name} / ")


def _word_likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, _words(one), _words(other)).ratio()


def _letter_likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one, other).ratio()


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:\.\d+)*", name.lower())
