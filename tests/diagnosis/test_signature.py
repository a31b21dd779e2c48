import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whyred.diagnosis.signature import SIGNATURE_VERSION, line_signature, normalise, test_failure_signature


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("timed out after 950ms", "timed out after 1m2.5s"),
        ("bad pointer 0xc000123abc", "bad pointer 0x7ffe01"),
        ("1772859181.673062 is too early", "17.5 is too early"),
        ("at 2026-01-02T03:04:05.123Z", "at 2026-11-12T13:14:15Z"),
        ("no /tmp/pytest-of-ci/pytest-3/t0/a", r"no C:\Users\RUNNER~1\AppData\Local\Temp\t9\a"),
        ("/home/runner/work/shop/shop/src/a.cc:3:9: no ‘x’", r"D:\a\shop\shop\src\a.cc:41:2: no 'x'"),
        ("/__w/shop/shop/src/a.cc:3: no", "../src/a.cc:3:1: no"),
        (
            "/opt/python/3.11.4/site-packages/tax.py broke",
            "/Users/runner/python/3.13.0/site-packages/tax.py broke",
        ),
        ("shard 2/5 on gw3 failed", "shard 4/5 on gw11 failed"),
        (
            "job 123e4567-e89b-12d3-a456-426614174000 at 9f8e7d6",
            "job 00000000-aaaa-bbbb-cccc-000000000000 at 1234567",
        ),
        ("dial 10.0.0.1:43210 refused", "dial 10.1.22.3:80 refused"),
    ],
)
def test_what_changes_between_runs_is_ignored(one, other):
    assert normalise(one) == normalise(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("'total' was not declared", "'tax' was not declared"),
        ("no int32 here", "no int64 here"),
        ("error TS2304", "error TS2322"),
        ("No distribution for cart==1", "No distribution for tax==1"),
        ("/home/runner/work/shop/shop/a/x.py is untidy", "/home/runner/work/shop/shop/b/x.py is untidy"),
    ],
)
def test_symbols_codes_packages_and_files_stay_apart(one, other):
    assert normalise(one) != normalise(other)


@given(st.floats(0, 1e15), st.integers(-(10**12), 10**12))
def test_any_two_numbers_are_alike(number, count):
    assert normalise(f"took {number:.6f} for {count} items") == normalise("took 1 for 2 items")


def test_a_tests_signature_covers_the_test_its_case_and_its_error():
    pairs = [("t[1]", "KeyError: 'a'"), ("t[2]", "KeyError: 'a'"), ("t[1]", "TypeError: no")]

    assert len({test_failure_signature(*pair) for pair in pairs}) == 3


def test_a_report_and_a_log_give_a_test_the_same_signature(jobs):
    (failure,) = jobs.diagnose(
        "___ test_total ___\nE   assert 3 == 4\nFAILED t.py::test_total - assert 3..."
    ).failures

    assert failure.signature == test_failure_signature(
        "t.py::test_total", "AssertionError: assert 5 == 6\n + where"
    )


def test_a_missing_symbol_is_one_cause_in_whichever_file_is_compiled_first(jobs):
    def signature(file, symbol):
        output = (
            f"{file}:3: error: cannot find symbol\n  return {symbol};\n  ^\n  symbol:   variable {symbol}"
        )
        return jobs.diagnose(output).failures[0].signature

    assert signature("Cart.java", "tax") == signature("Shop.java", "tax") != signature("Cart.java", "fee")


def test_the_algorithm_changes_only_with_its_version():
    assert (SIGNATURE_VERSION, line_signature("src/a.cc:3: error: no 'tax'")) == (2, "v2-8b78abecb765685b")


def test_needs_only_the_standard_library():
    code = "import sys, whyred.diagnosis.signature; sys.exit('re2' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
