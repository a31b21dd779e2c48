import pytest

from whyred.logs.timestamps import time_of, without_timestamp

TIME = "2026-01-02T03:04:05.1234567Z"


@pytest.mark.parametrize(
    "before",
    ["", "\ufeff", f"{TIME} ", f"\ufeff{TIME} ", f"{TIME} 01O ", f"[{TIME}] ", f"job\tstep\t{TIME} "],
)
def test_a_timestamp_is_removed_and_indentation_is_kept(before):
    assert without_timestamp(f"{before}  expired at {TIME}") == f"  expired at {TIME}"


def test_the_time_is_given_to_the_second():
    assert time_of(f"{TIME} make".encode()) == "2026-01-02T03:04:05"
    assert time_of(b"make") == ""
