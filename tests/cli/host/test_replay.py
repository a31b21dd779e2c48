import json
import re
import shutil
from datetime import timedelta

import pytest
from click.testing import CliRunner

from tests.support.failures import DISK_FULL, compile_error, plain
from tests.support.history import History, Result, failed
from tests.support.pipeline import pipeline, replay_history
from whyred.config import parse_config
from whyred_cli.host.replay_config import config_text
from whyred_cli.host.state import StateNote, claim, hosting, read_note
from whyred_cli.main import main
from whyred_cli.replay import replay

DERIVED = ("streaks", "incidents", "runs", "flaky")


def test_a_break_reaches_slack_once_with_its_first_bad_commit(broken_main, whyred):
    folder, culprit = broken_main
    report = whyred("replay", folder, "--json")
    assert [(i["first_bad_sha"], i["jobs"], i["ending"]) for i in report["incidents"]] == [
        (culprit, ["CI / test"], None)
    ]
    assert [write["method"] for write in report["slack"]].count("chat.postMessage") == 1
    assert (report["dead_letters"], report["refused"], report["unfinished_messages"]) == (0, [], 0)


def test_the_aws_adapters_reach_the_same_state(broken_main):
    embedded, moto = (
        replay_history(None, broken_main[0], backend=backend, reconcile=False)
        for backend in ("embedded", "moto")
    )
    assert [moto[key] for key in DERIVED] == [embedded[key] for key in DERIVED]
    assert (len(moto["slack"]), moto["unfinished_messages"]) == (len(embedded["slack"]), 0)


def test_the_summary_shows_a_strangers_text_as_text(tmp_path, whyred):
    history = History()
    history.step({"[red]test\x1b[2J": failed(plain("ValueError: [bold]no\x07[/]"))}, times=2)
    printed = whyred("replay", history.write(tmp_path))
    assert "ValueError: [bold]no" in printed
    assert "CI / [red]test" in printed
    assert not {"\x1b", "\x07"} & set(printed)


def test_the_summary_tells_posts_from_replies_and_lists_a_flaky_job(tmp_path, whyred):
    history, green = History(), {"build": Result(), "pack": Result()}
    for _ in range(3):
        history.step(green, times=4)
        history.step(green | {"pack": failed(DISK_FULL)})
    history.step(green | {"build": failed(compile_error("core", "size"))}, times=2)
    history.step(green)
    printed = whyred("replay", history.write(tmp_path))
    assert "Would have sent 1 post, 1 reply and " in printed
    assert re.search("Flaky: 1\n  CI / pack: .*No space left", printed)


def test_lost_deliveries_are_left_for_reconcile_to_find(tmp_path):
    history = History()
    history.step({"build": Result()})
    history.step({"build": failed(compile_error("core", "size"), lost=True)}, times=2)
    assert replay_history(history, tmp_path, reconcile=False)["streaks"] == []
    assert [streak["failures"] for streak in replay_history(history, tmp_path)["streaks"]] == [2]


def test_a_delivery_that_intake_refuses_is_reported_and_the_rest_go_on(broken_main, tmp_path):
    shutil.copytree(broken_main[0], tmp_path, dirs_exist_ok=True)
    with (tmp_path / "deliveries.jsonl").open("a") as file:
        file.write(
            json.dumps({"at": "2026-03-02T09:10:00Z", "guid": "odd", "event": "workflow_job", "payload": {}})
        )
    report = replay(tmp_path)
    assert [(refused["guid"], refused["status"]) for refused in report["refused"]] == [("odd", 400)]
    assert len(report["incidents"]) == 1


def test_an_empty_recording_gives_an_empty_report(tmp_path):
    (tmp_path / "deliveries.jsonl").touch()
    report = replay(tmp_path)
    assert [report[key] for key in (*DERIVED, "slack", "github")] == [[]] * 6


def test_a_recording_that_spans_years_is_refused_at_once(tmp_path, whyred):
    rows = (
        {"at": f"{year}-01-01", "guid": str(year), "event": "ping", "payload": {}} for year in (1970, 2026)
    )
    (tmp_path / "deliveries.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert "delivery 1970" in whyred("replay", tmp_path, exit_code=2)


def test_a_given_configuration_applies_but_for_its_addresses(broken_main):
    config = """
    repositories = [{name = "acme/*"}]
    slack = {channel = "#builds", api_url = "http://127.0.0.1:9"}
    github.api_url = "http://127.0.0.1:9"
    """
    with pipeline(None, broken_main[0], config=config) as run:
        assert run.run().report()["github"] == []
        assert [message["channel_name"] for message in run.slack.messages] == ["builds"]


def test_a_configuration_given_as_an_object_is_stored_unchanged():
    config = parse_config(
        """
        repositories = [{name = "a/b", branches = ["x\\"é🙂"]}]
        slack = {people = {"org/team" = "S012"}, digest = {at = 09:30:00}}
        limits.reconcile_share = 0.5
        github.reruns = true
        """
    )
    assert parse_config(config_text(config)) == config


def test_a_kept_state_is_read_as_of_the_replays_end(broken_main, tmp_path, whyred):
    with pipeline(None, broken_main[0], state=tmp_path / "state") as run:
        assert "has not finished" in whyred("status", "--state", tmp_path / "state", exit_code=2)
        report, end = run.run().report(), run.recording.deliveries[-1].at + timedelta(hours=1)
        assert read_note(tmp_path / "state") == StateNote("replay", end)
    status = whyred("status", "--json", "--state", tmp_path / "state")
    assert [streak["first_bad_sha"] for streak in status["streaks"]] == [broken_main[1]]
    assert status["incidents"][0]["id"] == report["incidents"][0]["id"]


def test_a_replay_replaces_an_earlier_one_unless_its_input_is_wrong(broken_main, tmp_path, whyred):
    state = tmp_path / "state"
    first = whyred("replay", broken_main[0], "--json", "--state", state)
    again = whyred("replay", broken_main[0], "--json", "--state", state)
    assert len(again["slack"]) == len(first["slack"]) > 0
    (tmp_path / "wrong.toml").write_text("nonsense = 1")
    whyred("replay", broken_main[0], "--state", state, "--config", tmp_path / "wrong.toml", exit_code=2)
    whyred("replay", tmp_path / "absent", "--state", state, exit_code=2)
    assert "--backend moto" in whyred(
        "replay", broken_main[0], "--state", state, "--backend", "moto", exit_code=2
    )
    assert len(whyred("status", "--json", "--state", state)["incidents"]) == 1


@pytest.mark.parametrize("name", ["notes.txt", "blobs", "whyred.db"])
def test_a_directory_with_other_files_is_refused_and_left_alone(broken_main, tmp_path, whyred, name):
    (tmp_path / name).write_text("mine")
    assert name in whyred("replay", broken_main[0], "--state", tmp_path, exit_code=2)
    assert "it is a file" in whyred("replay", broken_main[0], "--state", tmp_path / name, exit_code=2)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "mine")]


def test_a_state_that_is_served_or_in_use_is_refused(broken_main, tmp_path, whyred):
    with claim(tmp_path / "served", "serve"), claim(tmp_path / "busy", "replay"):
        pass
    assert "whyred serve" in whyred("replay", broken_main[0], "--state", tmp_path / "served", exit_code=2)
    with hosting(tmp_path / "busy"):
        assert "another whyred" in whyred("replay", broken_main[0], "--state", tmp_path / "busy", exit_code=1)


@pytest.mark.parametrize(("served", "warns"), [("other/*", True), ("acme/*", False)])
def test_a_configuration_that_serves_nothing_in_the_recording_gets_a_warning(tmp_path, served, warns):
    history, config = History(), tmp_path / "whyred.toml"
    history.step({"test": Result()})
    config.write_text(f'[[repositories]]\nname = "{served}"\n')
    done = CliRunner().invoke(main, ["replay", str(history.write(tmp_path / "ci")), "--config", str(config)])
    assert (done.exit_code, "[[repositories]]" in done.stderr) == (0, warns)
