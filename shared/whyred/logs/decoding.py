"""The encodings in which editors and shells save a text file."""

import codecs


def encoding_of(head: bytes) -> str:
    """From the first two bytes or more. Either encoding drops the byte order mark."""
    return "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
