"""Reads the reports in an artifact's zip archive, within limits on size."""

import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator

from whyred.errors import BadInput
from whyred.flakes.reports.reading import NoKnownReport, read_known_report
from whyred.flakes.reports.results import Report, TooLarge

MEGABYTE = 1 << 20
MAX_ARCHIVE_BYTES = 32 * MEGABYTE
MAX_XML_BYTES = 128 * MEGABYTE  # of all files together, unpacked
MAX_FILES = 20_000
REPORT_SUFFIXES = (".xml", ".trx")
_CHUNK = MEGABYTE
_ENTRY_MARK = b"PK\x01\x02"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError, OSError)


def read_archive(chunks: Iterable[bytes]) -> tuple[Report, list[str]]:
    """Return the reports together, and why each file that could not be read was left out."""
    data = bytearray()
    for chunk in chunks:
        data += chunk
        if len(data) > MAX_ARCHIVE_BYTES:
            raise BadInput(f"the archive is larger than {MAX_ARCHIVE_BYTES // MEGABYTE} MB")
    if data.count(_ENTRY_MARK) > MAX_FILES:  # before zipfile builds an object for each
        raise BadInput(f"the archive holds more than {MAX_FILES:,} files")
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except _DAMAGE as error:
        raise BadInput(f"it is not a zip archive: {error}") from None
    entries = [entry for entry in archive.infolist() if _is_xml(entry.filename)]
    # zipfile never returns more than an entry declares, so the declared sizes are a true bound.
    if sum(entry.file_size for entry in entries) > MAX_XML_BYTES:
        raise BadInput(f"the archive's XML unpacks to more than {MAX_XML_BYTES // MEGABYTE} MB")
    report, problems, others = Report(), [], []
    for entry in sorted(entries, key=lambda entry: entry.filename):
        try:
            part = read_known_report(_unpacked(archive, entry))
        except TooLarge:
            raise
        except NoKnownReport as error:
            others.append(f"{entry.filename}: {error}")
        except BadInput as error:
            problems.append(f"{entry.filename}: {error}")
        else:
            report.merge(part)
    # Beside a test report, other XML is only to be expected.
    return report, problems if report.elements else [*problems, *others] or ["it holds no test report"]


def _is_xml(path: str) -> bool:
    return path.lower().endswith(REPORT_SUFFIXES) and not path.startswith("__MACOSX/")


def _unpacked(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    # The other methods unpack a whole block at once, however large, and GitHub uses none of them.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise BadInput("it is packed by another method than deflate")
    try:
        with archive.open(entry) as file:
            while chunk := file.read(_CHUNK):
                yield chunk
    except _DAMAGE as error:
        raise BadInput(f"it is damaged: {error}") from None
