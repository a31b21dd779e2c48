"""The time that a CI service writes in front of each line of a log."""

import re

# Regular expressions that work on text and, encoded, on bytes.
GITHUB_TIMESTAMP = r"\d{4}-\d\d-\d\dT[\d:]{8}\.\d{7}Z "
BUILDKITE_TIMESTAMP = r"\x1b_bk;t=\d+\x07"
_TIME = r"\d{4}-\d\d-\d\dT[\d:.]+Z"
# GitHub's runner writes a byte order mark every 2 MiB, so one can begin any line.
_MARK = "(?:\ufeff)?"
ANY_TIMESTAMP = "|".join(
    (
        rf"{_TIME}(?: \d\d[OE][ +]| |$)",  # GitHub; GitLab adds the number of the stream
        rf"\[{_TIME}\] ",  # Jenkins
        BUILDKITE_TIMESTAMP,
        # `gh run view --log` puts the job and the step first, and a console may garble the byte order mark.
        rf"[^\t\n]{{1,300}}+\t[^\t\n]++\t[^\x00-\x7f]{{0,9}}{_TIME} ?",
    )
)

_TIMESTAMP = re.compile(rf"{_MARK}(?:{ANY_TIMESTAMP})")
_TO_THE_SECOND = re.compile(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")
_SEARCHED_BYTES = 400


def without_timestamp(line: str) -> str:
    """Return the line without the timestamp and byte order mark that it begins with, if any."""
    if ("Z" in line or "\x07" in line) and (found := _TIMESTAMP.match(line)):
        return line[found.end() :]
    return line.removeprefix("\ufeff")


def time_of(line: bytes) -> str:
    """Return the line's time in ISO 8601, to the second, or "" if it has none."""
    found = _TO_THE_SECOND.search(line, 0, _SEARCHED_BYTES)
    return found[0].decode() if found else ""


def begins_with_timestamp(data: bytes) -> bool:
    return _TO_THE_SECOND.match(data.removeprefix(b"\xef\xbb\xbf")) is not None
