"""Compares candidates with a green log of the same job: what it prints too cannot be the cause."""

import re
from collections.abc import Iterable

from whyred.diagnosis.ranking.candidate import ScoredCandidate
from whyred.diagnosis.ranking.scoring import Ranking
from whyred.logs.blocks import read_blocks

MAX_COMPARED = 40

_COLOUR = re.compile(rb"(?:\x1b|\^\[)\[[0-9;?]*[A-Za-z]")
_VARYING = b"0123456789abcdef \t\r"  # numbers, hashes and alignment
_TOO_SHORT = 6


def without_familiar(rankings: list[Ranking], green: Iterable[bytes]) -> list[Ranking]:
    keys = {_key(one, ranking) for ranking in rankings for one in ranking.candidates[:MAX_COMPARED]}
    familiar = _found_in(green, {key for key in keys if len(key) > _TOO_SHORT})
    return [
        ranking._replace(
            candidates=[
                one._replace(rejected="the green log has it too") if _key(one, ranking) in familiar else one
                for one in ranking.candidates
            ]
        )
        for ranking in rankings
    ]


def _key(one: ScoredCandidate, ranking: Ranking) -> bytes:
    """Empty for a candidate that a green log cannot rule out."""
    if one.rejected or one.candidate.test or one.candidate.is_certain:
        return b""
    return ranking.step.lines[one.candidate.at].body.encode().translate(None, _VARYING) + b"\n"


def _found_in(green: Iterable[bytes], keys: set[bytes]) -> set[bytes]:
    found: set[bytes] = set()
    for block in read_blocks(green) if keys else ():
        text = b"\n".join(line for line in block.split(b"\n") if b"[36;1m" not in line)  # echoed scripts
        text = _COLOUR.sub(b"", text).translate(None, _VARYING)
        found |= {key for key in keys - found if key in text}
    return found
