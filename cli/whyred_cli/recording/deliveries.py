"""Reads `deliveries.jsonl`."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

from whyred.adapters.github.payloads import Json
from whyred.errors import BadInput
from whyred.logs.decoding import encoding_of

MAX_LINE_CHARACTERS = 32 * 1024 * 1024  # GitHub sends no payload over 25 MB
BATCH_LINES = 200


@dataclass(frozen=True, slots=True)
class Delivery:
    at: datetime
    guid: str
    event: str
    payload: Json  # read-only: parts are shared between deliveries
    lost: bool = False


def parse_time(text: object) -> datetime | None:
    """Parse an ISO 8601 time, as UTC if it names no zone. Return None for anything else."""
    try:
        moment = datetime.fromisoformat(text) if isinstance(text, str) else None
        if moment is None or not 1970 <= moment.year < 9000:
            return None
    except ValueError:
        return None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def read_deliveries(path: Path) -> list[Delivery]:
    """Return the deliveries in order of arrival. Lines with the same time keep their order."""
    deliveries = []
    repository = None
    for number, row in read_rows(path):
        delivery = _delivery(row, f"{path}, line {number}")
        if repository is not None and delivery.payload.get("repository") == repository:
            delivery.payload["repository"] = repository  # most of a real payload
        repository = delivery.payload.get("repository")
        deliveries.append(delivery)
    return sorted(deliveries, key=lambda delivery: delivery.at)


def read_rows(path: Path) -> Iterator[tuple[int, Any]]:
    """Yield the line number and value of each row of a JSON Lines file."""
    lines = _lines(path)
    # Objects parsed in one call share their keys, which halves the memory of a long recording.
    while batch := list(islice(lines, BATCH_LINES)):
        try:
            rows = json.loads(f"[{','.join(line for _, line in batch)}]")
        except (ValueError, RecursionError):
            rows = []
        if len(rows) != len(batch):
            rows = [_parse(line, f"{path}, line {number}") for number, line in batch]
        yield from zip((number for number, _ in batch), rows, strict=True)


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        with path.open("rb") as file:
            encoding = encoding_of(file.read(2))
        with path.open(encoding=encoding, errors="replace") as text:
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS), ""), 1):
                if len(line) == MAX_LINE_CHARACTERS:
                    raise BadInput(f"{path}, line {number}: longer than any webhook (32 MB)")
                if content := line.removeprefix("\ufeff").strip():
                    yield number, content
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}") from error


def _parse(line: str, where: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{where}: not JSON ({getattr(error, 'msg', 'too deep or too long')})") from error


def _delivery(row: Any, where: str) -> Delivery:
    if not isinstance(row, dict):
        raise BadInput(f"{where}: expected an object with at, guid, event and payload")
    for key, kind, wanted in (("guid", str, "text"), ("event", str, "text"), ("payload", dict, "an object")):
        if not isinstance(row.get(key), kind):
            raise BadInput(f"{where}: `{key}` " + (f"must be {wanted}" if key in row else "is missing"))
    if (at := parse_time(row.get("at"))) is None:
        raise BadInput(f"{where}: `at` must be a time such as 2026-03-02T09:00:00Z")
    if not isinstance(row.get("lost") or False, bool):
        raise BadInput(f"{where}: `lost` must be true or false")
    for subject in ("workflow_job", "workflow_run"):
        # Ids name the files. Spelled another way, one would silently find no log or artifact.
        body = row["payload"].get(subject)
        if isinstance(body, dict) and isinstance(body.get("id"), str | float):
            raise BadInput(f"{where}: `{subject}.id` must be a whole number, with no quotes or point")
    return Delivery(at, row["guid"], row["event"], row["payload"], bool(row.get("lost")))
