"""Spells a test and its error as the same tool's log does, so that both give one signature."""

import re
from collections.abc import Mapping, Sequence
from enum import Enum, auto

from whyred.diagnosis.engine import diagnose
from whyred.diagnosis.tools.jvm.reader import junit_name

Attributes = Mapping[str, str]

_GO_TEST = re.compile(r"(?:Test|Fuzz|Example|Benchmark)\w*(?:/\S*)?$")
_PYTHON_MODULE = re.compile(r"(?:^|\.)(?:test_\w*|\w+_tests?|tests?)(?:\.[A-Z]\w*)*$")
_PYTEST_PHASE = re.compile(r'failed on (?:setup|teardown) with "(.*?)"?$')
_PYTEST_ERROR = re.compile(r"^E {3,}(\S.*)", re.MULTILINE)
_SAYS_NOTHING = ("", "failed", "failure", "error", "test failure", "collection failure")


class Dialect(Enum):
    PYTEST = auto()
    SUREFIRE = auto()  # and any writer that is not recognised
    GRADLE = auto()
    JEST = auto()
    GO = auto()


def dialect_of(case: Attributes, suites: Sequence[Attributes]) -> Dialect:
    name, classname = case["name"], case.get("classname", "")
    suite_names = {suite.get("name", "") for suite in suites}
    if suite_names & {"pytest", "pytest tests"}:
        return Dialect.PYTEST
    if "jest tests" in suite_names or (name == classname and " " in name):
        return Dialect.JEST
    if any("surefire" in suite.get("nonamespaceschemalocation", "") for suite in suites):
        return Dialect.SUREFIRE
    is_class = classname.rpartition(".")[2][:1].isupper() and "/" not in classname
    if _GO_TEST.match(name) and not is_class:
        return Dialect.GO
    if name.startswith("test") and _PYTHON_MODULE.search(classname) and classname not in suite_names:
        return Dialect.PYTEST
    return Dialect.GRADLE if name.endswith("()") or "hostname" in suites[-1] else Dialect.SUREFIRE


def name_of(case: Attributes, suite: Attributes, dialect: Dialect) -> str:
    name, classname = case["name"].strip(), case.get("classname", "").strip()
    if dialect is Dialect.PYTEST:
        return _node_id(name, classname, case.get("file", ""))
    block = suite.get("name", "")
    if dialect is Dialect.JEST and classname == name and block and name.startswith(f"{block} "):
        return f"{block} ›{name.removeprefix(block)}"
    if dialect is Dialect.GO or classname in ("", name):
        return name
    if dialect is Dialect.JEST:
        return f"{classname} › {name}"
    # Gradle's log leaves the package out.
    return junit_name(classname.rpartition(".")[2] if dialect is Dialect.GRADLE else classname, name)


def error_of(problem: Attributes, text: str, dialect: Dialect) -> str:
    message, kind = _first_line(problem.get("message", "")), problem.get("type", "").strip()
    if dialect is Dialect.GO:
        return _go_error(text)
    if dialect is Dialect.PYTEST:
        if message.lower() in _SAYS_NOTHING and (errors := _PYTEST_ERROR.findall(text)):
            return str(errors[-1]).strip()
        found = _PYTEST_PHASE.match(message)
        return found[1] if found else message or _first_line(text)
    if message.lower() in _SAYS_NOTHING:
        return _first_line(text) or kind or message
    return f"{kind}: {message}" if kind and not message.startswith(kind) else message


def _go_error(output: str) -> str:
    """gotestsum quotes the test's output, so the reader of logs can pick the error from it."""
    failures = diagnose([output.encode(errors="replace")], excerpts=0).failures
    return next((failure.message or "" for failure in failures if failure.test), "")


def _node_id(name: str, classname: str, file: str) -> str:
    if not classname:  # the module could not be collected
        return name.replace(".", "/") + ".py"
    parts, module = classname.split("."), re.split(r"[\\/]", file.removesuffix(".py"))
    if parts[: len(module)] == module:
        depth = len(module)
    else:
        depth = max((index for index, part in enumerate(parts, 1) if not part[:1].isupper()), default=1)
    return "::".join(["/".join(parts[:depth]) + ".py", *parts[depth:], name])


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0].strip()
