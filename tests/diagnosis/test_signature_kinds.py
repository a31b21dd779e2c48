"""Pairs of logs that are one cause, and pairs that are two."""

import pytest

from whyred.diagnosis.engine import diagnose
from whyred.diagnosis.passes import passed_tests

RUNNER = "/home/runner/work/tram/tram/"
GCC = "{}:12:3: error: too few arguments to function 'brake'\nmake: *** [all] Error 1"
TSC = "{}(4,7): error TS2322: Type 'string' is not assignable to type 'Fare'."
PYTEST = "=== FAILURES ===\n___ test_fare ___\n\n{}\n\nt.py:9: AssertionError\nFAILED t.py::test_fare"
UNITTEST = (
    "======\nFAIL: test_fare (t.Fares)\n------\nTraceback (most recent call last):\n"
    '  File "t.py", line 9, in test_fare\n    {}\nAssertionError: {}\n\nFAILED (failures=1)'
)
JEST = "FAIL {}\n  ● fare\n\n    expect(received).toEqual(expected) // deep equality\n\n{}\n\nTests: 1 failed"
VITEST = " FAIL  a.test.ts > fare\nAssertionError: expected {} to be 5\n ❯ a.test.ts:4:9\n  4|   {}\n   |   ^"
SUREFIRE = "fare(tram.FareTest)  Time elapsed: 0 s  <<< FAILURE!\njava.lang.AssertionError: {}"
CARGO = (
    "---- fare stdout ----\nthread 'fare' panicked at {}:3:9:\nassertion `left == right` failed\n  left: {}"
)
RSPEC = (
    "Failures:\n\n  1) Fare\n     Failure/Error: {}\n\n"
    "       expected: 5\n            got: 3\n\n1 example, 1 failure"
)
GO = "--- FAIL: TestNew (0.00s)\n    new_test.go:3: {}\nFAIL\nFAIL\t{}\t0.1s"
TESTIFY = GO.format("\n        \tError:      \tNot equal: \n        \t            \texpected: {}", "tram")
PRETTIER = (
    "Checking formatting...\n[warn] {}\n[warn] Code style issues found in the above file. Run Prettier."
)
HOOK = (
    "gofmt.....Failed\n- hook id: gofmt\n- files were modified by this hook\n"
    "diff --git a/{0} b/{0}\n--- a/{0}"
)
NPM_AUDIT = (
    "# npm audit report\n\nleft  <2\nSeverity: high\nOverflow - https://example.com/{}\n\n"
    "1 high severity vulnerability"
)
PIP_AUDIT = (
    "Found 2 known vulnerabilities in 1 package\nName Version ID\n---- ------- --\nfare 1.0 {}\nfare 1.0 {}"
)
RUSTC = (
    "error[E0308]: mismatched types\n --> src/fare.rs:3:9\n"
    "  |\n3 |     {}\n  |     ^^^^ expected `{}`, found `()`"
)


def first_failure(log):
    return diagnose([f"{log}\n".encode()]).failures[0]


ONE_CAUSE = {
    "container": (GCC.format(RUNNER + "src/io/door.c"), GCC.format("/usr/src/app/src/io/door.c")),
    "checkout-in-tmp": (GCC.format(RUNNER + "door.c"), GCC.format("/tmp/build-41/door.c")),
    "usual-name": (GCC.format(RUNNER + "main.c"), GCC.format("/tram/main.c")),
    "home": (GCC.format("src/main.c"), GCC.format("/home/ann/tram/src/main.c")),
    "working-directory": (GCC.format("door.c"), GCC.format("../../src/io/door.c")),
    "workspace-package": (TSC.format("src/fare.ts"), TSC.format("packages/web/src/fare.ts")),
    "path-in-a-message": tuple(
        f"FileNotFoundError: no such file: '{root}conf/a.toml'" for root in (RUNNER, "/app/")
    ),
    "caused-by": (
        "java.lang.IllegalStateException: no rails",
        "Caused by: java.lang.IllegalStateException: no rails",
    ),
    "seed": tuple(GO.format(f"derailed (seed={seed})", "tram") for seed in ("k3J9xQp2", "Zr81mmTa")),
    "generated-id": tuple(GO.format(f"no ticket {one}", "tram") for one in ("x7Kq2m9Rb4Zt", "9fQ3wL1c8NvY")),
    "pod": tuple(GO.format(f"no pod api-{one}", "tram") for one in ("7d9f8b6c5-x2k4p", "5c6bd7f49-qw8zn")),
    "received-number": tuple(
        PYTEST.format(f">       assert fare(6) == 5\nE       assert {n} == 5") for n in (3, 4)
    ),
    "received-in-java": tuple(SUREFIRE.format(f"expected:<5> but was:<{n}>") for n in (3, 4)),
    "moved-assertion": tuple(VITEST.format(3, "expect(fare).toBe(5)").replace("4", n) for n in ("4", "8")),
    "order-of-advisories": (
        PIP_AUDIT.format("PYSEC-2026-1", "PYSEC-2026-2"),
        PIP_AUDIT.format("PYSEC-2026-2", "PYSEC-2026-1"),
    ),
}
TWO_CAUSES = {
    "pytest": tuple(
        PYTEST.format(f">       assert {one} == 5\nE       assert 3 == 5") for one in ("fare", "tax")
    ),
    "pytest-short": tuple(
        PYTEST.format(f"t.py:9: in test_fare\n    assert {one}\nE   assert False") for one in "ab"
    ),
    "unittest": tuple(UNITTEST.format(f"self.assertTrue({one})", "False is not true") for one in "ab"),
    "jest-diff": tuple(
        JEST.format("a.test.js", f"    - Expected  - 1\n    + Received  + 1\n\n    -   {one}: 1,")
        for one in "ab"
    ),
    "vitest": tuple(VITEST.format(3, f"expect({one}).toBe(5)") for one in ("fare", "tax")),
    "junit": (SUREFIRE.format("expected:<5> but was:<3>"), SUREFIRE.format("expected:<200> but was:<500>")),
    "cargo": tuple(CARGO.format("src/lib.rs", one) for one in ('"open"', '"shut"')),
    "rspec": tuple(RSPEC.format(f"expect({one}).to eq(5)") for one in ("fare", "tax")),
    "testify": (TESTIFY.format('"open"'), TESTIFY.format('"shut"')),
    "go-packages": tuple(GO.format("no roof", f"github.com/acme/tram/{one}/api") for one in ("v1", "v2")),
    "jest-files": tuple(JEST.format(f"{one}/a.test.js", "") for one in ("web", "api")),
    "crates": tuple(CARGO.format(f"crates/{one}/src/lib.rs", 3) for one in ("web", "api")),
    "prettier": (PRETTIER.format("web/app.ts"), PRETTIER.format("api/app.ts")),
    "hook": (HOOK.format("door.go"), HOOK.format("bell.go")),
    "npm-audit": (NPM_AUDIT.format("GHSA-2222-3333-4444"), NPM_AUDIT.format("GHSA-2222-3333-5555")),
    "one-more-advisory": (
        PIP_AUDIT.format("PYSEC-2026-1", "PYSEC-2026-2"),
        PIP_AUDIT.format("PYSEC-2026-1", "PYSEC-2026-3"),
    ),
    "usual-name-in-two-packages": tuple(TSC.format(f"{one}/src/index.ts") for one in ("web", "api")),
    "rustc": (RUSTC.format("fare", "u8"), RUSTC.format("name", "String")),
}


@pytest.mark.parametrize("kind", ONE_CAUSE)
def test_one_cause_has_one_signature(kind):
    assert len({first_failure(log).signature for log in ONE_CAUSE[kind]}) == 1


@pytest.mark.parametrize("kind", TWO_CAUSES)
def test_two_causes_have_two_signatures(kind):
    assert len({first_failure(log).signature for log in TWO_CAUSES[kind]}) == 2


def test_a_program_that_only_saw_another_fail_is_generic():
    error = "subprocess.CalledProcessError: Command '['make']' returned non-zero exit status 2."
    log = f'Traceback (most recent call last):\n  File "ci.py", line 3, in <module>\n    run()\n{error}'

    assert all(failure.generic for failure in diagnose([log.encode()]).failures)
    assert not first_failure(GCC.format("door.c")).generic


@pytest.mark.parametrize(
    ("log", "message"),
    [
        (RSPEC.replace("expected: 5", "KeyError:").replace("got: 3", "no zone"), "KeyError: no zone"),
        (TESTIFY.format(5), "Not equal: expected: 5"),
        (
            "(pass) a [1.0ms]\n3 | f()\n    ^\nTypeError: no zone\n(fail) fare [0.2ms]\nerror: later",
            "TypeError: no zone",
        ),
        ("1 failing (3.2s)\n\n1) Door opens\nno handle found\nExpected:\n  at a.js:1:1", "no handle found"),
        ("▶ fare\n  ✖ pays (1.1ms)\n    Error: no zone\n✖ fare (2.0ms)\nℹ fail 1", "Error: no zone"),
    ],
    ids=["rspec", "testify", "bun", "webdriverio", "node"],
)
def test_a_tests_message_is_its_own_error_and_says_something(log, message):
    (failure,) = diagnose([f"{log}\n".encode()]).failures

    assert failure.message == message
    assert message.endswith(failure.line)


@pytest.mark.parametrize(
    ("red", "green", "not_run"),
    [
        (
            GO.format("no", "ex.org/m/barn"),
            "ok  \tex.org/m/barn\t(cached)",
            "ok  \tex.org/m/barn\t0.1s [no tests to run]",
        ),
        (JEST.format("a.test.js", ""), "PASS a.test.js (5.1 s)", "PASS b.test.js"),
        (VITEST.format(3, ""), " ✓ a.test.ts (2 tests) 4ms", " ✓ a.test.ts (2 tests | 1 skipped) 4ms"),
        (
            SUREFIRE.format("no"),
            "Tests run: 2, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 0 s -- in tram.FareTest",
            "Tests run: 2, Failures: 0, Errors: 0, Skipped: 1, Time elapsed: 0 s -- in tram.FareTest",
        ),
    ],
    ids=["go", "jest", "vitest", "surefire"],
)
def test_a_failed_tests_suite_is_seen_to_pass_only_when_it_ran_whole(red, green, not_run):
    suite = first_failure(red).suite

    assert suite in passed_tests([green.encode()], with_suites=True)
    assert suite not in passed_tests([not_run.encode()], with_suites=True)
