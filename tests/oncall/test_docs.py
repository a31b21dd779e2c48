import re
from pathlib import Path

import click

from whyred_cli.main import COMMANDS, main

ROOT = Path(__file__).parents[2]


def test_the_reference_names_every_command_and_every_option_of_those_that_ask_and_act():
    page = (ROOT / "docs/commands.md").read_text()
    assert [name for name in COMMANDS if not re.search(f"`{name}[ `]", page)] == []
    for name in (name for name, module in COMMANDS.items() if module in ("questions", "actions")):
        command = main.get_command(click.Context(main), name)
        options = {
            each.opts[0] for each in command.params if isinstance(each, click.Option) and not each.hidden
        }
        (row,) = re.findall(rf"^\| `{name}[ `].*", page, re.MULTILINE)
        assert set(re.findall("--[a-z]+", row)) == options - {"--state", "--stack", "--repo", "--json"}, name
