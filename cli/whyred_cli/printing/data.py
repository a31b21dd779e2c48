"""JSON and CSV. Control characters are escaped in the first and dropped from the second."""

import csv
import io
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from pydantic_core import to_jsonable_python

from whyred.logs.redaction import plain_text
from whyred.oncall.questions.flakes import FlakeHistory, FlakeList
from whyred.oncall.questions.incidents import IncidentList
from whyred.oncall.questions.jobs import JobHistory
from whyred.oncall.questions.search import SearchAnswer

Listed = IncidentList | JobHistory | FlakeList | FlakeHistory | SearchAnswer

_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")
# For each list: the answer's field that holds it, and its columns as paths into an entry.
_COLUMNS: Mapping[type, tuple[str, str]] = {
    IncidentList: (
        "incidents",
        "id branch ending category=cause.category line=cause.line test=cause.test jobs failures "
        "first_bad_sha=first_bad.sha last_good_sha=last_good.sha fixed_sha=fixed.sha began_at=began.at "
        "ended_at taken_by=handling.taken_by kind blame=facts.blame red_seconds=facts.red_seconds",
    ),
    JobHistory: (
        "results",
        "sha workflow name outcome finished_at seconds run_id attempt job_id failed_step "
        "category=causes.0.category line=causes.0.line",
    ),
    FlakeList: (
        "flakes",
        "name key minutes_lost failures runs rate pulls_hit last_seen_at quarantine_issue "
        "line=cause.line jobs",
    ),
    FlakeHistory: (
        "sightings",
        "at sign sha branch pull job=job.job job_id=job.job_id run_id=job.run_id explained",
    ),
    SearchAnswer: (
        "hits",
        "kind id at branch pull times ending ended_at fixed_sha category=cause.category line=cause.line",
    ),
}


def print_lines(lines: Iterable[str]) -> None:
    """Print in UTF-8, whatever the locale: another encoding could not hold every log."""
    sys.stdout.buffer.writelines(f"{line}\n".encode() for line in lines)
    sys.stdout.buffer.flush()


def print_json(value: object) -> None:
    print(json.dumps(to_jsonable_python(value), indent=2))


def print_json_with_text(value: object, lines: Iterable[str]) -> None:
    """Add the field `text` without holding it in memory."""
    sys.stdout.write(json.dumps(to_jsonable_python(value), indent=2).removesuffix("\n}") + ',\n  "text": "')
    sys.stdout.writelines(json.dumps(f"{line}\n")[1:-1] for line in lines)
    print('"\n}')


def has_csv_form(answer_type: type) -> bool:
    return answer_type in _COLUMNS


def print_csv(answer: Listed) -> None:
    field, columns = _COLUMNS[type(answer)]
    paths = {column.partition("=")[0]: column.rpartition("=")[2].split(".") for column in columns.split()}
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(paths)
    for entry in getattr(answer, field):
        writer.writerow(csv_cell(_follow(entry, path)) for path in paths.values())
    print_lines([text.getvalue().removesuffix("\n")])


def csv_cell(value: object) -> object:
    """A spreadsheet would run text that begins like a formula."""
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, tuple):
        # Not a semicolon: where that separates columns, a name could begin a cell.
        value = " | ".join(value)
    if not isinstance(value, str):
        return value
    text = " ".join(plain_text(value).split())
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def _follow(value: Any, path: Sequence[str]) -> object:
    for step in path:
        if not value:
            return None
        value = value[int(step)] if step.isdecimal() else getattr(value, step)
    return value
