"""Compares candidates with a green log of the same job: what it prints too cannot be the cause."""

import re
from collections.abc import Iterable

from whyred.diagnosis.ranking.scoring import Ranking
from whyred.diagnosis.rule import CERTAIN
from whyred.logs.blocks import read_blocks

MAX_COMPARED = 40

_COLOUR = re.compile(rb"(?:\x1b|\^\[)\[[0-9;?]*[A-Za-z]")
_VARYING = b"0123456789abcdef \t\r"  # numbers, hashes and alignment


def reject_familiar(rankings: list[Ranking], green: Iterable[bytes]) -> None:
    open_ones = [
        (candidate, ranking.report.lines[candidate.at].body.encode().translate(None, _VARYING) + b"\n")
        for ranking in rankings
        for candidate in sorted(ranking.candidates, key=lambda one: -one.score)[:MAX_COMPARED]
        if not candidate.test and not candidate.rejected and candidate.weight < CERTAIN
    ]
    open_ones = [(candidate, key) for candidate, key in open_ones if len(key) > 6]
    if not open_ones:
        return
    for block in read_blocks(green):
        text = b"\n".join(line for line in block.split(b"\n") if b"[36;1m" not in line)  # echoed scripts
        text = _COLOUR.sub(b"", text).translate(None, _VARYING)
        for candidate, key in open_ones:
            if key in text:
                candidate.rejected = "the green log has it too"
        open_ones = [one for one in open_ones if not one[0].rejected]
