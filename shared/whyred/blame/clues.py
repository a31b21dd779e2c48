"""What a failure names: files, modules, symbols, packages, tools and addresses, in any language's errors."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from whyred.blame.common_words import COMMON_SITES, COMMON_STEMS, COMMON_WORDS
from whyred.category import Category
from whyred.model.result import Cause
from whyred.wording import without_workspace

_LONGEST_LINE = 600
_MOST_LINES = 60
_NAME = r"[A-Za-z_]\w{2,80}"
IDENTIFIER = re.compile(rf"(?<!\w){_NAME}")
WORD = re.compile(r"[A-Za-z][A-Za-z0-9]*(?:[-_][A-Za-z][A-Za-z0-9]*)*")
_URL = re.compile(r"\b[a-z][a-z+]{1,10}://(?:[^\s/@]+@)?([^\s'\"<>)]+)")
_HOST = re.compile(
    r"(?<![\w./-])(?:[a-z0-9-]+\.)+(?:com|org|net|io|dev|co|cloud|internal|local|corp)\b[\w/.:@-]*"
)
_PATH = re.compile(
    r"(?<![\w.@+/-])(?:[\w.@+/-]*\w\.[A-Za-z]\w{0,9}(?![\w/])"
    r"|[\w.@+-]*(?:/[\w.@+-]+)+|[A-Z]\w+file\b)"
)
_DOTTED = re.compile(r"(?<![\w.])[A-Za-z_]\w*(?:(?:\.|::)[A-Za-z_]\w*)+")
_QUOTED = re.compile(r"(?<!\w)[`'\"\u2018\u201c]([^`'\"\u2018\u2019\u201c\u201d]{2,120})[`'\"\u2019\u201d]")
# A name that the error is about, where its tool does not quote it.
_BARE = re.compile(
    rf"(?:undefined:|undefined symbol:|symbol:\s+\w+|(?i:unresolved reference):?|not found: \w+"
    r"|no field or method|uninitialized constant|declared and not used:|cannot use|in call to)"
    rf" +(?:\w+(?:\.|::))*({_NAME})"
    rf"|(?<!\w)({_NAME})(?:\(| is not (?:defined|a )| undefined\b|: (?:command not found|not found|unbound))"
)
_PATH_PREFIX = re.compile(r"^\S+\.\w+(?:::| > )")
_INLINE_TESTS = re.compile(r"(\w+)::tests?::")  # Rust keeps a module's tests inside it
_CODE_SHAPED = re.compile(r"[A-Za-z0-9]_[A-Za-z0-9]|[a-z][A-Z]")
_VENDORED = re.compile(
    r"(?:site-packages|dist-packages|node_modules|/gems|registry/src/[^/]+)/(?:@[\w.-]+/)?([\w-]+)"
)
_NOT_OURS = re.compile(r"^/(?:usr|opt/hostedtoolcache|lib)/|/pkg/mod/")
# An excerpt also holds neighbours that went well.
_WENT_WELL = re.compile(
    r"\bPASSED\b|\.\.\. ok\b|^\s*(?:ok|PASS|--- PASS|✓|✔|√)[\s:]"
    r"|^\s*(?:\[[\d/% ]+\] )?(?:Building|Compiling|Checking|Collecting|Download\w+|Requirement already)\b"
)
_TEST_AFFIX = re.compile(
    r"^tests?_|^Test(?=[A-Z])|[_.-](?:tests?|spec|unittest)$|(?<=[a-z])(?:Tests?|Spec|IT)$"
)


@dataclass(frozen=True)
class Named:
    """What one part of the output names."""

    paths: frozenset[str]
    modules: frozenset[str]  # `a.b.c` and `a::b::c` as `/a/b/c/`
    symbols: frozenset[str]
    words: frozenset[str]  # any of which may be a package
    tools: frozenset[str]  # the words that stand where a tool's or a package's name would


@dataclass(frozen=True)
class Clues:
    category: Category
    text: str
    error: Named  # by the error itself and the failed tests' names
    nearby: Named  # by the lines around it
    tests: frozenset[str]
    subjects: dict[str, str]  # what the failed tests are named after -> the test or its file
    addresses: frozenset[str]
    workflow_path: str | None = None


def find_clues(
    cause: Cause,
    *,
    tests: Sequence[str] = (),
    excerpt: Sequence[str] = (),
    reproduce: str | None = None,
    workflow_path: str | None = None,
) -> Clues:
    said = [_tidied(text) for text in (cause.line, cause.message) if text]
    failed = [_tidied(test) for test in dict.fromkeys(filter(None, (cause.test, *tests)))]
    around = [_tidied(line) for line in excerpt[:_MOST_LINES] if not _WENT_WELL.search(line[:_LONGEST_LINE])]
    error = _named([*said, *failed, _tidied(cause.file or "")], prose=said)
    nearby = _named(around, prose=[*(line.strip().partition(" ")[0] for line in around), reproduce or ""])
    names = {
        name for test in failed for name in IDENTIFIER.findall(_PATH_PREFIX.sub("", test).partition("[")[0])
    }
    subjects = {folded(name): f"{name}::tests" for name in _INLINE_TESTS.findall("\n".join(failed))}
    subjects |= _subjects([*sorted(error.paths), *sorted(names), *sorted(nearby.paths if failed else ())])
    return Clues(
        category=cause.category,
        text="\n".join(said),
        error=error,
        nearby=nearby,
        tests=frozenset(name for name in names if "test" in name.lower() and is_telling(name)),
        subjects=subjects,
        addresses=_addresses(said),
        workflow_path=workflow_path.partition("@")[0] if workflow_path else None,
    )


def stem_of(path: str) -> str:
    """`src/Ledger.test.ts` is `Ledger.test`. A folder's entry file takes the folder's name."""
    *folders, name = path.split("/")
    stem = name.rpartition(".")[0] or name
    return folders[-1] if folders and stem in ("__init__", "index", "mod") else stem


def folded(name: str) -> str:
    """`RateLimiter`, `rate_limiter` and `rate-limiter` are one name."""
    return name.lower().replace("_", "").replace("-", "")


def is_telling(word: str) -> bool:
    return len(word) > 2 and word.lower() not in COMMON_WORDS


def is_code_shaped(name: str) -> bool:
    return bool(_CODE_SHAPED.search(name))


def _tidied(text: str) -> str:
    return without_workspace(text[:_LONGEST_LINE]).replace("\\", "/")


def _named(lines: Sequence[str], *, prose: Sequence[str]) -> Named:
    text = _URL.sub(" ", "\n".join(lines))
    paths = {path.rstrip(".") for path in _PATH.findall(text)}
    foreign = {path for path in paths if _VENDORED.search(path) or _NOT_OURS.search(path)}
    ours = {re.sub(r"^(?:\.{1,2}/)+", "", path) for path in paths - foreign}
    code = _without_paths(text)
    symbols = {name for name in IDENTIFIER.findall(code) if is_code_shaped(name)}
    symbols |= {name for pair in _BARE.findall(code) for name in pair if name}
    for quoted in _QUOTED.findall(code):
        if " " not in quoted.partition("(")[0]:
            symbols |= set(IDENTIFIER.findall(quoted.partition("(")[0])[-1:])
    words = set(WORD.findall(_without_paths(_URL.sub(" ", "\n".join(prose)), keep_scoped=True)))
    words |= set(_VENDORED.findall(text))
    speakers = (stem_of(line.split()[0].rstrip(":")) for line in prose if line.strip())
    tools = {*speakers, *symbols, *_VENDORED.findall(text), *(word for word in words if "-" in word)}
    return Named(
        paths=frozenset(ours - {""}),
        modules=frozenset(f"/{re.sub(r'[.]|::', '/', name)}/" for name in _DOTTED.findall(code)),
        symbols=frozenset(filter(is_telling, symbols)),
        words=frozenset(word.lower() for word in words if is_telling(word)),
        tools=frozenset(tool.lower() for tool in tools),
    )


def _without_paths(text: str, *, keep_scoped: bool = False) -> str:
    """Folders' names are no symbols. `@scope/name` and `host.com/owner/name` are packages, not folders."""

    def replacement(found: re.Match[str]) -> str:
        path = found[0]
        if keep_scoped and (path.startswith("@") or _HOST.match(path)):
            return path.partition("/")[2].partition("@")[0].rpartition("/")[2]
        return " " if "/" in path or (re.search(r"\.[a-z]{1,4}$", path) and _is_place(found)) else path

    return _PATH.sub(replacement, text)


def _is_place(found: re.Match[str]) -> bool:
    return bool(re.match(r"[:(]\d|::", found.string[found.end() : found.end() + 2]))


def _subjects(names: Iterable[str]) -> dict[str, str]:
    subjects: dict[str, str] = {}
    for name in names:
        stem = stem_of(name)
        subject = _TEST_AFFIX.sub("", stem)
        if subject != stem and len(subject) > 1 and subject.lower() not in COMMON_STEMS:
            subjects.setdefault(folded(subject), name.rpartition("/")[2])
    return subjects


def _addresses(lines: Sequence[str]) -> frozenset[str]:
    text = "\n".join(lines)
    found = {address.rstrip("/.,:;") for address in (*_URL.findall(text), *_HOST.findall(text))}
    found |= {re.split(r"[/:]", address)[0] for address in found}
    return frozenset(address for address in found if "." in address and not _is_common_host(address))


def _is_common_host(address: str) -> bool:
    return "/" not in address and address.split(".")[-2] in COMMON_SITES
