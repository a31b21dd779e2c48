import re
from pathlib import Path

import click

from whyred_cli.main import COMMANDS, main

ROOT = Path(__file__).parents[2]


def test_the_reference_names_every_command_and_every_option_of_those_that_ask_and_act():
    page, context = (ROOT / "docs/commands.md").read_text(), click.Context(main)
    assert [name for name in main.list_commands(context) if not re.search(f"`{name}[ `]", page)] == []
    for name in (
        name for name in main.list_commands(context) if COMMANDS.get(name, "questions") == "questions"
    ):
        options = {
            each.opts[0] for each in main.get_command(context, name).params if isinstance(each, click.Option)
        }
        (row,) = re.findall(rf"^\| `{name}[ `].*", page, re.MULTILINE)
        assert set(re.findall("--[a-z-]+", row)) == options - {
            "--state",
            "--stack",
            "--repo",
            "--json",
            "--by",
        }, name
