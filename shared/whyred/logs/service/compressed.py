"""Logs and lists of passed tests in the blob store, as gzip."""

from collections.abc import Iterable, Iterator

from isal import isal_zlib

from whyred.ports.storage import Blobs

_WBITS_FOR_GZIP = 16 + 15  # a gzip header, and the largest window
_CHUNK = 1 << 20


def log_key(repository: str, job_id: int) -> str:
    return f"v1/logs/{repository.lower()}/{job_id}.log.gz"


def passes_key(repository: str, job_id: int) -> str:
    return f"v1/passes/{repository.lower()}/{job_id}.txt.gz"


def write_compressed(blobs: Blobs, key: str, chunks: Iterable[bytes]) -> None:
    def compressed() -> Iterator[bytes]:
        compressor = isal_zlib.compressobj(wbits=_WBITS_FOR_GZIP)
        yield from map(compressor.compress, chunks)
        yield compressor.flush()

    blobs.write(key, compressed())


def read_compressed(blobs: Blobs, key: str) -> Iterator[bytes] | None:
    """In chunks of bounded size, however well the text compressed."""
    stored = blobs.read(key)
    return None if stored is None else decompressed(stored)


def decompressed(chunks: Iterator[bytes]) -> Iterator[bytes]:
    decompressor = isal_zlib.decompressobj(wbits=_WBITS_FOR_GZIP)
    for chunk in chunks:
        pending = chunk
        while (text := decompressor.decompress(pending, _CHUNK)) or decompressor.unconsumed_tail:
            yield text
            pending = decompressor.unconsumed_tail
