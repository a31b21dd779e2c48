"""`whyred explain`: why a log failed, with no account and no network."""

import atexit
import gc
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from whyred.errors import BadInput

if TYPE_CHECKING:
    from whyred.diagnosis.custom import UserRules
    from whyred.diagnosis.result import Annotation, Diagnosis, FailedStep, Failure

DEFAULT_CONFIG = Path("whyred.toml")
_CHUNK_BYTES = 1 << 19
_FAILURE_FIELDS = (
    *("category", "line", "line_number", "signature", "test", "message", "file", "file_line"),
    *("reproduce", "rule", "generic", "consequence", "excerpt"),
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
    step: "FailedStep | None" = None
    annotations: "Sequence[Annotation]" = ()


@click.command("explain")
@click.argument("logs", nargs=-1, required=True, metavar="LOG...")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON line for each log.")
@click.option(
    "--baseline", metavar="GREEN_LOG", help="A green log of the same job. Its errors are not the cause."
)
@click.option("--why", is_flag=True, help="Show the candidates and why one won.")
@config_option
def explain_command(
    logs: tuple[str, ...], as_json: bool, baseline: str | None, why: bool, config: Path | None
) -> None:
    """Find the line that explains a failed log.

    LOG is a file (plain or gzip), - for standard input, or the address of a GitHub Actions job or run.
    """
    _tune_memory()
    from whyred.diagnosis.engine import EXCERPTS, Considered, diagnose

    _check_arguments(logs, baseline)
    rules = load_user_rules(config)
    for source in _sources(logs):
        considered: list[Considered] | None = [] if why else None
        try:
            diagnosis = diagnose(
                source.chunks,
                step=source.step,
                annotations=source.annotations,
                baseline=_read(baseline) if baseline else None,
                rules=rules,
                excerpts=0 if as_json else EXCERPTS,
                considered=considered,
            )
        except BadInput as error:
            compared = f" with the baseline {baseline}" if baseline else ""
            raise BadInput(f"cannot read {source.argument}{compared}: {error}") from None
        if as_json:
            extra = {"job": source.job} if source.job else {}
            why_fields = {} if considered is None else {"candidates": [asdict(one) for one in considered]}
            print(
                json.dumps({"log": source.argument, **extra, **_as_json(diagnosis), **why_fields}), flush=True
            )
        else:
            from whyred_cli.diagnosis_view import print_diagnosis

            print_diagnosis(source.job or source.argument, diagnosis, considered)


def load_user_rules(config: Path | None) -> "UserRules | None":
    if config is None and not DEFAULT_CONFIG.exists():
        return None
    from whyred.config import load_config

    return load_config(config or DEFAULT_CONFIG).diagnosis.compiled()


def _tune_memory() -> None:
    gc.set_threshold(50_000)  # a diagnosis makes many small objects and no cycles
    atexit.register(gc.freeze)  # nor is there any point in looking for them on the way out
    # Once glibc has freed a block this large, it reuses a log's memory instead of asking the kernel again.
    bytes(8 << 20)


def _check_arguments(logs: tuple[str, ...], baseline: str | None) -> None:
    if [*logs, baseline].count("-") > 1 or (baseline == "-" and len(logs) > 1):
        raise BadInput("standard input can be read only once")
    for name in (*(log for log in logs if not _is_address(log)), *filter(None, [baseline])):
        if name != "-" and not (path := Path(name)).is_file() and (path.is_dir() or not path.exists()):
            raise BadInput(f"cannot read {name}: {'it is a folder' if path.is_dir() else 'no such file'}")


def _is_address(argument: str) -> bool:
    return argument.startswith(("http://", "https://"))


def _sources(arguments: tuple[str, ...]) -> Iterator[Source]:
    for argument in arguments:
        if _is_address(argument):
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
        raise BadInput(error.strerror or str(error)) from None


def _as_json(diagnosis: "Diagnosis") -> dict[str, Any]:
    failures = [_failure_as_json(failure) for failure in diagnosis.failures]
    best = failures[0] if failures else {}
    return {
        "category": diagnosis.category,
        **{name: best.get(name) for name in ("line", "line_number", "excerpt", "signature")},
        "tests": diagnosis.tests,
        "failures": failures,
        "recovered": [failure.test for failure in diagnosis.recovered],
        "truncated": diagnosis.truncated,
    }


def _failure_as_json(failure: "Failure") -> dict[str, Any]:
    return {name: getattr(failure, name) for name in _FAILURE_FIELDS}
