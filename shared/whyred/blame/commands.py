"""Makes a command that reproduces a failure start as the job's own did."""

import re
from collections.abc import Sequence
from itertools import takewhile

# What may stand before a Python tool. It decides which packages the tool can import.
_LAUNCHER = r"(?:(?:uv|poetry|pdm|pipenv|hatch) run )?(?:python[\d.]{0,5} -m )?"


# A command that names no file or test, such as `npx tsc --noEmit` or `go vet ./...`.
_WHOLE_PROJECT = re.compile(r"(?:npx )?(?P<tool>[\w-]+)(?P<verb> [a-z]+)?(?: --[\w-]+| \./\.\.\.)*")
# People paste it into a shell, perhaps in another folder: so no publishing, no shell syntax and no paths.
_HARMLESS_VERBS = " build| check| clippy| test"
_PLAIN_WORDS = r"(?: [\w@%+=:,.-]+| \./\.\.\.){0,30}"


def as_the_job_ran(command: str | None, output: Sequence[str]) -> str | None:
    """`output` is that of the failed step, which begins with the step's script."""
    if not command:
        return command
    heading = takewhile(lambda line: not line.startswith(("shell: ", "##[endgroup]")), output)
    script = {line.removeprefix("##[group]Run ").strip(): None for line in heading}
    if whole := _WHOLE_PROJECT.fullmatch(command):
        # The job's own options, such as which configuration to use, say more than the usual ones.
        verb = f"(?:{whole['verb']}|{_HARMLESS_VERBS})" if whole["verb"] else ""
        call = re.compile(rf"(?:npx |yarn |pnpm |node_modules/\.bin/)?{whole['tool']}{verb}{_PLAIN_WORDS}")
        commands = [line for line in script if line and not line.startswith(("#", "cd "))]
        if len(commands) == 1 and call.fullmatch(commands[0]):  # of several, another may have failed
            return commands[0]
    start = re.compile(rf"(?:^|[;&|] *)\s*({_LAUNCHER}){re.escape(command.partition(' ')[0])}(?!\S)")
    found = (match[1] for line in script if (match := start.search(line)))
    return next(found, "") + command
