import pytest

from tests.support.step_output import IMPORT_ERROR, NO_HOST, TRACEBACK, pytest_run
from whyred.category import Category
from whyred.diagnosis.engine import diagnose


@pytest.mark.parametrize(
    "output",
    [
        "",
        "Running the suite\nall done",
        "make: *** [Makefile:9: build] Error 2\nERROR: Build failed",
        "npm ERR! code ELIFECYCLE\nnpm ERR! errno 1\nnpm ERR! cart@1.0.0 test: `jest`\n"
        "npm ERR! Exit status 1",
        "subprocess.CalledProcessError: Command 'make' returned non-zero exit status 2.",
        "tests/test_errors.py::test_failure[Connection refused] PASSED\n✓ throws an error",
        "Checked 12 files: 0 errors, no problems",
        "curl: (7) Failed to connect to example.com port 443\nRetrying in 5 seconds\nsaved\nunpacking",
        "whyred: quarantined test failed: tests/test_cart.py::test_total - Error: no cart",
    ],
)
def test_no_visible_cause_is_unknown(jobs, output):
    diagnosis = jobs.diagnose(output)

    assert (diagnosis.failures, diagnosis.category) == ((), Category.UNKNOWN)


@pytest.mark.parametrize(
    ("command", "output", "category", "says"),
    [
        (
            "./gradlew check",
            "* What went wrong:\nExecution failed for task ':checkFormat'.\n> Cart.java is untidy\n\n"
            "BUILD FAILED in 2s",
            "lint",
            "is untidy",
        ),
        (
            "make verify",
            " M api/cart.go\nGenerated code is not up to date.\nmake: *** [verify] Error 1",
            "lint",
            "not up to date",
        ),
        (
            "./check-labels.sh",
            "Labels: docs\nA pull request needs one of: bug, feature",
            "lint",
            "needs one of",
        ),
        (
            "swiftlint --strict",
            "Cart.swift:3:1: warning: Line is too long\nLinting Tax.swift",
            "lint",
            "too long",
        ),
        (
            "mkdocs build --strict",
            "WARNING -  cart.md links to nothing\nAborted with 1 warnings in strict mode!",
            "build",
            "links to nothing",
        ),
        ("./deploy.sh", "uploading\n##[error]The bucket belongs to another team", "config", "another team"),
        (
            "docker build .",
            "#9 1.20 /bin/sh: 1: cmake: not found\n"
            '#9 ERROR: process "cmake" did not complete successfully: exit code: 127',
            "config",
            "cmake: not found",
        ),
        ("go build ./...", 'cart.go:3:2: Get "https://example.com/tax.zip": 502 Bad Gateway', "infra", "502"),
        (
            "cargo build",
            "error: failed to get `tax` as a dependency\n\nCaused by:\n  Could not resolve host: example.com",
            "infra",
            "resolve host",
        ),
        (
            "make",
            "cart.cc:3:1: fatal error: error writing to cart.s: No space left on device",
            "infra",
            "No space",
        ),
        (
            "python setup.py build",
            "cart.c:3:1: error: unknown type name 'Tax'\nninja: build stopped: subcommand failed.\n"
            "RuntimeError: Error compiling objects",
            "build",
            "unknown type",
        ),
        (
            "dependabot",
            "updater | 2026/01/02 03:04:05 ERROR <job_1> Error processing cart (Timeout)\n"
            "Dependabot encountered '1' error(s)",
            "dependency",
            "Error processing",
        ),
        (
            "mvn verify",
            "[WARNING] /shop/Tax.java:[1,1] Old is deprecated\n"
            "[ERROR] /shop/Cart.java:[3,9] cannot find symbol\n"
            "[ERROR] /shop/Cart.java:[4,9] cannot find symbol\n[INFO] BUILD FAILURE\n"
            "[ERROR] Failed to execute goal compile: Compilation failure",
            "build",
            "[3,9]",
        ),
    ],
)
def test_one_cause_is_reported_once_and_by_its_own_line(jobs, command, output, category, says):
    (failure,) = jobs.diagnose(output, command).failures

    assert failure.category == category
    assert says in failure.line


@pytest.mark.parametrize(
    "other", [pytest_run("test_total", "assert 3 == 4"), f"{NO_HOST}\nmake: *** [deps] Error 128\n"]
)
def test_a_program_that_cannot_start_is_reported_beside_another_failure(jobs, other):
    assert len(jobs.causes(TRACEBACK + other)) == len(jobs.causes(other + TRACEBACK)) == 2


def test_two_missing_packages_are_two_causes(jobs):
    pip = (
        "ERROR: Could not find a version that satisfies the requirement {0}\n"
        "ERROR: No matching distribution found for {0}\n"
    )

    assert len(jobs.causes(pip.format("cart") + pip.format("tax"))) == 2


def test_a_green_log_rules_out_what_it_also_prints(jobs):
    noise = "error: telemetry is unavailable after {} ms"
    output = f"the cart is missing its tax table\n{noise.format(12)}"
    green = jobs.log(jobs.step("./ci/run", noise.format(345), ending=None))

    alone, compared = jobs.diagnose(output), jobs.diagnose(output, baseline=[green])

    assert (alone.failures[0].line, alone.wants_baseline) == (noise.format(12), True)
    assert (compared.failures[0].line, compared.wants_baseline) == (
        "the cart is missing its tax table",
        False,
    )


def test_a_sure_rule_needs_no_green_log(jobs):
    assert not jobs.diagnose(pytest_run("test_total", "assert 3 == 4")).wants_baseline


@pytest.mark.parametrize(
    ("line", "generic", "consequence"),
    [
        ("Segmentation fault (core dumped)", True, False),
        ("Error: timeout", True, False),
        ("##[error]Unable to download artifact(s): Artifact not found for name: wheels", False, True),
        ("Some required jobs failed", True, True),
        (IMPORT_ERROR, False, False),
    ],
)
def test_says_whether_a_line_is_generic_or_a_consequence(jobs, line, generic, consequence):
    (failure,) = jobs.diagnose(line).failures

    assert (failure.generic, failure.consequence) == (generic, consequence)


def test_names_from_a_log_cannot_inject_into_the_command_to_reproduce(jobs):
    (failure,) = jobs.diagnose("FAILED t.py::test[$(rm x); y] - assert 0").failures

    assert failure.reproduce == "pytest 't.py::test[$(rm x); y]'"


def test_every_field_is_redacted_cut_and_free_of_control_characters():
    token = "ghp_" + "a1" * 18
    line = f"FAILED t.py::test[{token}] - \x1b[31mKeyError\x07\u202e: {token} " + "x" * 5000

    diagnosis = diagnose([line.encode()])

    assert token not in repr(diagnosis)
    assert len(diagnosis.failures[0].line) == 1000
    assert diagnosis.failures[0].message.startswith("KeyError: [redacted] x")


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (
            "No such till: north\nUsage: cart [options]\n  --strict  fail on an invalid price",
            "No such till: north",
        ),
        (
            "Cart.hs:3:1: Warning:\n    Unused import of Tax\n\nFailing due to -Werror.",
            "Unused import of Tax",
        ),
        (
            "error: the cart is empty\n+ exit 1\n+ tidy\nrm: cache: Permission denied",
            "error: the cart is empty",
        ),
        ("ImportError while loading conftest 'c.py'.\nE   KeyError: 'tax'", "E   KeyError: 'tax'"),
        (
            "INTERNALERROR>     raise exception\nINTERNALERROR> KeyError: 'tax'\n== no tests ran in 0.1s ==",
            "INTERNALERROR> KeyError: 'tax'",
        ),
        ("Exception: D:\\a.ps1:3\nLine |\n   3 |  throw $why\n     |  ~~~~~\n     | No till", "| No till"),
        (
            "Dependabot encountered '1' error(s)\n+---+\n| Type | Details |\n| all_versions_ignored | {} |\n"
            "##[error]Dependabot encountered an error performing the update",
            "| all_versions_ignored | {} |",
        ),
        (
            "FAIL  a.test.js [ a.test.js ]\nError: Cannot find module 'tax'\n Tests  1 failed\n"
            "##[error]Error: Cannot find module 'tax'",
            "Error: Cannot find module 'tax'",
        ),
        ("KeyError: 'tax'\nFailed to upload the report: Unable to locate credentials", "KeyError: 'tax'"),
        ("FAIL src/cart.test.js\nadds\n  TypeError: no cart\nTests: 1 failed, 2 total", "TypeError: no cart"),
        (
            "[ERROR] Failures:\n[ERROR]   CartTest.total:9 was 3\n[INFO] BUILD FAILURE",
            "[ERROR]   CartTest.total:9 was 3",
        ),
    ],
)
def test_the_cause_beats_what_is_printed_around_it(jobs, output, cause):
    assert jobs.causes(output) == [cause]


def test_a_silent_job_that_compares_other_jobs_results_is_their_consequence(jobs):
    (failure,) = jobs.diagnose("", 'set -e\nif [ "failure" != "success" ]; then exit 1; fi').failures

    assert (failure.line_number, failure.consequence) == (4, True)


def test_the_first_error_of_a_flood_stands_for_all_of_it(jobs):
    flood = "".join(f"part{n}.cc:1:1: error: expected a type\n" for n in range(4000))

    assert jobs.causes(flood) == ["part0.cc:1:1: error: expected a type"]


REFUSED = "Error: connect ECONNREFUSED 127.0.0.1:3000"


@pytest.mark.parametrize(
    ("output", "causes"),
    [
        (f"{REFUSED}\n  ✓ survives an outage\nTests: 9 passed, 9 total", []),
        (
            f"de.json lacks a key\n{REFUSED}\n  ✓ survives an outage\nTests: 9 passed, 9 total\n"
            "error: de.json is untidy",
            ["error: de.json is untidy"],
        ),
        (f"{REFUSED}\nThe server is up\n✗ GET /cart returned 500", ["✗ GET /cart returned 500"]),
        ("    cart_test.go:9: dial tcp: connection refused\n--- PASS: TestOutage (0.00s)", []),
        (
            "WARNING in ./a.js\nModule not found: tax\nERROR in ./b.js\nModule not found: cart",
            ["Module not found: cart"],
        ),
        (
            "pylint....Passed\n- hook id: pylint\na.py:1:0: E0401: No tax\nindex....Failed",
            ["index....Failed"],
        ),
        (f"{REFUSED}\nwaiting\n##[error]The operation was canceled.", ["The operation was canceled."]),
    ],
)
def test_errors_that_the_step_survived_are_not_its_cause(jobs, output, causes):
    assert jobs.causes(output) == causes


def test_a_message_that_names_its_package_further_down_is_told_apart_by_it(jobs):
    output = "npm error ERESOLVE unable to resolve dependency tree\nnpm error Found: {}@1.0.0"

    cart, tax = (jobs.diagnose(output.format(name)).failures[0] for name in ("cart", "tax"))

    assert cart.signature != tax.signature


def test_an_audit_is_one_cause_for_each_advisory(jobs):
    first, again, second = (
        jobs.diagnose(f"Found {count} known vulnerabilities\ncart 1.0 {advisory}").failures[0].signature
        for count, advisory in ((1, "CVE-2026-0001"), (2, "CVE-2026-0001"), (1, "CVE-2026-0002"))
    )

    assert first == again != second


def test_a_rust_doctest_keeps_its_signature_when_it_moves(jobs):
    before, after = (
        jobs.diagnose(f"test src/lib.rs - total (line {line}) ... FAILED").failures[0] for line in (2, 9)
    )

    assert before.signature == after.signature


def test_a_network_error_beats_gits_complaint_about_it(jobs):
    timeout = "ssh: connect to host example.com port 22: Connection timed out"

    assert jobs.causes(f"{timeout}\nfatal: Could not read from remote repository.") == [timeout]


def test_an_outage_is_one_cause_for_each_host(jobs):
    cart, tax, elsewhere = (
        jobs.diagnose(f"npm error 503 Service Unavailable - GET https://{address}").failures[0].signature
        for address in ("a.example.com/cart", "a.example.com/tax", "b.example.com/cart")
    )

    assert cart == tax != elsewhere
