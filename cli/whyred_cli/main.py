"""The `whyred` command. Subcommands load on demand: `explain` must not pay for boto3."""

import importlib
import io
import os
import sys

import click

from whyred.errors import BadInput, WhyredError

# Command name -> module in `whyred_cli.commands`, which defines it under the name with `_command` added.
# The other questions, and the actions, come from `whyred_cli.catalog`.
COMMANDS = {
    "demo": "demo",
    "try": "try_repository",
    "explain": "explain",
    "rules": "rules",
    "record": "record",
    "replay": "replay",
    "serve": "serve",
    **dict.fromkeys(("status", "incidents", "flaky", "log"), "questions"),
    "dashboard": "dashboard",
    "quarantine": "quarantine",
    "gate": "gate",
    "setup": "setup",
    "config": "config",
    "secrets": "secrets",
    "doctor": "doctor",
    "dlq": "dlq",
    "reclassify": "reclassify",
}


class LazyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        from whyred_cli import catalog

        names = list(COMMANDS)
        place = names.index("dashboard")  # asking and acting stay together
        return list(dict.fromkeys([*names[:place], *catalog.NAMES, *names[place:]]))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            from whyred_cli import catalog

            return catalog.command_named(cmd_name)
        module = importlib.import_module(f"whyred_cli.commands.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing and args[0] not in self.list_commands(ctx):
            from difflib import get_close_matches

            for nearest in get_close_matches(args[0], self.list_commands(ctx), n=1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {nearest!r}?")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        sys.stdout = sys.stdout or io.TextIOWrapper(io.BytesIO(), "utf-8")  # None if it was closed
        try:
            try:
                return super().invoke(ctx)
            finally:
                # Here a closed pipe or a full disk is handled; at exit Python would only complain.
                sys.stdout.flush()
        except BrokenPipeError:
            raise  # click ends quietly
        except (WhyredError, OSError) as error:
            if isinstance(error, OSError):
                _drop_unwritable_output()
            # Errors quote names and text written by strangers.
            text = "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in str(error))
            click.echo(f"whyred: {text}", file=sys.stderr)
            ctx.exit(2 if isinstance(error, BadInput) else 1)


def _drop_unwritable_output() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=LazyCommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="whyred")
def main() -> None:
    """Tells a team why its CI is red."""
    # Logs and names hold characters that a narrower encoding than UTF-8 lacks.
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.encoding.lower().startswith("utf"):
        sys.stdout.reconfigure(errors="replace")
