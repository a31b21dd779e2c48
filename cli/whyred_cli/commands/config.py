"""`whyred config`."""

from pathlib import Path

import click

from whyred.errors import WhyredError
from whyred_cli.operations.options import stack_option
from whyred_cli.target import DEFAULT_CONFIG_FILE

_file_argument = click.argument("file", type=click.Path(path_type=Path), default=DEFAULT_CONFIG_FILE)


@click.group("config")
def config_command() -> None:
    """Check whyred.toml, or put it in force without a deployment."""


@config_command.command()
@_file_argument
def check(file: Path) -> None:
    """Check FILE (whyred.toml), and name each wrong key. Needs no AWS."""
    _checked_text(file)
    click.echo(f"{file} is valid.")


@config_command.command()
@_file_argument
@stack_option
def push(file: Path, stack_name: str) -> None:
    """Check FILE (whyred.toml) and put it in force. A wrong file changes nothing."""
    from whyred_cli.operations.configuration import push_config
    from whyred_cli.operations.stack import Stack

    text = _checked_text(file)
    push_config(Stack(stack_name), text)
    click.echo(f"{file} is in force on {stack_name} within a minute.")


@config_command.command()
@stack_option
@click.option("--json", "as_json", is_flag=True, help="Print every setting, with the defaults, as JSON.")
def show(stack_name: str, as_json: bool) -> None:
    """Print the configuration that is in force."""
    from whyred.store.stored_config import read_stored_config
    from whyred_cli.operations.stack import Stack

    stack = Stack(stack_name)
    stored = read_stored_config(stack.services.table, stack.services.clock)
    if stored is None:
        raise WhyredError(f"{stack_name} has no configuration yet: run {stack.command('config push')}")
    click.echo(stack.services.config.model_dump_json() if as_json else stored.text.rstrip("\n"))


def _checked_text(file: Path) -> str:
    from whyred.config.reading import parse_config, read_config_text
    from whyred_cli.operations.configuration import cautions

    text = read_config_text(file)
    for caution in cautions(parse_config(text, source=str(file))):
        click.echo(f"warning: {caution}", err=True)
    return text
