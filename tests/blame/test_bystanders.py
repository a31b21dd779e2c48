"""Commits that touch what the failure names, but did not cause it."""

import pytest

from tests.blame.ranking import build, failing, first, hunk
from tests.support.failures import patch
from whyred.blame.diffs import Edit, FileChange
from whyred.blame.shapes import is_reformatted, only_adds_definitions
from whyred.model.result import Cause

LEDGER = failing("tests/test_ledger.py::test_sums", file="tests/test_ledger.py")
LOGIC = {"src/money.py": patch("    return round(x)", "    return floor(x)")}


def edit(path, *lines):
    return Edit(FileChange(path=path, patch=hunk(*lines)))


@pytest.mark.parametrize(
    ("path", "lines", "expected"),
    [
        ("a.py", ["+", "+def refund(amount):", "+    return -amount"], True),
        ("a.go", ["+// Over says so.", "+func Over(n int) bool {", "+\treturn n > 1", "+}"], True),
        ("a.c", ["+int size(struct ring *r)", "+{", "+\treturn r->head;", "+}"], True),
        ("a.rs", ["+#[test]", "+fn dots() {", "+    assert!(true);", "+}"], True),
        ("A.java", ["+    public long id() {", "+        return id;", "+    }"], True),
        ("a.ts", ["+export const count = (items) => items.length;"], True),
        ("a.py", [" def total(x):", "+    x += 1"], False),
        ("a.py", ["+def refund(x):", "+    return -x", "+register(refund)"], False),
        ("a.py", ["+@cache", " def total(x):"], False),
        ("a.py", ["+import numpy"], False),
        ("a.py", ["+    def __eq__(self, other):", "+        return False"], False),
        ("a.go", ["+func init() {", "+\tlimit = 0", "+}"], False),
        ("a.c", ["+\tfree(r);"], False),
        ("a.py", ["-def total(x):", "+def summed(x):"], False),
    ],
)
def test_new_definitions_are_told_from_changes_to_old_code(path, lines, expected):
    assert only_adds_definitions(edit(path, *lines)) is expected


@pytest.mark.parametrize(
    ("path", "lines", "expected"),
    [
        ("a.py", ["-    x = f('a',b)", "+    x = f(", '+        "a", b', "+    )"], True),
        ("a.py", ["-    assert total() == 3", '+    assert total() == 3, "gross"'], True),
        ("a.ts", ["-const a = [1,2]", "+const a = [1, 2,]"], True),
        ("a.py", ["-        return x", "+    return x"], False),
        ("a.py", ["-x = (1)", "+x = (1,)"], False),
        ("a.py", ["-x = 'a b'", "+x = 'a  b'"], False),
        ("a.ts", ["-x = `a b`", "+x = `a  b`"], False),
        ("a.c", ["-f('a');", '+f("a");'], False),
        ("a.py", ["-lock()", " work()", "+lock()"], False),
        ("a.yml", ["-a: 1", "+  a: 1"], False),
    ],
)
def test_reformatting_is_told_from_a_change_of_meaning(path, lines, expected):
    assert is_reformatted(edit(path, *lines)) is expected


def test_a_function_added_to_the_tested_file_is_no_hint():
    appended = {"src/ledger.py": hunk("+def refund(amount):", "+    return -amount")}
    assert first(LEDGER, appended, LOGIC)[1] is None
    assert first(LEDGER, {"src/ledger.py": patch("    a = 1", "    a = 2")}, LOGIC) == ("0", "possibly")


def test_reformatting_the_failing_assertion_accuses_nobody():
    reworded = {"tests/test_ledger.py": patch("    assert total(1)==12.66", "    assert total(1) == 12.66")}
    excerpt = [">       assert total(1) == 12.66", "tests/test_ledger.py:10: AssertionError"]
    assert first(LEDGER, reworded, LOGIC, excerpt=excerpt, file_line=10)[1] is None


def test_a_new_test_is_blamed_only_if_no_older_one_fails_with_it():
    added = {"tests/test_ledger.py": hunk("+def test_no_sums():", "+    assert total(0) == 0")}
    cause = failing("tests/test_ledger.py::test_no_sums", "KeyError: 'tax_rate'")
    renamed = {"settings.json": patch('  "tax_rate": 1,', '  "vat": 1,')}
    assert first(cause, added, LOGIC) == ("0", "suspect")
    assert first(cause, added, renamed, tests=["tests/test_ledger.py::test_sums"]) == ("1", "suspect")


@pytest.mark.parametrize(
    ("directory", "path", "blame"),
    [
        ("services/api", "services/api/settings.json", "suspect"),
        ("services/api", "services/worker/settings.json", "possibly"),
        ("build", "data/settings.json", "suspect"),
    ],
)
def test_a_key_in_another_project_accuses_nobody(directory, path, blame):
    cause = failing("tests/test_a.py::test_sums", "KeyError: 'tax_rate'")
    assert first(cause, {path: hunk('-  "tax_rate": 1,')}, LOGIC, directory=directory) == ("0", blame)


def test_the_same_line_of_another_projects_namesake_is_no_evidence():
    cause = build("src/cart.ts(10,4): error TS2339: Property 'quantity' does not exist on type 'Item'.")
    namesake = {"packages/admin/src/cart.ts": patch("const d = 4;", "const d = 5;")}
    renamed = hunk(" export interface Item {", "-  quantity: number;", "+  qty: number;")
    culprit = {"packages/core/src/types.ts": renamed}
    assert first(cause, namesake, culprit, directory="packages/web") == ("1", "suspect")


def test_a_stylesheet_of_another_project_cannot_break_a_python_test():
    style = {"web/app.css": patch("a { margin: 0 }", "a { margin: 1px }")}
    assert first(LEDGER, style, directory="api")[1] is None
    assert first(failing("a > b", file="test/a.test.ts"), style, directory="e2e")[1] == "suspect"


def test_the_author_of_a_linters_other_finding_is_not_accused():
    cause = Cause(category="lint", line="D103 Missing docstring in public function", file="shop/bill.py")
    excerpt = [cause.line, " --> shop/bill.py:3:5", "3 | def total(net_amount):", "  |     ^^^^^"]
    excerpt += [cause.line, " --> shop/bill.py:20:5", "20 | def refund(amount):", "   |     ^^^^^^"]
    other = {"shop/bill.py": hunk("+def refund(amount):", "+    return -amount", at=20)}
    own = {"shop/bill.py": hunk("+def total(net_amount):", "+    return 1", at=3)}
    assert first(cause, other, LOGIC, excerpt=excerpt, file_line=3)[1] is None
    assert first(cause, own, LOGIC, excerpt=excerpt, file_line=3) == ("0", "suspect")
