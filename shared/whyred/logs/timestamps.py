"""The time that a CI service writes in front of each line of a log."""

import re

_TIME = r"\d{4}-\d\d-\d\dT[\d:.]+Z"
_FORMS = (
    rf"{_TIME}(?: \d\d[OE][ +]| |$)",  # GitHub; GitLab adds the number of the stream
    rf"\[{_TIME}\] ",  # Jenkins
    rf"[^\t]++\t[^\t]++\t\ufeff?{_TIME} ?",  # `gh run view --log` puts the job and the step first
)
# GitHub's runner writes a byte order mark every 2 MiB, so one can begin any line.
_TIMESTAMP = re.compile(rf"\ufeff?(?:{'|'.join(_FORMS)})")
_TO_THE_SECOND = re.compile(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")
_SEARCHED_BYTES = 400


def without_timestamp(line: str) -> str:
    """Return the line without the timestamp and byte order mark that it begins with, if any."""
    if "Z" in line and (found := _TIMESTAMP.match(line)):
        return line[found.end() :]
    return line.removeprefix("\ufeff")


def time_of(line: bytes) -> str:
    """Return the line's time in ISO 8601, to the second, or "" if it has none."""
    found = _TO_THE_SECOND.search(line, 0, _SEARCHED_BYTES)
    return found[0].decode() if found else ""


def begins_with_timestamp(data: bytes) -> bool:
    return _TO_THE_SECOND.match(data.removeprefix(b"\xef\xbb\xbf")) is not None
