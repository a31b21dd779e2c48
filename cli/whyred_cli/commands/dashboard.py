"""`whyred dashboard`: a way in for a person, and tokens for scripts."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from whyred.errors import BadInput, WhyredError
from whyred_cli.target import choose_target, open_target, stack_outputs, target_options

if TYPE_CHECKING:
    from whyred.oncall.access import Tokens

_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group("dashboard", invoke_without_command=True)
@target_options
@click.option("--url", metavar="URL", help="Sign in to the dashboard that is already served at this address.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="For --state. [default: any free one]")
@click.option("--browser/--no-browser", default=True, help="Open the link, besides printing it.")
@click.pass_context
def dashboard_command(
    context: click.Context, state: Path | None, stack: str | None, url: str | None, port: int, browser: bool
) -> None:
    """Open the dashboard.

    With --stack, prints a short-lived sign-in link. With --state, serves the dashboard on this machine.
    """
    if context.invoked_subcommand:
        context.obj = state, stack
        return
    if url and not url.startswith(("https://", "http://")):
        raise BadInput(f"--url must begin with https:// or http://, which {url!r} does not")
    from whyred.oncall import access
    from whyred.wording import duration
    from whyred_cli.browse import serve_until_stopped, show_link, user_name
    from whyred_cli.host.services import LocalServices

    services = open_target(state, stack)
    if isinstance(services, LocalServices) and not url:
        serve_until_stopped(services, port=port, browser=browser)
        return
    url = url or services.config.dashboard_url or _stack_address(str(choose_target(state, stack)))
    link = access.sign_in_link(url, access.session_key(services.secrets), user_name(), services.clock())
    click.echo(f"This link signs in for {duration(access.LINK_LIFETIME)}; do not share it:", err=True)
    show_link(link, browser=browser)


@dashboard_command.group("token")
def token_command() -> None:
    """Manage the tokens with which scripts and CI use the JSON API."""


@token_command.command("create")
@click.argument("name")
@click.option("--quarantine-only", is_flag=True, help="It reads only the quarantine list. Use this for CI.")
@click.option("--can-act", is_flag=True, help="It may also take, close and correct incidents.")
@click.option("--expires", metavar="LENGTH", help="Such as 12h or 90d. [default: never]")
@target_options
@_json_option
def create_command(
    name: str,
    quarantine_only: bool,
    can_act: bool,
    expires: str | None,
    state: Path | None,
    stack: str | None,
    as_json: bool,
) -> None:
    """Make a token and print it, once."""
    from whyred.oncall.access import TokenScope
    from whyred.oncall.questions.names import parse_span
    from whyred_cli.browse import user_name

    if quarantine_only and can_act:
        raise BadInput("give --quarantine-only or --can-act, not both")
    scope = TokenScope.QUARANTINE if quarantine_only else TokenScope.ACT if can_act else TokenScope.READ
    lifetime = parse_span(expires) if expires is not None else None
    token = _tokens(state, stack).create(name, scope, by=user_name(), lifetime=lifetime)
    click.echo("Keep this token now: only its hash is stored.", err=True)
    click.echo(json.dumps({"name": name.lower(), "scope": scope, "token": token}) if as_json else token)


@token_command.command("list")
@target_options
@_json_option
def list_command(state: Path | None, stack: str | None, as_json: bool) -> None:
    """List the tokens' names, scopes and expiry."""
    from whyred.wording import one_line

    tokens = _tokens(state, stack).all()
    if as_json:
        click.echo(json.dumps([token.model_dump(mode="json", exclude={"digest"}) for token in tokens]))
        return
    width = max((len(token.name) for token in tokens), default=0)
    for token in tokens:
        made = f"made {token.created_at:%Y-%m-%d} by {one_line(token.created_by)}"
        until = f", valid until {token.expires_at:%Y-%m-%d %H:%M} UTC" if token.expires_at else ""
        click.echo(f"{token.name:<{width}}  {token.scope:<10}  {made}{until}")
    if not tokens:
        click.echo("There are no tokens. `whyred dashboard token create NAME` makes one.")


@token_command.command("revoke")
@click.argument("name")
@target_options
@_json_option
def revoke_command(name: str, state: Path | None, stack: str | None, as_json: bool) -> None:
    """End a token at once."""
    _tokens(state, stack).revoke(name)
    click.echo(json.dumps({"revoked": name.lower()}) if as_json else f"Revoked {name.lower()}.")


def _tokens(state: Path | None, stack: str | None) -> "Tokens":
    from whyred.oncall.access import Tokens

    if not state and not stack:  # they may also stand before `token`
        state, stack = click.get_current_context().obj
    services = open_target(state, stack)
    return Tokens(services.table, services.clock)


def _stack_address(stack: str) -> str:
    if url := stack_outputs(stack).get("DashboardUrl"):
        return url
    raise WhyredError(f"the stack {stack!r} has no DashboardUrl among its outputs; give --url")
