"""Decodes text where it enters, so that everything after it can assume UTF-8."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain

_UTF8 = "utf-8-sig"  # reads a file with or without a byte order mark
_TELLING_BYTES = 4
_XML_HEAD_BYTES = 1024
_XML_START = re.compile(
    r"(?i)\s*<(?:\?xml|!--|!DOCTYPE|(?:test|assembl|coverage|report|checkstyle)[\w-]*[\s>/])"
)


def encoding_of(head: bytes) -> str:
    """Name the codec for a file that begins with these bytes. The codec drops a byte order mark."""
    encoding = json.detect_encoding(head)
    return _UTF8 if encoding == "utf-8" else encoding


def as_utf8(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Convert UTF-16 and UTF-32 to UTF-8. Anything else passes through untouched and uncopied."""
    rest, head = iter(chunks), b""
    while len(head) < _TELLING_BYTES and (chunk := next(rest, None)) is not None:
        head += chunk
    encoding, whole = encoding_of(head), chain([head], rest)
    if encoding == _UTF8:
        yield from whole
    else:
        yield from (text.encode() for text in codecs.iterdecode(whole, encoding, errors="replace"))


def is_xml(head: bytes) -> bool:
    """Whether a file that begins with these bytes is an XML document, rather than a log."""
    return _XML_START.match(head[:_XML_HEAD_BYTES].decode(encoding_of(head), "replace")) is not None
