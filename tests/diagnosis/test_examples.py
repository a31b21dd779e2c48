import pytest

from tests.diagnosis.step_examples import DEFAULT_COMMAND, written_examples

EXAMPLES = written_examples()


@pytest.mark.parametrize("example", EXAMPLES.values(), ids=EXAMPLES)
def test_a_written_example_gets_its_line_and_category(jobs, example):
    diagnosis = jobs.diagnose(example["output"], example.get("command", DEFAULT_COMMAND))

    lines = [failure.line for failure in diagnosis.failures]
    if "says" in example:
        assert example["says"] in "".join(lines[:1])
        assert diagnosis.category == example.get("category", diagnosis.category)
        assert len(lines) == example.get("causes", len(lines)), lines
    else:
        assert (lines, diagnosis.category) == ([], "unknown")
