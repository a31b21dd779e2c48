"""Whether a change has anything to do with a failure, judged by the paths that it touches."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import PurePosixPath

from whyred.blame.diffs import file_kind
from whyred.flakes.quarantine.names import parse_name
from whyred.model.base import Model
from whyred.model.repository import Commit
from whyred.model.result import Cause

_MOST_FILES = 300  # GitHub lists no more of a comparison
_FEW_COMMITS = 5  # in a longer range, something is reverted or touched by coincidence
_REVERT = re.compile(r"(?i)(?:\[[^\]]*\] *)?(?:revert|back(?:ed)? ?out)\b")
_TEST_AFFIX = re.compile(r"^(?:test_|Test(?=[A-Z]))|(?:[._-](?:tests?|spec)|Tests?|Spec|IT)$")
_SAYS_NOTHING = frozenset({"", "test", "tests", "spec", "src", "lib", "index", "main", "mod", "init"})
_READS_DOCUMENTATION = re.compile(r"(?i)(?<![a-z])(?:docs?|doctests?|readme|markdown|changelog)(?![a-z])")
_LANGUAGES = (
    (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte"),
    (".java", ".kt", ".scala", ".groovy"),
    (".c", ".cc", ".cpp", ".cu", ".h", ".hpp"),
)


class Change(Model):
    """What a range of commits does."""

    paths: tuple[str, ...] = ()
    is_complete: bool = False  # every path is listed
    commits: int = 0
    has_revert: bool = False


def commit_range(base: str, head: str) -> str:
    return f"{base}...{head}"


def change_of(paths: Sequence[str], commits: Sequence[Commit], total: int) -> Change:
    """`commits` are the first few of the range's `total`."""
    return Change(
        paths=tuple(paths),
        is_complete=0 < len(paths) < _MOST_FILES,
        commits=total,
        has_revert=any(_REVERT.match(commit.title) for commit in commits),
    )


def is_only_documentation(change: Change, cause: Cause) -> bool:
    """Return whether the change touches nothing but documents that this failure does not read."""
    failure = " ".join(filter(None, (cause.test, cause.file, cause.line, cause.message)))
    return (
        change.is_complete
        and all(file_kind(path) == "docs" for path in change.paths)
        and not _READS_DOCUMENTATION.search(failure)
        and not any(PurePosixPath(path).name in failure for path in change.paths)
    )


@lru_cache(maxsize=4096)  # asked of each sighting whenever a cause is weighed
def tested_path(change: Change, cause: Cause) -> str | None:
    """Return a changed file that is the failing test's own, or that the test is named after.

    `test_cart.py`, `cart.test.ts` and `CartTest.java` are named after `cart.*` and the files in `cart/`.
    """
    subjects = set(_subjects(cause)) - _SAYS_NOTHING
    for path in _code_paths(change):
        is_own_file = cause.file and f"/{path}".endswith(f"/{cause.file}")
        if is_own_file or subjects & {_subject(path.stem), _subject(path.parent.name)}:
            return str(path)
    return None


def could_be_tested(change: Change, cause: Cause) -> bool:
    """Return whether the change has code in the test's language, or may have."""
    suffix = PurePosixPath(cause.file or "").suffix
    language = next((suffixes for suffixes in _LANGUAGES if suffix in suffixes), (suffix,))
    return not change.is_complete or any(
        not suffix or path.suffix in language for path in _code_paths(change)
    )


def explains_coming_and_going(before: Change | None, after: Change | None, cause: Cause) -> bool:
    """Return whether commits explain a failure. `before` led to it, and `after` ended it."""
    if after and after.has_revert and after.commits <= _FEW_COMMITS:
        return True
    touching = [change for change in (before, after) if change and tested_path(change, cause)]
    return len(touching) == 2 or any(change.commits <= _FEW_COMMITS for change in touching)


def _code_paths(change: Change) -> Iterator[PurePosixPath]:
    return (PurePosixPath(path) for path in change.paths if file_kind(path) != "docs")


def _subjects(cause: Cause) -> Iterator[str]:
    if cause.file:
        yield _subject(PurePosixPath(cause.file).stem)
    if cause.test:
        name = parse_name(cause.test)
        yield from map(_subject, (*name.scope[-1:], name.test))


def _subject(name: str) -> str:
    return re.sub(r"[\W_]", "", _TEST_AFFIX.sub("", name)).lower()
