"""Histories in which only a run that whyred starts can find the culprit."""

import json
import re

from tests.support.failures import DISK_FULL, patch, pytest_assertion
from tests.support.history import CI, History, Result, failed
from whyred.experiments.service import requests

FAILURE = pytest_assertion("ledger", "test_rounding")
WORKFLOW = "on:\n  push:\n    branches: [main]\n  workflow_dispatch:\n"
QUICK = Result(minutes=3)


def settings(**values):
    lines = [f"{key} = {json.dumps(value)}" for key, value in {"workflows": ["CI"], **values}.items()]
    return (
        '[[repositories]]\nname = "*"\nbranches = ["*"]\n[slack]\nchannel = "#ci"\n[experiments]\n'
        + "\n".join(lines)
    )


def add_trials(history, sha, *like):
    rows = ({"workflow_id": CI.id, "job": "test", "sha": sha, "like": job["id"]} for job in like)
    history.files["trials.jsonl"] = history.files.get("trials.jsonl", "") + "".join(
        json.dumps(row) + "\n" for row in rows
    )


def untested_range(
    commits=8, guilty=2, *, decoy=None, lost=(), mishap=None, workflow=WORKFLOW, is_answered=True
):
    """`guilty=-1`: the last good commit fails too. The first trial of a commit in `lost` ends in `mishap`."""
    history = History()
    history.file(CI.path, workflow)
    history.push()
    full = history.run(CI, {"test": mishap or failed(DISK_FULL, minutes=3)})["jobs"]["test"]
    history.wait(10)
    good = history.push()
    green = history.run(CI, {"test": QUICK})["jobs"]["test"]
    history.wait(40)
    changes = {decoy: FAILURE.change}
    history.shas = [
        history.commit(f"Change {n}", changes.get(n, {f"conf/{n}.py": patch("a", "b")}), pull=100 + n)
        for n in range(commits)
    ]
    for _ in range(2):
        history.push()
        red = history.run(CI, {"test": failed(FAILURE, minutes=3)})["jobs"]["test"]
        history.wait(5)
    for n, sha in enumerate([good, *history.shas] if is_answered else [], -1):
        add_trials(history, sha, *[full][: n in lost], red if n >= guilty else green)
    return history


def the_incident(run):
    return next(each for each in run.workspace().store.incidents().query() if each.cause.category == "test")


def ask(run, name, by="dev-1"):
    workspace = run.workspace()
    more = () if name == "stop_bisection" else (workspace.config.experiments,)
    return getattr(requests, name)(the_incident(run), by, *more, workspace.store, workspace.outbox)


def calls(run, pattern):
    writes = run.report()["github"]
    return [write for write in writes if re.search(pattern, f"{write['method']} {write['path']}")]
