import pytest

from tests.support.step_output import IMPORT_ERROR, NO_HOST, TRACEBACK, pytest_run
from whyred.diagnosis.engine import diagnose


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
    noise = "error: cannot reach the price feed after {} ms"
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


def test_a_silent_job_that_compares_other_jobs_results_is_their_consequence(jobs):
    (failure,) = jobs.diagnose("", 'set -e\nif [ "failure" != "success" ]; then exit 1; fi').failures

    assert (failure.line_number, failure.consequence) == (4, True)


def test_the_first_error_of_a_flood_stands_for_all_of_it(jobs):
    flood = "".join(f"part{n}.cc:1:1: error: expected a type\n" for n in range(4000))

    assert jobs.causes(flood) == ["part0.cc:1:1: error: expected a type"]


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
