"""Recognises the tool that wrote a JUnit report, and spells a test's name as that tool's log does."""

import re
from collections.abc import Mapping, Sequence
from enum import Enum, auto

from whyred.diagnosis.tools.jvm.reader import junit_name

Attributes = Mapping[str, str]

_GO_TEST = re.compile(r"(?:Test|Fuzz|Example|Benchmark)\w*(?:/\S*)?$")
_PYTHON_MODULE = re.compile(r"(?:^|\.)(?:test_\w*|\w+_tests?|tests?)(?:\.[A-Z]\w*)*$")
_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_JAVA_CLASS = re.compile(r"(?:[a-z_]\w*\.)*[A-Z][\w$.]*$")
_JAVA_METHOD = re.compile(r"[\w$]+\((?:[A-Za-z][\w.\[\]]*(?:, )?)*\)")  # with types, not values
_SUITE_FAILED = "Test suite failed to run"


class Dialect(Enum):
    PYTEST = auto()
    SUREFIRE = auto()  # and any writer that is not recognised
    GRADLE = auto()
    JEST = auto()
    GO = auto()
    VITEST = auto()
    PLAYWRIGHT = auto()
    BUN = auto()
    NEXTEST = auto()
    PHPUNIT = auto()
    TITLED = auto()  # Mocha, RSpec and others whose `name` is the whole title
    DOTNET = auto()


_BY_SUITE_NAME = {
    "pytest": Dialect.PYTEST,
    "pytest tests": Dialect.PYTEST,
    "jest tests": Dialect.JEST,
    "vitest tests": Dialect.VITEST,
    "bun test": Dialect.BUN,
    "nextest-run": Dialect.NEXTEST,
    "Mocha Tests": Dialect.TITLED,
    "rspec": Dialect.TITLED,
}


def dialect_of(case: Attributes, suites: Sequence[Attributes]) -> Dialect:
    """`suites` enclose the case, nearest first. Most writers can be told to call them something else."""
    name, classname = case["name"], case.get("classname", "")
    suite_names = [suite.get("name", "") for suite in suites]
    if named := next(filter(None, map(_BY_SUITE_NAME.get, suite_names)), None):
        return named
    if any("surefire" in suite.get("nonamespaceschemalocation", "") for suite in suites):
        return Dialect.SUREFIRE
    if _SCRIPT.search(classname):
        return Dialect.PLAYWRIGHT if "id" in suites[-1] or " › " in name else Dialect.VITEST
    if name == classname and " " in name:
        return Dialect.JEST
    if case.get("file", "").endswith(".php") and "class" in case:
        return Dialect.PHPUNIT
    is_class = _JAVA_CLASS.match(classname) is not None
    if _GO_TEST.match(name) and not is_class:
        return Dialect.GO
    if name.startswith("test") and _PYTHON_MODULE.search(classname) and classname not in suite_names:
        return Dialect.PYTEST
    if "::" in name or name.endswith(f" {classname}") or classname.endswith("_spec"):
        return Dialect.NEXTEST if "::" in name and " " not in name else Dialect.TITLED
    is_gradles = name.endswith("()") or {"hostname", "timestamp"} <= suites[0].keys()
    return Dialect.GRADLE if is_class and is_gradles else Dialect.SUREFIRE


def name_of(case: Attributes, suite: Attributes, dialect: Dialect) -> str:
    name, classname = case["name"].strip(), case.get("classname", "").strip()
    match dialect:
        case Dialect.PYTEST:
            return _node_id(name, classname, case.get("file", ""))
        case Dialect.JEST:
            return _jest_name(name, classname, suite.get("name", ""))
        case Dialect.GO | Dialect.NEXTEST | Dialect.TITLED:
            return name
        case _ if classname in ("", name):
            return name
        case Dialect.VITEST | Dialect.BUN:
            return classname.replace("\\", "/") + f" > {name}"
        case Dialect.PLAYWRIGHT:
            project = suite.get("hostname", "")
            return classname.replace("\\", "/") + " › " + name.removeprefix(f"[{project}] ")
        case Dialect.PHPUNIT:
            return f"{case['class']}::{name}"
        case Dialect.GRADLE:
            classname = classname.rpartition(".")[2]  # its log leaves the package out
    return junit_name(classname, name) if _JAVA_METHOD.match(name) else f"{classname}.{name}"


def _jest_name(name: str, classname: str, block: str) -> str:
    if classname == name and block and name.startswith(f"{block} "):
        return f"{block} ›{name.removeprefix(block)}"
    is_a_title = classname not in ("", name, _SUITE_FAILED) and not _SCRIPT.search(classname)
    return f"{classname} › {name}" if is_a_title else name


def _node_id(name: str, classname: str, file: str) -> str:
    if not classname:  # the module could not be collected
        return name.replace(".", "/") + ".py"
    parts, module = classname.split("."), re.split(r"[\\/]", file.removesuffix(".py"))
    if parts[: len(module)] == module:
        depth = len(module)
    else:
        depth = max((index for index, part in enumerate(parts, 1) if not part[:1].isupper()), default=1)
    return "::".join(["/".join(parts[:depth]) + ".py", *parts[depth:], name])
