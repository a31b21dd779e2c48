"""Apart from `stack.py`, so that `--help` imports nothing heavy."""

import click

stack_option = click.option(
    "--stack",
    "stack_name",
    metavar="NAME",
    envvar="WHYRED_STACK",
    default="whyred",
    show_default=True,
    help="The deployed stack. [env: WHYRED_STACK]",
)
