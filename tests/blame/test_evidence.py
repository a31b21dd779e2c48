import pytest

from tests.blame.ranking import BYSTANDER, build, failing, first, hunk, rank
from tests.support.failures import patch
from whyred.blame.diffs import FileChange
from whyred.model.result import Cause

EXPLAINED = {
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
        "removes `PyYAML` from `pyproject.toml`",
    ),
    "scoped package": (
        build("Error: Cannot find module '@babel/preset-env'"),
        {"package.json": patch('  "@babel/preset-env": "^7.1.0",', "")},
        "removes `@babel/preset-env` from `package.json`",
    ),
    "tool": (
        build("ccache: error: Failed to create temporary file"),
        {"tools/install.sh": patch("fetch ccache -b v4.8", "fetch ccache -b v4.9")},
        "moves `ccache` from v4.8 to v4.9 in `tools/install.sh`",
    ),
    "rejected option": (
        build("cc: error: unrecognized command-line option '-fno-spin'"),
        {"configure.ac": patch("", 'CFLAGS="$CFLAGS -fno-spin"')},
        "adds `-fno-spin` to `configure.ac`",
    ),
    "dropped option": (
        Cause(category="config", line="pack: error: unrecognized arguments: --level"),
        {"pack/main.py": patch('parser.add_argument("--level")', "")},
        "removes `--level` from `pack/main.py`",
    ),
    "variable": (
        Cause(category="config", line="deploy.sh: line 3: DEPLOY_KEY: unbound variable"),
        {".github/workflows/ci.yml": patch("  DEPLOY_KEY: x", "  # DEPLOY_KEY: x")},
        "removes `DEPLOY_KEY` from `.github/workflows/ci.yml`",
    ),
    "new message": (
        failing("test_x", "ValueError: a basket may not be empty"),
        {"shop/rules.py": patch("", '    raise ValueError("a basket may not be empty")')},
        "adds `a basket may not be empty` to `shop/rules.py`, and the error quotes it",
    ),
    "new host": (
        Cause(category="infra", line="curl: (6) Could not resolve host: mirror.example.com"),
        {"Makefile": patch("URL = https://old.example.com/z", "URL = https://mirror.example.com/z")},
        "adds `mirror.example.com` to `Makefile`",
    ),
    "missing key": (
        failing("test_mean", "KeyError: 'horizon'"),
        {"app/defaults.py": patch("ALL = {'horizon': 7, 'zone': 1}", "ALL = {'days': 7, 'zone': 1}")},
        "removes the key `horizon` from `app/defaults.py`",
    ),
    "compared strings": (
        failing("greets", "AssertionError: expected 'Howdy' to be 'Welcome'"),
        {"ui/texts.ts": patch("export const hello = 'Welcome';", "export const hello = 'Howdy';")},
        "changes `Welcome` to `Howdy` in `ui/texts.ts`",
    ),
    "compared numbers": (
        failing("TestLookup", "lookup_test.go:9: code = 422, want 400"),
        {"http/codes.go": patch("\treturn 400", "\treturn 422")},
        "changes 400 to 422 in `http/codes.go`, and the test compares the two",
    ),
    "the error's line": (
        build("src/draw.c:10:3: error: expected ';' before '}' token"),
        {"src/draw.c": patch("a;", "a")},
        "writes line 10 of `src/draw.c`, where the error is",
    ),
}
HINTED = {
    "windows path": (
        build("D:\\a\\w\\w\\src\\Shop\\Cart.cs(120,5): error CS1002: ; expected"),
        {"src/Shop/Cart.cs": patch("a;", "a")},
        "changes `src/Shop/Cart.cs`, which the error names",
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
    "go's function": (
        failing("TestTotal"),
        {"cart/sums.go": hunk(" func Total(n int) int {", "-\treturn n", "+\treturn -n", " }")},
        "changes `Total` in `cart/sums.go`, which `TestTotal` tests",
    ),
    "workflow": (
        Cause(category="config", line="error: boom"),
        {".github/workflows/ci.yml": patch("a: 1", "a: 2")},
        "changes the failing workflow, `.github/workflows/ci.yml`",
    ),
}


@pytest.mark.parametrize(
    ("blame", "cause", "change", "reason"),
    [("suspect", *case) for case in EXPLAINED.values()] + [("possibly", *case) for case in HINTED.values()],
    ids=[*EXPLAINED, *HINTED],
)
def test_the_culprit_comes_first_with_its_reason_and_bystanders_get_none(blame, cause, change, reason):
    culprit, *others = rank(cause, BYSTANDER, change, BYSTANDER)
    assert (culprit.sha, culprit.reasons[0], culprit.blame) == ("1", reason, blame)
    listed = [] if cause.category == "infra" else [("0", None, ()), ("2", None, ())]
    assert [(other.sha, other.blame, other.hints) for other in others] == listed


@pytest.mark.parametrize("case", ["c++", "missing key", "scoped package", "compared strings"])
def test_explaining_the_error_beats_touching_the_file_that_it_names(case):
    cause, change, _ = EXPLAINED[case]
    appended = {"src/report.py": hunk(" x = 1", "+y = 2", at=80)}
    assert first(cause.model_copy(update={"file": "src/report.py"}), appended, change, file_line=3) == (
        "1",
        "suspect",
    )


def test_a_line_is_followed_back_through_the_commits_that_moved_it():
    wrote, shifted = {"src/draw.c": hunk("+wrong", at=20)}, {"src/draw.c": hunk(*["+top"] * 10)}
    wrote_another = {"src/draw.c": hunk("+fine", at=29)}
    assert first(build("src/draw.c:30:1: error: stray token"), shifted, wrote, wrote_another) == (
        "1",
        "suspect",
    )


def test_only_the_source_line_that_the_output_points_at_counts():
    excerpt = ["> 1 | const shape = draw(circle);", "    |   ^", "  2 | export const unrelated = 12345;"]
    changes = [{"src/a.ts": hunk(f"+{line[6:]}", at=50)} for line in (excerpt[2], excerpt[0])]
    assert first(failing("draws", file="src/a.ts"), *changes, excerpt=excerpt) == ("1", "suspect")


def test_a_snapshots_diff_is_searched_for_changed_strings():
    excerpt = ["- Snapshot  - 1", "- <h1>Your basket</h1>", "+ <h1>Your bag</h1>"]
    change = {"src/words.ts": patch("title: 'Your basket',", "title: 'Your bag',")}
    assert first(failing("renders", "toMatchSnapshot()"), BYSTANDER, change, excerpt=excerpt) == (
        "1",
        "suspect",
    )


def test_a_warning_near_the_error_is_no_evidence_unless_warnings_fail_the_build():
    excerpt = ["src/old.c:10:1: warning: unused variable 'spare_slot'", "   10 | int spare_slot = 0;"]
    change = {"src/old.c": patch("", "int spare_slot = 0;")}
    assert first(build("error: the link failed"), BYSTANDER, change, excerpt=excerpt)[1] is None
    assert first(build("cc1: warnings being treated as errors"), BYSTANDER, change, excerpt=excerpt)[0] == "1"


def test_the_warnings_that_pytest_sums_up_are_no_evidence():
    excerpt = [
        "===== warnings summary =====",
        "src/old.py:1",
        "  src/old.py:1: DeprecationWarning: soon gone",
    ]
    assert first(failing("test_x"), BYSTANDER, {"src/old.py": hunk("+x = 1")}, excerpt=excerpt)[1] is None


def test_the_stack_of_another_of_the_incidents_tests_is_evidence():
    output, change = (
        ["panic: boom", "\tledger/sums.go:25 +0x1e"],
        {"ledger/sums.go": hunk("+x := y[0]", at=25)},
    )
    assert first(failing("TestA"), BYSTANDER, change, output=output, tests=["TestB"]) == ("1", "possibly")
    assert first(failing("TestA"), BYSTANDER, change, output=output)[1] is None


def test_a_linters_update_comes_before_a_change_elsewhere_in_the_file():
    cause = Cause(category="lint", line="shop/cart.py:230:12: E721 Do not compare types", file="shop/cart.py")
    changes = {"shop/cart.py": patch("a", "b")}, {"requirements.txt": patch("ruff==0.1.0", "ruff==0.2.0")}
    assert first(cause, *changes, reproduce="ruff check shop/cart.py")[0] == "1"


def test_the_go_package_that_fails_is_not_a_dependency():
    change = {"tools/go.mod": patch("\texample.org/acme/rocket v1.9.0", "\texample.org/acme/rocket v1.9.1")}
    assert (
        first(failing("TestA"), BYSTANDER, change, excerpt=["FAIL\texample.org/acme/rocket\t0.03s"])[1]
        is None
    )


def test_a_lock_files_checksum_is_no_package():
    lock = hunk(' name = "rocket"', f'-checksum = "1{"a" * 63}"', f'+checksum = "2{"b" * 63}"')
    assert first(build("error: `checksum` does not fit"), BYSTANDER, {"Cargo.lock": lock})[1] is None


@pytest.mark.parametrize(
    "line", ["Error: Cannot find package 'widgets'", "Error: cannot write the install script"]
)
def test_source_code_can_cause_what_only_looks_like_a_failed_installation(line):
    cause = Cause(category="dependency", line=line)
    changes = (
        {"pyproject.toml": patch("line-length = 90", "line-length = 99")},
        {"shop/a.py": patch("a", "b")},
    )
    assert first(cause, *changes)[1] is None


def test_the_excerpt_gives_clues_but_not_from_what_passed():
    excerpt = ["tests/test_tax.py::test_rate PASSED", '  File "src/shop/price.py", line 3, in total']
    changes = {"src/shop/tax.py": patch("a", "b")}, {"src/shop/price.py": patch("a", "b")}
    hinted, other = rank(failing("test_x"), *changes, excerpt=excerpt)
    assert (hinted.reasons, other.hints) == (("changes `src/shop/price.py`, which the output names",), ())


def test_dropping_a_mere_use_of_the_symbol_accuses_nobody():
    change = {"tools/dump.cc": patch("  return pack_frame(1);", "")}
    assert first(EXPLAINED["c++"][0], BYSTANDER, change) == ("1", "possibly")


def test_one_new_test_does_not_explain_why_many_fail():
    change = {"tests/test_new.py": patch("", "def test_fresh():")}
    tests = [f"test_old_{number}" for number in range(5)]
    assert first(failing("test_fresh"), BYSTANDER, change, tests=tests) == ("1", "possibly")


def test_a_namesake_in_another_project_of_a_monorepo_loses():
    changes = [{f"{project}/src/cart.ts": hunk("+x", at=90)} for project in ("admin", "web")]
    assert first(build("src/cart.ts(3,1): error TS1005"), *changes, directory="web") == ("1", "possibly")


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
    assert rank(Cause(category="infra", line=line), change) == ()
