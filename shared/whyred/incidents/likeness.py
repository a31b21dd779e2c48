"""Recognises one failure in two legs of a matrix, where each leg's line holds its own name."""

import re
from collections import defaultdict
from collections.abc import Iterable

from whyred.incidents.families import shard_of, split_leg
from whyred.model.result import Cause, Result


def fail_alike(job: str, cause: Cause, other_job: str, other: Cause) -> bool:
    """This is looser than a signature. It may show two failures as one, but must not decide a verdict."""
    (stem, leg), (other_stem, other_leg) = split_leg(job), split_leg(other_job)
    if stem != other_stem or leg == other_leg or not cause.line or not other.line:
        return False
    words, other_words = cause.line.split(), other.line.split()
    if cause.category != other.category or len(words) != len(other_words):
        return False
    own, others = _tokens(leg) - _tokens(other_leg), _tokens(other_leg) - _tokens(leg)
    differing = [(word, twin) for word, twin in zip(words, other_words, strict=True) if word != twin]
    return 0 < len(differing) < len(words) and all(
        _names_leg(word, twin, own, cause.test is not None)
        and _names_leg(twin, word, others, cause.test is not None)
        for word, twin in differing
    )


def fail_in_every_leg(showing: Iterable[Result], run: Iterable[Result], fewest: int) -> bool:
    """Whether the results that show a cause make up a whole matrix of at least so many legs."""
    hit = {shard_of(result.name).family for result in showing}
    matrices = defaultdict(set)
    for result in run:
        family = shard_of(result.name).family
        matrices[split_leg(family)[0]].add(family)
    return any(len(legs) >= fewest and legs <= hit for legs in matrices.values())


def _names_leg(word: str, twin: str, leg: set[str], strictly: bool) -> bool:
    """Whether the leg explains how the words differ. A test's name may differ in nothing but the leg."""
    own = _tokens(word) - _tokens(twin)
    if strictly:
        return own <= leg
    return not own or bool(_tokens(word) & leg)


def _tokens(text: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]+", text.lower()))
