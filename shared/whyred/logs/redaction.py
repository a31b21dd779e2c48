"""Removes credentials from text written by strangers.

GitHub masks only the secrets registered with it. Every pattern here runs on RE2, in linear time,
and no replacement adds or removes a line.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import re2

REDACTED = "[redacted]"

_MARK = REDACTED.encode()
_BLOCK_BYTES = 1 << 20
_OVERLAP_BYTES = 1 << 14  # longer than any credential with its label
_MAX_KEY_LINES = 200  # an 8,192-bit key has about 100

_TOKENS = (
    r"gh[pousr]_[A-Za-z0-9]{20}\w*|ghs_\d+_[\w.-]{20}[\w.-]*|github_pat_\w{20}\w*",
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}",
    r"xox[abeoprs][-.][\w.-]{10}[\w.-]*|xapp-\d-[\w-]{10}[\w-]*",
    r"npm_[A-Za-z0-9]{30}\w*|pypi-Ag[\w-]{20}[\w-]*|rubygems_[0-9a-f]{32}\w*|dckr_pat_[\w-]{20}[\w-]*",
    r"gl(?:pat|rt|dt|ptt|cbt)-[\w-]{20}[\w-]*|hf_[A-Za-z0-9]{30}\w*|hv[sb]\.[\w-]{24}[\w-]*",
    r"AIza[\w-]{35}|ya29\.[\w-]{20}[\w.-]*|GOCSPX-[\w-]{20}[\w-]*|SG\.[\w-]{20}[\w-]*\.[\w-]{20}[\w-]*",
    r"[sr]k_(?:live|test)_\w{16}\w*|whsec_\w{24}\w*|sk-(?:proj|ant|svcacct)-[\w-]{20}[\w-]*",
    r"sk-[A-Za-z0-9]{32}\w*|do[por]_v1_[0-9a-f]{32}\w*|shp(?:at|ss|ca)_[0-9a-f]{32}|sq[apu]_[0-9a-f]{40}",
    r"whyred_[a-z0-9-]+_[0-9a-f]{48}",
    r"eyJ[\w-]{8}[\w-]*\.[\w-]{8}[\w-]*\.[\w-]*",
)
_SECRET_NAME = (
    r"(?i:passw(?:or)?d|passphrase|secret|token|credentials?|_auth|_pwd|_pass"
    r"|(?:api|access|secret|private|account|signing|encryption|license)[_-]?key)"
)
_VALUE = r"""[^\s"'`,;&<>(){}\[\]\\\x1b]"""
# In each pattern the only group is the credential. A colour code may stand where a word would end.
_CERTAIN = (
    rf"(?:\b|\[[0-9;]*m|_|%3[AD]|\\n)((?:{'|'.join(_TOKENS)}))",
    r"""://[^\s/:@"']*:([^\s/"']+)@""",
    r"https?://([\w-]{20}[\w-]*)@",
    r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]+)",
    r"discord(?:app)?\.com/api/webhooks/([\w/-]+)",
    r"""(?i:authorization)\\?["']?[:=] *\\?["']?(?i:bearer|basic|token|digest|negotiate) +([\w.~+/=-]{4,})""",
    r"[?&;](?i:sig|signature|x-amz-signature|x-goog-signature|x-amz-credential)=([\w%+/=.-]{12,})",
    r"""\bcurl [^\n]*(?:-u|--user)[ =]["']?[^\s:]+:([^\s"'$*]{3,})""",
    r"""(?:PASSW(?:OR)?D|PASSPHRASE|SECRET|--password)=["']?([^\s"'$*\[<\x1b]{4,})""",
)
# These also fit prose and code ("Unexpected token: punctuation"), so the value has to look like a secret.
_POSSIBLE = (
    rf"""{_SECRET_NAME}\\?["']?[ \t]*(?:=>|[:=])[ \t]*\\?["']?({_VALUE}{{6,}})""",
    rf"""--[\w-]*{_SECRET_NAME} +["']?({_VALUE}{{6,}})""",
    r"""(?:\bBearer|(?i:authorization)["']?:) +["']?([\w.~+/=-]{16,})""",
    r"(?i:cookie): *[\w.-]+=([^\s;]{12,})",
)
_KEY_START = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_KEY_END = b"-----END "
_KEY_TEXT = re.compile(rb"[A-Za-z0-9+/]{32,}={0,2}")
_KEY_ON_ONE_LINE = re.compile(rb"[A-Za-z0-9+/]{32,}(?:[A-Za-z0-9+/= ]|\\[nr])*")
_BASE64 = re.compile(rb"[A-Za-z0-9+/]+={0,2}")
_KEY_FILLER = re.compile(rb"(?:\S+Z )?\s*(?:(?:Proc-Type|DEK-Info|Version|Comment):.*)?\s*")
_CODE_OR_PATH = re.compile(
    rb"[$*%=:~.-].*|/[a-z]+/.*|[A-Za-z]:/.*|\w+://.*|[A-Za-z_]+(?:[.:/-]+[A-Za-z_]+)*[.:!?]*|[\d.:-]{1,12}"
    rb"|(?:[a-z]+[_.])+[a-z]+\d{0,2}"
    rb"|[\w./-]+\.[a-z]{1,4}(?::\d+)*:?"
)
_TERMINAL_CODES = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,4}[@-~]|\x1b\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|\x1b[()][A-Z0-9]"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff]"
)


def redact(text: str) -> str:
    data = text.encode(errors="replace")
    if b"PRIVATE KEY" in data or _pattern_set().Match(data):
        data = _Redactor().redact(data)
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
    """Text that is safe to show: no credentials, colours, control characters or changes of direction."""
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
        parts, done = [], 0
        while done < len(block):
            start = done
            if not self._key_lines_left:
                found = _anything_suspect().search(block, done)
                if found is None:
                    break
                start = max(done, block.rfind(b"\n", done, found.start()) + 1)
            end = block.find(b"\n", start) + 1 or len(block)
            parts += [block[done:start], _without_credentials(self._without_key(block[start:end]))]
            done = end
        return b"".join([*parts, block[done:]])

    def _without_key(self, line: bytes) -> bytes:
        if b"PRIVATE KEY" in line and (opening := _compiled(_KEY_START).search(line)):
            self._key_lines_left = 0 if _KEY_END in line[line.rfind(b"-----BEGIN ") :] else _MAX_KEY_LINES
            return line[: opening.end()] + _KEY_ON_ONE_LINE.sub(_MARK, line[opening.end() :])
        if not self._key_lines_left:
            return line
        if _KEY_END in line:
            self._key_lines_left = 0
            return _KEY_TEXT.sub(_MARK, line)
        self._key_lines_left -= 1
        if not line.strip() or _KEY_FILLER.fullmatch(line[:200]):
            return line
        hidden = _KEY_TEXT.sub(_MARK, line)
        if hidden == line:  # the key's short last line, or else no key followed its header
            words = line.split()
            if (
                self._key_lines_left < _MAX_KEY_LINES - 1
                and len(words[-1]) % 4 == 0
                and _BASE64.fullmatch(words[-1])
            ):
                hidden = _MARK.join(line.rsplit(words[-1], 1))
            self._key_lines_left = 0
        return hidden


def _without_credentials(line: bytes) -> bytes:
    parts, done = [], 0
    for start, end in _credential_spans(line):
        if start >= done:
            parts += [line[done:start], _MARK]
        done = max(done, end)
    return b"".join([*parts, line[done:]])


def _credential_spans(line: bytes) -> list[tuple[int, int]]:
    patterns = _CERTAIN + _POSSIBLE
    return sorted(
        found.span(1)
        for index in _pattern_set().Match(line) or ()
        for found in _compiled(patterns[index]).finditer(line)
        if found[1] != b"***" and (index < len(_CERTAIN) or _looks_secret(found[0], found[1]))
    )


def _looks_secret(assignment: bytes, value: bytes) -> bool:
    if not _CODE_OR_PATH.fullmatch(value[:200]):
        return True
    if not value.replace(b"-", b"").replace(b"/", b"").isalpha():
        return False
    label = assignment[: -len(value)].lower()
    is_password = label.startswith(b"pass") and label.endswith((b"=", b'"', b"'"))
    capitals = sum(65 <= byte <= 90 for byte in value)
    return is_password or (len(value) >= 16 and capitals * 3 >= len(value))


def _harmless_cut(line: bytes) -> int:
    """Where to cut an endless line so that no credential is parted, from itself or from its label."""
    cut = len(line) - _OVERLAP_BYTES
    for found in _anything_suspect().finditer(line, cut - _OVERLAP_BYTES):
        if found.start() < cut < found.end():
            return int(found.start())
    return cut


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1  # a log need not be valid UTF-8
    return options


@cache
def _compiled(pattern: str) -> Any:
    return re2.compile(pattern.encode(), _options())


@cache
def _anything_suspect() -> Any:
    options = _options()
    options.never_capture = True
    return re2.compile("|".join((*_CERTAIN, *_POSSIBLE, _KEY_START)).encode(), options)


@cache
def _pattern_set() -> Any:
    patterns = re2.Set.SearchSet(_options())
    for pattern in _CERTAIN + _POSSIBLE:
        patterns.Add(pattern)
    patterns.Compile()
    return patterns
