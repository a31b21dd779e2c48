"""What a failure names: files, lines, symbols, packages and addresses, in any language's errors."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from whyred.blame.common_words import COMMON_SITES, COMMON_STEMS
from whyred.blame.names import IDENTIFIER, WORD, file_name, folded, is_code_shaped, is_distinctive, stem_of
from whyred.blame.output import quoted_source, telling_lines
from whyred.category import Category
from whyred.model.result import Cause
from whyred.wording import without_workspace

_LONGEST_LINE = 600
_MOST_LINES = 60
_MOST_OUTPUT_LINES = 300
_NAME = r"[A-Za-z_]\w{2,80}"
_URL = re.compile(r"\b[a-z][a-z+]{1,10}://(?:[^\s/@]+@)?([^\s'\"<>)]+)")
_HOST = re.compile(
    r"(?<![\w./-])(?:[a-z0-9-]+\.)+(?:com|org|net|io|dev|co|cloud|internal|local|corp)\b[\w/.:@-]*"
)
_PATH = re.compile(
    r"(?<![\w.@+/-])(?:[\w.@+/-]*\w\.[A-Za-z]\w{0,9}(?![\w/])"
    r"|[\w.@+-]*(?:/[\w.@+-]+)+|[A-Z]\w+file\b)"
)
_LINE_NUMBER = re.compile(r"(?::\[?|\((?=[\d,]+\) ?:)|\", line |:line | on line )(\d{1,7})\b")
_DOTTED = re.compile(r"(?<![\w.])[A-Za-z_]\w*(?:(?:\.|::)[A-Za-z_]\w*)+")
_QUOTED = re.compile(r"(?<!\w)[`'\"\u2018\u201c]([^`'\"\u2018\u2019\u201c\u201d]{2,120})[`'\"\u2019\u201d]")
# A name that the error is about, where its tool does not quote it.
_UNQUOTED_SYMBOL = re.compile(
    rf"(?:undefined:|undefined symbol:|symbol:\s+\w+|(?i:unresolved reference):?|not found: \w+"
    r"|no field or method|uninitialized constant|declared and not used:|cannot use|in call to)"
    rf" +(?:\w+(?:\.|::))*({_NAME})"
    rf"|(?<!\w)({_NAME})"
    r"(?:\(|\)? is not (?:defined|a )| undefined\b|: (?:command not found|not found|unbound))"
)
_FILE_OF_TEST = re.compile(r"^\S+\.\w+(?:::| > )")
_INLINE_TESTS = re.compile(r"(\w+)::tests?::")  # Rust keeps a module's tests inside it
_INSTALLED = re.compile(
    r"(?:site-packages|dist-packages|node_modules|/gems|registry/src/[^/]+)/(?:@[\w.-]+/)?([\w-]+)"
)
_NOT_OURS = re.compile(r"^/(?:usr|opt/hostedtoolcache|lib|rustc)/|/pkg/mod/|/\.m2/|/\.gradle/")
_BUILD_FOLDER = re.compile(r"(?:^|/)(?:_?build[\w-]*|out)(?:/.*)?$")
_WARNINGS_FAIL = re.compile(r"(?i)warnings found and -Werror|warnings (?:being )?treated as errors")
_TEST_AFFIX = re.compile(
    r"^tests?_|^Test(?=[A-Z])|[_.-](?:tests?|spec|unittest)$|(?<=[a-z])(?:Tests?|Spec|IT)$"
)


class Place(NamedTuple):
    path: str  # as the log prints it
    line: int
    is_error: bool  # the error is here, and not in a caller or in a file that includes this one


@dataclass(frozen=True)
class Mentions:
    """What one part of the output names."""

    lines: tuple[str, ...]
    paths: frozenset[str]
    modules: frozenset[str]  # `a.b.c` and `a::b::c` as `/a/b/c/`
    symbols: frozenset[str]
    words: frozenset[str]  # any of which may be a package
    tools: frozenset[str]  # the words that stand where a tool's or a package's name would


@dataclass(frozen=True, eq=False)
class Clues:
    category: Category
    text: str  # the error
    error: Mentions  # in the error itself and in the failed tests' names
    nearby: Mentions  # in the lines around it
    tests: frozenset[str]  # the failed test functions
    subjects: dict[str, str]  # what the failed tests are named after -> the test or its file
    addresses: frozenset[str]
    workflow_path: str | None = None
    places: tuple[Place, ...] = ()
    source: frozenset[str] = frozenset()  # the lines of code that the output points at, without spaces
    output: tuple[str, ...] = ()  # the rest of what the failed step printed, which may have other causes
    job: str = ""
    directory: str | None = None  # where the failing command ran
    has_subject: bool = False  # the failure belongs to a file or a test, and not only to a tool
    file: str = ""  # that it belongs to, as the log prints it

    def is_elsewhere(self, path: str) -> bool:
        """Whether a file is known to lie outside the project in whose folder the failing command ran."""
        project = _BUILD_FOLDER.sub("", self.directory or "")
        return bool(project) and not path.startswith(f"{project}/")


def find_clues(
    cause: Cause,
    *,
    tests: Sequence[str] = (),
    excerpt: Sequence[str] = (),
    reproduce: str | None = None,
    workflow_path: str | None = None,
    file_line: int | None = None,
    output: Sequence[str] = (),
    job: str = "",
    directory: str | None = None,
) -> Clues:
    said = [_tidied(text) for text in (cause.line, cause.message) if text]
    failed = [_tidied(test) for test in dict.fromkeys(filter(None, (cause.test, *tests)))]
    keep = [text[:80] for text in said]
    warnings_fail = bool(_WARNINGS_FAIL.search("\n".join(said)))
    around = list(telling_lines(map(_tidied, excerpt[:_MOST_LINES]), keep=keep, warnings_fail=warnings_fail))
    file = _tidied(cause.file or "")
    error = _mentions([*said, *failed, f"{file}:{file_line or 0}" if file else ""], prose=said)
    speakers = [*(line.strip().partition(" ")[0] for line in around), reproduce or ""]
    headline = [f"{file}:{file_line}" if file_line else "", *said]
    if cause.category == Category.LINT and (places := _places(headline, around)):
        around = _without_other_findings(around, places[0])
    nearby, places = _mentions(around, prose=speakers), _places(headline, around)
    names = {
        name for test in failed for name in IDENTIFIER.findall(_FILE_OF_TEST.sub("", test).partition("[")[0])
    }
    subjects = {folded(name): f"{name}::tests" for name in _INLINE_TESTS.findall("\n".join(failed))}
    subjects |= _subjects([*sorted(error.paths), *sorted(names), *sorted(nearby.paths if failed else ())])
    source = quoted_source(around, {place.line for place in places})
    rest = tuple(telling_lines(map(_tidied, output), warnings_fail=warnings_fail))[-_MOST_OUTPUT_LINES:]
    if len(failed) > 1:  # the stack of another of its tests may show where it goes wrong
        known = {place.path for place in places}
        frames = [place for place in _places([], rest) if place.path not in known]
        places += tuple(place._replace(is_error=False) for place in frames if not _is_test_file(place.path))
    return Clues(
        category=cause.category,
        text="\n".join(said),
        error=error,
        nearby=nearby,
        tests=frozenset(filter(is_distinctive, map(_test_function, failed))),
        subjects=subjects,
        addresses=_addresses(said),
        workflow_path=workflow_path.partition("@")[0] if workflow_path else None,
        places=places,
        source=frozenset("".join(line.split()) for line in source),
        output=rest,
        job=job,
        directory=directory,
        has_subject=bool(failed or (file and _is_ours(file))),
        file=file or (cause.test or "").partition("::")[0],
    )


def _is_test_file(path: str) -> bool:
    return bool(_TEST_AFFIX.search(stem_of(path)))


def _test_function(test: str) -> str:
    """`tests/a.py::Cart::test_total[1]` is `test_total`, and `TestDrain/empty` is `TestDrain`."""
    name = re.split(r"[\[(/]", _FILE_OF_TEST.sub("", test))[0].strip()
    function = re.split(r"::|[.#]", name)[-1]
    is_class = re.search(r"[a-z](?:Tests?|Spec|IT)$", function) and function[0].isupper()
    return function if IDENTIFIER.fullmatch(function) and is_code_shaped(function) and not is_class else ""


def _tidied(text: str) -> str:
    return without_workspace(text[:_LONGEST_LINE]).replace("\\", "/")


def _is_ours(path: str) -> bool:
    return not (_INSTALLED.search(path) or _NOT_OURS.search(path))


def _plain_path(path: str) -> str:
    return re.sub(r"^(?:\.{1,3}/)+|[\w.-]+/\.\./", "", path.rstrip("."))


def _places(error: Sequence[str], around: Sequence[str]) -> tuple[Place, ...]:
    places: dict[tuple[str, int], Place] = {}
    for line in (*error, *around):
        is_error = line in error or bool(re.search(r": (?:fatal )?error\b|^\s*--> ", line))
        for path in _PATH.finditer(line):
            if _is_ours(path[0]) and (number := _LINE_NUMBER.match(line, path.end())):
                place = Place(_plain_path(path[0]), int(number[1]), is_error)
                places.setdefault((place.path, place.line), place)
    return tuple(places.values())


def _without_other_findings(around: Sequence[str], own: Place) -> list[str]:
    """A linter's findings are independent: who wrote the line of another says nothing about this one."""
    kept, is_own = [], False
    for line in around:
        if places := _places([], [line]):
            is_own = places[0].line == own.line and file_name(places[0].path) == file_name(own.path)
        if is_own:
            kept.append(line)
    return kept


def _mentions(lines: Sequence[str], *, prose: Sequence[str]) -> Mentions:
    text = _URL.sub(" ", "\n".join(lines))
    code = _without_paths(text)
    symbols = {name for name in IDENTIFIER.findall(code) if is_code_shaped(name)}
    symbols |= {name for pair in _UNQUOTED_SYMBOL.findall(code) for name in pair if name}
    for quoted in _QUOTED.findall(code):
        if " " not in quoted.partition("(")[0]:
            symbols |= set(IDENTIFIER.findall(quoted.partition("(")[0])[-1:])
    words = set(WORD.findall(_without_paths(_URL.sub(" ", "\n".join(prose)), keep_packages=True)))
    words |= set(_INSTALLED.findall(text))
    speakers = (stem_of(line.split()[0].rstrip(":")) for line in prose if line.strip())
    tools = {*speakers, *symbols, *_INSTALLED.findall(text), *(word for word in words if "-" in word)}
    return Mentions(
        lines=tuple(filter(None, lines)),
        paths=frozenset({_plain_path(path) for path in _PATH.findall(text) if _is_ours(path)} - {""}),
        modules=frozenset(f"/{re.sub(r'[.]|::', '/', name)}/" for name in _DOTTED.findall(code)),
        symbols=frozenset(filter(is_distinctive, symbols)),
        words=frozenset(word.lower() for word in words if is_distinctive(word)),
        tools=frozenset(tool.lower() for tool in tools),
    )


def _without_paths(text: str, *, keep_packages: bool = False) -> str:
    """Remove paths, since a folder's name is no symbol. `@scope/name` and `host.com/a/name` are packages."""

    def replacement(found: re.Match[str]) -> str:
        path = found[0]
        if keep_packages and (path.startswith("@") or _HOST.match(path)):
            return path.partition("/")[2].partition("@")[0].rpartition("/")[2]
        has_line = re.match(r"[:(]\d|::", found.string[found.end() : found.end() + 2])
        return " " if "/" in path or (re.search(r"\.[a-z]{1,4}$", path) and has_line) else path

    return _PATH.sub(replacement, text)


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
