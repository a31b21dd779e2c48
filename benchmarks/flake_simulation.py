"""How well whyred tells flakes from breakages, on a seeded history that goes through the real handlers.

    python -m benchmarks.flake_simulation [--seeds 1 2 3] [--pushes 150] [--rerun-share 0.5]
                                          [--confirm] [--explain]

With `--confirm`, whyred re-runs lone failures on main in place of people, and those re-runs are answered.
Exits with 1 if precision or recall is under 0.95, a real breakage was excused, or too many incidents were
about flakes.
"""

import argparse
import json
import re
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from statistics import median

from tests.support.failures import pytest_assertion
from tests.support.history import CI, History, Result, Workflow, failed
from tests.support.pipeline import DEFAULT_CONFIG, pipeline
from whyred.experiments.reruns import MOST_ATTEMPTS, Reason
from whyred.experiments.service.reruns import reruns as reruns_of

JOBS = ("unit (ubuntu)", "unit (macos)", "api (ubuntu)", "ui (windows)", "cli (ubuntu)", "db (ubuntu)")
UNHEARD = Workflow(12, "Dice")
FLAKES = 16
LOWEST_RATE, HIGHEST_RATE = 0.01, 0.30
STABLE_TESTS = 150
TOO_LATE = timedelta(hours=3)  # after a breakage's last failure; a later post is about another one
TARGET = 0.95
MOST_NEEDLESS, MOST_NEEDLESS_WHEN_CONFIRMING = 21 / 750, 5 / 750  # incidents for each push to main
FLAKY_ERROR, REAL_ERROR = "TimeoutError: no answer in time", "AssertionError: the total is wrong"
CONFIG = DEFAULT_CONFIG + "[limits]\nreruns_per_day = 1000\nflaky_issues_per_day = 1000\n"
CONFIGS = {  # by whether whyred confirms failures
    False: CONFIG.replace("[experiments]", "[experiments]\nconfirm = false\nbisect = false"),
    True: CONFIG.replace("[experiments]", "[experiments]\nbisect = false\nruns_per_day = 1000"),
}


@dataclass(frozen=True)
class Test:
    name: str
    suite: str  # the jobs whose name begins so run it
    rate: float = 0.0


@dataclass
class Breakage:
    """A real one, on main."""

    test: Test
    failed_at: list[datetime] = field(default_factory=list)  # when it first showed on each push

    def delay(self, posts: list[dict]) -> timedelta | None:
        """Return how long after its first failure Slack was told. An edit tells nobody."""
        for post in posts:
            at, text = datetime.fromisoformat(post["at"]), json.dumps(post["body"])
            is_about_it = REAL_ERROR in text and re.search(rf"\b{self.test.name}\b", text)
            if is_about_it and self.failed_at[0] <= at <= self.failed_at[-1] + TOO_LATE:
                return at - self.failed_at[0]
        return None


@dataclass
class Simulation:
    """A push or so an hour, and as many runs on pull requests, which are tested merged into the tip."""

    rng: Random
    history: History
    rerun_share: float
    confirms: bool
    flakes: list[Test]
    stable: list[Test]
    broken: dict[Test, int] = field(default_factory=dict)  # on main -> pushes until its fix
    pulls: dict[int, tuple[str | None, set[Test]]] = field(default_factory=dict)  # fork, and what it breaks
    flaked: dict[str, list[str]] = field(default_factory=dict)  # test -> where, once for each failure
    really_failed: set[int] = field(default_factory=set)  # ids of runs
    on_main: list[Breakage] = field(default_factory=list)
    red_on_main: list[tuple[dict, set[Test]]] = field(default_factory=list)  # a job, and what was broken
    breakages: int = 0
    last_pull: int = 0

    def push_to_main(self) -> None:
        self.broken = {test: left - 1 for test, left in self.broken.items() if left > 1}
        if self.rng.random() < 0.08:
            pushes, test = self.rng.randint(1, 6), self._victim()
            self.on_main += [] if test in self.broken else [Breakage(test)]
            self.broken[test] = pushes
        self.history.push()
        jobs = self._run(set(self.broken), None)["jobs"]
        for test, breakage in {each.test: each for each in self.on_main if each.test in self.broken}.items():
            ends = (job["completed_at"] for name, job in jobs.items() if name.startswith(test.suite))
            breakage.failed_at.append(datetime.fromisoformat(min(ends)))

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

    def _run(self, broken: set[Test], pull: dict | None) -> dict:
        """Return the first attempt."""
        place = f"pull {pull['number']} by {pull['user']['login']}" if pull else "main"
        errors = {job: self._errors(job, broken, self.rng) for job in JOBS}
        first = attempt = self.history.run(CI, self._results(errors, place), pull=pull)
        if broken:
            self.really_failed.add(first["workflow_run"]["id"])
        for number in (1, 2, 3):
            red = [job for job in errors if errors[job]]
            self.history.wait(self.rng.uniform(16, 25))
            if self.confirms and not pull:
                self.red_on_main += [(attempt["jobs"][job], broken) for job in red]
                break
            if not red or number == 3 or self.rng.random() >= self.rerun_share:
                break
            errors = {job: self._errors(job, broken, self.rng) for job in red}
            attempt = self.history.rerun(attempt, self._results(errors, f"{place}, attempt {number + 1}"))
        return first

    def _errors(self, job: str, broken: set[Test], rng: Random) -> dict[Test, str]:
        errors = {test: REAL_ERROR for test in sorted(broken, key=repr) if job.startswith(test.suite)}
        for test in self.flakes:
            if job.startswith(test.suite) and test not in errors and rng.random() < test.rate:
                errors[test] = FLAKY_ERROR
        return errors

    def _results(self, errors: dict[str, dict[Test, str]], place: str) -> dict[str, Result]:
        for job, own in errors.items():
            for test in (test for test, error in own.items() if error == FLAKY_ERROR):
                self.flaked.setdefault(test.name, []).append(f"{place}, {job}, {self.history.now:%d %H:%M}")
        return {job: _result(own) for job, own in errors.items()}

    def answer_reruns(self) -> None:
        """Throw the dice for each re-run that a red job on main may get.

        A trial copies a recorded job, so each throw is recorded in a run that whyred never hears of.
        """
        rows = []
        for job, broken in self.red_on_main:
            for _ in range(MOST_ATTEMPTS - 1):
                name = job["name"]
                thrown = {name: _result(self._errors(name, broken, self.rng))}
                like = self.history.run(UNHEARD, thrown, lost=True)["jobs"][name]["id"]
                rows.append({"workflow_id": CI.id, "job": name, "sha": job["head_sha"], "like": like})
        self.history.files["trials.jsonl"] = "".join(f"{json.dumps(row)}\n" for row in rows)


def _result(errors: dict[Test, str]) -> Result:
    failures = [pytest_assertion(test.suite, test.name, error) for test, error in errors.items()]
    return failed(*failures) if failures else Result()


def simulate(seed: int, pushes: int, rerun_share: float, confirms: bool) -> Simulation:
    rng, suites = Random(seed), sorted({job.split()[0] for job in JOBS})
    rates = [LOWEST_RATE * (HIGHEST_RATE / LOWEST_RATE) ** (n / (FLAKES - 1)) for n in range(FLAKES)]
    simulation = Simulation(
        rng,
        History(seed, disorder=True, authors=tuple(f"dev-{n}" for n in range(20))),
        rerun_share,
        confirms,
        flakes=[Test(f"test_racy_{n}", rng.choice(suites), rate) for n, rate in enumerate(rates)],
        stable=[Test(f"test_sound_{n}", rng.choice(suites)) for n in range(STABLE_TESTS)],
    )
    for _ in range(pushes):
        simulation.push_to_main()
        simulation.push_to_a_pull()
    simulation.answer_reruns()
    return simulation


def score(simulation: Simulation, explain: bool) -> tuple[Counter[str], list[float]]:
    """Return the counts, and the minutes that it took to announce each real breakage."""
    with (
        tempfile.TemporaryDirectory() as folder,
        pipeline(
            simulation.history, Path(folder), config=CONFIGS[simulation.confirms], reconcile=False
        ) as run,
    ):
        report, store = run.run().report(), run.workspace().store
        called = [flake.cause for flake in store.flakes().query()]
        started = [entry for entry in reruns_of(store).query() if entry.started]
        needless = [each for each in store.incidents().query() if each.cause.message == FLAKY_ERROR]
        causes = [cause for summary in store.summaries().query() for cause in summary.causes]
        excusable = [cause.cause for cause in causes if cause.verdict in ("flaky", "infra")]
    found = {cause.test.rpartition("::")[2] for cause in called if cause.message == FLAKY_ERROR}
    reruns = [entry.run_id for entry in started if entry.reason is Reason.EXCUSED]
    due = {test for test, failures in simulation.flaked.items() if len(failures) >= 3}
    # A verdict that was revised later still misled someone, so every text that GitHub was sent counts.
    texts = [(write["body"] or {}) for write in report["github"]]
    excuses = {
        "verdicts": sum(cause.message == REAL_ERROR for cause in excusable),
        "comments": sum(REAL_ERROR in _flaky_section(text.get("body", "")) for text in texts),
        "issues": sum(
            REAL_ERROR in text["body"] for text in texts if text.get("title", "").startswith("DISABLED")
        ),
        "re-runs": sum(run_id in simulation.really_failed for run_id in reruns),
    }
    posts = [call for call in report["slack"] if call["method"] == "chat.postMessage"]
    delays = [(each, each.delay(posts)) for each in simulation.on_main]
    silent = [each for each, delay in delays if delay is None]
    if explain:
        for test in sorted(due - found):
            print(f"  missed {test}: {'; '.join(simulation.flaked[test])}")
        for cause in called:
            if cause.message != FLAKY_ERROR:
                print(f"  wrongly flaky: {cause.test}: {cause.message}")
        for incident in needless:
            test, began = incident.cause.test.rpartition("::")[2], f"{incident.first_bad.at:%d %H:%M}"
            before = [place for place in simulation.flaked[test] if place[-8:] <= began]
            print(f"  incident about {test} at {began}, by {incident.confirmed_by}: {'; '.join(before[-4:])}")
        for each in silent:
            began = f"{each.failed_at[0]:%d %H:%M}"
            print(f"  never announced: {each.test.name}, red on {len(each.failed_at)} pushes from {began}")
        print(f"  real breakages excused in {excuses}")
    counts = Counter(
        called=len(called),
        right=len(found),
        due=len(due),
        recalled=len(due & found),
        breakages=simulation.breakages,
        excused=sum(excuses.values()),
        reruns=len(reruns),
        confirming=len(started) - len(reruns),
        false_incidents=sum(FLAKY_ERROR in (incident["line"] or "") for incident in report["incidents"]),
        silent=len(silent),
        silent_and_lasting=sum(len(each.failed_at) > 1 for each in silent),
    )
    return counts, [delay / timedelta(minutes=1) for _, delay in delays if delay is not None]


def _flaky_section(comment: str) -> str:
    return "".join(re.findall(r"#### \S+ Flaky\n(.*?)(?=\n#### |\Z)", comment, re.DOTALL))


def summarise(label: str, counts: Counter[str], delays: list[float]) -> bool:
    precision, recall = counts["right"] / max(counts["called"], 1), counts["recalled"] / max(counts["due"], 1)
    print(
        f"{label}: precision {precision:.3f} ({counts['right']}/{counts['called']}), "
        f"recall {recall:.3f} ({counts['recalled']}/{counts['due']}), "
        f"{counts['excused']} excuses for {counts['breakages']} real breakages, "
        f"{counts['reruns']} re-runs of flakes and {counts['confirming']} to confirm, "
        f"{counts['false_incidents']} incidents about flakes\n"
        f"  breakages on main: {len(delays)} announced, after {median(delays or [0]):.0f} minutes "
        f"at the median and {max(delays, default=0):.0f} at worst; {counts['silent']} never, "
        f"{counts['silent_and_lasting']} of which outlasted one push",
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
    parser.add_argument("--confirm", action="store_true", help="let whyred re-run lone failures on main")
    parser.add_argument("--explain", action="store_true", help="list each mistake")
    options, total, all_delays = parser.parse_args(), Counter[str](), []
    for seed in options.seeds:
        simulation = simulate(seed, options.pushes, options.rerun_share, options.confirm)
        counts, delays = score(simulation, options.explain)
        summarise(f"seed {seed}", counts, delays)
        total += counts
        all_delays += delays
    allowed = MOST_NEEDLESS_WHEN_CONFIRMING if options.confirm else MOST_NEEDLESS
    is_quiet = total["false_incidents"] <= round(allowed * options.pushes * len(options.seeds))
    return 0 if summarise("all", total, all_delays) and is_quiet else 1


if __name__ == "__main__":
    sys.exit(main())
