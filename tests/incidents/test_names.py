import pytest

from whyred.category import Category
from whyred.incidents.families import family_key, platform_of, shard_of
from whyred.incidents.likeness import fail_alike
from whyred.incidents.renames import find_renames, lacks
from whyred.model.result import Cause
from whyred.model.run import ListedJob


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("test (default, 2, 5, runner)", "test (default, 3, 5, runner)"),
        ("test (default, 2, 5, runner)", "test (default, 6, 6, runner)"),
        ("e2e (chromium, 1/4)", "e2e (chromium, 4/4)"),
        ("Unit tests - shard 2 of 8", "Unit tests - shard 7 of 8"),
        ("test-shard-0", "test-shard-11"),
        ("pytest_1_of_3", "pytest_2_of_3"),
    ],
)
def test_shards_are_one_family(one, other):
    assert family_key(1, one) == family_key(1, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("test (ubuntu, 3.11)", "test (ubuntu, 3.12)"),
        ("test (18)", "test (20)"),
        ("test (21, 8)", "test (17, 8)"),
        ("test (3.11, 4)", "test (3.12, 4)"),
        ("test (3.9/3.10)", "test (3.11/3.12)"),
        ("test (cpu, 1, 2, small)", "test (gpu, 1, 2, small)"),
    ],
)
def test_matrix_legs_stay_apart(one, other):
    assert family_key(1, one) != family_key(1, other)


def test_a_family_is_named_without_its_shard():
    assert shard_of("linux / test (default, 2, 5, large)").family == "linux / test (default, large)"


@pytest.mark.parametrize(
    ("labels", "job", "platform"),
    [
        (["macos-14"], "test", "macos"),
        (["self-hosted"], "win-vs2019 / test", "windows"),
        (["big"], "twin", ""),
    ],
)
def test_the_platform_comes_from_labels_then_the_name(labels, job, platform):
    assert platform_of(labels, job) == platform


def listing(*names):
    return [ListedJob(name=name) for name in names]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (
            ["test (ubuntu-22.04)", "lint"],
            ["test (ubuntu-24.04)", "lint"],
            {"test (ubuntu-22.04)": "test (ubuntu-24.04)"},
        ),
        (
            ["t (3.11)", "t (3.12)"],
            ["unit t (3.12)", "unit t (3.11)"],
            {"t (3.11)": "unit t (3.11)", "t (3.12)": "unit t (3.12)"},
        ),
        (["lint (ubuntu, 3.12)"], ["docs (ubuntu, 3.12)"], {}),
        (["test"], ["tests"], {"test": "tests"}),
        (["test-gpu"], ["test-docs"], {}),
        (["bazel", "lint"], ["docs", "lint"], {}),
        (["test (3.9)", "test (3.10)"], ["test (3.10)", "test (3.11)"], {}),
        (["test (3.9)", "test (3.10)"], ["test (3.10)"], {}),
    ],
)
def test_renames_are_told_from_removals(before, after, expected):
    assert find_renames(listing(*before), listing(*after), lambda *_: False) == expected


def test_the_same_failure_proves_a_rename_that_the_names_do_not_show():
    assert find_renames(listing("lint"), listing("static-analysis"), lambda *_: True) == {
        "lint": "static-analysis"
    }


@pytest.mark.parametrize(
    "job",
    [
        ListedJob(name="test", ran=False),
        ListedJob(name="test (${{ matrix.os }})", ran=False),
        ListedJob(name="test (linux)"),
    ],
)
def test_an_unexpanded_matrix_proves_no_removal(job):
    assert not lacks([job], "test (linux)")
    assert lacks([job], "docs")


@pytest.mark.parametrize(
    ("line", "other", "test", "alike"),
    [
        ("build failed for LINUX_X86_CPU!", "build failed for LINUX_X86_GPU_L4!", None, True),
        ("no wheel in dist/x86", "no wheel in dist/l4", None, True),
        ("undefined symbol alpha", "undefined symbol beta", None, False),
        ("FAILED test_add[x86]", "FAILED test_add[l4]", "test", True),
        ("FAILED test_x86_add", "FAILED test_l4_divide", "test", False),
    ],
)
def test_siblings_fail_alike_only_where_the_leg_explains_the_difference(line, other, test, alike):
    one, two = (Cause(category=Category.BUILD, line=text, test=test) for text in (line, other))
    assert fail_alike("CI / bench (x86)", one, "CI / bench (l4)", two) is alike
    assert not fail_alike("CI / bench (x86)", one, "CI / other (l4)", two)
