"""Streams the XML of a test report as small elements, in bounded memory. No entity is expanded."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from whyred.errors import BadInput
from whyred.flakes.reports.results import TooLarge
from whyred.logs.decoding import as_utf8

MAX_DEPTH = 100
MAX_TAG = 8 << 20  # characters; the parser holds a whole tag in memory
MAX_NAMES = 1000  # of tags and attributes; the parser remembers every one
MAX_TEXT = 10_000  # of a long text, between this many characters and twice as many are kept
MAX_ATTRIBUTES = 64  # of one tag
_TOO_MANY_ATTRIBUTES = f"it holds a tag with more than {MAX_ATTRIBUTES} attributes"
_MAX_VALUE = 2000
_MAX_EQUALS_SIGNS = 50_000  # in one tag, where each could be an attribute
_MAX_KEPT = 400_000  # characters under one element
_ELEMENT_COST = 500
_PIECE = 1 << 17
_DECLARATION = re.compile(r"\A[\s\ufeff]*(?:<\?xml[^>]*\?>)?")
# XML forbids these, and test runners write them anyway.
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:x0*1[bB]|0*27|x?0+);")
_COLOUR = re.compile(r"(?:\x1b|&#(?:x0*1[bB]|0*27);|#x1B)\[[0-9;]*m")


@dataclass(slots=True)
class XmlElement:
    """Names are in lower case, without a namespace."""

    tag: str
    attributes: dict[str, str]
    parent: "XmlElement | None" = None
    text: str = ""
    children: dict[str, "XmlElement"] = field(default_factory=dict)  # the first with each tag
    size: int = 0

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute, "").strip()

    def child(self, *tags: str) -> "XmlElement | None":
        """Return the child with the first of these tags that any has."""
        return next((self.children[tag] for tag in tags if tag in self.children), None)

    def text_at(self, *path: str) -> str:
        child = self.children.get(path[0])
        return "" if child is None else child.text_at(*path[1:]) if path[1:] else child.text

    def ancestors(self) -> Iterator["XmlElement"]:
        """Yield the enclosing elements, nearest first."""
        parent = self.parent
        while parent is not None:
            yield parent
            parent = parent.parent


def read_elements(chunks: Iterable[bytes]) -> Iterator[XmlElement]:
    """Yield the root as soon as it opens, and then every element when it closes, the root too."""
    builder = _Builder()
    parser = DefusedXMLParser(target=builder)
    try:
        for text in _pieces(chunks):
            builder.expect(text)
            parser.feed(_FORBIDDEN.sub("", _COLOUR.sub("", text)))
            yield from builder.take()
        parser.close()
        yield from builder.take()
    except DefusedXmlException:
        raise BadInput("it declares XML entities, which whyred does not expand") from None
    except ParseError as error:
        raise BadInput(f"it is not well-formed XML: {error}") from None


def _pieces(chunks: Iterable[bytes]) -> Iterator[str]:
    """Decode the file, and drop its declaration, which is often wrong once a shell has saved the file."""
    parts = (chunk[at : at + _PIECE] for chunk in as_utf8(chunks) for at in range(0, len(chunk), _PIECE))
    pending, is_first = "", True
    for text in chain(codecs.iterdecode(parts, "utf-8", errors="replace"), [""]):
        pending += text
        if len(pending) >= _PIECE or not text:
            pending = _DECLARATION.sub("", pending) if is_first else pending
            # A character reference or a colour code must not be split.
            cut = (max(pending.rfind(">"), pending.rfind("\n")) + 1 if text else 0) or len(pending)
            yield pending[:cut]
            pending, is_first = pending[cut:], False


class _Builder:
    """The XML parser's target."""

    def __init__(self) -> None:
        self._open: XmlElement | None = None
        self._depth = 0
        self._ready: list[XmlElement] = []
        self._names: dict[str, str] = {}
        self._unparsed = self._equals_signs = 0  # since the parser last reported anything

    def expect(self, text: str) -> None:
        """Refuse a tag that is too large before the parser has built it."""
        if self._unparsed > MAX_TAG:
            raise TooLarge(f"it holds a tag of more than {MAX_TAG >> 20} MB")
        if self._equals_signs > _MAX_EQUALS_SIGNS:
            raise TooLarge(_TOO_MANY_ATTRIBUTES)
        self._unparsed += len(text)
        self._equals_signs += text.count("=")

    def take(self) -> list[XmlElement]:
        ready, self._ready = self._ready, []
        return ready

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._unparsed = self._equals_signs = 0
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise BadInput(f"it nests more than {MAX_DEPTH} elements")
        if len(attributes) > MAX_ATTRIBUTES:
            raise TooLarge(_TOO_MANY_ATTRIBUTES)
        kept = {self._plain(name): value[:_MAX_VALUE] for name, value in attributes.items()}
        self._open = XmlElement(self._plain(tag), kept, self._open)
        if self._depth == 1:
            self._ready.append(XmlElement(self._open.tag, {}))

    def data(self, text: str) -> None:
        self._unparsed = self._equals_signs = 0
        if (element := self._open) is not None and (element.text or not text.isspace()):
            element.text += text
            if len(element.text) > 2 * MAX_TEXT:  # Java's error is at the start, Python's at the end
                half = MAX_TEXT // 2
                element.text = element.text[:half].rpartition("\n")[0] + "\n" + element.text[-half:]

    def end(self, _tag: str) -> None:
        element = self._open
        assert element is not None
        self._open, self._depth = element.parent, self._depth - 1
        self._ready.append(element)
        if self._open is not None and element.tag not in self._open.children:
            self._keep(element, self._open)

    def close(self) -> None:
        pass

    def _keep(self, element: XmlElement, parent: XmlElement) -> None:
        """Keep a child only while its parent stays small, so that no tree builds up."""
        element.size += len(element.text) + sum(map(len, element.attributes.values())) + _ELEMENT_COST
        if parent.size + element.size <= _MAX_KEPT:
            parent.children[element.tag] = element
            parent.size += element.size

    def _plain(self, name: str) -> str:
        if name not in self._names:
            if len(self._names) >= MAX_NAMES:
                raise TooLarge(f"it uses more than {MAX_NAMES:,} names for tags and attributes")
            self._names[name] = name.rpartition("}")[2].lower()
        return self._names[name]
