from random import Random

import pytest

from whyred.adapters.aws.s3 import PART_BYTES
from whyred.errors import BadInput


@pytest.mark.parametrize("size", [0, 1000, PART_BYTES, 2 * PART_BYTES + 1])
def test_a_blob_reads_back_in_bounded_chunks(host, size):
    data = Random(1).randbytes(size)
    host.blobs.write("v1/a b/é.gz", (data[at : at + (1 << 20)] for at in range(0, size, 1 << 20)))
    chunks = list(host.blobs.read("v1/a b/é.gz"))
    assert b"".join(chunks) == data
    assert all(len(chunk) <= 1 << 20 for chunk in chunks)
    assert host.blobs.exists("v1/a b/é.gz")


def test_a_missing_blob_is_none(host):
    host.blobs.write("v1/there", [b"x"])
    assert [host.blobs.read(key) for key in ("v1/absent", "v1")] == [None, None]
    assert not host.blobs.exists("v1/absent")


@pytest.mark.parametrize("size", [10, PART_BYTES])
def test_a_write_that_fails_leaves_the_earlier_blob(host, size):
    def cut_short():
        yield bytes(size)
        raise ConnectionError

    host.blobs.write("log", [b"earlier"])
    with pytest.raises(ConnectionError):
        host.blobs.write("log", cut_short())
    assert list(host.blobs.read("log")) == [b"earlier"]


def test_a_key_cannot_leave_the_store(host):
    for key in ("../outside", "/outside", "a/../../outside", "a\\b", "a//b", "", "k" * 1025):
        with pytest.raises(BadInput):
            host.blobs.write(key, [b"x"])
