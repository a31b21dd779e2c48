"""`whyred doctor`."""

import json

import click

from whyred_cli.operations.options import stack_option

_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


@click.command("doctor")
@stack_option
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
@click.pass_context
def doctor_command(context: click.Context, stack_name: str, as_json: bool) -> None:
    """Check a deployed stack, and say how to mend each fault.

    It changes nothing and posts nothing. Exits 1 if there is a fault; warnings leave it at 0.
    """
    from rich.console import Console
    from rich.text import Text

    from whyred.wording import one_line
    from whyred_cli.operations.doctor import examine

    console, findings = Console(soft_wrap=True), []
    for finding in examine(stack_name):
        findings.append(finding)
        if not as_json:
            health = (f"{finding.health:<9}", _COLOURS[finding.health])
            console.print(Text.assemble(health, (f"{finding.check:<16}", "bold"), one_line(finding.detail)))
            if finding.mend:
                console.print(Text(f"{'':<25}{one_line(finding.mend)}"))
    is_healthy = all(finding.health != "fault" for finding in findings)
    if as_json:
        click.echo(json.dumps({"healthy": is_healthy, "findings": [entry._asdict() for entry in findings]}))
    context.exit(0 if is_healthy else 1)
