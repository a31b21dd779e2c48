"""Signatures: equal for one cause in another run, shard or operating system, and different for two causes.

Standard library only, because the pytest plugin imports this module. Any change that alters a
signature must raise SIGNATURE_VERSION.
"""

import hashlib
import re
from itertools import pairwise

from whyred.diagnosis.signature_paths import repository_path as repository_path
from whyred.diagnosis.signature_paths import with_portable_paths

SIGNATURE_VERSION = 2

_PREFIX = f"v{SIGNATURE_VERSION}-"
_VERSIONED = re.compile(r"v(\d+)-")
_MAX_CHARACTERS = 300
_QUOTES = str.maketrans('‘’“”`"\\', "''''''/")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_SEED = re.compile(r"(?i)(seed(?: is| was| of)?[\s:=(\[']+)(?=[\w:+/-]*\d|[a-f]{8})[\w:+/-]{5,}=*")
_HAS_DIGIT = re.compile(r"\d")
_RANDOM = re.compile(
    r"\b(?:0x[0-9a-fA-F]+|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
    r"|(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,}|(?=[A-F]*\d)(?=\d*[A-F])[0-9A-F]{8,}"
    r"|tmp(?=[a-z_]*\d)[a-z0-9_]{8})\b"
    r"|-[bcdf-hj-np-tv-xz2-9]{8,10}-[bcdf-hj-np-tv-xz2-9]{5}\b"  # a Kubernetes pod
)
_LONG_WORD = re.compile(r"\b[A-Za-z0-9]{10,}\b")
_SYLLABLES = re.compile(r"[A-Z][a-z]{2,}|[a-z]{4,}")
_CHANGING = re.compile(
    r"(?=[-+v\dMTWFS])(?:"  # most characters are turned away here
    r"\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? (?:\d+ )?[A-Z][a-z]{2}\b"
    r"|(?<!\w)[-+]?v?\d(?:[\d.,:_T+-]*\d)?Z?(?:(?<=\d)e[+-]?\d+)?"  # a number, version, address or time
    r"(?: ?(?:[nuµm]?s|sec(?:ond)?s?|min(?:ute)?s?|[kKMGT]i?B)\b|[hm]\d[\d.ms]*)?"  # and its unit
    r"|(?:(?<=\bgw)|(?<=\bshard)|(?<=\brank)|(?<=\bworker))\d+"
    r"|(?<=[A-Za-z_])\d{5,}\b(?<![A-Z]\d{5}))"  # a serial number, but not an error's code
)
_LONG_NUMBER = re.compile(r"\d{9,}(?:\.\d+)?")  # a time or a seed
_POSITION = re.compile(r"(?<=\w)(?::#|\(#\)|:\[#\]):?|(?<=\w)\.exe\b|(?<![\w./])(?:\.\.?/)+")
_NUMBERS = re.compile(r"#(?:[,.]? ?#)+")
# One error is printed with or without these, depending on what caught it.
_INTRODUCTION = re.compile(
    r"(?:(?i:caused by|suppressed|\[cause\]|cause|unhandled exception|error|fatal)[:.] +|Uncaught +|> "
    r"""|Exception in thread ["'][^"']*["'] +)+"""
)
# Reports spell a failed assertion with or without its class.
_ASSERTION_CLASS = re.compile(r"^(?:[\w.]*(?:Assertion\w*|ComparisonFailure)(?: \[\w+\])?|Error|Failed): +")


def normalise(text: str) -> str:
    """Return the text without what changes between two occurrences of one failure."""
    text = _COLOUR.sub("", text[: _MAX_CHARACTERS * 10]).strip()
    if introduction := _INTRODUCTION.match(text):
        text = text[introduction.end() :]
    text = text.translate(_QUOTES)
    if "/" in text:
        text = with_portable_paths(text)
    if _HAS_DIGIT.search(text):
        text = _LONG_WORD.sub(_unless_random, _without_random_values(text))
    text = _POSITION.sub("", _CHANGING.sub("#", text))
    return _NUMBERS.sub("#", " ".join(text.split()))[:_MAX_CHARACTERS]


def line_signature(line: str) -> str:
    return _digest("line", normalise(line))


def findings_signature(findings: list[str]) -> str:
    """Sign a set of identifiers, such as an audit's advisories, in which numbers matter."""
    return _digest("findings", *sorted(set(findings)))


def test_failure_signature(test: str, message: str, *, package: str = "", assertion: str = "") -> str:  # noqa: PT028
    """Sign a test and the first line of its error. Numbers in a test's name tell its cases apart.

    `package` is the package or file, if the test's name leaves it out. `assertion` is from `assertion_of`.
    """
    first_line = message.strip().partition("\n")[0].removeprefix("E ").strip().removeprefix("Caused by: ")
    error = normalise(_ASSERTION_CLASS.sub("", first_line))
    return _digest("test", _portable_name(package), _portable_name(test), error, assertion)


test_failure_signature.__test__ = False  # type: ignore[attr-defined]  # pytest would collect it on import


def is_outdated(signature: str) -> bool:
    """Whether an earlier version of the algorithm made this signature."""
    return not signature.startswith(_PREFIX) and _VERSIONED.match(signature) is not None


def _portable_name(name: str) -> str:
    """Keep a relative path whole, since two packages may have the same folders and tests."""
    name = name.translate(_QUOTES).lstrip("./").replace(" › ", " ")  # jest-junit leaves the arrows out
    if "/" in name:
        name = with_portable_paths(name, shorten=False)
    return _LONG_NUMBER.sub("#", _without_random_values(name)) if _HAS_DIGIT.search(name) else name


def _without_random_values(text: str) -> str:
    return _RANDOM.sub("#", _SEED.sub(r"\1#", text) if "seed" in text.lower() else text)


def _unless_random(found: re.Match[str]) -> str:
    """A generated id keeps changing between letters and digits. A name like `utf8ToBase64` has words."""
    word = found[0]
    changes = sum(one.isdigit() != other.isdigit() for one, other in pairwise(word))
    return "#" if changes >= 4 and sum(map(len, _SYLLABLES.findall(word))) * 2 < len(word) else word


def _digest(*parts: str) -> str:
    return _PREFIX + hashlib.blake2b("\0".join(parts).encode(errors="replace"), digest_size=8).hexdigest()
