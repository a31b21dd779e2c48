"""`whyred gate` and its GitHub Action, as processes."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from whyred.flakes.quarantine.outcomes import EXCUSED, PASSED

WHYRED = [sys.executable, "-m", "whyred_cli"]
OUTPUT = Path(__file__).with_name("output")
SOURCE = """
import os, unittest

class QueueTest(unittest.TestCase):
    def test_drain(self):
        if os.environ.get("TROUBLE"):
            raise TimeoutError(os.environ["TROUBLE"])

    def test_fill(self): pass
"""
REPORT = """<testsuite name="s" tests="1"><testcase classname="Cart" name="totals">
<failure message="{0}">{0}</failure></testcase></testsuite>"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "test_queue.py").write_text(SOURCE)
    tests = [
        {"test": "test_drain", "reasons": ["TimeoutError: 4 items left"]},
        {"test": "Cart.totals", "reasons": ["the cart is locked"]},
        {"test": "tests::drains"},
    ]
    (tmp_path / "list.json").write_text(json.dumps({"version": 1, "tests": tests}))
    return tmp_path


def gate(folder, *command, options=(), source="list.json", **environment):
    return subprocess.run(
        [*WHYRED, "gate", "--quarantine", source, *options, "--", *command],
        cwd=folder,
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", **environment},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


def python(code):
    return sys.executable, "-c", code


@pytest.mark.parametrize(
    ("runner", "trouble", "code", "says"),
    [
        (["pytest"], "9 items left", 0, EXCUSED),
        (["pytest", "-x"], "9 items left", 1, "was cut short"),
        (["unittest"], "9 items left", 0, EXCUSED),
        (["unittest"], "no answer", 1, "for a new reason"),
        (["unittest", "-v"], "", 0, PASSED),
    ],
)
def test_a_real_runner_passes_only_with_its_known_error(project, runner, trouble, code, says):
    done = gate(project, sys.executable, "-m", *runner, TROUBLE=trouble)
    assert (done.returncode, says in done.stdout) == (code, True), done.stdout
    assert trouble in done.stdout


def test_unreadable_output_keeps_the_commands_code_and_needs_no_aws_library(project):
    done = gate(project, *python("print('no', end=''); raise SystemExit(7)"), PYTHONPROFILEIMPORTTIME="1")
    assert done.returncode == 7
    assert "\nwhyred: not excused" in done.stdout
    assert "gate.decision" in done.stderr
    assert "boto" not in done.stderr


@pytest.mark.parametrize("code", [0, 3])
def test_without_a_list_the_command_still_runs(project, code):
    done = gate(project, *python(f"print('ran'); raise SystemExit({code})"), source="missing.json")
    assert (done.returncode, done.stdout) == (code, "ran\n")
    assert "nothing is quarantined: cannot read missing.json" in done.stderr


def test_a_missing_program_is_named(project):
    done = gate(project, "no-such-runner")
    assert (done.returncode, "cannot run 'no-such-runner'" in done.stderr) == (127, True)


@pytest.mark.parametrize(
    ("written", "code", "says"),
    [
        (REPORT.format("the cart is locked"), 0, EXCUSED + "Cart.totals"),
        (REPORT.format("the cart is empty"), 1, "for a new reason"),
        (REPORT.format("the cart is locked")[:-9], 1, "cannot read report.xml"),
        (None, 1, "wrote no report"),
    ],
    ids=["known", "new", "damaged", "left from an earlier run"],
)
def test_a_report_stands_in_for_output_that_whyred_does_not_know(project, written, code, says):
    (project / "report.xml").write_text(REPORT.format("the cart is locked"))
    writing = f"open('report.xml', 'w').write({written!r}); " if written else ""
    done = gate(project, *python(f"{writing}raise SystemExit(1)"), options=["--junit", "**/*.xml"])
    assert (done.returncode, says in done.stdout) == (code, True), done.stdout


def test_cargo_is_told_to_run_every_target(project):
    cargo = project / "cargo"
    cargo.write_text(f'#!/bin/sh\necho "$@"; tail -n +2 "{OUTPUT}/cargo-flake.txt"; exit 101\n')
    cargo.chmod(0o755)
    done = gate(project, str(cargo), "test", "--", "--nocapture")
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "test --no-fail-fast -- --nocapture")


def test_cancelling_stops_the_command_and_is_never_excused(project):
    script = f'trap "exit 101" TERM; tail -n +2 "{OUTPUT}/cargo-flake.txt"; while :; do sleep 0.1; done'
    command = [*WHYRED, "gate", "--quarantine", "list.json", "--", "sh", "-c", script]
    with subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        assert b"not excused" in process.communicate(timeout=60)[0]
    assert process.returncode == 128 + signal.SIGTERM


def test_the_actions_script_runs_the_gate(project):
    action = yaml.safe_load((Path(__file__).parents[3] / "actions/gate/action.yml").read_text())
    step = action["runs"]["steps"][-1]
    inputs = {name: each.get("default") for name, each in action["inputs"].items()}
    inputs |= {"run": f"TROUBLE='2 items left' '{sys.executable}' -m unittest", "quarantine": "list.json"}
    environment = {
        name: inputs[text.split()[1].removeprefix("inputs.")] for name, text in step["env"].items()
    }
    (project / "whyred").symlink_to(Path(sys.executable).parents[1])
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", step["run"]],
        cwd=project,
        env=os.environ | environment | {"RUNNER_TEMP": str(project), "RUNNER_OS": "Linux"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, EXCUSED in done.stdout) == (0, True), done.stderr
    assert not any("${{" in each.get("run", "") for each in action["runs"]["steps"])
