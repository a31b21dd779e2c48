"""Finds the shards whose names give no total, by looking at the jobs beside them.

`test (1)`, `test (2)` and `test (3)` differ only in a number that counts up from 0 or 1, so a test may run in
any of them. `node (18)` and `node (20)` do not count up like that, and stay apart.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from whyred.globs import matches_any
from whyred.incidents.families import SHARD_LABEL, Shard, shard_of, tidied

MOST_INFERRED_SHARDS = 100
# A whole number on its own: not a part of `3.11`, `v2` or `x86`.
_NUMBER = re.compile(SHARD_LABEL + r"(?<![a-z\d.])(?P<number>\d{1,3})(?![a-z\d.])", re.IGNORECASE)


class ShardRules(NamedTuple):
    """What the configuration says, as globs of `<job>` or `<workflow> / <job>`."""

    shards: tuple[str, ...] = ()
    not_shards: tuple[str, ...] = ()


NO_RULES = ShardRules()


def shards_among(names: Iterable[str], rules: ShardRules = NO_RULES, workflow: str = "") -> dict[str, Shard]:
    """Return the shard that each of one workflow's jobs is. A job that is no shard has no number."""
    shards = {name: shard_of(name) for name in sorted(set(names))}
    declared: dict[str, list[str]] = defaultdict(list)
    # The jobs that are the same but for one number, by the text before and after that number.
    numbered: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for name in shards:
        if glob := _matching(name, rules.shards, workflow):
            declared[glob].append(name)
        elif not _matching(name, rules.not_shards, workflow):
            for match in _bare_numbers(name):
                numbered[name[: match.start()], name[match.end() :]][name] = int(match["number"])
    # Where two numbers count up, the later one is the shard: `test (1, 2)` is one leg's second shard.
    for (before, after), numbers in sorted(numbered.items(), key=lambda entry: -len(entry[0][0])):
        is_free = not any(shards[name].inferred for name in numbers)
        if is_free and _count_up(numbers.values()) and len({shards[name].family for name in numbers}) > 1:
            family = tidied(before + after)
            shards |= {name: Shard(family, number, inferred=True) for name, number in numbers.items()}
    for glob, members in declared.items():
        family = tidied(re.sub(r"[*?]", "", glob.removeprefix(f"{workflow} / ")))
        shards |= {name: Shard(family, number) for number, name in enumerate(members)}
    return shards


def may_have_other_shards(name: str, rules: ShardRules, workflow: str) -> bool:
    """Whether it is worth looking at the names of the workflow's other jobs."""
    return bool(_matching(name, rules.shards, workflow)) or any(_bare_numbers(name))


def _bare_numbers(name: str) -> Iterator[re.Match[str]]:
    shard = shard_of(name)
    # The last of `(4, 1)` to `(4, 4)` looks like the fourth of four, and is as doubtful as any such pair.
    return _NUMBER.finditer(name) if shard.number is None or shard.doubtful else iter(())


def _count_up(numbers: Iterable[int]) -> bool:
    ordered = sorted(numbers)
    has_no_gap = ordered == list(range(ordered[0], ordered[0] + len(ordered)))
    return ordered[0] <= 1 and has_no_gap and len(ordered) <= MOST_INFERRED_SHARDS


def _matching(name: str, globs: Iterable[str], workflow: str) -> str | None:
    spellings = (name, f"{workflow} / {name}")
    return next((glob for glob in globs if any(matches_any(each, [glob]) for each in spellings)), None)
