import pytest

from whyred.logs.lines import read_line

TIME = "2026-03-02T09:03:38.9385800Z"


@pytest.mark.parametrize(
    ("raw", "level"),
    [
        (f"\x1b[32m{TIME} curl: (22) failed\x1b[0m", ""),
        (f"\ufeff\x1b[31m{TIME} curl: (22) failed\x1b[0m", "red"),
        (f"\x1b[90m{TIME}\x1b[0m curl: (22) failed", ""),
        (f"\x1b[90m[{TIME}]\x1b[0m curl: (22) failed", ""),
        (f"\x1b[32m{TIME} ##[error]curl: (22) failed\x1b[0m", "annotated"),
    ],
)
def test_a_coloured_timestamp_is_removed(raw, level):
    assert read_line(raw.encode()) == ("curl: (22) failed", "curl: (22) failed", level)


def test_a_programs_own_timestamp_after_the_services_stays():
    assert read_line(f"{TIME} \x1b[32m{TIME} started\x1b[0m".encode()).text == f"{TIME} started"
