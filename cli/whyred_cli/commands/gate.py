"""`whyred gate`: runs a test command, and passes it if only quarantined tests failed."""

import os
import shlex
import sys
from collections.abc import Sequence
from glob import glob
from pathlib import Path
from typing import TYPE_CHECKING

import click

from whyred.errors import BadInput
from whyred_cli.child import run_and_copy

if TYPE_CHECKING:
    from whyred.flakes.quarantine.listing import ListedTest
    from whyred.flakes.reports.results import Report

_OPTIONS_IN_THE_ENVIRONMENT = ("GOFLAGS", "PYTEST_ADDOPTS", "MOCHA_OPTIONS")
_CHUNK_BYTES = 1 << 16


@click.command("gate", context_settings={"allow_interspersed_args": False})
@click.option(
    "--quarantine",
    "source",
    required=True,
    metavar="FILE_OR_URL",
    envvar="WHYRED_QUARANTINE",
    help="The quarantine list. An address is read with the token in $WHYRED_TOKEN. [env: WHYRED_QUARANTINE]",
)
@click.option("--junit", "globs", multiple=True, metavar="GLOB", help="Test reports that COMMAND writes.")
@click.option(
    "--platform", "platforms", multiple=True, metavar="NAME", help="Count as this platform, such as rocm."
)
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def gate_command(source: str, globs: Sequence[str], platforms: Sequence[str], command: Sequence[str]) -> None:
    """Run tests, and pass if only quarantined ones fail.

    Each must fail with its known error. A build error, a crash, a run cut short and output that whyred
    cannot read all keep COMMAND's own exit code.

    \b
        whyred gate --quarantine quarantine.json -- npx jest --ci
    """
    listed, command = _read_list(source, platforms), _running_every_test(command)
    older = {path: path.stat().st_mtime_ns for path in _report_files(globs)}
    with run_and_copy(command) as (exit_code, output):
        if not listed:
            sys.exit(exit_code)
        from whyred.flakes.gate.decision import outcome_lines, why_not_excused
        from whyred.flakes.gate.output import read_run

        written = [path for path in _report_files(globs) if path.stat().st_mtime_ns != older.get(path)]
        report, doubt = _read_reports(written) if globs else (None, None)
        options = [os.environ.get(name, "") for name in _OPTIONS_IN_THE_ENVIRONMENT]
        try:
            run = read_run(" ".join([*command, *options]), exit_code, output, report, doubt)
        except BadInput as error:
            _say(f"whyred: warning: cannot read the command's output: {error}", err=True)
            sys.exit(exit_code)
    for line in outcome_lines(run, listed):
        _say(line)
    if exit_code and (reason := why_not_excused(run, listed)):
        _say(f"whyred: not excused: {reason}")
        sys.exit(exit_code)
    if exit_code:
        _say("whyred: excused: every test that went wrong is quarantined")


def _read_list(source: str, platforms: Sequence[str]) -> list["ListedTest"]:
    """Without a list the tests still run, so that an outage of whyred fails no build."""
    from whyred.flakes.quarantine.listing import fetch, for_this_platform, parse_list, shown_source

    try:
        return for_this_platform(parse_list(fetch(source, os.environ.get("WHYRED_TOKEN"))), platforms)
    except BadInput as error:
        _say(
            f"whyred: warning: nothing is quarantined: cannot read {shown_source(source)}: {error}", err=True
        )
        return []


def _running_every_test(command: Sequence[str]) -> Sequence[str]:
    """By default cargo skips the remaining targets after a failure, and that could hide a real one."""
    words = [word for word in command[1:3] if not word.startswith("+")]
    if Path(command[0]).stem != "cargo" or words[:1] != ["test"] or "--no-fail-fast" in command:
        return command
    after = command.index("test") + 1
    changed = [*command[:after], "--no-fail-fast", *command[after:]]
    _say(f"whyred: running {shlex.join(changed)}", err=True)
    return changed


def _report_files(globs: Sequence[str]) -> list[Path]:
    found = (Path(name) for pattern in globs for name in glob(pattern, recursive=True))  # noqa: PTH207
    return sorted({path for path in found if path.is_file()})


def _read_reports(paths: Sequence[Path]) -> tuple["Report | None", str | None]:
    """Return the merged reports, and what is wrong with them."""
    from whyred.flakes.reports.reading import read_known_report
    from whyred.flakes.reports.results import Report

    report = Report()
    for path in paths:
        try:
            with path.open("rb") as file:
                report.merge(read_known_report(iter(lambda: file.read(_CHUNK_BYTES), b"")))
        except (BadInput, OSError) as error:
            return None, f"cannot read {path}: {error}"
    return (report, None) if paths else (None, "the command wrote no report that --junit matches")


def _say(text: str, *, err: bool = False) -> None:
    # Tests' names are strangers' text.
    click.echo("".join(character if character.isprintable() else " " for character in text), err=err)
