"""Turns a log's bytes, however packed and encoded, into blocks of whole lines."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from whyred.errors import BadInput
from whyred.logs.decoding import as_utf8
from whyred.logs.prefixes import without_prefix

BLOCK_BYTES = 1 << 19
_LINE_END_BYTES = 1 << 14  # of a line longer than a block, this much of each end is kept
_GZIP_MAGIC = b"\x1f\x8b\x08"


def read_blocks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield UTF-8 blocks of about BLOCK_BYTES of whole lines, without a logger's prefix.

    Every line keeps its number.
    """
    return map(without_prefix, _whole_lines(chunks))


def _whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    head, pieces = _peek(_even_pieces(chunks))
    if head.startswith(_GZIP_MAGIC):
        pieces = _even_pieces(_gunzip(pieces))
    unfinished = b""
    for piece in as_utf8(pieces):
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
    """If the whole log is one line, treat each `\\r` as a line end. Also return whether that was so."""
    head = list(islice(blocks, 1))
    if head and head[0].find(b"\n") == len(head[0]) - 1:
        head += islice(blocks, 1)
        if len(head) == 1:
            return iter([head[0].rstrip().replace(b"\r", b"\n") + b"\n"]), True
    return chain(head, blocks), False


def _even_pieces(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Cut the bytes into pieces of one size, so that how they arrived cannot change a diagnosis."""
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
