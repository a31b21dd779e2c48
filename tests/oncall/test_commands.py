import csv
import io
import json
import re
import shlex

import pytest
from click.testing import CliRunner

from whyred.oncall.questions.report import state_report
from whyred_cli.main import main
from whyred_cli.printing.data import csv_cell

COLOUR = {"FORCE_COLOR": "1", "TERM": "xterm-256color", "COLUMNS": "80", "NO_COLOR": None}
OWN_CODES = re.compile(r"\x1b\[[0-9;]*m|\x1b\]8;[^;]*;(?:https://github\.com/[!-~]*?)?\x1b\\")


@pytest.fixture(scope="module")
def ids(world):
    hostile, rounding, fixed = (
        each["id"] for each in json.loads(world.ask("incidents", "--json").stdout)["incidents"]
    )
    return {"hostile": hostile, "rounding": rounding, "fixed": fixed}


@pytest.fixture(scope="module")
def questions(world, ids):
    hostile_job = next(job["id"] for name, job in world.runs["head"]["jobs"].items() if "cmd" in name)
    return [
        ["status"],
        ["incidents"],
        *(["incident", each] for each in ids.values()),
        ["job", "cmd"],
        ["commit", world.shas["worse"][:7]],
        ["run", world.run_id("head")],
        ["pr", 7],
        ["flaky"],
        ["flaky", "race"],
        ["search", "error"],
        ["log", hostile_job, "--excerpt"],
        ["summary"],
    ]


def test_every_answer_fits_80_columns_and_says_how_fresh_it_is(world, questions):
    for question in questions:
        # By variable: a suggested command would repeat the option's long path, and is never broken.
        settings = {"COLUMNS": "80", "WHYRED_STATE": str(world.state)}
        result = CliRunner().invoke(main, list(map(str, question)), env=settings)
        lines = result.stdout.splitlines()
        assert result.exit_code == 0, question
        assert [line for line in lines if len(line) > 80 and "https://github" not in line] == []
        assert "last heard from acme/widgets" in lines[-1]


def test_every_answer_has_a_json_form_with_its_freshness(world, questions):
    for question in questions:
        answer = json.loads(world.ask(*question, "--json").stdout)
        assert (answer["branches"][0] if question == ["status"] else answer)["freshness"]["stale"] is False


def test_strangers_text_brings_no_terminal_code_or_link_of_its_own(world, questions):
    for question in questions:
        output = world.ask(*question, env=COLOUR).stdout
        assert "\x1b[" in output
        assert re.findall("[\x00-\x09\x0b-\x1f\u202e]", OWN_CODES.sub("", output)) == [], question


def test_markup_in_strangers_text_is_shown_as_written(world):
    output = world.ask("status").stdout
    assert "[link=https://evil.example]a[/link] [/nope] <@U0EVIL> ``` :boom:" in output
    assert "[bold red]x[/]" in output


def test_no_color_switches_off_every_code(world):
    assert "\x1b" not in world.ask("status", env=COLOUR | {"NO_COLOR": "1"}).stdout


def test_in_a_pipe_each_row_is_one_line_without_padding(world, ids):
    lines = world.ask("incidents", env={"COLUMNS": None}).stdout.splitlines()
    assert [line.split()[0] for line in lines[1:4]] == list(ids.values())
    assert all(line == line.rstrip() for line in lines)


def test_a_narrow_terminal_loses_no_cause(world):
    assert "cart_total" in world.ask("incidents", env={"COLUMNS": "40"}).stdout


def test_status_prints_the_entries_of_the_replays_report(own_world, services):
    report = state_report(services.table, services.clock, services.config)
    shown = json.loads(own_world.ask("status", "--json").stdout)
    assert shown["streaks"] == report["streaks"] != []
    assert shown["incidents"] == [incident for incident in report["incidents"] if not incident["ending"]]
    assert [flake["test"] for flake in report["flaky"]] == ["tests/test_sync.py::test_race"]


@pytest.mark.parametrize(
    ("question", "column", "first"),
    [
        (["incidents", "--ended"], "category", "build"),
        (["job", "cmd"], "name", "'=cmd|[bold red]x[/] <!channel>"),
        (["flaky"], "failures", "3"),
        (["flaky", "race"], "sign", "rerun"),
        (["search", "cart_total"], "ending", "fixed"),
    ],
)
def test_lists_have_a_csv_form(world, question, column, first):
    assert next(csv.DictReader(io.StringIO(world.ask(*question, "--csv").stdout)))[column] == first


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " \r\n=1", "\x1b[0m=1", "\uff1d1"])
def test_a_formula_in_csv_is_neutralised(text):
    assert csv_cell(text).startswith("'")


def test_the_log_is_printed_whole_as_text_or_inside_json(world):
    job_id = world.job_id("broke", "build")
    text = world.ask("log", job_id).stdout
    assert text.startswith("Current runner version")
    assert json.loads(world.ask("log", job_id, "--json").stdout)["text"] == text


@pytest.mark.parametrize(
    ("question", "exit_code", "complaint"),
    [
        (["job", "biuld"], 1, "Did you mean CI / build?"),
        (["job", "e2e"], 2, "CI / e2e (ubuntu)"),
        (["pr", "seven"], 2, "neither a pull request number"),
        (["pr", "https://github.com/other/thing/pull/7"], 1, "nothing from other/thing"),
        (["status", "--repo", "widgts"], 1, "Did you mean acme/widgets?"),
        (["summary", "--since", "lately"], 2, "such as 30m"),
        (["incidents", "--open", "--ended"], 2, "either open or has ended"),
        (["incidents", "--json", "--csv"], 2, "not both"),
        (["incident", "\udcff" * 300], 1, "No incident"),
        (["incident", "😀" * 400], 1, "No incident"),
    ],
)
def test_a_bad_question_gets_a_reason_and_no_output(world, question, exit_code, complaint):
    result = world.ask(*question)
    assert (result.exit_code, result.stdout) == (exit_code, "")
    assert complaint in result.stderr


def complete(words, state):
    environment = {
        "_WHYRED_COMPLETE": "bash_complete",
        "COMP_WORDS": f"whyred {words}",
        "COMP_CWORD": str(len(words.split(" "))),
        "WHYRED_STATE": str(state),
    }
    output = CliRunner().invoke(main, prog_name="whyred", env=environment).stdout
    return [line.removeprefix("plain,") for line in output.split()]


def test_the_shell_completes_incidents_and_jobs_with_words_that_find_them(world, ids, tmp_path):
    assert complete(f"ack {ids['rounding'][:4]}", world.state) == [ids["rounding"]]
    offered = complete("job ", world.state)
    assert len({json.loads(world.ask("job", word, "--json").stdout)["family"] for word in offered}) == 7
    assert complete("ack ", tmp_path) == []


def test_taking_snoozing_and_noting_show_in_the_status(own_world, ids):
    incident = ids["rounding"]
    assert "Taken by ana" in own_world.ask("ack", incident[:4], "--by", "ana").stdout
    assert "Taken by bo, from ana" in own_world.ask("ack", incident, env={"WHYRED_USER": "bo"}).stdout
    own_world.ask("snooze", incident, "2h", "--by", "bo")
    own_world.ask("note", incident, "Reverting", "now", "--by", "bo")
    output = own_world.ask("status").stdout
    assert "Taken by bo · snoozed until" in output
    assert "Note from bo: Reverting now" in output
    handling = json.loads(own_world.ask("snooze", incident, "--undo", "--json").stdout)["handling"]
    assert (handling["snoozed_until"], handling["taken_by"]) == (None, "bo")


def test_closing_ends_the_incident_at_once_but_a_job_that_keeps_failing_still_closes_the_gate(own_world, ids):
    for name in ("rounding", "hostile"):
        closed = json.loads(own_world.ask("close", ids[name], "expected", "--by", "ana", "--json").stdout)
        assert (closed["ending"], closed["handling"]["notes"][0]["text"]) == ("closed", "expected")
    gate = own_world.ask("status", "--check")
    assert (gate.exit_code, "2 jobs that keep failing" in gate.stdout) == (1, True)
    assert "Closed by ana" in own_world.ask("incident", ids["rounding"]).stdout


def test_an_ended_incident_takes_a_note_and_nothing_else(own_world, ids):
    for action in ("ack", "snooze", "close"):
        result = own_world.ask(action, ids["fixed"], "--by", "ana")
        assert (result.exit_code, "already ended: fixed" in result.stderr) == (1, True)
    own_world.ask("note", ids["fixed"], "A bad merge", "--by", "ana")
    assert "Note from ana: A bad merge" in own_world.ask("incident", ids["fixed"]).stdout


def test_a_suggested_command_can_be_pasted(world, tmp_path):
    status = world.copy(tmp_path / "two words").ask("status", env={"COLUMNS": "60"}).stdout
    suggested = shlex.split(re.search(r"For the whole story: whyred (.*)", status)[1])
    answer = CliRunner().invoke(main, suggested)
    assert answer.exit_code == 0
    assert suggested[1] in answer.stdout


def test_a_sharded_jobs_failures_are_counted_by_run(world):
    assert "3 of its last 3 runs on main failed" in world.ask("job", "CI / test", "--limit", 5).stdout
