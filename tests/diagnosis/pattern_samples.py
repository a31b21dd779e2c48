"""Makes lines that a pattern matches, so that each of its alternatives is taken at least once.

It reads the pattern with Python's own parser, and so shares nothing with the prefilter that it tests.
"""

import re
from re import _parser

_CHARACTERS = "aB7 x-_./:#é"  # tried in order for a class


def samples_of(pattern):
    source = ("(?i)" if "(?i)" in pattern else "") + pattern.replace("(?i)", "")
    source = re.sub(r"\(\?P<\w+>", "(?:", source)
    samples = {re.sub(r"^(?= )|(?<= )$", "x", sample) for sample in _sequence(_parser.parse(source))}
    matching = sorted(sample for sample in samples if re.search(source, sample))
    assert matching, pattern
    return matching


def _sequence(nodes):
    """Each choice of each node once, with the first choice of all the others."""
    choices = [_choices(str(kind), value) for kind, value in nodes]
    firsts = [one[0] for one in choices]
    varied = ([*firsts[:n], other, *firsts[n + 1 :]] for n, one in enumerate(choices) for other in one[1:])
    return ["".join(parts) for parts in (firsts, *varied)]


def _choices(kind, value):
    match kind:
        case "LITERAL":
            return [chr(value)]
        case "AT":
            return [""]
        case "SUBPATTERN":
            return _sequence(value[-1])
        case "BRANCH":
            return [sample for branch in value[1] for sample in _sequence(branch)]
        case "MAX_REPEAT" | "MIN_REPEAT":
            least, _, inner = value
            return [sample * max(least, 1) for sample in _sequence(inner)] + [""] * (least == 0)
        case "IN" if str(value[0][0]) != "NEGATE":
            return [_member(str(inner), detail) for inner, detail in value]
        case "IN":
            return [next(one for one in _CHARACTERS if not any(_holds(item, one) for item in value[1:]))]
    return ["a"]


def _member(kind, value):
    if kind == "CATEGORY":
        return next(one for one in _CHARACTERS if _holds((kind, value), one))
    return chr(value[0] if kind == "RANGE" else value)


def _holds(item, character):
    kind, value = str(item[0]), item[1]
    if kind == "CATEGORY":
        letter = {"DIGIT": "d", "SPACE": "s", "WORD": "w"}[str(value).rpartition("_")[2]]
        return bool(re.match(f"\\{letter.upper() if 'NOT' in str(value) else letter}", character))
    return value[0] <= ord(character) <= value[1] if kind == "RANGE" else value == ord(character)
