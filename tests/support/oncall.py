"""One replayed history with something for each of on-call's questions."""

import shutil
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from click.testing import CliRunner

from tests.support import failures
from tests.support.history import CI, History, Result, Workflow, cancelled, failed
from tests.support.pipeline import pipeline
from whyred.oncall.action_catalog import ACTIONS
from whyred.oncall.questions.reader import only_reader, readers_on
from whyred_cli.main import main

NIGHTLY = Workflow(12, "Nightly")
ROUNDING = failures.pytest_assertion("prices", "test_rounding")
COMPILE = failures.compile_error("cart", "cart_total")
RACE = failures.pytest_assertion("sync", "test_race", "TimeoutError: lock was not released")
LINT = failures.lint_finding("banner", "os")
HOSTILE_JOB = "=cmd|[bold red]x[/] <!channel> \x1b]0;pwned\x07\x1b[2J"
HOSTILE = failures.plain("error: [link=https://evil.example]a[/link] [/nope] <@U0EVIL> ``` \u202e :boom:")
DEPRECATED = [("warning", "Node.js 16 actions are deprecated")]
JOBS = ("build", "lint", "test (shard 1/2)", "test (shard 2/2)", "e2e (ubuntu)", "e2e (windows)", HOSTILE_JOB)


@dataclass
class World:
    state: Path
    shas: dict
    runs: dict

    def job_id(self, run, job):
        return self.runs[run]["jobs"][job]["id"]

    def run_id(self, run):
        return self.runs[run]["workflow_run"]["id"]

    def copy(self, folder):
        return World(Path(shutil.copytree(self.state, folder / "state")), self.shas, self.runs)

    def ask(self, *arguments, env=None):
        return CliRunner().invoke(main, [*map(str, arguments), "--state", str(self.state)], env=env)


def reader_of(services, repository=None):
    return only_reader(readers_on(services, repository))


def perform(services, verb, by="dev-1", **parameters):
    return ACTIONS[verb].parse(parameters).perform(services, readers_on(services), by)


def jobs(**changed):
    """All pass but those named: `shard1`, `shard2`, `hostile`, or a job's own name."""
    names = {"shard1": JOBS[2], "shard2": JOBS[3], "windows": JOBS[5], "hostile": HOSTILE_JOB}
    passing = {name: Result() for name in JOBS} | {"lint": Result(annotations=DEPRECATED)}
    return passing | {names.get(name, name): result for name, result in changed.items()}


@cache
def world():
    """Read only: copy it before acting on it."""
    folder = Path(_scratch().name)
    history, shas, runs = _history()
    with pipeline(history, folder, state=folder / "state", reconcile=False) as run:
        run.run()
    return World(folder / "state", shas, runs)


@cache
def _scratch():
    return tempfile.TemporaryDirectory()


def _history():
    history, shas, runs = History(), {}, {}

    def step(name, results, title=None, change=None):
        shas[name] = history.commit(title or f"Change {name}", change)
        history.push()
        runs[name] = history.run(CI, results)
        history.wait(30)

    step("start", jobs())
    for _ in range(3):
        history.run(NIGHTLY, {"soak": Result()}, event="schedule")
        history.wait(60)
    step("broke", jobs(build=failed(COMPILE)), "Rename the total", COMPILE.change)
    step("still broken", jobs(build=failed(COMPILE)))
    step("fixed", jobs(), "Restore the total")
    for number in range(3):
        step(f"flaked {number}", jobs(windows=failed(RACE)))
        history.rerun(runs[f"flaked {number}"], {JOBS[5]: Result()})
        history.wait(30)
    step("last good", jobs())
    step("bad", jobs(shard1=failed(ROUNDING), shard2=cancelled()), "Round half up", ROUNDING.change)
    step("worse", jobs(shard1=failed(ROUNDING), hostile=failed(HOSTILE)), "[red]\x1b[31m<!here>")
    step("head", jobs(shard2=failed(ROUNDING), hostile=failed(HOSTILE)))
    pull = history.pull_request(7, change=LINT.change)
    shas["pull"] = pull["head"]["sha"]
    runs["pull"] = history.run(CI, jobs(shard1=failed(ROUNDING), lint=failed(LINT)), pull=pull)
    runs["green pull"] = history.run(CI, jobs(), pull=history.pull_request(8))
    history.wait(30)
    return history, shas, runs
