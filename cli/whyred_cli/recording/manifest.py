"""Reads `recording.json` and `trials.jsonl`."""

import re
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple

from whyred.adapters.github.payloads import Json, field
from whyred.errors import BadInput
from whyred_cli.recording.deliveries import Delivery, read_rows

VERSION = 1
_ERROR_STATUSES = {status for status in HTTPStatus if status >= 400}
_TRIAL_FIELDS = {"workflow_id": int, "job": str, "sha": str, "like": int}


class StandingError(NamedTuple):
    """A call whose `METHOD /path?query` matches always gets this status."""

    match: re.Pattern[str]
    status: int


class TrialRow(NamedTuple):
    """If whyred starts `job` on `sha`, it ends as the recorded job with the id `like` did."""

    workflow_id: int
    job: str
    sha: str
    like: int


def check_version(manifest: Json, path: Path) -> None:
    version = manifest.get("version", VERSION)
    if type(version) is not int or version < 1:
        raise BadInput(f"{path}: `version` must be a whole number from 1")
    if version > VERSION:
        raise BadInput(
            f"{path}: version {version} is newer than this whyred reads ({VERSION}); upgrade whyred"
        )


def read_writers(manifest: Json, path: Path) -> frozenset[str]:
    writers = manifest.get("writers", [])
    if not isinstance(writers, list) or not all(isinstance(login, str) for login in writers):
        raise BadInput(f"{path}: `writers` must be a list of logins")
    return frozenset(writers)


def read_errors(manifest: Json, path: Path) -> tuple[StandingError, ...]:
    entries = manifest.get("errors", [])
    if not isinstance(entries, list):
        raise BadInput(f'{path}: `errors` must be a list of {{"match", "status"}}')
    return tuple(_error(entry, f"{path}, error {number}") for number, entry in enumerate(entries, 1))


def read_trials(path: Path, deliveries: list[Delivery]) -> tuple[TrialRow, ...]:
    jobs = (delivery.payload.get("workflow_job") for delivery in deliveries)
    finished = [field(job, "id") for job in jobs if field(job, "status") == "completed"]
    known = {job_id for job_id in finished if isinstance(job_id, int)}
    trials = []
    for number, row in read_rows(path):
        for key, kind in _TRIAL_FIELDS.items():
            if type(field(row, key)) is not kind:
                raise BadInput(
                    f"{path}, line {number}: `{key}` must be {'text' if kind is str else 'a number'}"
                )
        if row["like"] not in known:
            raise BadInput(f"{path}, line {number}: `like` names no finished job of this recording")
        trials.append(TrialRow(row["workflow_id"], row["job"], row["sha"].lower(), row["like"]))
    return tuple(trials)


def _error(entry: object, where: str) -> StandingError:
    match, status = field(entry, "match"), field(entry, "status")
    if type(status) is not int or status not in _ERROR_STATUSES:
        raise BadInput(f"{where}: `status` must be an HTTP status from 400, such as 502")
    try:
        return StandingError(re.compile(match), status)
    except (re.error, TypeError) as error:
        raise BadInput(f"{where}: `match` must be a regular expression ({error})") from None
