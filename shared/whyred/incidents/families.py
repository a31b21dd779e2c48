"""Job names: which are shards of one family, and what a matrix leg is called."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from whyred.hashing import short_hash

SHARD_LABEL = r"(?:(?<![a-z])(?:shard|chunk|partition|split|slice|batch|bucket|part|group)[ _:=#-]{0,3})?"
# Patterns with a total come first. The bare pair of numbers is last: it may be two versions instead.
_SHARD_PATTERNS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        SHARD_LABEL + r"(?<![\w.])(?P<index>\d{1,4}) ?(?:/| of ) ?(?P<total>\d{1,4})(?![\w./])",
        SHARD_LABEL + r"(?<![\d.])(?P<index>\d{1,4})[_-]?of[_-]?(?P<total>\d{1,4})(?![\d.])",
        r"(?<![a-z])(?:shard|chunk|partition|split|slice)[ _:=#-]*(?P<index>\d{1,4})(?![\w.])",
        r"(?:(?<=\()|(?<=, ))(?P<index>\d{1,4}), (?P<total>\d{1,4})(?=[,)])",
    )
)
_PLATFORMS = {
    "windows": re.compile(r"(?<![a-z])win(?:dows|32|64)?(?![a-z])"),
    "macos": re.compile(r"(?<![a-z])(?:mac(?:os)?|osx|darwin)(?![a-z])"),
    "linux": re.compile(r"linux|ubuntu|debian|alpine|fedora"),
}


class Shard(NamedTuple):
    family: str  # the job's name without its shard
    number: int | None = None
    total: int | None = None
    doubtful: bool = False  # `(14, 16)`: a shard, or a leg with two versions
    inferred: bool = False  # `test (1)`: only the names of the jobs beside it suggest a shard


@lru_cache(maxsize=8192)
def shard_of(job_name: str) -> Shard:
    """Return what the name alone says. `shards.shards_among` also looks at the jobs beside it."""
    for pattern in _SHARD_PATTERNS:
        for match in pattern.finditer(job_name):
            number = int(match["index"])
            total = int(match["total"]) if "total" in pattern.groupindex else None
            if total is None or (total > 0 and number <= total):
                family = tidied(job_name[: match.start()] + job_name[match.end() :])
                return Shard(family, number, total, doubtful=pattern is _SHARD_PATTERNS[-1])
    return Shard(job_name)


def family_key(workflow_id: int, job_name: str) -> str:
    """The key holds the workflow's id, because its name can change."""
    return f"{workflow_id}-{short_hash(shard_of(job_name).family, 12)}"


def family_name(workflow: str, job_name: str) -> str:
    return f"{workflow} / {shard_of(job_name).family}"


def split_leg(job_name: str) -> tuple[str, str]:
    """`test (ubuntu, 3.11)` is the job `test` and the leg `ubuntu, 3.11`."""
    stem, _, leg = job_name.partition(" (")
    return stem, leg.removesuffix(")")


def platform_of(labels: Iterable[str], job_name: str) -> str:
    """Return `linux`, `macos` or `windows`, or nothing if neither the runner's labels nor the name say."""
    for text in (" ".join(labels), job_name):
        for platform, pattern in _PLATFORMS.items():
            if pattern.search(text.lower()):
                return platform
    return ""


def tidied(name: str) -> str:
    """Clean up the punctuation that is left when a shard's number is cut out of a name."""
    for pattern, replacement in (
        (r", ,", ","),
        (r"([(\[])[, ]+", r"\1"),
        (r"[, ]+([)\]])", r"\1"),
        (r"\(\)|\[\]", ""),
    ):
        name = re.sub(pattern, replacement, name)
    return " ".join(name.split()).strip(" ,:/_-#") or "shards"
