import click
import pytest

from whyred.adapters.slack.commands import read_command
from whyred.oncall.action_catalog import ACTIONS
from whyred.oncall.offers import BUTTONS
from whyred.oncall.questions.catalog import QUESTIONS
from whyred_cli.main import main
from whyred_functions.api.dispatch import ROUTES

VERBS = {**QUESTIONS, **ACTIONS}


@pytest.mark.parametrize("name", VERBS)
def test_each_question_and_action_is_a_command_a_route_and_a_page(name):
    assert main.get_command(click.Context(main), name).name == name
    places = {route.path.split("/")[1] for route in ROUTES if route.parameters is VERBS[name]}
    assert places == {"api", "r"}


def test_no_name_is_both_a_question_and_an_action_and_every_button_has_its_action():
    assert QUESTIONS.keys().isdisjoint(ACTIONS)
    assert {verb for verb, _ in BUTTONS.values()} <= ACTIONS.keys()


@pytest.mark.parametrize(
    ("text", "verb", "given"),
    [
        ("--branch dev", "status", {"branch": "dev"}),
        ("snooze a1 --for 2h", "snooze", {"id": "a1", "length": "2h"}),
        ("merge a1 b2 —repo=acme/widgets", "merge", {"id": "a1", "into": "b2"}),
        ("mark test race --not-flaky", "mark", {"test": "test race", "not_flaky": True}),
        ("quarantine add test_race", "quarantine", {"test": "test_race"}),
        (
            "pick a1 bad option --force --job-id 7",
            "pick",
            {"id": "a1", "line": "bad option --force", "job_id": 7},
        ),
        ("flaky --limit 3", "flakes", {"limit": 3}),
    ],
)
def test_slack_reads_a_command_as_the_terminal_would(text, verb, given):
    assert read_command(text).verb == VERBS[verb].parse(given)
