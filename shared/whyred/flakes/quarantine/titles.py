"""`DISABLED <test>` and `UNSTABLE <job>`. Standard library only, because `intake` imports it."""

import re
from typing import Literal, NamedTuple

MAX_TITLE = 256  # GitHub's limit

_TITLE = re.compile(r"(DISABLED|UNSTABLE):? (.+)", re.IGNORECASE)
_NAME_NOT_PROSE = re.compile(r"^\S+$|^\S+ \(.+\)$|::| [›>/] ")
_UNITTEST = re.compile(r"(\w+) \((?:\w+\.)*?(\w+)(?:\.\1)?\)")


class Subject(NamedTuple):
    kind: Literal["test", "job"]
    name: str


def subject_of(title: str) -> Subject | None:
    found = _TITLE.fullmatch(" ".join(title.replace("\ufeff", "").split()))
    if found is None:
        return None
    keyword, name = found[1], found[2].strip("` ")
    # "Disabled buttons look wrong" is an ordinary issue.
    if not name or not (keyword.isupper() or _NAME_NOT_PROSE.search(name)):
        return None
    return Subject("test" if keyword.upper() == "DISABLED" else "job", name)


def is_quarantine_title(title: object) -> bool:
    return isinstance(title, str) and subject_of(title) is not None


def listed_name(test: str) -> str:
    """A unittest test is listed as PyTorch's tools expect it, however its module was run."""
    found = _UNITTEST.fullmatch(test)
    return f"{found[1]} (__main__.{found[2]})" if found else test


def disabling_title(test: str) -> str:
    title = f"DISABLED {' '.join(listed_name(test).split())}"
    return title if len(title) <= MAX_TITLE else title[: MAX_TITLE - 1] + "…"
