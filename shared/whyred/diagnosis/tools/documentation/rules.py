"""Sphinx, MkDocs and other documentation builders."""

from whyred.category import Category
from whyred.diagnosis.rule import (
    LIKELY,
    WEAK,
    MessagePlace,
    Precedence,
    Rule,
)

RULES = (
    Rule(
        "docs",
        patterns=(
            r"^(?P<file>\S+\.(?:rst|md|txt|ipynb|py))(?::docstring of \S+?)?:(?P<line>\d+): (?:ERROR|SEVERE"
            r"|CRITICAL): ",
        ),
        matches=('docs/cart.rst:3: ERROR: Unknown directive type "cart".',),
        ignores=('docs/cart.rst:3: WARNING: Unknown directive type "cart".',),
        category=Category.BUILD,
    ),
    Rule(
        "docs-header",
        patterns=(
            r"^(?:Warning, treated as error|(?:Extension|Configuration|Theme"
            r"|Sphinx) error(?: \(\S+\))?)[:!]$",
        ),
        matches=("Warning, treated as error:",),
        ignores=("Warning, not treated as error:",),
        category=Category.BUILD,
        weight=LIKELY,
        message=MessagePlace.BELOW,
    ),
    Rule(
        "strict-build",
        patterns=(
            r"(?:with warnings treated as errors|build finished with problems"
            r"|Aborted with \d+ warnings in strict mode|warnings found and -Werror specified"
            r"|Failing due to -Werror|No warnings can be incurred under)",
        ),
        matches=("build finished with problems, 1 warning (with warnings treated as errors).",),
        ignores=(
            "build finished, 1 warning (with warnings not treated as errors).",
            "build succeeded, 1 warning.",
        ),
        category=Category.BUILD,
        message=MessagePlace.WARNING,
    ),
    Rule(
        "ended-by-warnings",
        patterns=(r"(?:[Ff]ailed due to|completed with) warnings",),
        matches=("Compilation failed due to warnings", "The extraction completed with warnings"),
        ignores=("Compiled with warnings.",),
        weight=WEAK,
        message=MessagePlace.WARNING,
        precedence=Precedence.BUILD,
    ),
)
