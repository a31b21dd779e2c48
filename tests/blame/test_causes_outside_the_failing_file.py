"""The change that explains the error beats a later one to the file that the error names."""

import re

import pytest

from tests.blame.ranking import build, first, hunk
from tests.support.failures import patch
from whyred.blame.diffs import FileChange
from whyred.model.result import Cause

CASES = {
    "a rule is selected": (
        Cause(category="lint", line="src/a.py:3:1: ANN201 Missing return type annotation"),
        {"ruff.toml": patch('select = ["E"]', 'select = ["E", "ANN201"]')},
        {},
    ),
    "a warning is turned on": (
        build("src/a.c:3:1: error: ISO C90 forbids variable length array [-Werror=vla]"),
        {"meson.build": hunk("+    '-Wvla',")},
        {},
    ),
    "an object is not linked": (
        build("src/a.c:(.text+0x2a): undefined reference to `hash_int'"),
        {"Makefile": patch("OBJS = a.o hash.o", "OBJS = a.o")},
        {},
    ),
    "a feature is turned off": (
        build("error[E0425]: cannot find function `area` in crate `model`", file="src/a.rs"),
        {"model/Cargo.toml": patch('default = ["area"]', "default = []")},
        {"output": ["  |       ---- the item is gated behind the `area` feature"]},
    ),
    "a function with a common name": (
        build("src/a.go:3:9: multiple-value store.Get(plan) in single-value context"),
        {"store/disk.go": patch("func Get(key string) int {", "func Get(key string) (int, error) {")},
        {},
    ),
    "the language's version": (
        build("src/a.go:3:9: cannot range over 3: requires go1.22 or later (-lang was set to go1.21)"),
        {"go.mod": patch("go 1.22", "go 1.21")},
        {},
    ),
    "a library under another name": (
        build("src/a.java:[3,23] cannot find symbol"),
        {"pom.xml": patch("<guava.version>16.0.1</guava.version>", "<guava.version>33.4.0</guava.version>")},
        {"excerpt": ["  location: class com.google.common.base.Objects"]},
    ),
    "another project's module is moved": (
        build("Error: Cannot find module '../../core/src/format' imported from src/a.ts"),
        {
            "": FileChange(
                path="apps/core/lib/format.ts", previous="apps/core/src/format.ts", status="renamed"
            )
        },
        {"directory": "apps/web"},
    ),
}


def touching_the_named_file(cause, directory=None, **_):
    named = cause.file or re.search(r"src/a\.\w+", cause.line)[0]
    return {"/".join(filter(None, (directory, named))): hunk("-  n = 1", "+  n = 2", at=90)}


@pytest.mark.parametrize(("cause", "culprit", "more"), CASES.values(), ids=CASES)
def test_the_explanation_is_blamed(cause, culprit, more):
    sha, blame = first(cause, touching_the_named_file(cause, **more), culprit, **more)
    assert sha == "1"
    assert blame is not None


@pytest.mark.parametrize(
    ("line", "options"),
    [
        (
            "a.c:3:1: error: unused parameter [-Werror=unused-parameter]",
            {"Makefile": hunk("+CFLAGS += -Wextra")},
        ),
        (
            "a.ts(8,2): error TS7006: implicitly has an 'any' type.",
            {"tsconfig.json": hunk('+"strict": true')},
        ),
    ],
)
def test_other_options_of_the_compiler_are_a_hint(line, options):
    assert first(build(line), {"other.c": patch("a", "b")}, options) == ("1", "possibly")


def test_another_entry_in_a_list_of_rules_is_no_evidence():
    cause = Cause(category="lint", line="src/a.py:3:1: ANN201 Missing return type annotation")
    listed = {"ruff.toml": patch('select = ["ANN201"]', 'select = ["ANN201", "B"]')}
    assert first(cause, listed, {"src/b.py": patch("a", "b")})[1] is None
