import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whyred.diagnosis import retention
from whyred.diagnosis.engine import diagnose
from whyred.diagnosis.result import FailedStep
from whyred.errors import BadInput
from whyred.logs import blocks as reading
from whyred.logs.steps import OMISSION_MARKER

CAUSE = "src/cart.cc:3:9: error: ‘total’ was not declared in this scope"
OTHER = "tax.py:1:1: F821 Undefined name `rate`"


def lines_of(log, **options):
    return [failure.line for failure in diagnose([log], **options).failures]


def test_a_step_that_was_allowed_to_fail_is_passed_over(jobs):
    assert lines_of(jobs.log(jobs.step("ruff check", OTHER), jobs.step("make", CAUSE))) == [CAUSE]


def test_a_silent_failure_does_not_borrow_an_allowed_one(jobs):
    assert lines_of(jobs.log(jobs.step("ruff check", OTHER), jobs.step("make", "ERROR: Build failed"))) == []


def test_a_later_upload_or_cleanup_is_passed_over(jobs):
    upload = jobs.step("actions/upload-artifact@v4", ending="##[error]Failed to CreateArtifact: Conflict")
    cleanup = jobs.step("docker compose down", "Error: network shop is in use")

    assert lines_of(jobs.log(jobs.step("make", CAUSE), upload, cleanup)) == [CAUSE]


def test_a_step_that_only_reports_an_earlier_outcome_points_back_to_it(jobs):
    gate = jobs.step("echo 'see above'\nexit 1", "see above")

    assert lines_of(jobs.log(jobs.step("make", CAUSE), gate)) == [CAUSE]


def test_a_step_that_only_exits_points_back_to_one_that_kept_its_result(jobs):
    kept = jobs.step("ruff check || touch failed", OTHER, ending=None)

    assert lines_of(jobs.log(kept, jobs.step("exit 1"))) == [OTHER]
    assert lines_of(jobs.log(jobs.step("./warm", "error: no cache", ending=None), jobs.step("exit 1"))) == []


@pytest.mark.parametrize("earlier", [CAUSE, f"##[error]{CAUSE}\nok"])
def test_an_action_that_fails_without_a_mark_is_the_last_one_that_ran(jobs, earlier):
    action = jobs.step("shop/tidy@v1", "cart.c is not allowed here", ending=None)
    upload = jobs.step("actions/upload-artifact@v4", "Uploaded", ending=None)

    assert lines_of(jobs.log(jobs.step("./probe", earlier, ending=None), action, upload)) == [
        "cart.c is not allowed here"
    ]


def test_a_log_whose_lines_end_in_carriage_returns_is_read_as_its_first_line():
    (failure,) = diagnose([f"compiling\r{CAUSE}\rmake: *** [all] Error 1\r".encode()]).failures

    assert (failure.line, failure.line_number, failure.excerpt) == (CAUSE, 1, (1, 1))


def test_a_long_progress_line_keeps_its_last_state(jobs):
    log = jobs.log(jobs.step("make", "PROGRESS")).replace(b"PROGRESS", b"10%\r" * 9000 + CAUSE.encode())

    assert lines_of(log) == [CAUSE]


def test_checks_that_fail_one_after_another_are_all_reported_unless_work_went_on_between(jobs):
    types = "cart.py:3: error: Name 'tax' is not defined"
    ruff, mypy, work = (
        jobs.step("ruff check", OTHER),
        jobs.step("mypy", types),
        jobs.step("make", ending=None),
    )

    assert lines_of(jobs.log(ruff, mypy)) == [OTHER, types]
    assert lines_of(jobs.log(ruff, work, mypy)) == [types]


def test_the_step_that_the_api_names_wins_by_time_or_else_by_name(jobs):
    log = jobs.log(jobs.step("make", CAUSE, at="03:04:05"), jobs.step("ruff check", OTHER, at="03:09:00"))

    assert lines_of(log, step=FailedStep("Build", "2026-01-02T03:04:00Z", "2026-01-02T03:04:05Z")) == [CAUSE]
    assert lines_of(log, step=FailedStep("Run make")) == [CAUSE]


def test_an_echoed_script_is_not_output(jobs):
    assert jobs.causes("", command=f'make\necho "{CAUSE}"') == []


def test_a_group_that_a_script_calls_run_is_not_a_new_step(jobs):
    assert jobs.causes(f"{CAUSE}\n##[group]Run the report\nwritten\n##[endgroup]") == [CAUSE]


def test_only_the_last_state_of_a_progress_line_is_read(jobs):
    log = jobs.log(jobs.step("make", "PROGRESS")).replace(b"PROGRESS", f"10%\r90%\r{CAUSE}".encode())

    assert lines_of(log) == [CAUSE]


@pytest.mark.parametrize(
    "log",
    [
        pytest.param(
            f'travis_time:start:1\r\x1b[0K$ lint\r\n{OTHER}\r\nThe command "lint" exited with 0.\r\n'
            f'travis_time:start:2\r\x1b[0K$ make\r\n{CAUSE}\r\nThe command "make" exited with 2.\r\n'
            f"{OTHER}\r\n",
            id="travis",
        ),
        pytest.param(
            f"#!/bin/bash -eo pipefail\nlint\n{OTHER}\n#!/bin/bash -eo pipefail\n{CAUSE}\n"
            "Exited with code exit status 2\n",
            id="circleci",
        ),
        pytest.param(
            f"Running with gitlab-runner 17\n\x1b[32;1m$ lint\x1b[0;m\n{OTHER}\n\x1b[32;1m$ make\x1b[0;m\n"
            f"{CAUSE}\n"
            f"section_end:1:step_script\r\x1b[0K\n{OTHER}\nERROR: Job failed: exit code 1\n",
            id="gitlab",
        ),
        pytest.param(
            f"Started by timer\n[2026-01-02T03:04:05.123Z] + make\n[2026-01-02T03:04:05.123Z] done\n"
            f"[2026-01-02T03:04:05.123Z] ok\n[2026-01-02T03:04:05.123Z] {CAUSE}\n"
            f"Build step 'Execute shell' marked build as failure\n{OTHER}\nFinished: FAILURE\n",
            id="jenkins",
        ),
    ],
)
def test_other_services_layouts_are_understood(log):
    assert [(one.line, one.line_number) for one in diagnose([log.encode()]).failures] == [(CAUSE, 5)]


def test_the_output_of_gh_run_view_reads_like_the_log(jobs):
    log = jobs.log(jobs.step("make", CAUSE))
    viewed = b"".join(
        b"build\tRun make\t" + line for line in log.replace(b"\x1b", b"^[").splitlines(keepends=True)
    )

    assert diagnose([viewed]) == diagnose([log])


@pytest.mark.parametrize(
    "encode",
    [
        gzip.compress,
        lambda log: gzip.compress(log[:99]) + gzip.compress(log[99:]),
        lambda log: log.replace(b"\n", b"\r\n"),
        lambda log: log.replace(b"\n2026", b"\n\xef\xbb\xbf2026"),
        lambda log: log.decode("utf-8-sig").encode("utf-16"),
        lambda log: log.decode("utf-8-sig").encode("utf-16-be"),
        lambda log: gzip.compress(log.decode("utf-8-sig").encode("utf-16-le")),
        lambda log: log.replace(b"Current runner", b"\xff\xfe\x00\x01 Current runner"),
    ],
    ids=["gzip", "two-gzips", "crlf", "boms", "utf-16", "utf-16-be", "gzip-utf-16", "junk"],
)
def test_packing_and_encoding_change_nothing(jobs, encode):
    log = jobs.log(jobs.step("make", CAUSE))

    assert diagnose([encode(log)]) == diagnose([log])


@pytest.mark.parametrize("damage", [lambda packed: packed[:-20], lambda packed: packed[:20] + b"\xff" * 99])
def test_damaged_gzip_is_refused(jobs, damage):
    with pytest.raises(BadInput, match="gzip"):
        diagnose([damage(gzip.compress(jobs.log(jobs.step("make", CAUSE))))])


@pytest.mark.parametrize("block_bytes", [256, 300, 1000])
def test_block_borders_change_nothing(jobs, monkeypatch, block_bytes):
    script = "\n".join(["make", *(f"echo 'error: problem {n}'" for n in range(20))])
    log = jobs.log(jobs.step("ruff check", OTHER), jobs.step(script, f"{CAUSE}\n" + "linking\n" * 30))
    expected = diagnose([log])
    monkeypatch.setattr(reading, "BLOCK_BYTES", block_bytes)

    assert diagnose(log[n : n + 7] for n in range(0, len(log), 7)) == expected


def test_a_cause_far_above_the_kept_tail_is_found(jobs, monkeypatch):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 4096)
    monkeypatch.setattr(retention, "TAIL_SIZE", 20_000)

    diagnosis = jobs.diagnose("compiling\n" * 3000 + f"{CAUSE}\n" + "compiling\n" * 3000)

    assert [(one.line, one.line_number) for one in diagnosis.failures] == [(CAUSE, 3006)]
    assert not diagnosis.truncated


def test_a_flood_of_errors_keeps_the_first_and_says_that_it_was_cut(jobs, monkeypatch):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 4096)
    monkeypatch.setattr(retention, "TAIL_SIZE", 20_000)
    monkeypatch.setattr(retention, "SURE_SIZE", 10_000)

    diagnosis = jobs.diagnose(f"{CAUSE}\n" + "src/tax.cc:1:1: error: expected a type\n" * 3000)

    assert (diagnosis.failures[0].line, diagnosis.truncated) == (CAUSE, True)


def test_an_endless_line_keeps_the_numbers_of_those_after_it():
    failure = diagnose([b"x" * 3_000_000, f"\n{CAUSE}".encode()]).failures[0]

    assert (failure.line, failure.line_number) == (CAUSE, 2)


def test_a_log_stored_without_its_middle_is_truncated(jobs):
    log = jobs.log(jobs.step("make", f"GAP\n{CAUSE}")).replace(
        b"2026-01-02T03:04:05.1234567Z GAP", OMISSION_MARKER + b" 9 bytes"
    )

    diagnosis = diagnose([log])

    assert (diagnosis.failures[0].line, diagnosis.truncated) == (CAUSE, True)


@settings(max_examples=150)
@given(st.binary(max_size=300).filter(lambda data: not data.startswith(b"\x1f\x8b")))
def test_any_bytes_are_diagnosed_without_an_error(data):
    for failure in diagnose([b"\n", data, b"\nerror: no cart ", data]).failures:
        assert "\x1b" not in failure.line
        assert failure.excerpt[0] <= failure.line_number <= failure.excerpt[1]
