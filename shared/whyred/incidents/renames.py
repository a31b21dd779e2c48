"""Compares two runs' job listings: which families were renamed, and which have left."""

import re
from collections.abc import Callable, Iterable, Sequence
from difflib import SequenceMatcher

from whyred.incidents.families import shard_of, split_leg
from whyred.model.run import ListedJob

_SIMILAR_WORDS = 0.5
_SIMILAR_LETTERS = 0.75


def lacks(listing: Sequence[ListedJob], job_name: str) -> bool:
    """Whether a listing proves that the job's family is not in the workflow."""
    family = shard_of(job_name).family
    return bool(listing) and not any(
        shard_of(job.name).family == family or _may_stand_for(job, job_name) for job in listing
    )


def find_renames(
    before: Sequence[ListedJob], after: Sequence[ListedJob], fail_alike: Callable[[str, str], bool]
) -> dict[str, str]:
    """Old job name to new, one job of each family. Families that ever ran side by side are never paired."""
    gone = _families(job for job in before if lacks(after, job.name))
    added = _families(job for job in after if job.ran and lacks(before, job.name))
    staying = _families(before).keys() & _families(after).keys()
    candidates = []
    for old, old_job in gone.items():
        # Swapping one value of a matrix for another drops a leg; it does not rename it.
        nearest_sibling = max((_word_likeness(old, sibling) for sibling in staying), default=0)
        for new, new_job in added.items():
            words, letters = _word_likeness(old, new), SequenceMatcher(None, old, new).ratio()
            same_leg = split_leg(old)[1] != "" and split_leg(old)[1] == split_leg(new)[1]
            is_similar = words > _SIMILAR_WORDS or letters >= _SIMILAR_LETTERS or same_leg
            same_failure = fail_alike(old_job, new_job)
            if same_failure or (is_similar and (words > nearest_sibling or nearest_sibling < _SIMILAR_WORDS)):
                candidates.append((-words, not same_failure, -letters, old_job, new_job))
    renames: dict[str, str] = {}
    for *_, old_job, new_job in sorted(candidates):
        if old_job not in renames and new_job not in renames.values():
            renames[old_job] = new_job
    return renames


def awaits_heir(before: Sequence[ListedJob], after: Sequence[ListedJob], job_name: str) -> bool:
    """A new job looks like its new name, but was skipped or cancelled: a later run has to tell."""
    as_if_run = [job.model_copy(update={"ran": True}) for job in after]
    heirs = {
        shard_of(old).family: new for old, new in find_renames(before, as_if_run, lambda *_: False).items()
    }
    heir = heirs.get(shard_of(job_name).family)
    return any(job.name == heir and not job.ran for job in after)


def _families(jobs: Iterable[ListedJob]) -> dict[str, str]:
    return {
        shard_of(job.name).family: job.name for job in sorted(jobs, key=lambda job: job.name, reverse=True)
    }


def _may_stand_for(job: ListedJob, job_name: str) -> bool:
    """A job that never ran is listed once, before its matrix or called workflow was expanded."""
    if "${{" in job.name:
        return job_name.startswith(job.name.partition("${{")[0])
    if job.ran or split_leg(job.name)[1]:
        return False
    return job_name.startswith((f"{job.name} (", f"{job.name} / "))


def _word_likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, _words(one), _words(other)).ratio()


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:\.\d+)*", name.lower())
