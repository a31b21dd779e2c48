import pytest

from whyred.category import Category
from whyred.diagnosis.custom import compile_user_rules

COMPILER_ERROR = "cart.c:3:9: error: expected ';' before 'return'"
DIFF = "diff --git a/go.sum b/go.sum\n--- a/go.sum\n+++ b/go.sum\n@@ -1 +1 @@\n-old\n+new\n"


def make_failed(target):
    return f"make: *** [Makefile:9: {target}] Error 1\n"


@pytest.mark.parametrize(
    ("command", "output", "cause"),
    [
        (
            "./check-modes",
            "These files have a mode that no script needs, but are kept:\ncart.c",
            "These files",
        ),
        ("./ci/run", "Scanning\nsetup.cfg: ABC002 'tax' is listed twice\nFound 1 item.", "setup.cfg: ABC002"),
        ("./ci/run", "Only in docs: cart.md", "Only in docs"),
        ("diff want got", "3c3\n< total\n---\n> sum", "3c3"),
        ("./lint", "a.md\n3:1-3:9 warning Odd heading\n\n⚠ 1 warning", "3:1-3:9 warning"),
        ("./lint", "##[warning]Cart has two owners\nfinished in 3 s", "Cart has two owners"),
        ("./verify", "Reading the manifest\nshop ships tax twice\nFinished", "shop ships tax twice"),
        (
            "./verify",
            "shop ships tax twice\n\nIf the tool is mistaken about this you may list the name under\n"
            "ignored in tools",
            "shop ships tax twice",
        ),
        ("./check", "INFO:root:start\nWARNING:root:a.py has no owner\nINFO:root:done", "WARNING:root:a.py"),
        ("just lint", "error: unused import: `tax`\n --> src/cart.rs:1:5", "error: unused import"),
        ("git diff --quiet || { echo 'Run make docs first'; exit 1; }", "Run make docs first", "Run make"),
        ("./api --warnings-as-errors", "[warning] Tax has no page\n[warning] 0 errors", "[warning] Tax"),
        ("nix flake check", "error: builder failed with exit code 1;\n       >  M a.nix", ">  M a.nix"),
        ("./lint", "ERROR: Found errors in settings", "ERROR: Found errors"),
        ("./verify", "Schema errors were encountered.\n  cart.json: 3 is no string", "cart.json: 3"),
    ],
)
def test_a_check_that_fails_in_its_own_words_is_lint(jobs, command, output, cause):
    first = jobs.diagnose(output, command).failures[0]

    assert (first.line[: len(cause)], first.category) == (cause, Category.LINT)


@pytest.mark.parametrize(
    "output",
    ["Checking 12 files\nFinished", "tool v1.2.3 on linux\ndone", "##[warning]The cache was not saved\ndone"],
)
def test_a_check_that_shows_no_finding_stays_unknown(jobs, output):
    assert jobs.causes(output, "./lint") == []


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (
            "[ERROR] Banned call in shop.Cart\n[INFO] BUILD FAILURE\n"
            "[ERROR] Failed to execute goal shop:bans:1.0:run (default) on project cart: it failed, see log.",
            "[ERROR] Banned call in shop.Cart",
        ),
        (
            "curl: (7) Failed to connect to localhost port 80\nup\n✗ /cart gave 500",
            "✗ /cart gave 500",
        ),
        (
            "curl: (7) Failed to connect to localhost port 80",
            "curl: (7) Failed to connect to localhost port 80",
        ),
        (
            "curl: (6) Could not resolve host: example.com\n"
            + "unpacking\n" * 8
            + "cat: a.zip: No such file or directory",
            "curl: (6) Could not resolve host: example.com",
        ),
        ("No such till\nSynopsis:\n  cart [options]\n  -k  Do not stop on errors", "No such till"),
        ("fatal: no tag exactly matches 'abc'\nbuilding\nTax is not allowed", "Tax is not allowed"),
        (
            "FAIL: wanted 3 tills\nDumping logs\n" + "tick\n" * 200 + "03:04:05 ERROR Cannot renew a lease",
            "FAIL: wanted 3 tills",
        ),
        (
            "* What went wrong:\nExecution failed for task ':health'.\n> /shop/build.gradle\n  Remove tax",
            "Remove tax",
        ),
        ("[err]: adds an item\n[ok]: an empty cart is an error", "[err]: adds an item"),
        ('W0102 03:04:05.6 7 a.go:1] cannot read "x"\nTax is not allowed', "Tax is not allowed"),
        ("No tests found, exiting with code 1\nIn /shop", "No tests found, exiting with code 1"),
    ],
)
def test_the_complaint_beats_summaries_and_chatter(jobs, output, cause):
    assert jobs.causes(output)[0] == cause


def test_the_first_warning_stands_for_those_after_it_despite_progress_lines(jobs):
    output = "a.swift:1:1: warning: Too long\n" + "Linting\n" * 20 + "b.swift:1:1: warning: Too wide"

    assert jobs.causes(output, "./lint") == ["a.swift:1:1: warning: Too long"]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ('echo "the unit job: failure"; exit 1', "the unit job: failure"),
        ("""jq -e all <<< '{"unit": {"result": "failure"}}'""", "false"),
    ],
)
def test_a_job_that_only_repeats_other_jobs_results_is_their_consequence(jobs, command, output):
    assert [failure.consequence for failure in jobs.diagnose(output, command).failures] == [True]


def test_the_shells_test_command_does_not_make_a_failure_a_tests(jobs):
    assert (
        jobs.diagnose("a.h:4: warning: no such parameter", "doxygen; test ! -s log").category
        is Category.BUILD
    )


@pytest.mark.parametrize(
    ("check", "cause"),
    [(DIFF, "diff --git a/go.sum b/go.sum"), ("gofmt -l .\ncart/cart.go\ncart/tax.go\n", "cart/cart.go")],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_bare_diff_or_list_is_reported_beside_another_tools_failure(jobs, check, cause, order):
    parts = [check + make_failed("tidy"), f"{COMPILER_ERROR}\n{make_failed('build')}"]

    assert jobs.causes("".join(parts[::order]), "make -k") == [COMPILER_ERROR, cause]


@pytest.mark.parametrize(
    "output",
    [
        f"{COMPILER_ERROR}\n{make_failed('build')}ls out\nout/build.log\n",
        f"tidy..........Failed\n- hook id: tidy\npre-commit hook(s) made changes.\n{DIFF}",
        f"--- FAIL: TestCart (0.00s)\n    cart_test.go:9: the golden file differs\n"
        f"{make_failed('test')}{DIFF}",
    ],
)
def test_a_diff_or_list_that_only_illustrates_a_failure_is_not_another(jobs, output):
    assert len(jobs.causes(output)) == 1


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (
            "ERRORS (1)\n  • tax has two defaults\n\nWARNINGS (1)\n  • rate is unused",
            "• tax has two defaults",
        ),
        ("Found 1 odd import:\n\n  a.ts -> db.ts\n\nViews must not import the database.", "a.ts -> db.ts"),
        ("docs/cart.md:\n\tTrailing space\n\n1 errors found", "Trailing space"),
        (
            "##[error]a.json: the id is taken\n##[error]The check failed with 1 error",
            "a.json: the id is taken",
        ),
        ("a.json:3: the id is taken\n##[error]Validation failed", "a.json:3: the id is taken"),
        ("Missing Error Message: none\n##[error]The notes were not updated", "The notes were not updated"),
        ("##[error]✅ A fix was pushed", "✅ A fix was pushed"),
        ("Checking for uncommitted changes...\nNo uncommitted changes.\ntax is wrong", "tax is wrong"),
        (
            "error: no prebuilt till\nadded 9 packages in 3s\n1 high severity vulnerability\ncart.js",
            "cart.js",
        ),
        ("src/.tillrc\nRun make fmt to fix them", "src/.tillrc"),
        (
            "a.cc:3:1: warning: tax is unset [init]\n" + "Suppressed 9 notes\n" * 150,
            "a.cc:3:1: warning: tax is",
        ),
        (
            "##[group]⚠️ Linted, not blocking\na.md:3 MD013/line-length Too long\n##[endgroup]\n"
            "##[group]❌ Linted\na.py:1:1: F821 Undefined name `tax`\n##[endgroup]",
            "a.py:1:1: F821",
        ),
    ],
)
def test_a_checks_finding_beats_its_headings_totals_and_advice(jobs, output, cause):
    (found,) = jobs.causes(output, "./lint")

    assert found.startswith(cause)


@pytest.mark.parametrize(
    "output", ["telemetry is off", "telemetry.json", "Found 1 odd thing:\n  telemetry off"]
)
def test_an_ignored_line_is_no_quiet_checks_finding(jobs, output):
    causes = jobs.causes(output, "./lint", rules=compile_user_rules([], ["telemetry"]))

    assert [cause for cause in causes if "telemetry" in cause] == []
