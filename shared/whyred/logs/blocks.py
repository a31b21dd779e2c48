"""Turns a log's bytes, however packed and encoded, into blocks of whole lines."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from whyred.errors import BadInput

BLOCK_BYTES = 1 << 19
_LINE_END_BYTES = 1 << 14  # of a line longer than a block, this much of each end is kept
_GZIP_MAGIC = b"\x1f\x8b\x08"


def read_blocks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Blocks of about BLOCK_BYTES that end in a newline. Every line of the log keeps its number."""
    head, pieces = _peek(_even_pieces(chunks))
    if head.startswith(_GZIP_MAGIC):
        head, pieces = _peek(_even_pieces(_gunzip(pieces)))
    if encoding := _wide_encoding(head):
        pieces = (text.encode() for text in codecs.iterdecode(pieces, encoding, errors="replace"))
    unfinished = b""
    for piece in pieces:
        end = piece.rfind(b"\n") + 1
        if end:
            yield unfinished + piece[:end]
            unfinished = b""
        unfinished += piece[end:]
        if len(unfinished) > BLOCK_BYTES:
            unfinished = unfinished[:_LINE_END_BYTES] + b" " + unfinished[-_LINE_END_BYTES:]
    if unfinished:
        yield unfinished + b"\n"


def split_at_carriage_returns(blocks: Iterator[bytes]) -> tuple[Iterator[bytes], bool]:
    """Where a whole log is one line, each `\\r` is made to end a line. Also says whether it was."""
    head = list(islice(blocks, 1))
    if head and head[0].find(b"\n") == len(head[0]) - 1:
        head += islice(blocks, 1)
        if len(head) == 1:
            return iter([head[0].rstrip().replace(b"\r", b"\n") + b"\n"]), True
    return chain(head, blocks), False


def _even_pieces(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The same pieces however the chunks were cut, so that the cut cannot change a diagnosis."""
    held: list[bytes] = []
    size = 0
    for chunk in chunks:
        held.append(chunk)
        size += len(chunk)
        if size >= BLOCK_BYTES:
            data, whole = b"".join(held), size - size % BLOCK_BYTES
            yield from (data[start : start + BLOCK_BYTES] for start in range(0, whole, BLOCK_BYTES))
            held, size = [data[whole:]] if whole < size else [], size - whole
    if size:
        yield b"".join(held)


def _peek(pieces: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    head = next(pieces, b"")
    return head, chain([head], pieces)


def _gunzip(pieces: Iterable[bytes]) -> Iterator[bytes]:
    from isal import igzip_lib, isal_zlib

    inflater = isal_zlib.decompressobj(wbits=31)
    try:
        for piece in pieces:
            data = piece
            while data:
                if inflater.eof:
                    if not data.strip(b"\0"):
                        break
                    inflater = isal_zlib.decompressobj(wbits=31)
                yield inflater.decompress(data, BLOCK_BYTES)
                data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
        yield inflater.flush()
    except igzip_lib.IsalError as error:  # type: ignore[misc]  # its stub calls the class an instance
        raise BadInput(f"the gzip data is damaged ({error})") from None
    if not inflater.eof:
        raise BadInput("the gzip data ends early")


def _wide_encoding(head: bytes) -> str | None:
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    even, odd = head[0:512:2], head[1:512:2]
    for encoding, high, low in (("utf-16-le", odd, even), ("utf-16-be", even, odd)):
        if high.count(0) > 0.8 * len(high) and low.count(0) < 0.1 * len(low):
            return encoding
    return None
