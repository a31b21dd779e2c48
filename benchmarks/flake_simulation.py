"""How well whyred tells flakes from breakages, on a seeded history that goes through the real handlers.

    python -m benchmarks.flake_simulation [--seeds 1 2 3] [--pushes 150] [--rerun-share 0.5] [--explain]

Exits with 1 if precision or recall is under 0.95, or a real breakage was excused.
"""

import argparse
import re
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from tests.support.failures import pytest_assertion
from tests.support.history import CI, History, Result, failed
from tests.support.pipeline import DEFAULT_CONFIG, pipeline
from whyred.experiments.service.reruns import reruns as reruns_of

JOBS = ("unit (ubuntu)", "unit (macos)", "api (ubuntu)", "ui (windows)", "cli (ubuntu)", "db (ubuntu)")
FLAKES = 16
LOWEST_RATE, HIGHEST_RATE = 0.01, 0.30
STABLE_TESTS = 150
TARGET = 0.95
FLAKY_ERROR, REAL_ERROR = "TimeoutError: no answer in time", "AssertionError: the total is wrong"
CONFIG = DEFAULT_CONFIG + "[limits]\nreruns_per_day = 1000\nflaky_issues_per_day = 1000\n"


@dataclass(frozen=True)
class Test:
    name: str
    suite: str  # the jobs whose name begins so run it
    rate: float = 0.0


@dataclass
class Simulation:
    """A push or so an hour, and as many runs on pull requests, which are tested merged into the tip."""

    rng: Random
    history: History
    rerun_share: float
    flakes: list[Test]
    stable: list[Test]
    broken: dict[Test, int] = field(default_factory=dict)  # on main -> pushes until its fix
    pulls: dict[int, tuple[str | None, set[Test]]] = field(default_factory=dict)  # fork, and what it breaks
    flaked: dict[str, list[str]] = field(default_factory=dict)  # test -> where, once for each failure
    really_failed: set[tuple[int, int]] = field(default_factory=set)  # run id and attempt
    breakages: int = 0
    last_pull: int = 0

    def push_to_main(self) -> None:
        self.broken = {test: left - 1 for test, left in self.broken.items() if left > 1}
        if self.rng.random() < 0.08:
            self.broken[self._victim()] = self.rng.randint(1, 6)
        self.history.push()
        self._run(set(self.broken), None)

    def push_to_a_pull(self) -> None:
        if self.pulls and self.rng.random() < 0.45:
            number = self.rng.choice(sorted(self.pulls)[-4:])
            fork, breaks = self.pulls[number]
            breaks = breaks if self.rng.random() < 0.4 else set()
        else:
            number = self.last_pull = self.last_pull + 1
            fork = f"fork-{number}/widgets" if self.rng.random() < 0.2 else None
            breaks = {self._victim()} if self.rng.random() < 0.25 else set()
        self.pulls[number] = fork, breaks
        self._run(breaks | set(self.broken), self.history.pull_request(number, fork=fork))

    def _victim(self) -> Test:
        """One breakage in four hits a flaky test, for a new reason."""
        self.breakages += 1
        return self.rng.choice(self.flakes if self.rng.random() < 0.25 else self.stable)

    def _run(self, broken: set[Test], pull: dict | None) -> None:
        place = f"pull {pull['number']} by {pull['user']['login']}" if pull else "main"
        results = {job: self._job(job, broken, place) for job in JOBS}
        attempt = self.history.run(CI, results, pull=pull)
        for number in (1, 2, 3):
            red = [job for job, result in results.items() if result.conclusion == "failure"]
            if any(job.startswith(test.suite) for job in red for test in broken):
                self.really_failed.add((attempt["workflow_run"]["id"], number))
            self.history.wait(self.rng.uniform(16, 25))
            if not red or number == 3 or self.rng.random() >= self.rerun_share:
                break
            results = {job: self._job(job, broken, f"{place}, attempt {number + 1}") for job in red}
            attempt = self.history.rerun(attempt, results)

    def _job(self, job: str, broken: set[Test], place: str) -> Result:
        errors = {test: REAL_ERROR for test in sorted(broken, key=repr) if job.startswith(test.suite)}
        for test in self.flakes:
            if job.startswith(test.suite) and test not in errors and self.rng.random() < test.rate:
                errors[test] = FLAKY_ERROR
                self.flaked.setdefault(test.name, []).append(f"{place}, {job}, {self.history.now:%d %H:%M}")
        failures = [pytest_assertion(test.suite, test.name, error) for test, error in errors.items()]
        return failed(*failures) if failures else Result()


def simulate(seed: int, pushes: int, rerun_share: float) -> Simulation:
    rng, suites = Random(seed), sorted({job.split()[0] for job in JOBS})
    rates = [LOWEST_RATE * (HIGHEST_RATE / LOWEST_RATE) ** (n / (FLAKES - 1)) for n in range(FLAKES)]
    simulation = Simulation(
        rng,
        History(seed, disorder=True, authors=tuple(f"dev-{n}" for n in range(20))),
        rerun_share,
        flakes=[Test(f"test_racy_{n}", rng.choice(suites), rate) for n, rate in enumerate(rates)],
        stable=[Test(f"test_sound_{n}", rng.choice(suites)) for n in range(STABLE_TESTS)],
    )
    for _ in range(pushes):
        simulation.push_to_main()
        simulation.push_to_a_pull()
    return simulation


def score(simulation: Simulation, explain: bool) -> Counter[str]:
    with (
        tempfile.TemporaryDirectory() as folder,
        pipeline(simulation.history, Path(folder), config=CONFIG, reconcile=False) as run,
    ):
        report, store = run.run().report(), run.workspace().store
        called = [flake.cause for flake in store.flakes().query()]
        reruns = [key.split("#") for key, entry in reruns_of(store).items().items() if entry.started]
        causes = [cause for summary in store.summaries().query() for cause in summary.causes]
        excusable = [cause.cause for cause in causes if cause.verdict in ("flaky", "infra")]
    found = {cause.test.rpartition("::")[2] for cause in called if cause.message == FLAKY_ERROR}
    due = {test for test, failures in simulation.flaked.items() if len(failures) >= 3}
    # A verdict that was revised later still misled someone, so every text that GitHub was sent counts.
    texts = [(write["body"] or {}) for write in report["github"]]
    excuses = {
        "verdicts": sum(cause.message == REAL_ERROR for cause in excusable),
        "comments": sum(REAL_ERROR in _flaky_section(text.get("body", "")) for text in texts),
        "issues": sum(
            REAL_ERROR in text["body"] for text in texts if text.get("title", "").startswith("DISABLED")
        ),
        "re-runs": sum((int(run_id), int(attempt)) in simulation.really_failed for run_id, attempt in reruns),
    }
    if explain:
        for test in sorted(due - found):
            print(f"  missed {test}: {'; '.join(simulation.flaked[test])}")
        for cause in called:
            if cause.message != FLAKY_ERROR:
                print(f"  wrongly flaky: {cause.test}: {cause.message}")
        print(f"  real breakages excused in {excuses}")
    return Counter(
        called=len(called),
        right=len(found),
        due=len(due),
        recalled=len(due & found),
        breakages=simulation.breakages,
        excused=sum(excuses.values()),
        reruns=len(reruns),
        false_incidents=sum(FLAKY_ERROR in (incident["line"] or "") for incident in report["incidents"]),
    )


def _flaky_section(comment: str) -> str:
    return "".join(re.findall(r"#### \S+ Flaky\n(.*?)(?=\n#### |\Z)", comment, re.DOTALL))


def summarise(label: str, counts: Counter[str]) -> bool:
    precision, recall = counts["right"] / max(counts["called"], 1), counts["recalled"] / max(counts["due"], 1)
    print(
        f"{label}: precision {precision:.3f} ({counts['right']}/{counts['called']}), "
        f"recall {recall:.3f} ({counts['recalled']}/{counts['due']}), "
        f"{counts['excused']} excuses for {counts['breakages']} real breakages, "
        f"{counts['reruns']} automatic re-runs, {counts['false_incidents']} incidents about flakes",
        flush=True,
    )
    return min(precision, recall) >= TARGET and not counts["excused"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--pushes", type=int, default=150, help="to main, and as many to pull requests")
    parser.add_argument(
        "--rerun-share", type=float, default=0.5, help="of red attempts that a person re-runs"
    )
    parser.add_argument("--explain", action="store_true", help="list each mistake")
    options, total = parser.parse_args(), Counter[str]()
    for seed in options.seeds:
        counts = score(simulate(seed, options.pushes, options.rerun_share), options.explain)
        summarise(f"seed {seed}", counts)
        total += counts
    return 0 if summarise("all", total) else 1


if __name__ == "__main__":
    sys.exit(main())
