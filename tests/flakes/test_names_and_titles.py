import pytest
from hypothesis import given
from hypothesis import strategies as st

from whyred.flakes.quarantine.names import covers, is_same_test
from whyred.flakes.quarantine.outcomes import EXCUSED, PASSED, excused_tests
from whyred.flakes.quarantine.platforms import Platforms, applies_to, describe_problem, read_platforms
from whyred.flakes.quarantine.titles import disabling_title, is_quarantine_title, subject_of


@pytest.mark.parametrize(
    ("listed", "ran"),
    [
        ("test_a (__main__.Case)", "tests/test_x.py::Case::test_a"),
        ("test_a (__main__.Case)", "test_a (pkg.test_x.Case.test_a)"),
        ("test_a (pkg.test_x.Case)", "pkg/test_x.py::Case::test_a"),
        ("tests/test_x.py::test_a", "tests\\test_x.py::test_a[1-b::c]"),
        ("test_x.py::test_a", "tests/test_x.py::test_a"),
        ("test_a", "tests/test_x.py::Case::test_a"),
        ("com.acme.CartTest.adds", "CartTest > adds()"),
        ("CartTest#adds", "com.acme.CartTest.adds[2]"),
        ("TestDrain", "TestDrain/when_full"),
        ("Shop.CartTests.Adds", 'Shop.CartTests.Adds(count: 2, name: "a[0]")'),
        ("CartTests.Adds(1, 2)", "Shop.CartTests.Adds(1,2)"),
        ("CartTest.adds(TestInfo)", "com.acme.CartTest.adds"),
        ("CartTest.adds[2]", "com.acme.CartTest.adds(int[], int)[2]"),
        ("test_a (__main__.Case)", "test_a (__main__.Case) (size=2)"),
        ("cart › adds an item", "cart > adds an item"),
        ("cart › when full › refuses", "cart › when full refuses"),
    ],
)
def test_a_listed_name_covers_other_spellings_of_the_test(listed, ran):
    assert covers(listed, ran)


@pytest.mark.parametrize(
    ("listed", "ran"),
    [
        ("test_a (__main__.Case)", "tests/test_x.py::Other::test_a"),
        ("test_a (__main__.Case)", "tests/test_x.py::test_a"),
        ("tests/test_x.py::test_a", "tests/test_y.py::test_a"),
        ("tests/test_x.py::test_a", "tests/test_x.py::test_ab"),
        ("tests/test_x.py::test_a", "tests/test_x.py::Case::test_a"),
        ("tests/test_x.py::test_a[1]", "tests/test_x.py::test_a[11]"),
        ("tests/test_x.py::test_a[1]", "tests/test_x.py::test_a[2]"),
        ("Shop.CartTests.Adds(1,2)", "Shop.CartTests.Adds(3,4)"),
        ("CartTest.adds(int)[1]", "CartTest.adds(int)[2]"),
        ("cart › total(1)", "cart › total(2)"),
        ("test_a (__main__.Case) (size=1)", "test_a (__main__.Case) (size=2)"),
        ("unit/test_x.py::test_a", "e2e/test_x.py::test_a"),
        ("TestDrain/when_full", "TestDrain/when_fuller"),
        ("cart › adds an item", "basket › adds an item"),
    ],
)
def test_a_listed_name_covers_no_other_test(listed, ran):
    assert not covers(listed, ran)


def test_one_case_is_not_the_same_test_as_all_cases():
    assert not is_same_test("t.py::test_a", "t.py::test_a[1]")


@pytest.mark.parametrize(
    ("title", "subject"),
    [
        ("DISABLED test_a (__main__.Case)", ("test", "test_a (__main__.Case)")),
        ("  disabled   tests/test_x.py::test_a\r\n", ("test", "tests/test_x.py::test_a")),
        ("\ufeffDisabled: `test_a`", ("test", "test_a")),
        ("UNSTABLE CI / test (macos)", ("job", "CI / test (macos)")),
        ("unstable CI / docs", ("job", "CI / docs")),
        ("DISABLED adds an item", ("test", "adds an item")),
        ("Disabled buttons look wrong", None),
        ("Unstable sort in the grid", None),
        ("DISABLED", None),
        ("Why is test_a DISABLED here?", None),
    ],
)
def test_titles(title, subject):
    assert subject_of(title) == subject
    assert is_quarantine_title(title) == (subject is not None)


@pytest.mark.parametrize(
    "test", ["test_a (__main__.Case)", "test_a (pkg.mod.Case)", "test_a (mod.Case.test_a)"]
)
def test_a_unittest_test_is_titled_as_pytorch_does(test):
    assert disabling_title(test) == "DISABLED test_a (__main__.Case)"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (None, Platforms()),
        ("Platforms:", Platforms()),
        ("Platforms: All", Platforms()),
        ("It hangs.\r\nplatforms: Mac, WIN\r\n", Platforms(("macos", "windows"))),
        ("**Platforms:** `linux` and ubuntu-latest.", Platforms(("linux",))),
        ("- Platform: rocm; asan", Platforms(("asan", "rocm"))),
        ("Platforms: linux, macoss", Platforms(("linux",), ("macoss",))),
        ("```\nPlatforms: linux\n```\nPlatforms: mac", Platforms(("macos",))),
        ("````\n```\nPlatforms: linux\n````", Platforms()),
        ("<!-- for example\nPlatforms: linux\n-->\nPlatforms: win <!-- or mac -->", Platforms(("windows",))),
    ],
)
def test_platforms_line(body, expected):
    assert read_platforms(body) == expected


def test_a_mistyped_platform_gets_a_suggestion():
    problem = describe_problem(read_platforms("Platforms: windos"))
    assert "`windos` is not a platform. Did you mean `windows`?" in problem
    assert problem.endswith("has no effect.")


def test_a_kind_of_build_applies_to_jobs_that_name_it():
    assert applies_to(("rocm",), "linux", "linux-rocm-py3 / test")
    assert not applies_to(("rocm", "macos"), "linux", "linux-cuda / test")
    assert not applies_to(("macos",), "", "test")


@given(st.integers(1, 60))
def test_excused_failures_are_found_wherever_a_log_is_cut(size):
    log = f"05.1Z {EXCUSED}t.py::test_a[x y]\r\n{PASSED}t.py::test_b\n{EXCUSED}t.py::test_c".encode()
    chunks = [log[start : start + size] for start in range(0, len(log), size)]
    assert excused_tests(chunks) == {"t.py::test_a[x y]", "t.py::test_c"}


PIECES = [
    "DISABLED ",
    "unstable ",
    "Platforms:",
    "linux",
    "```",
    "<!--",
    "-->",
    "\r\n",
    "\n",
    "::",
    "(",
    ")",
    "[",
    ".",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=6), max_size=25).map("".join)


@given(TEXTS, TEXTS)
def test_any_title_and_body_can_be_read(title, body):
    subject, platforms = subject_of(title), read_platforms(body)
    assert subject is None or (subject.name and covers(subject.name, subject.name))
    assert is_same_test(title, body) == is_same_test(body, title)
    assert (describe_problem(platforms) is None) == (not platforms.unknown)
    assert read_platforms(body.replace("\r\n", "\n").replace("\n", "\r\n")) == platforms
