import pytest

from whyred.category import Category
from whyred.diagnosis.engine import diagnose
from whyred.diagnosis.interruptions import interruption_category
from whyred.diagnosis.result import Annotation

CANCELED = "The operation was canceled."
TIMEOUT = "The job has exceeded the maximum execution time of 15m0s"
WRAPPERS = (
    "Process completed with exit code 1.",
    "Executing the custom container implementation failed. Please contact your self hosted runner "
    "administrator.",
    "No files were found with the provided path: out. No artifacts will be uploaded.",
)


def errors(*messages):
    return [Annotation("failure", message, path=".github") for message in messages]


def test_wrappers_and_warnings_alone_are_unknown():
    warning = Annotation("warning", "Failed to save the cache: the service is unavailable")

    assert diagnose(None, annotations=[*errors(*WRAPPERS), warning]).failures == ()


def test_an_unrecognised_annotation_is_the_cause_and_its_words_give_the_category():
    (failure,) = diagnose(None, annotations=errors(*WRAPPERS, "package.py failed for ARM_RELEASE!")).failures

    assert (failure.category, failure.line, failure.line_number) == (
        "build",
        "package.py failed for ARM_RELEASE!",
        None,
    )


def test_an_annotation_gives_its_place():
    annotation = Annotation("failure", "cart.py:3:1: F821 Undefined name `tax`", path="src/cart.py", line=3)

    (failure,) = diagnose(None, annotations=[annotation]).failures

    assert (failure.category, failure.file, failure.file_line) == ("lint", "src/cart.py", 3)


@pytest.mark.parametrize(
    ("message", "category"),
    [
        (TIMEOUT, Category.TIMEOUT),
        (
            "The job running on runner big-7 has exceeded the maximum execution time of 360 minutes.",
            Category.TIMEOUT,
        ),
        (
            "The job has exceeded the maximum execution time while awaiting a runner for 24h0m0s",
            Category.INFRA,
        ),
        ("The job was not acquired by Runner of type hosted even after multiple attempts", Category.INFRA),
        ("The hosted runner: GitHub Actions 4 lost communication with the server.", Category.INFRA),
        ('The job was canceled because "linux" failed.', Category.CANCELLED),
        ("Canceling since a higher priority waiting request for 'main' exists", Category.CANCELLED),
        ("The run was canceled by @octocat.", Category.CANCELLED),
    ],
)
def test_githubs_own_message_says_why_a_job_was_interrupted(jobs, message, category):
    log = jobs.log(jobs.step("make", "error: slow mirror", ending=f"##[error]{CANCELED}"))
    annotations = errors(CANCELED, message)

    assert interruption_category(annotations) is category
    assert [(one.category, one.line) for one in diagnose([log], annotations=annotations).failures] == [
        (category, message)
    ]


def test_an_interruption_without_a_reason_has_no_category():
    assert interruption_category(errors(CANCELED, *WRAPPERS)) is None


def test_the_log_beats_annotations_which_speak_only_when_it_is_silent(jobs):
    annotations = errors("The release notes are missing")

    assert jobs.causes("a.c:1:1: error: no cart", annotations=annotations) == ["a.c:1:1: error: no cart"]
    assert jobs.causes("", annotations=annotations) == ["The release notes are missing"]


def test_a_step_that_was_allowed_to_fail_lends_no_annotation_to_a_silent_one(jobs):
    allowed = jobs.step("shop/warm-cache@v1", ending="##[error]The cache could not be reached")
    log = jobs.log(allowed, jobs.step("make"))

    assert diagnose([log], annotations=errors("The cache could not be reached", WRAPPERS[0])).failures == ()
