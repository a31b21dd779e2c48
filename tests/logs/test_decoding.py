import pytest

from whyred.logs.decoding import as_utf8, encoding_of
from whyred.logs.redaction import redact_stream

TEXT = "error: “naïve” 🙂 is not defined\nsecond line\n"
WIDE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"]


@pytest.mark.parametrize("size", [1, 3, 1000])
@pytest.mark.parametrize("encoding", ["utf-8", *WIDE])
def test_every_encoding_becomes_utf8_wherever_the_chunks_are_cut(encoding, size):
    data = TEXT.encode(encoding)

    assert b"".join(as_utf8(data[at : at + size] for at in range(0, len(data), size))) == TEXT.encode()


@pytest.mark.parametrize("data", [b"", b"a", b"\xef\xbb\xbfwith a mark", b"not \xff valid"])
def test_other_bytes_pass_untouched(data):
    assert b"".join(as_utf8([data])) == data


@pytest.mark.parametrize("encoding", WIDE)
def test_a_token_in_a_wide_log_is_redacted(encoding):
    log = f"cloning with ghp_{'a1B2' * 9}\n".encode(encoding)

    assert b"".join(redact_stream(as_utf8([log]))) == b"cloning with [redacted]\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_two_bytes_are_enough_to_read_a_file_without_its_mark(encoding):
    data = TEXT.encode(encoding)

    assert data.decode(encoding_of(data[:2])) == TEXT
