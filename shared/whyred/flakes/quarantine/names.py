"""Whether two spellings name one test: an issue, a log, a report and pytest each have their own."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

_UNITTEST = re.compile(r"(\w+) \(([\w.]+)\)(?: ([(\[].*))?")
_DOTTED = re.compile(r"[\w$]+(?:[.#][\w$]+)*")
_NESTING = re.compile(r" [›>] ")
_GO_SUBTEST = re.compile(r"((?:Test|Fuzz|Example)\w*)(/.+)")
_CALL = re.compile(r"([^(\[]*\w)\((.*?)\)(\[.*)?")


class Name(NamedTuple):
    scope: tuple[str, ...]  # folders, module and classes, outermost first
    test: str
    case: str = ""  # a parameter set, or Go's subtest
    arguments: str = ""  # values in .NET and in unittest's subtests, types in Java; other spellings omit them


@lru_cache(maxsize=8192)
def parse_name(text: str) -> Name:
    text = text.strip()
    if found := _UNITTEST.fullmatch(text):
        scope = [part for part in found[2].removesuffix(f".{found[1]}").split(".") if part != "__main__"]
        return Name(tuple(scope), found[1], arguments=found[3] or "")
    if "::" not in text and (found := _GO_SUBTEST.fullmatch(text)):
        return Name((), found[1], found[2])
    stem, bracket, case = text.partition("[")
    if "::" in stem and not _NESTING.search(stem):
        path, *classes, test = stem.split("::")
        folders = re.split(r"[\\/]+", path.removesuffix(".py"))
        return Name((*(part for part in folders if part != "."), *classes), test, bracket + case)
    call = _CALL.fullmatch(text)
    stem, arguments, case = call.groups("") if call else (stem, "", bracket + case)
    if _DOTTED.fullmatch(dotted := _NESTING.sub(".", stem).rstrip()):
        *scope, test = re.split(r"[.#$]", dotted)
        return Name(tuple(scope), test, case, arguments.replace(", ", ","))
    *scope, test = _NESTING.split(text)
    return Name(tuple(scope), test)


@lru_cache(maxsize=8192)
def flattened(test: str) -> str:
    """jest-junit joins a test to its `describe` blocks with spaces, where jest's log has arrows."""
    return _NESTING.sub(" ", test).strip()


def covers(listed: str, ran: str) -> bool:
    """A name without its parameters covers every case, and one without its module covers every module."""
    if flattened(listed) == flattened(ran):
        return True
    wanted, actual = parse_name(listed), parse_name(ran)
    if wanted.test != actual.test:
        return False
    if wanted.case not in ("", actual.case) and not actual.case.startswith(wanted.case + "/"):
        return False
    if wanted.arguments and actual.arguments and wanted.arguments != actual.arguments:
        return False
    shared = min(len(wanted.scope), len(actual.scope))
    return shared == 0 or wanted.scope[-shared:] == actual.scope[-shared:]


def is_same_test(one: str, other: str) -> bool:
    return covers(one, other) and covers(other, one)


class NameIndex:
    """Many tests' names, searchable by a name that covers them."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = defaultdict(list)
        for name in names:
            for key in {parse_name(name).test, flattened(name)}:
                self._names[key].append(name)

    def covered_by(self, listed: str) -> list[str]:
        keys = dict.fromkeys((parse_name(listed).test, flattened(listed)))
        found = (name for key in keys for name in self._names.get(key, ()) if covers(listed, name))
        return list(dict.fromkeys(found))
