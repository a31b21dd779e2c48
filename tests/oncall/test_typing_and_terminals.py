"""What people paste into commands, and the terminals that they read the answers in."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from whyred.oncall.pages.history import job_page
from whyred.oncall.questions.incidents import find_incident
from whyred.oncall.questions.jobs import job_history
from whyred.oncall.questions.names import Ambiguous
from whyred_cli.main import main


def test_an_incident_is_found_by_its_dashboard_address(own_world, rounding):
    address = f"https://ci.example/r/acme/widgets/incidents/{rounding.id}"
    assert json.loads(own_world.ask("incident", address, "--json").stdout)["incident"]["id"] == rounding.id


def test_a_dashboard_address_of_another_repository_is_not_answered(own_world, rounding):
    result = own_world.ask("incident", f"https://ci.example/r/acme/shop/incidents/{rounding.id}")
    assert (result.exit_code, result.stderr) == (1, "whyred: whyred has heard nothing from acme/shop.\n")


def test_incidents_that_share_a_start_are_listed_by_title(reader, rounding):
    twin = rounding.model_copy(update={"id": f"{rounding.id[:7]}z"})
    reader.store.incidents().put(twin.id, twin)
    with pytest.raises(Ambiguous, match=f"{twin.id}  test_rounding fails"):
        find_incident(reader, rounding.id[:7])


def test_a_failed_job_is_found_by_its_id(reader, rounding):
    assert job_history(reader, str(rounding.sample.job_id)).family == rounding.affected[0].family


def test_a_job_that_dropped_its_failing_step_is_not_said_to_keep_failing(reader, rounding):
    history = job_history(reader, rounding.affected[0].family)
    hollow = tuple(streak.model_copy(update={"untested": True}) for streak in history.streaks)
    assert "has failed" in next(job_page(history)).line[0]
    assert "green without testing" in next(job_page(history.model_copy(update={"streaks": hollow}))).line[0]


def test_pasted_text_may_begin_with_dashes(own_world, rounding):
    assert "lock was not released" in own_world.ask("search", "--- lock was not released").stdout
    assert own_world.ask("note", rounding.id, "-Werror is on", "--by=Ann Lee").exit_code == 0
    assert "Ann Lee: -Werror is on" in own_world.ask("incident", rounding.id).stdout


def test_a_mistyped_option_is_not_taken_for_text(world):
    assert world.ask("search", "lock", "--jsno").exit_code == 2


def test_a_snooze_may_be_given_in_words(own_world, reader, rounding):
    answer = json.loads(own_world.ask("snooze", rounding.id, "2", "hours", "--json").stdout)
    until = datetime.fromisoformat(answer["handling"]["snoozed_until"]).astimezone(UTC)
    assert (until - reader.now).total_seconds() == 7200


def test_the_quarantine_list_takes_its_repository_as_other_commands_do(world):
    assert world.ask("quarantine", "export", "-R", "acme/widgets").exit_code == 0
    assert "acme/shop" in world.ask("quarantine", "export", env={"WHYRED_REPO": "acme/shop"}).stderr


@pytest.mark.parametrize("columns", ["0", "1"])
def test_a_terminal_that_claims_no_width_still_gets_words(world, columns):
    assert "broken" in world.ask("status", env={"COLUMNS": columns}).stdout


def test_a_narrow_list_keeps_its_column_names(world):
    assert world.ask("incidents", env={"COLUMNS": "40"}).stdout.startswith("Incident  State  Began  Jobs\n")


def test_the_demo_can_be_piped_in_a_locale_without_its_symbols():
    environment = {name: value for name, value in os.environ.items() if name != "COLUMNS"}
    done = subprocess.run(
        [sys.executable, "-m", "whyred_cli", "demo"],
        env=environment | {"PYTHONIOENCODING": "latin-1"},
        capture_output=True,
        encoding="latin-1",
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert "x example/tidetable main is broken" in done.stdout
    assert max(map(len, done.stdout.splitlines())) < 200
    assert "whyred demo --state DIR" in done.stdout


def ask_with_output(world, output, *question):
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    command = [sys.executable, "-m", "whyred_cli", *question, "--state", str(world.state)]
    done = subprocess.run(
        command, env=buffered, stdout=output, stderr=subprocess.PIPE, text=True, check=False
    )
    return done.returncode, done.stderr


def test_a_closed_pipe_ends_a_short_answer_quietly(world):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        assert ask_with_output(world, pipe, "search", "xyzzy", "--json") == (1, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_named_without_a_traceback(world):
    with Path("/dev/full").open("w") as full:
        assert ask_with_output(world, full, "status") == (1, "whyred: [Errno 28] No space left on device\n")


def test_the_merge_gate_works_with_standard_output_closed(world, monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    assert main(["status", "--check", "--state", str(world.state)], standalone_mode=False) == 1
