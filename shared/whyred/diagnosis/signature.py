"""Signatures: equal for one cause in another run, shard or operating system, and different for two causes.

Standard library only, because the pytest plugin imports this module. Any change that alters a
signature must raise SIGNATURE_VERSION.
"""

import hashlib
import re

SIGNATURE_VERSION = 1

_MAX_CHARACTERS = 300
_QUOTES = str.maketrans('‘’“”`"\\', "''''''/")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_PATH_PART = r"[^\s/'():,]"
_ABSOLUTE_PATH = re.compile(rf"(?:file://|(?<![\w./:>-]))(?:[A-Za-z]:)?(?:/+{_PATH_PART}+){{2,}}")
_WORKSPACE = re.compile(
    r"(?:.*/_?work|/__w|[A-Za-z]:/a)/([^/]+)/\1/|/github/workspace/|/(?:home|Users)/travis/build/[^/]+/[^/]+/"
    r"|/home/circleci/[^/]+/|/builds/[^/]+/[^/]+/|.*/workspace/[^/]+/"
)
_TEMPORARY = re.compile(r"(?i)/(?:te?mp|_temp|var/folders)/")
_RANDOM = re.compile(
    r"\b(?:0x[0-9a-fA-F]+|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
    r"|(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,}"
    r"|tmp(?=[a-z_]*\d)[a-z0-9_]{8})\b"
)
_CHANGING = re.compile(
    r"(?=[-v\dMTWFS])(?:"  # most characters are turned away here
    r"\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? (?:\d+ )?[A-Z][a-z]{2}\b"
    r"|(?<!\w)-?v?\d(?:[\d.,:_T+-]*\d)?Z?(?:(?<=\d)e[+-]?\d+)?"  # a number, version, address or time
    r"(?: ?(?:[nuµm]?s|sec(?:ond)?s?|min(?:ute)?s?|[kKMGT]i?B)\b|[hm]\d[\d.ms]*)?"  # and its unit
    r"|(?:(?<=\bgw)|(?<=\bshard)|(?<=\brank)|(?<=\bworker))\d+"
    r"|(?<=[A-Za-z_])\d{5,}\b(?<![A-Z]\d{5}))"  # a serial number, but not an error's code
)
_LONG_NUMBER = re.compile(r"\d{9,}(?:\.\d+)?")  # a time or a seed
_POSITION = re.compile(r"(?<=\w)(?::#|\(#\)|:\[#\]):?|(?<=\w)\.exe\b|(?<![\w./])(?:\.\.?/)+")
# Reports spell a failed assertion with or without its class.
_ASSERTION_CLASS = re.compile(r"^(?:[\w.]*(?:Assertion\w*|ComparisonFailure)(?: \[\w+\])?|Error|Failed): +")


def normalise(text: str) -> str:
    """The text without what changes between two occurrences of one failure."""
    text = _without_places(_COLOUR.sub("", text[: _MAX_CHARACTERS * 10]))
    text = _POSITION.sub("", _CHANGING.sub("#", text))
    return re.sub(r"#(?:[,.]? ?#)+", "#", " ".join(text.split()))[:_MAX_CHARACTERS]


def repository_path(path: str) -> str:
    """The path within the repository, if the checkout is where a CI service puts it."""
    path = re.sub(r"[\\/]+", "/", path.removeprefix("file://"))
    if workspace := _WORKSPACE.match(path):
        path = path[workspace.end() :]
    return path.removeprefix("./")


def line_signature(line: str) -> str:
    return _digest("line", normalise(line))


def test_failure_signature(test: str, message: str) -> str:
    """Covers the test and the first line of its error. Numbers in a test's name tell its cases apart."""
    first_line = message.strip().partition("\n")[0].removeprefix("E ").strip()
    return _digest(
        "test", _LONG_NUMBER.sub("#", _without_places(test)), normalise(_ASSERTION_CLASS.sub("", first_line))
    )


test_failure_signature.__test__ = False  # type: ignore[attr-defined]  # pytest would collect it on import


def _without_places(text: str) -> str:
    text = text.translate(_QUOTES)
    if "/" in text:
        text = _ABSOLUTE_PATH.sub(lambda found: _portable_path(found[0]), text)
    return _RANDOM.sub("#", text)


def _portable_path(path: str) -> str:
    path = repository_path(path)
    if not path.startswith("/") and path[1:2] != ":":
        return path
    return "<tmp>" if _TEMPORARY.search(path) else path.rpartition("/")[2]


def _digest(*parts: str) -> str:
    digest = hashlib.blake2b("\0".join(parts).encode(errors="replace"), digest_size=8).hexdigest()
    return f"v{SIGNATURE_VERSION}-{digest}"
