"""What a failure is about, so that two tools that trip on one change make one incident.

A type checker says `Module "money" has no attribute "format_price"`, and a test says
`cannot import name 'format_price'`. Both are about `format_price`.
"""

import re
from functools import lru_cache

from whyred.category import Category
from whyred.model.result import Cause
from whyred.wording import without_workspace

_QUALIFIER = r"(?:[\w$]+(?:\.|::|#))*"
_QUOTED = rf"""[`'"‘“]{_QUALIFIER}([A-Za-z_$][\w$]*)(?:\(\))?[`'"’”]"""
_BARE = rf"{_QUALIFIER}([A-Za-z_$][\w$]*)"
_KIND = r"(?:attribute|exported member|member|method|field|property|function|name|variable|symbol|module)"
# The name that is missing, or that is called in the wrong way.
_MISSING = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b(?:no|undefined|undeclared|unresolved|unknown|cannot (?:find|import|resolve)|can't find) "
        rf"(?:{_KIND} |local variable or method |reference(?: to)? |import |identifier |type |value |"
        rf"macro |struct |constant |attribute or item )*(?:named )?{_QUOTED}",
        rf"{_QUOTED} (?:is not (?:defined|exported|a known|declared)|was not declared|does not exist|"
        rf"undeclared|not found|is not a member|is unknown)",
        rf"(?:not provide an export named|unexpected keyword argument|argument of) {_QUOTED}",
        rf"{_BARE}\)? is not (?:a function|a constructor|defined)",
        rf"{_BARE}\(\) (?:got an unexpected keyword|missing \d+ required|takes )",
        rf"(?:undefined:|unresolved reference:|has no field or method|arguments in call to|"
        rf"undefined (?:function|method)|uninitialized constant|symbol: +(?:method|variable|class)) {_BARE}",
        rf"(?:in call to|arguments for) {_QUOTED}",
    )
)
_TOO_COMMON = frozenset(
    {"undefined", "null", "none", "nil", "default", "self", "this", "for", "named", "get", "main", "length"}
)
_SHORTEST = 3
_READS_FILES = (Category.BUILD, Category.LINT)


def subjects_of(cause: Cause) -> frozenset[str]:
    """Return the names that the error says are missing or misused."""
    if cause.category in (Category.INFRA, Category.TIMEOUT):
        return frozenset()
    return _missing_names(f"{cause.line or ''}\n{cause.message or ''}")


def broken_file(cause: Cause) -> str | None:
    """Return the file that a compiler or checker rejects. A bare name could be in any folder."""
    path = without_workspace(cause.file or "").replace("\\", "/").removeprefix("./")
    return path if cause.category in _READS_FILES and "/" in path else None


@lru_cache(maxsize=4096)
def _missing_names(text: str) -> frozenset[str]:
    names = {name for pattern in _MISSING for name in pattern.findall(text)}
    return frozenset(name for name in names if len(name) >= _SHORTEST and name.lower() not in _TOO_COMMON)
