import pytest

from whyred.category import Category
from whyred.diagnosis.custom import compile_user_rules

COMPILER_ERROR = "cart.c:3:9: error: expected ';' before 'return'"
DIFF = "diff --git a/go.sum b/go.sum\n--- a/go.sum\n+++ b/go.sum\n@@ -1 +1 @@\n-old\n+new\n"


def make_failed(target):
    return f"make: *** [Makefile:9: {target}] Error 1\n"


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
    "output", ["telemetry is off", "telemetry.json", "Found 1 odd thing:\n  telemetry off"]
)
def test_an_ignored_line_is_no_quiet_checks_finding(jobs, output):
    causes = jobs.causes(output, "./lint", rules=compile_user_rules([], ["telemetry"]))

    assert [cause for cause in causes if "telemetry" in cause] == []
