import json

import pytest

from tests.support.stack import whyred


def in_force():
    return json.loads(whyred("config", "show", "--json").stdout)


def test_check_names_a_wrong_key_and_needs_no_stack(tmp_path):
    (file := tmp_path / "whyred.toml").write_text('[slack]\nchanel = "#ci"')
    result = whyred("config", "check", file)
    assert result.exit_code == 2
    assert "slack.chanel" in result.stderr


@pytest.mark.parametrize(
    ("text", "caution"),
    [
        ('[slack]\nchannel = "#ci"', "names no repository"),
        ('[[repositories]]\nname = "a/b"', "slack.channel is not set"),
        ('[[repositories]]\nname = "a/*"\n[[repositories]]\nname = "a/b"', "(a/b) is never used"),
    ],
)
def test_check_warns_of_what_is_valid_and_useless(tmp_path, text, caution):
    (file := tmp_path / "whyred.toml").write_text(text)
    result = whyred("config", "check", file)
    assert result.exit_code == 0
    assert caution in result.stderr


def test_push_adds_the_dashboards_address_and_what_show_prints_can_be_pushed_again(deployed):
    assert whyred("config", "push").exit_code == 0
    assert in_force()["dashboard_url"] == "https://dashboard.example"
    shown = whyred("config", "show").stdout
    assert deployed.config.read_text() in shown
    deployed.config.write_text(shown)
    assert whyred("config", "push").exit_code == 0
    assert whyred("config", "show").stdout == shown


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_push_keeps_an_address_of_ones_own_from_a_windows_file(deployed, encoding):
    deployed.config.write_text('dashboard_url = "https://ci.example"\n', encoding=encoding, newline="\r\n")
    assert whyred("config", "push").exit_code == 0
    assert in_force()["dashboard_url"] == "https://ci.example"


def test_a_wrong_file_leaves_the_configuration_in_force(connected):
    connected.config.write_text("[thresholds]\nstreak = 0")
    assert whyred("config", "push").exit_code == 2
    assert in_force()["slack"]["channel"] == "#ci"


def test_show_says_how_to_give_a_new_stack_its_configuration(deployed):
    result = whyred("config", "show")
    assert result.exit_code == 1
    assert "whyred config push" in result.stderr
