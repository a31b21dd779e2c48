"""The written examples of failed steps, and whole logs around a step's output. Benchmarks use them too."""

import tomllib
from pathlib import Path

FOLDER = Path(__file__).parent
DEFAULT_COMMAND = "./ci/run"
EXIT = "##[error]Process completed with exit code 1."


def written_examples():
    """By a name such as `no_cause_is_shown-2`."""
    kinds = tomllib.loads((FOLDER / "examples.toml").read_text(encoding="utf-8"))
    return {
        f"{kind}-{n}": example for kind, examples in kinds.items() for n, example in enumerate(examples, 1)
    }


def real_tools_verdicts():
    return tomllib.loads((FOLDER / "verdicts.toml").read_text(encoding="utf-8"))


def real_tools_output(name):
    return (FOLDER / "logs" / f"{name}.txt").read_text(encoding="utf-8")


def step(command, output="", *, ending=EXIT, at="03:04:05"):
    script = [*(f"\x1b[36;1m{one}\x1b[0m" for one in command.split("\n")), "shell: bash"]
    title = command.partition("\n")[0]
    lines = [
        f"##[group]Run {title}",
        *(["with:"] if "@" in command else script),
        "##[endgroup]",
        *output.splitlines(),
        *filter(None, [ending]),
    ]
    return "".join(f"2026-01-02T{at}.1234567Z {line}\n" for line in lines)


def log(*steps, job=None):
    start = "\ufeff2026-01-02T03:00:00.0000000Z Current runner version: '2.331.0'\n"
    start += f"2026-01-02T03:00:00.0000000Z Complete job name: {job}\n" if job else ""
    return "".join([start, *steps, "2026-01-02T04:00:00.0000000Z Post job cleanup.\n"]).encode()
