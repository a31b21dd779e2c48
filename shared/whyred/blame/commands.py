"""Makes a command that reproduces a failure start as the job's own did."""

import re
from collections.abc import Sequence
from itertools import takewhile

# What may stand before a Python tool. It decides which packages the tool can import.
_LAUNCHER = r"(?:(?:uv|poetry|pdm|pipenv|hatch) run )?(?:python[\d.]{0,5} -m )?"


def as_the_job_ran(command: str | None, output: Sequence[str]) -> str | None:
    """`output` is that of the failed step, which begins with the step's script."""
    if not command:
        return command
    script = takewhile(lambda line: not line.startswith(("shell: ", "##[endgroup]")), output)
    start = re.compile(rf"(?:^|[;&|] *)\s*({_LAUNCHER}){re.escape(command.partition(' ')[0])}(?!\S)")
    found = (match[1] for line in script if (match := start.search(line.removeprefix("##[group]Run "))))
    return next(found, "") + command
