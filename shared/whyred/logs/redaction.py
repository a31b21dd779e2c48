"""Removes credentials from text written by strangers.

GitHub masks only the secrets registered with it. Every pattern here runs on RE2, in linear time,
and no replacement adds or removes a line.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any

import re2

from whyred.logs.redaction_kinds import KNOWN_BY_CONTEXT, KNOWN_BY_FORM, CredentialKind

REDACTED = "[redacted]"

_MARK = REDACTED.encode()
_BLOCK_BYTES = 1 << 20
_OVERLAP_BYTES = 1 << 14  # longer than any credential with its label
_CONTEXT_BYTES = 60  # holds a label
_MAX_KEY_LINES = 200  # an 8,192-bit key has about 100

_KEY_START = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_KEY_END = b"-----END "
_KEY_TEXT = re.compile(rb"[A-Za-z0-9+/]{32,}={0,2}")
# Too short to be known by its length: any Base64 but a word, a name or a number.
_SHORT_KEY_TEXT = rb"(?!(?:[A-Z]?[a-z]{2,}+)++(?![\w+/=])|[A-Z]++\b(?!=)|\d++\b(?!=))[A-Za-z0-9+/]{2,}+={0,2}"
_KEY_ON_ONE_LINE = re.compile(
    rb"(?:^((?:\s|\\+[nr])*+)%b(?![:.]\W|-\w)|[A-Za-z0-9+/]{32,})(?:[A-Za-z0-9+/= ]|\\+[nr])*"
    % _SHORT_KEY_TEXT
)
_SHORT_KEY_LINE = re.compile(
    rb"""(?<![^\s"'])%b(?=(?:[\s"',+\\]|(?<=\\)[nr])*+(?:$|%b))""" % (_SHORT_KEY_TEXT, _KEY_END)
)
_LAST_KEY_LINE = re.compile(rb"(?<!\S)(?:[A-Za-z0-9+/]{4})++(?=\s*$)")  # it may spell a word by chance
_KEY_FILLER = re.compile(rb"(?:\S+Z )?\s*(?:(?:Proc-Type|DEK-Info|Version|Comment):.*)?\s*")
_TERMINAL_CODES = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,4}[@-~]|\x1b\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|\x1b[()][A-Z0-9]"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff]"
)


class _KindGroup:
    """Kinds that are searched for in one pass."""

    def __init__(self, kinds: Sequence[CredentialKind]) -> None:
        self._kinds = kinds

    def matching(self, data: bytes) -> list[int] | None:
        return self._set.Match(data)  # type: ignore[no-any-return]

    def suspect_lines(self, block: bytes) -> Iterator[int]:
        """Yield the offset of each line that may hold a credential."""
        done = 0
        while done < len(block) and (found := self.any_kind.search(block, done)):
            yield block.rfind(b"\n", 0, found.end()) + 1
            done = block.find(b"\n", found.end()) + 1 or len(block)

    def credential_spans(self, line: bytes) -> Iterator[tuple[int, int]]:
        for index in self.matching(line) or ():
            pattern, is_credential = self._kinds[index]
            for found in _compiled(pattern).finditer(line):
                start, end = found.span(1)
                before, after = line[max(0, start - _CONTEXT_BYTES) : start], line[end : end + _CONTEXT_BYTES]
                if found[1] != b"***" and is_credential(before, found[1], after):
                    yield start, end

    @cached_property
    def any_kind(self) -> Any:
        options = _options()
        options.never_capture = True
        return re2.compile("|".join((*(kind.pattern for kind in self._kinds), _KEY_START)).encode(), options)

    @cached_property
    def _set(self) -> Any:
        patterns = re2.Set.SearchSet(_options())
        for kind in self._kinds:
            patterns.Add(kind.pattern)
        patterns.Compile()
        return patterns


# Two passes are three times as fast as one, whose automaton would have a state for each pair of theirs.
_GROUPS = (_KindGroup(KNOWN_BY_FORM), _KindGroup(KNOWN_BY_CONTEXT))


def redact(text: str) -> str:
    data = text.encode(errors="replace")
    if b"PRIVATE KEY" in data:
        data = _Redactor().redact(data)
    elif any(group.matching(data) for group in _GROUPS):
        # One line needs no search for suspect lines, which is slow to compile.
        data = _Redactor().redact(data) if b"\n" in data else _without_credentials(data)
    return data.decode(errors="replace")


def redact_stream(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Redacts in constant memory, wherever the chunks are cut."""
    redactor, pending = _Redactor(), bytearray()
    for chunk in chunks:
        for start in range(0, len(chunk), _BLOCK_BYTES):
            pending += chunk[start : start + _BLOCK_BYTES]
            if len(pending) >= _BLOCK_BYTES:
                end = pending.rfind(b"\n") + 1 or _harmless_cut(bytes(pending))
                yield redactor.redact(bytes(pending[:end]))
                del pending[:end]
    if pending:
        yield redactor.redact(bytes(pending))


def plain_text(text: str, limit: int | None = None) -> str:
    """Make text safe to show: no credentials, colours, control characters or changes of direction."""
    # Colours go first, since one may sit inside a credential.
    text = redact(text if text.isprintable() else _TERMINAL_CODES.sub("", text))
    if limit is None or len(text) <= limit:
        return text
    return text[: limit - 1] + "…" if limit > 0 else ""


class _Redactor:
    """Remembers from one block to the next whether a private key is being printed."""

    def __init__(self) -> None:
        self._key_lines_left = 0

    def redact(self, block: bytes) -> bytes:
        suspects = {start for group in _GROUPS for start in group.suspect_lines(block)}
        parts, done = [], 0
        for start in sorted(suspects | {0} if self._key_lines_left else suspects):
            if start < done:
                continue
            parts.append(block[done:start])
            done = start
            while done < len(block) and (done == start or self._key_lines_left):
                end = block.find(b"\n", done) + 1 or len(block)
                parts.append(_without_credentials(self._without_key(block[done:end])))
                done = end
        return b"".join([*parts, block[done:]])

    def _without_key(self, line: bytes) -> bytes:
        if b"PRIVATE KEY" in line and (opening := _compiled(_KEY_START).search(line)):
            self._key_lines_left = 0 if _KEY_END in line[line.rfind(b"-----BEGIN ") :] else _MAX_KEY_LINES
            return line[: opening.end()] + _KEY_ON_ONE_LINE.sub(rb"\1" + _MARK, line[opening.end() :])
        if not self._key_lines_left:
            return line
        if _KEY_END in line:
            self._key_lines_left = 0
            return _SHORT_KEY_LINE.sub(_MARK, _KEY_TEXT.sub(_MARK, line))
        self._key_lines_left -= 1
        if not line.strip() or _KEY_FILLER.fullmatch(line[:200]):
            return line
        hidden = _KEY_TEXT.sub(_MARK, line)
        if hidden == line:
            hidden = _SHORT_KEY_LINE.sub(_MARK, line)
        if hidden == line:  # the key ends here, or else none followed its header
            if self._key_lines_left < _MAX_KEY_LINES - 1:
                hidden = _LAST_KEY_LINE.sub(_MARK, line)
            self._key_lines_left = 0
        return hidden


def _without_credentials(line: bytes) -> bytes:
    parts, done = [], 0
    for start, end in sorted(span for group in _GROUPS for span in group.credential_spans(line)):
        if start >= done:
            parts += [line[done:start], _MARK]
        done = max(done, end)
    return b"".join([*parts, line[done:]])


def _harmless_cut(line: bytes) -> int:
    """Find where to cut an endless line without splitting a credential, or parting it from its label."""
    cut = len(line) - _OVERLAP_BYTES
    nearby = (found for group in _GROUPS for found in group.any_kind.finditer(line, cut - _OVERLAP_BYTES))
    return min((int(found.start()) for found in nearby if found.start() < cut < found.end()), default=cut)


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1  # a log need not be valid UTF-8
    options.max_mem = 32 << 20  # with less, RE2 keeps rebuilding its automaton
    return options


@cache
def _compiled(pattern: str) -> Any:
    return re2.compile(pattern.encode(), _options())
