"""`whyred rules`: check your own diagnosis rules, and list the built-in ones."""

import json
from pathlib import Path

import click

from whyred.errors import BadInput, WhyredError
from whyred_cli.commands.explain import config_option, load_user_rules
from whyred_cli.target import DEFAULT_CONFIG_FILE


@click.group("rules")
def rules_command() -> None:
    """Check and list diagnosis rules."""


@rules_command.command("test")
@config_option
def check_examples(config: Path | None) -> None:
    """Check each of your rules against its examples."""
    user_rules = load_user_rules(config)
    if user_rules is None:
        raise BadInput(f"there is no {DEFAULT_CONFIG_FILE} here; name the file with --config")
    problems = user_rules.wrong_examples()
    problems += [
        f"rule {rule.id!r} has no example under `matches`" for rule, _ in user_rules.rules if not rule.matches
    ]
    if problems:
        raise WhyredError("\n".join(["some rules fail their examples:", *problems]))
    examples = sum(len(rule.matches) + len(rule.ignores) for rule, _ in user_rules.rules)
    click.echo(
        f"Rules: {len(user_rules.rules)}. Examples: {examples}, all right. Ignores: {len(user_rules.ignore)}."
    )


@rules_command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON line for each rule, with its patterns.")
def list_rules(as_json: bool) -> None:
    """List the built-in rules, in order of precedence."""
    from whyred.diagnosis.tools.catalog import RULES

    for rule in RULES:
        role = rule.role.name.lower()
        if as_json:
            fields = {
                name: getattr(rule, name) for name in ("id", "category", "patterns", "matches", "ignores")
            }
            click.echo(json.dumps({**fields, "role": role}))
        else:
            kind = rule.category if role == "cause" and rule.category != "unknown" else role
            click.echo(f"{rule.id:<22}{kind:<13}{rule.matches[0][:80]}")
