"""Prints a diagnosis for a person. click drops the colours when the output is not a terminal."""

import os
from collections.abc import Sequence

import click

from whyred.diagnosis.engine import Considered
from whyred.diagnosis.result import Diagnosis, Failure
from whyred.logs.redaction import plain_text

MAX_LISTED = 10
_EXCERPT_WIDTH = 240


def print_diagnosis(name: str, diagnosis: Diagnosis, considered: Sequence[Considered] | None = None) -> None:
    lines = [f"{click.style(plain_text(name), bold=True)}: {click.style(diagnosis.category, fg='yellow')}"]
    if diagnosis.failures:
        lines += [*_summary(diagnosis.failures[0]), *_excerpt(diagnosis.failures[0])]
        lines += _others(diagnosis.failures[1:])
    else:
        lines.append(
            "  The log shows no cause."
            + ("" if considered is not None else " --why lists what was considered.")
        )
    if diagnosis.recovered:
        lines += ["", "  Failed, then passed on a retry:"]
        lines += [f"    {failure.test}" for failure in diagnosis.recovered[:MAX_LISTED]]
    if diagnosis.truncated:
        lines += ["", "  The log or its list of failures was too long to keep whole; there may be more."]
    if diagnosis.wants_baseline:
        lines += [
            "",
            _dim("  To rule out errors that also occur when the job passes, add --baseline GREEN_LOG"),
        ]
    if considered is not None:
        lines += _candidates(considered)
    click.echo("\n".join(lines) + "\n", color=False if os.environ.get("NO_COLOR") else None)


def _summary(failure: Failure) -> list[str]:
    place = f"{failure.file}:{failure.file_line}" if failure.file and failure.file_line else failure.file
    facts = {
        "test": failure.test,
        "file": place,
        "reproduce": failure.reproduce,
        "signature": failure.signature,
        "confidence": failure.confidence and f"{failure.confidence:.0%}",
    }
    return [
        "  " + click.style(failure.message or failure.line, fg="red", bold=True),
        *(f"  {_dim(f'{label:<11}')}{value}" for label, value in facts.items() if value),
    ]


def _excerpt(failure: Failure) -> list[str]:
    if not failure.excerpt or not failure.excerpt_lines:
        return []
    first, last = failure.excerpt
    rows = [""]
    for number, text in enumerate(failure.excerpt_lines, first):
        gutter = f"{number:>{len(str(last))}} |"
        if number == failure.line_number:
            rows.append(click.style(f"> {gutter} {text}", fg="red", bold=True))
        else:
            rows.append(f"  {_dim(gutter)} {plain_text(text, _EXCERPT_WIDTH)}".rstrip())
    return rows


def _others(failures: Sequence[Failure]) -> list[str]:
    rows = ["", "  Also failed:"] if failures else []
    for failure in failures[:MAX_LISTED]:
        what = ": ".join(filter(None, (failure.test, failure.message))) or failure.line
        where = f" (line {failure.line_number})" if failure.line_number else ""
        rows.append(f"    {failure.category}: {plain_text(what, _EXCERPT_WIDTH)}{_dim(where)}")
    if len(failures) > MAX_LISTED:
        rows.append(f"    and {len(failures) - MAX_LISTED} more; --json lists them")
    return rows


def _candidates(considered: Sequence[Considered]) -> list[str]:
    rows = [
        "",
        "  Candidates, best first:" if considered else "  No line of the failed step reads as an error.",
    ]
    for one in considered:
        reasons = ", ".join(f"{reason} {weight:+g}" for reason, weight in one.reasons.items())
        rows += [
            f"  {one.score:5.1f}  line {one.line_number}: {plain_text(one.line, 160)}"
            + (_dim(f"  (rule {one.rule})") if one.rule else ""),
            _dim(f"         {reasons}"),
            f"         {f'not reported: {one.rejected}' if one.rejected else 'reported'}",
        ]
    return rows


def _dim(text: str) -> str:
    return click.style(text, dim=True)
