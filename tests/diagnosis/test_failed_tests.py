import pytest

from tests.support.step_output import IMPORT_ERROR, NO_HOST, TRACEBACK, pytest_run
from whyred.diagnosis.engine import diagnose, recovered_tests
from whyred.diagnosis.passes import passed_test


@pytest.mark.parametrize(
    ("output", "test", "message"),
    [
        (
            "[ERROR] Tests run: 1, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 1 s <<< FAILURE! -- "
            "in shop.CartTest\n[ERROR] shop.CartTest.total -- Time elapsed: 1 s <<< FAILURE!\n"
            "java.lang.AssertionError: 3\n\tat shop.CartTest.total(CartTest.java:9)",
            "shop.CartTest.total",
            "java.lang.AssertionError: 3",
        ),
        (
            "total(shop.CartTest)  Time elapsed: 0.1 sec  <<< ERROR!\njava.io.IOException: gone",
            "shop.CartTest.total",
            "java.io.IOException: gone",
        ),
        (
            "shop.CartTest > total() FAILED\n    java.io.IOException: gone\n\n2 tests completed, 1 failed",
            "shop.CartTest.total",
            "java.io.IOException: gone",
        ),
        (
            "    [junit] Testsuite: shop.CartTest\n    [junit] Testcase: total took 0.1 sec\n"
            "    [junit] \tFAILED\n    [junit] expected 4",
            "shop.CartTest.total",
            "expected 4",
        ),
        (
            "  JUnit Jupiter:CartTest:total()\n    MethodSource [className = 'shop.CartTest']\n"
            "    => java.io.IOException: gone",
            "CartTest.total",
            "java.io.IOException: gone",
        ),
        (
            "  Failed Shop.CartTests.Total [3 ms]\n  Error Message:\n   Assert.Equal() Failure",
            "Shop.CartTests.Total",
            "Assert.Equal() Failure",
        ),
        (
            "  1) test total (Shop.CartTest)\n     test/cart_test.exs:9\n     Assertion with == failed",
            "test total (Shop.CartTest)",
            "Assertion with == failed",
        ),
        (
            "  1) [chromium] › e2e/cart.spec.ts:8:5 › total ────\n\n    Error: not visible",
            "e2e/cart.spec.ts › total",
            "Error: not visible",
        ),
        ("2/9 Test #2: cart .....***Failed    0.01 sec\n\t  2 - cart (Failed)", "cart", ""),
        (
            "  [FAILED] Expected 3 to be 4\nSummarizing 1 Failure:\n  [FAIL] Cart [It] adds\n"
            "--- FAIL: TestSuite (1.00s)",
            "Cart [It] adds",
            "[FAILED] Expected 3 to be 4",
        ),
        (
            "--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: \n        \tError Trace:\tcart_test.go:9\n"
            "        \tError:      \tShould be true",
            "TestTotal",
            "Should be true",
        ),
        (
            "========DIFF========\n001+ 3\n001- 4\n========DONE========\nFAIL total [tests/cart.phpt]",
            "total",
            "001+ 3",
        ),
        (
            "  ✗ testTotal, XCTAssertTrue failed\n\n  testTotal, XCTAssertTrue failed\n"
            "  /shop/CartTests.swift:9",
            "testTotal",
            "XCTAssertTrue failed",
        ),
    ],
    ids=[
        "surefire",
        "surefire-2",
        "gradle",
        "ant",
        "junit-console",
        "dotnet",
        "exunit",
        "playwright",
        "ctest",
        "ginkgo",
        "testify",
        "phpt",
        "xcpretty",
    ],
)
def test_a_failed_test_is_one_failure_with_its_error(jobs, output, test, message):
    assert [(one.test, one.message) for one in jobs.diagnose(output).failures] == [(test, message)]


def test_a_childs_error_beats_its_exit_code_under_unittest(jobs):
    output = (
        "test_total (__main__.CartTest) ... ERROR:root:Caught exception:\n"
        'Traceback (most recent call last):\n  File "cart.py", line 3, in total\nKeyError: 7\nERROR\n'
        "======\nERROR: test_total (__main__.CartTest)\n------\nTraceback (most recent call last):\n"
        '  File "workers.py", line 9, in join\nRuntimeError: Process 1 exited with error code 10\n\n'
        "FAILED (errors=1)"
    )

    assert [(one.test, one.message) for one in jobs.diagnose(output).failures] == [
        ("test_total (__main__.CartTest)", "KeyError: 7")
    ]


def test_a_childs_error_beats_its_exit_code_under_pytest(jobs):
    run = pytest_run("test_total", "RuntimeError: worker exited with code 1")
    output = run.replace("FAILED tests", f"--- Captured stderr call ---\n{TRACEBACK}FAILED tests")

    assert [one.message for one in jobs.diagnose(output).failures] == [IMPORT_ERROR]


def test_errors_that_tests_print_are_not_causes(jobs):
    output = pytest_run("test_total", "assert 3 == 4").replace(
        "=== FAILURES", f"{NO_HOST}\na.c:1:1: error: no\n=== FAILURES"
    )

    assert jobs.causes(output) == ["E       assert 3 == 4"]


def test_two_sessions_are_both_reported(jobs):
    diagnosis = jobs.diagnose(
        pytest_run("test_total", "assert 3 == 4") + pytest_run("test_tax", "KeyError: 7")
    )

    assert [one.message for one in diagnosis.failures] == ["assert 3 == 4", "KeyError: 7"]


def test_a_test_that_passes_when_retried_is_recovered(jobs):
    output = pytest_run("test_total", "assert 3 == 4") + "Retrying\ntests/test_cart.py::test_total PASSED\n"
    green = jobs.log(jobs.step("pytest", output, ending=None), jobs.step("./optional", "error: no"))

    assert jobs.diagnose(output).tests == ()
    assert [(one.test, one.message) for one in recovered_tests([green])] == [
        ("tests/test_cart.py::test_total", "assert 3 == 4")
    ]


def test_a_pass_in_another_environment_is_no_recovery(jobs):
    output = (
        pytest_run("test_total", "assert 3 == 4") + "py313: pytest\ntests/test_cart.py::test_total PASSED\n"
    )

    assert jobs.diagnose(output).tests == ("tests/test_cart.py::test_total",)


@pytest.mark.parametrize(
    "output",
    [
        "  1) [chromium] › a.spec.ts:8:5 › total ──\n\n    Error: not visible\n  1 flaky\n"
        "    [chromium] › a.spec.ts:8:5 › total ──",
        "[ERROR] shop.CartTest.total -- Time elapsed: 1 s <<< FAILURE!\nboom\n[WARNING] Flakes: \n"
        "[WARNING] shop.CartTest.total",
    ],
)
def test_a_test_that_its_runner_calls_flaky_is_recovered(jobs, output):
    diagnosis = jobs.diagnose(output)

    assert (diagnosis.tests, len(diagnosis.recovered)) == ((), 1)


def test_a_thousand_failed_tests_are_all_named_and_the_first_described(jobs):
    diagnosis = jobs.diagnose("\n".join(f"FAILED t.py::test_{n} - assert 0" for n in range(1000)))

    assert (len(diagnosis.tests), len(diagnosis.failures), diagnosis.truncated) == (1000, 100, True)


def test_a_log_that_ends_before_a_tests_error_reports_its_name():
    (failure,) = diagnose([b"=====\nFAIL: test_total (shop.CartTest)\n-----\n"]).failures

    assert failure.line == "FAIL: test_total (shop.CartTest)"


@pytest.mark.parametrize(
    ("output", "failed"),
    [
        (
            pytest_run("test_tax", "OSError")
            + "Attempt 1 failed. Reason: exit\n"
            + pytest_run("test_total", "assert 0"),
            "tests/test_cart.py::test_total",
        ),
        (
            "=== FAIL: cart TestTax (0s)\n=== FAIL: cart TestTotal (0s)\n"
            "=== FAIL: cart TestTotal (re-run 1) (0s)",
            "TestTotal",
        ),
    ],
)
def test_only_the_last_attempts_failures_count(jobs, output, failed):
    diagnosis = jobs.diagnose(output)

    assert (diagnosis.tests, len(diagnosis.recovered)) == ((failed,), 1)


@pytest.mark.parametrize(
    "output",
    [
        "ok 1 - sums\n# {error}\n#     at require (node:internal/modules/helpers:182:18)\n"
        "# Node.js v20.20.2\n# Subtest: {file}\nnot ok 2 - {file}\n  ---\n  exitCode: 1\n"
        "  error: 'test failed'\n  ...\n1..2",
        "✔ sums (2.1ms)\n{error}\n    at require (node:internal/modules/helpers:182:18)\n\nNode.js v20.20.2\n"
        "✖ {file} (49.9ms)\n  'test failed'\n\nℹ fail 1\n\n✖ failing tests:\n\n"
        "test at test/id.test.js:1:1\n✖ {file} (49.9ms)\n  'test failed'",
    ],
    ids=["tap", "spec"],
)
def test_a_file_that_node_cannot_load_shows_its_error_and_its_path_in_the_repository(jobs, output):
    error = "Error [ERR_PACKAGE_PATH_NOT_EXPORTED]: Package subpath './v4' is not defined"
    file = "/home/runner/work/shop/shop/test/id.test.js"

    (failure,) = jobs.diagnose(output.format(error=error, file=file)).failures

    assert (failure.test, failure.message) == ("test/id.test.js", error)
    assert failure.line.endswith(error)
    assert passed_test(f"ok 2 - {file}") == failure.test
