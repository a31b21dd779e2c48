import gzip
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from whyred.category import Category
from whyred.diagnosis.custom import UserRule, compile_user_rules
from whyred.errors import BadInput
from whyred_cli.main import main

CAUSE = "cart.c:3:9: error: 'tax' undeclared"
CONFIG = """
[diagnosis]
ignore = ["telemetry"]

[[diagnosis.rules]]
id = "till-offline"
category = "infra"
pattern = '^till (?P<file>\\w+) went dark'
matches = ["till north went dark"]
ignores = ["{}"]
reproduce = "make till NAME={{file}}"
"""


@pytest.fixture
def whyred(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "red.log").write_text(f"compiling\n{CAUSE}\nmake: *** [all] Error 1\n")
    return lambda *arguments, **options: CliRunner().invoke(main, arguments, **options)


def test_json_has_one_line_for_each_log_in_order(whyred):
    result = whyred("explain", "--json", "red.log", "-", input="all is well\n")

    red, quiet = map(json.loads, result.stdout.splitlines())
    assert (red["log"], red["category"], red["line"], red["line_number"]) == ("red.log", "build", CAUSE, 2)
    assert (red["excerpt"], red["signature"]) == ([1, 3], red["failures"][0]["signature"])
    assert (quiet["log"], quiet["category"], quiet["tests"], quiet["failures"]) == ("-", "unknown", [], [])
    assert [quiet[name] for name in ("line", "line_number", "excerpt", "signature")] == [None] * 4


def test_the_excerpt_marks_the_cause(whyred):
    assert f"  1 | compiling\n> 2 | {CAUSE}\n" in whyred("explain", "red.log").stdout


def test_why_shows_the_losers_and_the_reasons(whyred):
    output = whyred(
        "explain", "--why", "-", input="error: the tax table is missing\nfatal: no such branch\n"
    ).stdout

    assert "(rule git)" in output
    assert "labelled as an error +" in output
    assert "not reported: a better line was found" in output


def test_a_baseline_rules_out_its_own_errors(whyred):
    assert json.loads(whyred("explain", "--json", "--baseline", "red.log", "red.log").stdout)["line"] is None


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--baseline", "gone.log", "red.log"], "gone.log: no such file"),
        (["--baseline", ".", "red.log"], "folder"),
        (["-", "-"], "only once"),
    ],
)
def test_wrong_arguments_are_refused_before_anything_is_printed(whyred, arguments, reason):
    result = whyred("explain", "--json", *arguments)

    assert (result.exit_code, result.stdout) == (2, "")
    assert reason in result.stderr


def test_an_unreadable_log_keeps_its_json_line_and_the_others_are_explained(whyred, tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(b"compiling")[:-9])

    result = whyred("explain", "--json", "gone.log", "cut.gz", "red.log", ".")

    rows = [json.loads(row) for row in result.stdout.splitlines()]
    assert [(row["log"], row["line"], row.get("error")) for row in rows] == [
        ("gone.log", None, "cannot read gone.log: no such file"),
        ("cut.gz", None, "cannot read cut.gz: the gzip data ends early"),
        ("red.log", CAUSE, None),
        (".", None, "cannot read .: it is a folder"),
    ]
    assert result.exit_code == 2
    assert all(row.get("error", "") in result.stderr for row in rows)


def test_an_unreadable_log_is_named_only_on_standard_error(whyred):
    result = whyred("explain", "gone.log", "red.log")

    assert (result.exit_code, result.stdout) == (2, whyred("explain", "red.log").stdout)
    assert "gone.log: no such file" in result.stderr


def test_own_rules_win_and_ignored_lines_never_do(whyred, tmp_path):
    (tmp_path / "whyred.toml").write_text(CONFIG.format("till north is open"))
    log = "till south went dark\n" + "waiting\n" * 500 + "a.c:1:1: error: telemetry is off\n"

    (failure,) = json.loads(whyred("explain", "--json", "-", input=log).stdout)["failures"]

    assert (failure["rule"], failure["category"], failure["reproduce"]) == (
        "till-offline",
        "infra",
        "make till NAME=south",
    )


@pytest.mark.parametrize(
    ("example", "code", "says"),
    [
        ("till north is open", 0, "Examples: 2, all right"),
        ("till east went dark", 1, "which it should ignore"),
    ],
)
def test_rules_test_checks_the_examples(whyred, tmp_path, example, code, says):
    (tmp_path / "other.toml").write_text(CONFIG.format(example))

    result = whyred("rules", "test", "--config", "other.toml")

    assert result.exit_code == code
    assert says in result.output


def test_rules_test_needs_a_file(whyred):
    assert whyred("rules", "test").exit_code == 2


def test_rules_list_names_the_built_in_rules(whyred):
    assert "disk-full" in {
        json.loads(row)["id"] for row in whyred("rules", "list", "--json").stdout.splitlines()
    }


@pytest.mark.parametrize("pattern", ["(", "(?=ahead)", r"(a)\1", ".*", "a" * 3000])
def test_a_bad_pattern_is_refused_by_its_rules_name(pattern):
    with pytest.raises(BadInput, match="rule 'mine'"):
        compile_user_rules([UserRule("mine", Category.TEST, pattern)], [])


def test_json_output_loads_no_heavy_library(whyred):
    code = (
        "import sys; from whyred_cli.main import main; main(['explain', '--json', 'red.log'], "
        "standalone_mode=False);"
        "sys.exit(bool({'pydantic', 'boto3', 'rich'} & set(sys.modules)))"
    )

    assert subprocess.run([sys.executable, "-c", code], check=False, capture_output=True).returncode == 0
