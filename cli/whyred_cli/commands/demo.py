"""`whyred demo`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from whyred.errors import WhyredError
from whyred_cli.target import suggested_command

if TYPE_CHECKING:
    from rich.console import Console

    from whyred_cli.replay import Replay

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries a copy of the history; an editable install has only the checkout's.
_HISTORIES = (_PACKAGE / "demo_history", _PACKAGE.parents[1] / "events" / "demo")
_WIDEST = 110


@click.command("demo")
@click.option(
    "--state", type=click.Path(path_type=Path), metavar="DIR", help="Keep the store here, to query."
)
@click.option("--serve", is_flag=True, help="Then serve the dashboard.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="With --serve. [default: a free one]")
@click.option("--browser/--no-browser", default=True, help="With --serve: whether to open a browser.")
def demo_command(state: Path | None, serve: bool, port: int, browser: bool) -> None:
    """Show what on-call would see on a bad day.

    Replays the CI history of a made-up project through the real pipeline. Nothing leaves this machine.
    """
    from whyred_cli.host.summary import progress_bar
    from whyred_cli.printing.status import print_status
    from whyred_cli.printing.terminal import make_console
    from whyred_cli.replay import open_replay

    history = next((folder for folder in _HISTORIES if folder.is_dir()), None)
    if history is None:
        raise WhyredError(f"the demo's history is missing from {_HISTORIES[0]}: install whyred again")
    console = make_console()
    with open_replay(history, state=state) as session:
        with progress_bar() as progress:
            session.run(progress)
        _print_slack(session, console)
        _print_github(session, console)
        _print_heading("whyred status", console)
        print_status(session.services, console)
        if serve:
            from whyred_cli.browse import open_dashboard

            open_dashboard(session, port=port, browser=browser)
        else:
            console.print(f"\n{_next_steps(state)}", style="dim", markup=False, soft_wrap=True)


def _print_heading(title: str, console: "Console") -> None:
    from rich.rule import Rule

    # In a pipe the console has no width to speak of, and a rule would fill all of it.
    console.print(Rule(title), width=min(console.width, _WIDEST))


def _print_slack(session: "Replay", console: "Console") -> None:
    from whyred_cli.slack_preview import conversation

    _print_heading("In Slack: one message for each cause", console)
    for message in session.slack.messages:
        console.print(conversation(message, session.slack.writes), "", width=min(console.width, _WIDEST))


def _print_github(session: "Replay", console: "Console") -> None:
    from rich.markdown import Markdown
    from rich.panel import Panel
    from rich.text import Text

    _print_heading("On GitHub", console)
    issues = {issue["number"]: issue for issue in session.github.issues()}
    for number, issue in issues.items():
        console.print(Text.assemble((f"Issue #{number}, {issue['state']}: ", "dim"), issue["title"]))
    paths = (write["path"].split("/") for write in session.github.writes)
    commented = dict.fromkeys(int(path[-2]) for path in paths if path[-1] == "comments")
    for number in commented.keys() - issues.keys():
        for comment in session.github.comments(number):
            title = f"Comment on pull request #{number}"
            panel = Panel(Markdown(comment["body"]), title=title, title_align="left", border_style="dim")
            console.print(panel, width=min(console.width, _WIDEST))
    console.print()


def _next_steps(state: Path | None) -> str:
    if state:
        return f"Ask more: {suggested_command('incidents')}"
    return (
        "Next:\n"
        "  whyred demo --serve       opens the dashboard\n"
        "  whyred demo --state DIR   keeps this history, for the commands named above\n"
        "  whyred try OWNER/REPO     reads your own history"
    )
