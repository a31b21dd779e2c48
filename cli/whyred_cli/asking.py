"""What the commands that ask and act share: where to look, in which repository, and how to answer."""

import functools
import getpass
import re
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from whyred.errors import BadInput, WhyredError
from whyred_cli.target import open_target, target_options

if TYPE_CHECKING:
    from whyred.oncall.pages.elements import Page
    from whyred.oncall.questions.reader import Reader
    from whyred.ports.services import Services

Found = TypeVar("Found")
Decorator = Callable[[Callable[..., None]], Callable[..., None]]
Completer = Callable[[click.Context, click.Parameter, str], list[Any]]

_MOST_COMPLETIONS = 100


@dataclass
class Asking:
    state: Path | None
    stack: str | None
    repo: str | None
    as_json: bool = False
    as_csv: bool = False

    @cached_property
    def services(self) -> "Services":
        return open_target(self.state, self.stack)

    def readers(self, about: str = "") -> list["Reader"]:
        """Open the repository in a pasted address, or else the one that --repo names, or else all."""
        from whyred.addresses import parse_address
        from whyred.oncall.questions.reader import readers_on

        return readers_on(self.services, about if parse_address(about) else self.repo)

    def reader(self, about: str = "") -> "Reader":
        """Open one repository: among several, the one that the working directory is a clone of."""
        from whyred.oncall.questions.reader import only_reader

        readers = self.readers(about)
        if len(readers) > 1 and (clone := _cloned_repository()):
            readers = [reader for reader in readers if reader.repository.name.lower() == clone] or readers
        return only_reader(readers, "Name a repository with --repo")

    def find(self, question: Callable[["Reader", str], Found], text: str) -> Found:
        """Ask each repository, for an id that says itself where it belongs."""
        from whyred.oncall.questions.reader import ask_each

        return ask_each(self.readers(text), lambda reader: question(reader, text))

    def show(self, answer: Any, page: Callable[[Any], "Page"], as_data: object = None) -> None:
        if self.as_json or self.as_csv:
            from whyred_cli.printing.data import print_csv, print_json

            return print_csv(answer) if self.as_csv else print_json(as_data or answer)
        from whyred_cli.printing.terminal import print_page

        return print_page(page(answer))


class TakesPastedText(click.Command):
    """Takes `"--- FAIL: TestDrain"` for text. A mistyped option has no space, and is still refused."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, [f" {arg}" if re.match(r"-[^=\s]*\s", arg) else arg for arg in args])


def asking_options(*, csv: bool = False) -> Decorator:
    """Add the shared options, and hand them to the command as its first argument."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def run(**given: Any) -> None:
            asking = Asking(**{name: given.pop(name) for name in Asking.__match_args__ if name in given})
            if asking.as_json and asking.as_csv:
                raise BadInput("give --json or --csv, not both")
            command(asking, **given)

        options: list[Decorator] = [
            target_options,
            click.option(
                "--repo",
                "-R",
                metavar="OWNER/NAME",
                envvar="WHYRED_REPO",
                shell_complete=completing(lambda reader: [(reader.repository.name, "")]),
                help="Needed only if whyred serves several. [env: WHYRED_REPO]",
            ),
            click.option("--json", "as_json", is_flag=True, help="Print JSON."),
            *([click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")] if csv else []),
        ]
        decorated: Callable[..., None] = run
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


def completing(choices: Callable[["Reader"], Iterable[tuple[str, str]]]) -> Completer:
    """Shell completion from the stored state. `choices` gives values with their descriptions."""

    def complete(context: click.Context, parameter: click.Parameter, start: str) -> list[Any]:
        from click.shell_completion import CompletionItem

        from whyred.wording import one_line

        given = context.params
        try:
            with context.scope(cleanup=False):
                readers = Asking(given.get("state"), given.get("stack"), given.get("repo")).readers()
                found = {value: words for reader in readers for value, words in choices(reader)}
        except WhyredError:
            return []
        return [
            CompletionItem(value, help=one_line(words, 70) or None)
            for value, words in found.items()
            if value.lower().startswith(start.lower()) and _is_inert(value)
        ][:_MOST_COMPLETIONS]

    return complete


def _incident_choices(reader: "Reader") -> Iterable[tuple[str, str]]:
    from whyred.oncall.questions.incidents import index_rows

    return [
        (row.id, f"{row.ending or 'open'}: {row.cause.line or ''}") for row in index_rows(reader, most=50)
    ]


complete_incident = completing(_incident_choices)
complete_branch = completing(lambda reader: [(name, "") for name in reader.branches])


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return ""


by_option = click.option(
    "--by",
    metavar="NAME",
    envvar="WHYRED_USER",
    default=login_name,
    help="Who is acting. [env: WHYRED_USER; default: your login]",
)


def _is_inert(value: str) -> bool:
    # bash puts a completion on the command line unquoted, and strangers name the branches.
    return all(character.isalnum() or character in "-_./" for character in value)


def _cloned_repository() -> str | None:
    from whyred.addresses import parse_address

    try:
        origin = subprocess.run(
            ["git", "remote", "get-url", "origin"], capture_output=True, text=True, timeout=5, check=False
        )
    except (OSError, UnicodeError, subprocess.TimeoutExpired):
        return None
    address = parse_address(origin.stdout)
    return address.repository.lower() if address else None
