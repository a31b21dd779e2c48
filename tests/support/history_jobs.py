"""How a made-up job ends: its steps, log and annotations."""

from dataclasses import dataclass, field
from datetime import timedelta

from tests.support.failures import Failure
from whyred.clock import timestamp

CHECKOUT = "Run actions/checkout@v4"
STEPS = ("Set up job", CHECKOUT, "Warm cache", "Build", "Test", "Complete job")
EXIT_1 = "Process completed with exit code 1."
SUPERSEDED = "Canceling since a higher priority waiting request for ci-main exists"
TIMED_OUT = "The job has exceeded the maximum execution time of 15m0s"

FIXED_OUTPUT = {
    "Set up job": [
        "Current runner version: '2.331.0'",
        "##[group]Runner Image",
        "Image: {runner}",
        "##[endgroup]",
    ],
    CHECKOUT: [f"##[group]{CHECKOUT}", "##[endgroup]", "Syncing repository: {repository}"],
    # This step has continue-on-error: its error is in every log, the green ones too.
    "Warm cache": [
        "##[group]Run ./ci/warm-cache",
        "##[endgroup]",
        "curl: (22) The requested URL returned error: 404",
        "##[error]Process completed with exit code 22.",
    ],
    "Complete job": ["Post job cleanup.", "[command]/usr/bin/git version", "Cleaning up orphan processes"],
}


@dataclass
class Result:
    """How one job ended. With no arguments, it passed."""

    conclusion: str = "success"
    failures: tuple[Failure, ...] = ()
    annotations: list[tuple[str, str]] = field(default_factory=list)  # (level, message)
    has_log: bool = True
    steps: tuple[str, ...] | None = None  # None: the history's
    skipped_steps: tuple[str, ...] = ()
    output: dict[str, list[str]] = field(default_factory=dict)  # step -> lines, before any failure's
    log: str | bytes | None = None  # the whole log, in place of a generated one
    minutes: float | None = None
    lost: bool = False
    runner: str | None = None  # a self-hosted machine; its name without the number is its label
    waits: float = 0  # minutes, for a runner


def failed(*failures, **options):
    return Result("failure", failures, **{"annotations": [("failure", EXIT_1)], **options})


def cancelled(why=SUPERSEDED, **options):
    return Result("cancelled", annotations=[("failure", why)], **options)


def timed_out(**options):
    return cancelled(TIMED_OUT, **{"minutes": 15, **options})


def skipped():
    return Result("skipped", has_log=False, steps=(), minutes=0)


def fail_fast(culprit):
    return cancelled(f'The strategy configuration was canceled because "{culprit}" failed')


def runner_of(job):
    return next((f"{system}-latest" for system in ("windows", "macos") if system in job), "ubuntu-latest")


def play_steps(history, job, result, start, end):
    """Returns the job's `steps` and its log."""
    names = history.steps if result.steps is None else result.steps
    working = [name for name in names if name not in FIXED_OUTPUT]
    last = result.failures[0].step if result.failures else "Test"
    last = last if last in names else next(reversed(working), None)
    share = (end - start) / max(len(names), 1)
    steps, log, stopped = [], ["\ufeff"], False
    for number, name in enumerate(names, 1):
        begin = start + share * (number - 1)
        outcome = (
            "skipped" if name in result.skipped_steps or (stopped and name != "Complete job") else "success"
        )
        if name == last and result.conclusion != "success":
            outcome, stopped = result.conclusion, True
        times = {"started_at": timestamp(begin), "completed_at": timestamp(begin + share)}
        steps.append({"name": name, "number": number, "status": "completed", "conclusion": outcome, **times})
        for offset, line in enumerate(_output(history, name, outcome, result, runner_of(job))):
            log.append(f"{begin + timedelta(seconds=1, microseconds=offset):%Y-%m-%dT%H:%M:%S.%f}0Z {line}\n")
    return steps, "".join(log) if result.log is None else result.log


def _output(history, step, outcome, result, runner):
    if outcome == "skipped":
        return []
    own = result.output.get(step, history.output.get(step))
    if step in FIXED_OUTPUT and outcome == "success":
        return own or [line.format(runner=runner, repository=history.name) for line in FIXED_OUTPUT[step]]
    script = history.commands.get(step, f"./ci/{step.lower().replace(' ', '-')}")
    lines = [
        f"##[group]Run {script}",
        f"\x1b[36;1m{script}\x1b[0m",
        "shell: /usr/bin/bash -e {0}",
        "##[endgroup]",
    ]
    if outcome == "success":
        return [*lines, *(own or [f"{step} finished in {history.rng.uniform(20, 90):.2f}s"])]
    lines += result.output.get(step, [])
    if outcome == "cancelled":
        return [*lines, "##[error]The operation was canceled."]
    body = [line for failure in result.failures for line in failure.output(history.rng, runner)]
    return [*lines, *body, f"##[error]{EXIT_1}"]
