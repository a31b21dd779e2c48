"""Finds the job that uploaded an artifact. GitHub names only the run."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

# What actions/upload-artifact prints, in version 4 and later, and in version 3.
_UPLOAD = re.compile(rb" has been successfully uploaded|\.zip successfully finalized")
_NAME = re.compile(rb"Artifact ([^\r\n]+)\Z")
_WORD = re.compile(r"[a-z]+|\d+(?:\.\d+)*")
_ANY_REPORT = frozenset(["test", "tests", "result", "results", "report", "reports", "junit", "xml", "ci"])
_OVERLAP = 600
_MOST_UPLOADS = 500  # GitHub allows a job no more artifacts


class Job(NamedTuple):
    id: int
    name: str


def uploads_in(log: Iterable[bytes]) -> set[str]:
    """Return the names of the artifacts that a job's log says it uploaded."""
    names, tail = set(), b""
    for chunk in log:
        text = tail + chunk
        for upload in islice(_UPLOAD.finditer(text), _MOST_UPLOADS):
            if name := _NAME.search(text, max(0, upload.start() - _OVERLAP // 2), upload.start()):
                names.add(name[1].decode(errors="replace"))
        tail = text[-_OVERLAP:]
    return names


def named_owner(artifact: str, jobs: Sequence[Job]) -> int | None:
    """Return the id of the job that the artifact's name points to, or None unless there is exactly one."""
    if len(jobs) == 1:
        return jobs[0].id
    words = _words(artifact)
    if by_id := [job.id for job in jobs if str(job.id) in words and job.id > 9999]:
        return by_id[0]
    shared = {job.id: _words(job.name) & words for job in jobs}
    for job in jobs:
        own = shared[job.id]
        says_enough = own - _ANY_REPORT or (own and own == _words(job.name))
        telling = own - _ANY_REPORT
        others = (theirs for other, theirs in shared.items() if other != job.id)
        if says_enough and all(theirs < own or theirs - _ANY_REPORT < telling for theirs in others):
            return job.id
    return None


def _words(name: str) -> frozenset[str]:
    return frozenset(_WORD.findall(name.lower()))
