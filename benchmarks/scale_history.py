"""Days of a large project's CI, made up: 30% of the jobs run on trunk, the rest on pull requests."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from random import Random

from isal import igzip

from tests.support import failures
from tests.support.history import START, History, Result, Workflow, failed

FAILING = 0.037
_TRUNK_SHARE = 0.3
_WORKFLOWS = (Workflow(11, "Linux"), Workflow(12, "Windows"), Workflow(13, "Docs"))
_SHARDS = 5
_COMMITS_BETWEEN_BREAKS, _COMMITS_BROKEN, _SHARE_BROKEN = 20, 4, 0.1
_FLAKES = [failures.pytest_assertion("network", f"test_reconnects_{number}") for number in range(12)]
_FILLER_AT = "shell: /usr/bin/bash -e {0}"
_TIME_OF_LINE = "2000-01-01T00:00:00.0000000Z"


@dataclass(frozen=True)
class Load:
    jobs_a_day: int
    days: int = 1
    log_kb: int = 500  # of a failed job
    failing: float = FAILING

    @property
    def commits_a_day(self):
        return max(60, self.jobs_a_day // 700)


def large_history(load):
    """Every day has the same shape, with new commits, causes and pull requests."""
    history = History()
    for day in range(load.days):
        _add_day(history, load, day)
    for name, log in list(history.files.items()):
        if load.log_kb and isinstance(log, str) and "exit code 1." in log and name.startswith("logs/"):
            history.files[f"{name}.gz"] = igzip.compress(_padded(history.files.pop(name), load.log_kb), 1)
    return history


def _add_day(history, load, day):
    rng, commits = Random(1), load.commits_a_day
    size = max(round(load.jobs_a_day * _TRUNK_SHARE / commits / len(_WORKFLOWS)), 1)
    names = [f"test (config-{n // _SHARDS}, {n % _SHARDS + 1}, {_SHARDS}, large)" for n in range(size)]
    pulls = round(load.jobs_a_day / size / len(_WORKFLOWS)) - commits
    # Breaks on trunk give part of the failures; flakes, outages and pull requests' own mistakes the rest.
    broken_count = round(size * _SHARE_BROKEN) or 1
    from_breaks = _COMMITS_BROKEN / _COMMITS_BETWEEN_BREAKS * broken_count / size / len(_WORKFLOWS)
    noise, broken = max(load.failing - from_breaks, 0), {}

    def run_all(own, **options):
        for workflow in _WORKFLOWS:
            results = {name: Result() for name in names}
            for name in names:
                if cause := broken.get((workflow, name)) or (rng.random() < noise and _chance(rng, own)):
                    results[name] = failed(cause)
            history.run(workflow, results, **options)

    for commit in range(commits):
        history.now = START + timedelta(days=day + commit / commits)
        phase, cause = commit % _COMMITS_BETWEEN_BREAKS, None
        if phase == 5 and load.failing:
            cause = failures.pytest_assertion(f"area_{day}_{commit}", f"test_feature_{day}_{commit}")
            workflow = rng.choice(_WORKFLOWS)
            broken = {(workflow, name): cause for name in rng.sample(names, broken_count)}
        elif phase == 5 + _COMMITS_BROKEN:
            broken = {}
        history.commit("Change something", cause and cause.change)
        history.push()
        run_all(None)
        for index in range(pulls * commit // commits, pulls * (commit + 1) // commits):
            number = 1000 + day * pulls + index // 2  # each is pushed to twice
            history.wait(rng.uniform(0, 24 * 60 / (pulls + commits)))
            own = failures.pytest_assertion(f"change_{number}", f"test_change_{number}")
            run_all(own, pull=history.pull_request(number))


def _chance(rng, own):
    draw = rng.random()
    if draw < 0.1:
        return rng.choice((failures.MIRROR_DOWN, failures.DISK_FULL))
    flake = rng.choice(_FLAKES)
    return own if own and draw < 0.7 else flake


def _padded(log, kilobytes):
    """With passing tests' output at the start of the step that failed."""
    line = log.rindex("\n", 0, log.rindex(_FILLER_AT)) + 1
    after_group = log.index("\n", log.index("##[endgroup]", line)) + 1
    filler = _filler(kilobytes).replace(_TIME_OF_LINE, log[line : line + len(_TIME_OF_LINE)])
    return (log[:after_group] + filler + log[after_group:]).encode()


@cache
def _filler(kilobytes):
    rng = Random(1)
    lines = (
        f"{_TIME_OF_LINE} tests/test_{n // 40}.py::test_{rng.getrandbits(24)} PASSED [{rng.random():.3f}s]\n"
        for n in range(kilobytes * 1024 // 77)
    )
    return "".join(lines)
