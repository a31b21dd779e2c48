"""Runs the real tools on `projects/`, and keeps what they print in `output/`.

    python -m tests.flakes.gate.record [TOOL...]

The tools must be on the PATH, and `node_modules` in a folder above $TMPDIR.
A project misbehaves in the ways that $TROUBLE lists.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
JEST, VITEST = "jest --ci --runInBand --verbose", "vitest run --reporter=verbose"
GO, CARGO = "go test -count=1 ./...", "cargo test --offline --no-fail-fast"
COMMON = {
    "pass": "",
    "flake": "flake",
    "flake-again": "flake-again",
    "error": "error",
    "other": "flake,other",
}
JAVASCRIPT = {"assertion": "assertion", "build": "flake,build", "teardown": "flake,teardown"}

# By tool: the usual command, and for each run its troubles, with another command where it needs one.
RUNS = {
    "jest": (
        JEST,
        {
            **JAVASCRIPT,
            "crash": "flake,crash",
            "quiet": ("flake", "jest --ci --runInBand"),
            "bail": ("flake", f"{JEST} --bail"),
            "coverage": ("flake", JEST + ' --coverage --coverageThreshold={"./none.js":{"lines":90}}'),
        },
    ),
    "vitest": (
        VITEST,
        {
            **JAVASCRIPT,
            "crash": "flake,crash",
            "quiet": ("flake", "vitest run"),
            "bail": ("flake", f"{VITEST} --bail=1 --no-file-parallelism"),
        },
    ),
    "mocha": ("mocha", {"crash": "flake,crash"}),
    "go": (
        f"{GO} -v",
        {
            "quiet": ("flake", GO),
            "build": ("flake", f"{GO} -tags broken"),
            "crash": "flake,crash",
            "exit": "flake,exit",
            "quiet-exit": ("flake,exit", GO),
            "setup": "flake,setup",
            "subtest": "subtest",
        },
    ),
    "cargo": (
        CARGO,
        {
            "build": ("flake", f"{CARGO} --features broken"),
            "crash": "flake,crash",
            "bail": ("flake", "cargo test --offline"),
        },
    ),
}


def record(tool):
    usual, runs = RUNS[tool]
    with tempfile.TemporaryDirectory() as scratch:
        project = shutil.copytree(HERE / "projects" / tool, Path(scratch, "shop"))
        for name, run in (COMMON | runs).items():
            trouble, command = run if isinstance(run, tuple) else (run, usual)
            environment = {name: os.environ[name] for name in ("PATH", "HOME")}
            done = subprocess.run(
                command.split(),
                cwd=project,
                env=environment | {"TROUBLE": trouble, "CI": "true", "NO_COLOR": "1"},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                check=False,
            )
            output = done.stdout.replace(str(project), "/home/runner/work/shop/shop")
            output = re.sub(r"[^\s(]*/(?=node_modules/|src/(?:testing|runtime)/)", "/opt/", output)
            header = f"$ {command}  # exit code {done.returncode}\n"
            (HERE / "output" / f"{tool}-{name}.txt").write_text(header + output)


if __name__ == "__main__":
    for tool in sys.argv[1:] or RUNS:
        record(tool)
