"""`whyred explain`: why a log failed, with no account and no network."""

import atexit
import gc
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from whyred.diagnosis.result import Annotation, Diagnosis, FailedStep
from whyred.errors import BadInput, WhyredError
from whyred.logs.decoding import is_xml
from whyred_cli.target import DEFAULT_CONFIG_FILE

if TYPE_CHECKING:
    from whyred.diagnosis.custom import UserRules

_CHUNK_BYTES = 1 << 19
_REASONS = {FileNotFoundError: "no such file", IsADirectoryError: "it is a folder"}
_FAILURE_FIELDS = (
    *("category", "line", "line_number", "signature", "test", "message", "file", "file_line"),
    *(
        "reproduce",
        "rule",
        "generic",
        "consequence",
        "excerpt",
        "confidence",
        "running",
        "further",
        "guessed",
    ),
)

config_option = click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Read rules and ignores from this file.  [default: ./whyred.toml, if it exists]",
)


class Source(NamedTuple):
    argument: str
    chunks: Iterable[bytes] | None
    job: str | None = None
    step: FailedStep | None = None
    annotations: Sequence[Annotation] = ()


@click.command("explain")
@click.argument("logs", nargs=-1, required=True, metavar="LOG...")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON line for each log.")
@click.option(
    "--baseline", metavar="GREEN_LOG", help="A green log of the same job. Its errors are not the cause."
)
@click.option("--why", is_flag=True, help="Show the candidates and why one won.")
@click.option("--every-finding", is_flag=True, help="Also list a compiler's or linter's later findings.")
@config_option
def explain_command(
    logs: tuple[str, ...],
    as_json: bool,
    baseline: str | None,
    why: bool,
    every_finding: bool,
    config: Path | None,
) -> None:
    """Find the line that explains a failed log.

    LOG is a file (plain or gzip), - for standard input, or the address of a GitHub Actions job or run.
    A test report (JUnit, TRX, NUnit, xUnit.net or TestNG) works too.
    """
    _tune_memory()
    _check_arguments(logs, baseline)
    rules = load_user_rules(config)
    problems: list[WhyredError] = []
    for argument in logs:
        try:
            for source in _sources(argument):
                _explain(source, baseline, rules, as_json=as_json, why=why, every_finding=every_finding)
        except WhyredError as error:
            problems.append(error)
            if as_json:  # scripts pair the lines with their arguments
                _print_json(argument, Diagnosis(), {"error": str(error)})
    if problems:
        kind = BadInput if any(isinstance(one, BadInput) for one in problems) else WhyredError
        raise kind("\n".join(map(str, problems)))


def _explain(
    source: Source,
    baseline: str | None,
    rules: "UserRules | None",
    *,
    as_json: bool,
    why: bool,
    every_finding: bool,
) -> None:
    from whyred.diagnosis.engine import EXCERPTS, Considered, diagnose

    considered: list[Considered] | None = [] if why else None
    try:
        report, chunks = _report_or_log(source.chunks)
        diagnosis = report or diagnose(
            chunks,
            step=source.step,
            annotations=source.annotations,
            baseline=_read(baseline) if baseline else None,
            rules=rules,
            excerpts=0 if as_json else EXCERPTS,
            every_finding=every_finding or not as_json,
            considered=considered,
        )
    except BadInput as error:
        compared = f" with the baseline {baseline}" if baseline else ""
        raise BadInput(f"cannot read {source.argument}{compared}: {error}") from None
    if as_json:
        extra: dict[str, Any] = {"job": source.job} if source.job else {}
        if considered is not None:
            extra["candidates"] = [asdict(one) for one in considered]
        _print_json(source.argument, diagnosis, extra)
    else:
        from whyred_cli.diagnosis_view import print_diagnosis

        print_diagnosis(source.job or source.argument, diagnosis, None if report else considered)


def _report_or_log(chunks: Iterable[bytes] | None) -> tuple[Diagnosis | None, Iterable[bytes] | None]:
    """Diagnose the file if it is a test report. Otherwise hand its chunks back."""
    if chunks is None:
        return None, None
    rest = iter(chunks)
    head = next(rest, b"")
    if not is_xml(head):
        return None, chain([head], rest)
    from whyred.flakes.reports.merging import diagnose_report

    return diagnose_report(chain([head], rest)), None


def load_user_rules(config: Path | None) -> "UserRules | None":
    if config is None and not DEFAULT_CONFIG_FILE.exists():
        return None
    from whyred.config import load_config

    return load_config(config or DEFAULT_CONFIG_FILE).diagnosis.compiled()


def _tune_memory() -> None:
    gc.set_threshold(50_000)  # a diagnosis makes many small objects and no cycles
    atexit.register(gc.freeze)  # nor is there any point in looking for them on the way out
    # Once glibc has freed a block this large, it reuses a log's memory instead of asking the kernel again.
    bytes(8 << 20)


def _check_arguments(logs: tuple[str, ...], baseline: str | None) -> None:
    if [*logs, baseline].count("-") > 1 or (baseline == "-" and len(logs) > 1):
        raise BadInput("standard input can be read only once")
    if baseline and baseline != "-" and ((path := Path(baseline)).is_dir() or not path.exists()):
        reason = _REASONS[IsADirectoryError if path.is_dir() else FileNotFoundError]
        raise BadInput(f"cannot read {baseline}: {reason}")


def _sources(argument: str) -> Iterator[Source]:
    if argument.startswith(("http://", "https://")):
        from whyred_cli.remote_logs import failed_job_logs

        for job in failed_job_logs(argument):
            yield Source(argument, job.chunks, job.name, job.step, job.annotations)
    else:
        yield Source(argument, _read(argument))


def _read(name: str) -> Iterator[bytes]:
    try:
        with sys.stdin.buffer if name == "-" else Path(name).open("rb", buffering=0) as file:
            yield from iter(partial(file.read, _CHUNK_BYTES), b"")
    except OSError as error:
        raise BadInput(_REASONS.get(type(error)) or error.strerror or str(error)) from None


def _print_json(argument: str, diagnosis: Diagnosis, extra: dict[str, Any]) -> None:
    failures = [{name: getattr(one, name) for name in _FAILURE_FIELDS} for one in diagnosis.failures]
    best = failures[0] if failures else {}
    fields = {
        "log": argument,
        "category": diagnosis.category,
        **{name: best.get(name) for name in ("line", "line_number", "excerpt", "signature", "confidence")},
        "tests": diagnosis.tests,
        "failures": failures,
        "recovered": [failure.test for failure in diagnosis.recovered],
        "truncated": diagnosis.truncated,
    }
    print(json.dumps(fields | extra), flush=True)
