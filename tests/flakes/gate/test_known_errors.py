"""Which numbers tell a quarantined failure from another, in the gate and in the pytest plugin."""

import json

import pytest

from tests.support.flaky import run_pytest
from whyred.category import Category
from whyred.diagnosis.result import Failure
from whyred.diagnosis.signature import test_failure_signature
from whyred.flakes.gate.decision import is_excused
from whyred.flakes.quarantine.listing import ListedTest

ERROR = "TimeoutError: 4 items left after 30 s"
SOURCE = """
import pytest

@pytest.mark.parametrize("size", [1, 2])
def test_case(size):
    raise TimeoutError("7 items left after 31 s")
"""


def is_excused_by(listed, ran, error=ERROR):
    entry = ListedTest(test=listed, signatures=(test_failure_signature(listed, ERROR),), reasons=(ERROR,))
    failure = Failure(Category.TEST, error, 1, test_failure_signature(ran, error), test=ran, message=error)
    return is_excused(failure, [entry])


@pytest.mark.parametrize(
    "name", ["t.py::test_case[{}]", "TestCase/size_{}", "Shop.CartTests.Adds({})", "cart › holds {} items"]
)
def test_one_case_does_not_excuse_another(name):
    assert is_excused_by(name.format(1), name.format(1))
    assert not is_excused_by(name.format(1), name.format(2))


def test_an_error_may_differ_in_its_numbers_but_not_in_its_words():
    test = "t.py::test_case[1]"
    assert is_excused_by(test, test, "TimeoutError: 7 items left after 31 s")
    assert not is_excused_by(test, test, "TimeoutError: 4 items lost after 30 s")
    assert not is_excused_by(test, test, "KeyError: 4 items left after 30 s")


def test_the_plugin_excuses_only_the_listed_case(tmp_path):
    (tmp_path / "test_sizes.py").write_text(SOURCE)
    listed = {"test": "test_sizes.py::test_case[1]", "reasons": [ERROR]}
    (tmp_path / "list.json").write_text(json.dumps({"version": 1, "tests": [listed]}))
    output = run_pytest(tmp_path, "--whyred-quarantine", "list.json").stdout
    assert "FAILED test_sizes.py::test_case[2]" in output
    assert "1 failed, 1 xfailed" in output
