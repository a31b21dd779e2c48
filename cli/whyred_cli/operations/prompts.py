"""Reads secrets from the terminal or standard input, never from arguments, which other users can see."""

import sys

import click

from whyred.errors import BadInput
from whyred.logs.decoding import encoding_of

MAX_BYTES = 32 * 1024  # half of what Secrets Manager holds


def read_secret(label: str, *, lines: bool = False) -> str:
    if not sys.stdin.isatty():
        return _checked(_decoded(sys.stdin.buffer.read(MAX_BYTES + 1), label), label, lines)
    if lines:
        raise BadInput(f"give {label} on standard input, by ending the command with `< FILE`")
    return _checked(click.prompt(label[0].upper() + label[1:], hide_input=True, err=True), label, lines)


def _decoded(data: bytes, label: str) -> str:
    if len(data) > MAX_BYTES:
        raise BadInput(f"{label} is larger than {MAX_BYTES // 1024} KB")
    try:
        return data.decode(encoding_of(data)).replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise BadInput(f"{label} is not text") from None


def _checked(text: str, label: str, lines: bool) -> str:
    if not (value := text.strip()):
        raise BadInput(f"{label} is empty")
    if not lines and not value.isprintable():
        raise BadInput(f"{label} must be one line of text")
    return value
