"""What a release offered keeps working. Each release has a file of names and one of commands and options.

A name is written `module:name.member(parameters)`. `=` marks a parameter with a default.
"""

import inspect
import re
import subprocess
import sys
from functools import reduce
from importlib import import_module
from pathlib import Path

import click
import pytest

import whyred
from whyred import moves
from whyred_cli.main import main

HERE = Path(__file__).parent


def released(kind):
    return [line for path in HERE.glob(f"*-{kind}.txt") for line in path.read_text().splitlines()]


def resolve(module, path):
    name, *members = path.split(".")
    found = getattr(import_module(module), name, None)
    return reduce(getattr, members, import_module(f"{module}.{name}") if found is None else found)


def problem_with(line):
    module, path, listed = re.fullmatch(r"([\w.]+):([\w.]+)(?:\((.*)\))?", line).groups()
    try:
        thing = resolve(module, path)
        if listed is not None:
            signature, words = inspect.signature(thing), re.findall(r"\*|\w+=?", listed)
            names = [word.rstrip("=") for word in words if word != "*"]
            positional = names[: words.index("*")] if "*" in words else names
            assert list(signature.parameters)[: len(positional)] == positional, "the order has changed"
            signature.bind(*positional, **dict.fromkeys(names[len(positional) :]))
            signature.bind(**{word: None for word in words if word.isidentifier()})
    except (ImportError, AttributeError, TypeError, AssertionError) as error:
        return f"{line}: {error}"
    return None


def test_every_released_name_takes_the_calls_that_it_took():
    assert list(filter(None, map(problem_with, released("names")))) == []


@pytest.mark.parametrize(
    "line",
    [
        "whyred.gone:name",
        "whyred.clock:gone",
        "whyred.clock:timestamp()",
        "whyred.clock:timestamp(when)",
        "whyred.clock:timestamp(moment=)",
        "whyred.clock:timestamp(moment, *, zone=)",
    ],
)
def test_the_check_notices_a_break(line):
    assert problem_with(line)


def options_of(command, path):
    yield path
    yield from (f"{path} {flag}" for parameter in command.params for flag in parameter.opts)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from options_of(command.get_command(context, name), f"{path} {name}")


def test_every_released_command_and_option_is_still_there():
    assert set(released("options")) - set(options_of(main, "whyred")) == set()


def test_each_old_path_gives_the_module_or_name_that_it_moved_to():
    assert [
        old for old, new in moves.MOVED_MODULES.items() if import_module(old) is not import_module(new)
    ] == []
    for module, names in moves.MOVED_NAMES.items():
        for old, new in names.items():
            new_module, _, new_name = new.partition(":")
            assert getattr(import_module(module), old) is getattr(
                import_module(new_module or module), new_name
            )


def test_importing_whyred_loads_nothing_until_a_name_is_used():
    code = (
        "import sys, whyred; print(*sorted(m for m in sys.modules if m.startswith(('whyred', 'pydantic'))))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert loaded == ["whyred", "whyred.moves", "whyred.old_paths"]


def test_the_manual_describes_every_name_of_the_api_and_its_example_runs(tmp_path, monkeypatch, capsys):
    page = (HERE.parents[1] / "docs/python-api.md").read_text()
    assert [name for name in whyred.__all__ if f"`{name}" not in page or not getattr(whyred, name)] == []
    monkeypatch.chdir(tmp_path)
    Path("build.log").write_text(
        "src/tide.c:3:1: error: unknown type name 'frame'\nmake: *** [all] Error 1\n"
    )
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert capsys.readouterr().out == re.search(r"```text\n(.*?)```", page, re.DOTALL)[1]
