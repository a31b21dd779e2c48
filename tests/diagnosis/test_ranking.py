import json

import pytest

from whyred.diagnosis.engine import diagnose
from whyred.diagnosis.ranking.features import Feature
from whyred.diagnosis.ranking.model import MODEL_FILE, fitted_model
from whyred.diagnosis.result import Annotation

TIMED_OUT = "##[error]The action 'Test' has timed out after 10 minutes."
CANCELLED = "##[error]The operation was canceled."


def test_the_model_was_fitted_with_exactly_the_present_features():
    assert set(json.loads(MODEL_FILE.read_text())["weights"]) == {feature.name for feature in Feature}


def test_every_weight_has_the_sign_that_its_words_promise():
    weights = fitted_model().weights

    assert [feature for feature in Feature if weights[feature] * feature.expected <= 0] == []


def test_a_score_is_the_sum_of_the_reasons_that_are_shown(jobs):
    considered = []
    jobs.diagnose("error: the tax table is missing\nthe till is broken too", considered=considered)

    assert len(considered) == 2
    assert [sum(one.reasons.values()) for one in considered] == pytest.approx(
        [one.score for one in considered], abs=0.5
    )


def test_confidence_falls_from_a_tools_finding_to_a_guess_among_rivals(jobs):
    outputs = (
        "cart.c:3:9: error: unknown type name 'Tax'",
        "the cart is missing its tax table",
        "the cart is missing its tax table\n\n\n\nthe till is missing its drawer",
    )

    finding, alone, rivalled = (jobs.diagnose(output).failures[0].confidence for output in outputs)

    assert 1 >= finding > alone > rivalled >= round(fitted_model().least_confidence, 2)


def test_a_line_below_the_least_confidence_is_considered_but_not_reported(jobs):
    considered = []

    diagnosis = jobs.diagnose("Could not delete the cache, ignoring", considered=considered)

    assert diagnosis.category == "unknown"
    assert [one.rejected for one in considered] == ["too doubtful to be called the cause"]


@pytest.mark.parametrize(
    "line",
    [
        "OOMKilled",
        "connect: no route to host",
        "Error: DEPLOY_TOKEN is not set",
        "./cart: Segmentation fault",
    ],
)
@pytest.mark.parametrize("distance", [5, 15, 2000])
def test_a_known_error_is_found_however_much_follows_it(jobs, line, distance):
    assert jobs.causes(f"{line}\n" + "removing a scratch file\n" * distance) == [line]


def test_a_task_runners_last_word_is_generic_where_nothing_better_is_shown(jobs):
    (failure,) = jobs.diagnose("##[error]ScriptError: The script 'pack' failed to execute.").failures

    assert failure.generic


@pytest.mark.parametrize(
    ("output", "running"),
    [
        ("t.py::test_add PASSED [ 50%]\nt.py::test_total ", "t.py::test_total"),
        ("=== RUN   TestTotal\n=== RUN   TestAdd\n--- PASS: TestAdd (0.00s)", "TestTotal"),
        ("test cart::total has been running for over 60 seconds\ntest cart::add ... ok", "cart::total"),
        ("[ RUN      ] Cart.Add\n[       OK ] Cart.Add (0 ms)\n[ RUN      ] Cart.Total", "Cart.Total"),
        ("[INFO] Running shop.CartTest\nwaiting for the till", "shop.CartTest"),
        ("test_add (cart.CartTest) ... ok\ntest_total (cart.CartTest) ... ", "test_total (cart.CartTest)"),
    ],
)
def test_a_step_that_timed_out_names_the_test_that_was_running(jobs, output, running):
    diagnosis = diagnose([jobs.log(jobs.step("make test", output, ending=TIMED_OUT))])

    assert (diagnosis.category, diagnosis.tests) == ("timeout", (running,))
    assert diagnosis.failures[0].message.endswith(f"10 minutes, while running {running}")


def test_a_job_that_timed_out_names_the_file_where_no_test_is_named(jobs):
    log = jobs.log(
        jobs.step("pytest", "tests/test_add.py .... [ 40%]\ntests/test_cart.py ..", ending=CANCELLED)
    )
    verdict = Annotation("failure", "The job has exceeded the maximum execution time of 15m0s")

    diagnosis = diagnose([log], annotations=[verdict])

    (failure,) = diagnosis.failures
    assert (failure.category, failure.file, diagnosis.tests) == ("timeout", "tests/test_cart.py", ())


def test_a_test_that_was_cancelled_has_not_failed(jobs):
    diagnosis = diagnose([jobs.log(jobs.step("pytest", "t.py::test_total ", ending=CANCELLED))])

    assert (diagnosis.category, diagnosis.tests) == ("cancelled", ())
    assert diagnosis.failures[0].running == "t.py::test_total"


def test_a_timeout_after_the_tests_ended_names_none(jobs):
    output = "=== RUN   TestAdd\n--- PASS: TestAdd (0.00s)\nuploading the results"

    assert diagnose([jobs.log(jobs.step("make test", output, ending=TIMED_OUT))]).tests == ()


def test_go_names_the_innermost_tests_that_hung(jobs):
    output = (
        "panic: test timed out after 1m0s\n\trunning tests:\n\t\tTestCart (1m0s)\n\t\tTestCart/total (59s)\n"
    )

    assert jobs.diagnose(f"{output}\ngoroutine 7 [running]:").tests == ("TestCart/total",)


def test_a_gitlab_job_that_failed_while_uploading_shows_the_upload():
    upload = 'ERROR: Uploading artifacts as "archive" to coordinator... 413 Too Large'
    log = (
        "Running with gitlab-runner 17.0.0\nERROR: the first try to fetch the cache failed\n"
        'section_end:1:get_sources\rsection_start:1:step_script\rExecuting "step_script" stage\n'
        "\x1b[32;1m$ make\x1b[0;m\n"
        "section_end:2:step_script\rsection_start:2:upload_artifacts_on_success\r"
        f"Uploading artifacts for successful job\n{upload}\n"
        "section_end:3:upload_artifacts_on_success\rERROR: Job failed: exit code 1\n"
    )

    assert [failure.line for failure in diagnose([log.encode()]).failures] == [upload]


@pytest.mark.parametrize(
    ("output", "count"),
    [
        (
            "a.ts(3,1): error TS2304: No name 'tax'.\nb.ts(9,1): error TS2304: No name 'rate'.",
            2,
        ),
        ("a.c:3:1: error: 'tax' undeclared\na.c:9:1: error: 'rate' undeclared", 2),
        ("a.c:3:1: error: expected ';' before 'return'\na.c:9:1: error: 'rate' undeclared", 1),
        ("a.c:3:1: error: 'tax' undeclared\nb.c:9:1: error: 'rate' undeclared", 1),
    ],
)
def test_a_second_compiler_error_is_a_further_finding_unless_it_may_come_and_go(jobs, output, count):
    failures = jobs.diagnose(output, every_finding=True).failures

    assert [failure.further for failure in failures] == [False, True][:count]


def test_many_failed_tests_and_a_retry_are_told_apart_in_one_pass(jobs):
    failed = "".join(f"t.py::test_{n} FAILED\n" for n in range(600))
    passed = "".join(f"t.py::test_{n} PASSED\n" for n in range(1, 600))

    diagnosis = jobs.diagnose(f"{failed}Retrying the failed tests\nt.py::test_0 FAILED\n{passed}")

    assert diagnosis.tests == ("t.py::test_0",)


def test_a_log_may_be_plain_bytes_but_not_text():
    assert diagnose(b"cart.c:3:9: error: unknown type name 'Tax'").category == "build"
    with pytest.raises(TypeError, match='"rb"'):
        diagnose("build.log")


def test_a_long_stack_trace_does_not_hide_the_error_above_it(jobs):
    frames = "".join(f"    at shop.ErrorHandler.fail{n}(ErrorHandler.java:{n})\n" for n in range(1600))

    assert jobs.causes(f"Error: the tax table is missing\n{frames}") == ["Error: the tax table is missing"]


def test_a_parallel_build_failed_where_make_began_to_wait(jobs):
    other_jobs = [f"till.h:{line}:1: warning: unused function 'count_{line}'" for line in range(400)]
    output = [
        "iconpack: cannot read the picture",
        "make[1]: *** [rules.mk:9: shop.res] Error 1",
        "make[1]: *** Deleting file 'shop.res'",
        "make: *** [Makefile:3: all] Error 2",
        "make: *** Waiting for unfinished jobs....",
        *other_jobs,
        "Timing data not found",
    ]
    assert jobs.causes("\n".join(output), "make -j4") == [output[0]]
