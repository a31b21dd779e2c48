"""The blob store on S3."""

from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain
from typing import Any

from whyred.adapters.aws.clients import AwsRefused, aws_errors
from whyred.errors import WhyredError
from whyred.ports.limits import check_blob_key

PART_BYTES = 5 * 1024 * 1024  # the least that S3 takes
_CHUNK_BYTES = 256 * 1024
# S3 says these only to a caller with s3:ListBucket; others get "access denied" for a missing key.
_MISSING = ("NoSuchKey", "404")


class S3Blobs:
    def __init__(self, client: Any, bucket: str) -> None:
        self._client, self._bucket = client, bucket

    def write(self, key: str, chunks: Iterable[bytes]) -> None:
        parts = _parts(chunks)
        first = next(parts, b"")
        if len(first) < PART_BYTES:
            self._call("put_object", key, Body=first)
        else:
            self._write_parts(key, chain([first], parts))

    def read(self, key: str) -> Iterator[bytes] | None:
        found = self._find("get_object", key)
        return None if found is None else _chunks(found["Body"])

    def exists(self, key: str) -> bool:
        return self._find("head_object", key) is not None

    def _write_parts(self, key: str, parts: Iterable[bytes]) -> None:
        upload = self._call("create_multipart_upload", key, ChecksumAlgorithm="CRC32")["UploadId"]
        try:
            done = []
            for number, part in enumerate(parts, 1):
                stored = self._call(
                    "upload_part",
                    key,
                    UploadId=upload,
                    PartNumber=number,
                    Body=part,
                    ChecksumAlgorithm="CRC32",
                )
                proof = {name: stored[name] for name in ("ETag", "ChecksumCRC32") if name in stored}
                done.append({"PartNumber": number, **proof})
            self._call("complete_multipart_upload", key, UploadId=upload, MultipartUpload={"Parts": done})
        except BaseException:
            # Abandoned parts are billed. If this fails too, the bucket's lifecycle rule clears them.
            with suppress(WhyredError):
                self._call("abort_multipart_upload", key, UploadId=upload)
            raise

    def _find(self, operation: str, key: str) -> Any:
        try:
            return self._call(operation, key)
        except AwsRefused as refusal:
            if refusal.code in _MISSING:
                return None
            raise

    def _call(self, operation: str, key: str, **arguments: Any) -> Any:
        check_blob_key(key)
        with aws_errors():
            return getattr(self._client, operation)(Bucket=self._bucket, Key=key, **arguments)


def _parts(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Join chunks into upload parts. Only the last is smaller than `PART_BYTES`."""
    pending = bytearray()
    for chunk in chunks:
        pending += chunk
        if len(pending) >= PART_BYTES:
            yield bytes(pending)
            pending.clear()
    if pending:
        yield bytes(pending)


def _chunks(body: Any) -> Iterator[bytes]:
    with aws_errors(), closing(body):
        yield from body.iter_chunks(_CHUNK_BYTES)
