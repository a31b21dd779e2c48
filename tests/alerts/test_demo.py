import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from events import write_demo
from whyred_cli.main import main

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    state = tmp_path_factory.mktemp("demo") / "state"
    result = CliRunner().invoke(
        main, ["demo", "--state", str(state)], env={"COLUMNS": "110", "NO_COLOR": "1"}
    )
    assert result.exit_code == 0, result.output
    return result.stdout, state


def words(text):
    """Without the frame, and without incident ids, which change with the signatures' version."""
    return " ".join(re.sub(r"[│╭╮╰╯─]|(?<=incident )\w{8}\b", " ", text).split())


def files_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_committed_history_is_what_its_script_writes(tmp_path):
    assert files_of(write_demo.write(tmp_path)) == files_of(write_demo.FOLDER), "python -m events.write_demo"


@pytest.mark.parametrize(
    "said",
    [
        "removes nodal_factor from native/harmonics.h",
        "Store offsets as depths (#221) by dev-charts",
        "Bisected in 4 runs",
        "Fixed on main: The build fails in predict.cc",
        "No commit is blamed for an infrastructure failure",
        "It moves tzdata from 2025.2 to 2062.1",
        "Green without testing",
        "No code changed",
        "numpy 2.3.5 → 2.4.0",
        "3 jobs cancelled",
        "DISABLED tests/test_gauge.py::test_feed_reconnects",
        "Comment on pull request #212",
    ],
)
def test_the_demo_shows(demo, said):
    assert said in words(demo[0])


def test_each_of_the_five_causes_is_one_message(demo):
    assert demo[0].count("─ #ci ") == 5


def test_the_kept_state_can_be_queried(demo):
    result = CliRunner().invoke(main, ["status", "--json", "--state", str(demo[1])])
    assert len(json.loads(result.stdout)["incidents"]) == 2


def test_the_readme_shows_a_message_as_it_is_rendered(demo):
    example = (ROOT / "README.md").read_text(encoding="utf-8").split("```text\n")[1].partition("```")[0]
    assert "Culprit" in example
    assert words(example) in words(demo[0])
