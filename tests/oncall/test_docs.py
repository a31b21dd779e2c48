import ast
import re
from pathlib import Path

import click

from whyred_cli.main import COMMANDS, main

ROOT = Path(__file__).parents[2]


def leading_text(node, tree):
    """The start of a string, following names and attributes to what is assigned to them."""
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.JoinedStr):
        return leading_text(node.values[0], tree)
    for assignment in (each for each in ast.walk(tree) if isinstance(each, ast.Assign)):
        sides = (assignment.targets[0], assignment.value)
        pairs = (
            zip(*(side.elts for side in sides), strict=True)
            if all(isinstance(side, ast.Tuple) for side in sides)
            else [sides]
        )
        for target, value in pairs:
            if ast.unparse(target) == ast.unparse(node):
                return leading_text(value, tree)
    return None


def partition_kinds():
    for path in (
        path for package in ("shared", "functions", "cli") for path in (ROOT / package).rglob("*.py")
    ):
        source = path.read_text()
        tree = ast.parse(source if "ollection(" in source else "")
        for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
            place = {"collection": 1, "Collection": 3}.get(ast.unparse(call.func).rpartition(".")[2])
            # `Store.collection` itself builds its key from the kind that it is given.
            if place and (path.name, ast.unparse(call.args[place])) != ("partitions.py", "pk"):
                key = leading_text(call.args[place], tree)
                assert key, f"cannot tell the partition at {path.name}:{call.lineno}"
                yield key.partition("#")[0]


def test_the_tables_page_lists_exactly_the_partitions_that_the_code_uses():
    rows = (ROOT / "docs/table.md").read_text().partition("## Facts")[2].partition("## What a question")[0]
    assert set(re.findall(r"^\| `([a-z-]+)[#`]", rows, re.MULTILINE)) == set(partition_kinds())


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
