import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.failures import patch
from whyred.blame.clues import find_clues
from whyred.blame.diffs import Diff, FileChange
from whyred.blame.suspects import rank_suspects
from whyred.category import Category
from whyred.model.repository import Commit
from whyred.model.result import Cause

# Large, and full of the words that errors are made of.
BYSTANDER = {
    "docs/errors.md": patch(
        "", "pack_frame, parseDate, tabulate and https://mirror.example.com are described"
    ),
    "src/banner/utils.py": patch("", "def error(value, name, file): return expected(module, timeout)"),
    "web/other/index.js": patch("// pack_frame", "const undefined_ = require('test')"),
    ".github/workflows/release.yml": patch("  run: tar x", "  run: tar xf"),
}


def rank(cause, *changes, bounded=True, authors=None, **more):
    diffs = {
        str(number): Diff(
            author=authors[number] if authors else f"dev-{number}",
            files=[
                text if isinstance(text, FileChange) else FileChange(path=path, patch=text)
                for path, text in change.items()
            ],
        )
        for number, change in enumerate(changes)
    }
    clues = find_clues(cause, workflow_path=".github/workflows/ci.yml", **more)
    return rank_suspects([Commit(sha=sha) for sha in diffs], diffs, clues, bounded=bounded).suspects


def build(line, **fields):
    return Cause(category="build", line=line, **fields)


def failing(test, line="expected 1 but got 2", **fields):
    return Cause(category="test", test=test, line=line, **fields)


CASES = {
    "c++": (
        build("/home/ci/work/w/w/native/codec.cc:3:1: error: 'pack_frame' was not declared in this scope"),
        {"native/frames.h": patch("int pack_frame(int input);", "")},
        "removes `pack_frame` from `native/frames.h`",
    ),
    "linker": (
        build("main.c:(.text+0x1): undefined reference to `checksum(char const*)'"),
        {"src/sum.c": patch("int checksum(const char *s) {", "int sum(const char *s) {")},
        "removes `checksum` from `src/sum.c`",
    ),
    "windows path": (
        build("D:\\a\\w\\w\\src\\Shop\\Cart.cs(12,5): error CS1002: ; expected"),
        {"src/Shop/Cart.cs": patch("a;", "a")},
        "changes `src/Shop/Cart.cs`, which the error names",
    ),
    "rust": (
        build("error[E0425]: cannot find function `load_keys` in module `crate::vault`"),
        {"src/vault/mod.rs": patch("pub fn load_keys() {", "pub fn read_keys() {")},
        "removes `load_keys` from `src/vault/mod.rs`",
    ),
    "go": (
        build("./serve.go:14:9: undefined: router.Mount"),
        {"router/tree.go": patch("func Mount(p string) {", "func Attach(p string) {")},
        "removes `Mount` from `router/tree.go`",
    ),
    "javascript": (
        failing("dates > parses", "TypeError: helpers.parseDate is not a function"),
        {"lib/time.js": patch("export function parseDate(s) {", "export function toDate(s) {")},
        "removes `parseDate` from `lib/time.js`",
    ),
    "deleted module": (
        build("Error: Cannot find module './money/convert'"),
        {"": FileChange(path="src/money/convert.ts", status="removed")},
        "deletes `src/money/convert.ts`, which the error names",
    ),
    "moved module": (
        build("ModuleNotFoundError: No module named 'shop.tax'"),
        {"": FileChange(path="src/shop/vat.py", previous="src/shop/tax.py", status="renamed")},
        "moves `src/shop/tax.py`, which the error names",
    ),
    "changed signature": (
        failing("test_wait", "TypeError: barrier() got an unexpected keyword argument 'timeout'"),
        {"src/sync.py": patch("def barrier(group, timeout):", "def barrier(group):")},
        "changes `barrier` in `src/sync.py`",
    ),
    "pytest's module": (
        failing("tests/test_ledger.py::test_rounding"),
        {"src/shop/ledger.py": patch("a", "b")},
        "changes `src/shop/ledger.py`, which `test_ledger.py` tests",
    ),
    "junit's class": (
        failing("com.shop.RateLimiterTest.allowsBurst"),
        {"src/main/java/com/shop/RateLimiter.java": patch("a", "b")},
        "changes `src/main/java/com/shop/RateLimiter.java`, which `RateLimiterTest` tests",
    ),
    "jest's file": (
        failing("Cart > totals", file="src/__tests__/cart.test.tsx"),
        {"src/cart/index.tsx": patch("a", "b")},
        "changes `src/cart/index.tsx`, which `cart.test.tsx` tests",
    ),
    "rspec's file": (
        failing("./spec/models/invoice_spec.rb:12"),
        {"app/models/invoice.rb": patch("a", "b")},
        "changes `app/models/invoice.rb`, which `invoice_spec.rb` tests",
    ),
    "rust's test": (
        failing("parser::tests::reads_empty_input"),
        {"src/parser.rs": patch("a", "b")},
        "changes `src/parser.rs`, which `parser::tests` tests",
    ),
    "new test": (
        failing("TestDrain"),
        {"queue/more_test.go": patch("", "func TestDrain(t *testing.T) {")},
        "adds the test `TestDrain` in `queue/more_test.go`",
    ),
    "pin": (
        Cause(category="dependency", line="ERROR: No matching distribution found for tabulate==9.1.0"),
        {"requirements.txt": patch("tabulate==1.9.0", "tabulate==9.1.0")},
        "moves `tabulate` from 1.9.0 to 9.1.0 in `requirements.txt`",
    ),
    "lock file": (
        build("error: could not compile `serde_json` (lib)"),
        {"Cargo.lock": '@@ -1 +1 @@\n name = "serde_json"\n-version = "1.0.1"\n+version = "1.0.2"'},
        "moves `serde_json` from 1.0.1 to 1.0.2 in `Cargo.lock`",
    ),
    "dropped package": (
        build("ModuleNotFoundError: No module named 'yaml'"),
        {"pyproject.toml": patch('  "PyYAML>=6.0",', "")},
        "removes `yaml` from `pyproject.toml`",
    ),
    "scoped package": (
        build("Error: Cannot find module '@babel/preset-env'"),
        {"package.json": patch('  "@babel/preset-env": "^7.1.0",', "")},
        "removes `preset-env` from `package.json`",
    ),
    "tool": (
        build("ccache: error: Failed to create temporary file"),
        {"tools/install.sh": patch("fetch ccache -b v4.8", "fetch ccache -b v4.9")},
        "moves `ccache` from v4.8 to v4.9 in `tools/install.sh`",
    ),
    "variable": (
        Cause(category="config", line="deploy.sh: line 3: DEPLOY_KEY: unbound variable"),
        {".github/workflows/ci.yml": patch("  DEPLOY_KEY: x", "  # DEPLOY_KEY: x")},
        "removes `DEPLOY_KEY` from `.github/workflows/ci.yml`",
    ),
    "new message": (
        failing("test_x", "ValueError: a basket may not be empty"),
        {"shop/rules.py": patch("", '    raise ValueError("a basket may not be empty")')},
        "adds text that the error quotes to `shop/rules.py`",
    ),
    "new host": (
        Cause(category="infra", line="curl: (6) Could not resolve host: mirror.example.com"),
        {"Makefile": patch("URL = https://old.example.com/z", "URL = https://mirror.example.com/z")},
        "adds `mirror.example.com` to `Makefile`",
    ),
}


@pytest.mark.parametrize(("cause", "change", "reason"), CASES.values(), ids=CASES)
def test_the_culprit_comes_first_with_its_reason_and_bystanders_get_none(cause, change, reason):
    first, *others = rank(cause, BYSTANDER, change, BYSTANDER)
    assert (first.sha, first.reasons[0], first.strong) == ("1", reason, True)
    listed = [] if cause.category == "infra" else [("0", ()), ("2", ())]
    assert [(other.sha, other.reasons) for other in others] == listed


def test_removing_the_symbol_outweighs_touching_the_file_that_uses_it():
    cause, change, _ = CASES["c++"]
    assert [s.sha for s in rank(cause, {"native/codec.cc": patch("a", "b")}, change)] == ["1", "0"]


def test_dropping_a_mere_use_of_the_symbol_is_not_strong():
    (suspect,) = rank(CASES["c++"][0], {"tools/dump.cc": patch("  return pack_frame(1);", "")})
    assert (suspect.reasons, suspect.strong) == (("removes a use of `pack_frame` in `tools/dump.cc`",), False)


def test_a_word_of_the_errors_sentence_is_not_a_package():
    change = {
        "pyproject.toml": patch("", 'folders = ["src", "bundle", "docs", "site"]'),
        "Makefile": patch("", "bundle:"),
    }
    assert rank(build("error: the bundle is too large"), change)[0].reasons == ("changes `pyproject.toml`",)


def test_many_weak_touches_do_not_add_up():
    cause, change, _ = CASES["pytest's module"]
    wide = {f"images/{number}/Dockerfile": patch("a", "b") for number in range(200)}
    first, second = rank(cause, wide, change)
    assert (first.sha, second.strong) == ("1", False)


@pytest.mark.parametrize(
    "line",
    [
        "fatal: unable to access 'https://github.com/a/b.git/': Could not resolve host: github.com",
        "tar: build/core.a: Cannot write: No space left on device",
    ],
)
def test_an_outage_blames_nobody(line):
    change = {
        ".github/workflows/ci.yml": patch("", "run: tar x; curl https://github.com/c/d; make build/core.a")
    }
    assert rank(Cause(category="infra", line=line), change, BYSTANDER) == ()


def test_with_no_known_pass_only_commits_with_evidence_are_listed():
    cause, change, _ = CASES["c++"]
    assert [
        s.sha for s in rank(cause, BYSTANDER, change, {"Dockerfile": patch("a", "b")}, bounded=False)
    ] == ["1"]


def test_evidence_that_fits_two_authors_alike_is_strong_against_neither():
    cause, change, _ = CASES["pytest's module"]
    assert [s.strong for s in rank(cause, change, change)] == [False, False]
    assert [s.strong for s in rank(cause, change, change, authors=["a", "a"])] == [True, True]


def test_the_excerpt_gives_clues_but_not_from_what_passed():
    excerpt = ["tests/test_tax.py::test_rate PASSED", '  File "src/shop/price.py", line 3, in total']
    changes = {"src/shop/tax.py": patch("a", "b")}, {"src/shop/price.py": patch("a", "b")}
    first, second = rank(failing("test_x"), *changes, excerpt=excerpt)
    assert (first.reasons, second.reasons) == (("changes `src/shop/price.py`, which the output names",), ())


def test_a_dependencys_file_is_not_the_projects_file_of_the_same_name():
    excerpt = ['  File "/venv/lib/site-packages/requests/sessions.py", line 3']
    changes = {"sessions.py": patch("a", "b")}, {"requirements.txt": patch("requests==2.1", "requests==2.2")}
    first, second = rank(failing("test_x"), *changes, excerpt=excerpt)
    assert (first.reasons, second.reasons) == (
        ("moves `requests` from 2.1 to 2.2 in `requirements.txt`",),
        (),
    )


def test_a_change_to_the_failing_workflow_is_a_hint():
    (suspect,) = rank(build("error: boom"), {".github/workflows/ci.yml": patch("a: 1", "a: 2")})
    assert suspect.reasons == ("changes the failing workflow, `.github/workflows/ci.yml`",)
    assert not suspect.strong


PIECES = [
    *"/\\.:'\"`()@-+ \n\t",
    "::",
    "test_",
    "a_b",
    "x.py",
    "https://",
    "h.com",
    "v1.2",
    "é",
    "@@",
    "def ",
]
NOISE = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@given(
    NOISE, NOISE, NOISE, st.sampled_from(["", "Dockerfile", "package.json", ".sh"]), st.sampled_from(Category)
)
def test_any_text_ranks_and_only_a_commit_with_a_reason_is_strong(line, test, changed, kind, category):
    cause = Cause(category=category, line=line, test=test, file=test)
    suspects = rank(
        cause, {test + kind: patch(line, changed)}, {"a.md": ""}, excerpt=[changed], reproduce=line
    )
    assert all(suspect.reasons for suspect in suspects if suspect.strong)


def test_a_commit_and_its_revert_are_no_suspects_unless_it_lands_again():
    cause = failing("tests/test_ledger.py::test_total")
    change, revert = ({"src/ledger.py": patch(*lines)} for lines in (("a", "b"), ("b", "a")))
    suspects = rank(cause, revert, change, {"src/other.py": patch("c", "d")})
    assert [(suspect.sha, suspect.reasons) for suspect in suspects] == [("2", ()), ("0", ()), ("1", ())]
    assert [suspect.sha for suspect in rank(cause, change, revert, change) if suspect.reasons] == ["0"]


def test_a_comment_cannot_break_a_test_but_can_upset_a_linter():
    change = {"tests/test_ledger.py": patch("# old", "# new")}
    assert not rank(failing("tests/test_ledger.py::test_total"), change)[0].reasons
    assert rank(Cause(category="lint", line="tests/test_ledger.py:3:1: E501 Line too long"), change)[
        0
    ].reasons
