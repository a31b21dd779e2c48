"""`dlq`, `reclassify`, and how a command finds its target."""

import shutil
from contextlib import closing, contextmanager

import pytest
from botocore.stub import Stubber

from tests.support.failures import plain
from tests.support.history import History, Result, failed
from tests.support.pipeline import DEFAULT_CONFIG, pipeline
from whyred.errors import WhyredError
from whyred.ports.storage import QueueName
from whyred_cli import target
from whyred_cli.commands import reclassify
from whyred_cli.host.moto_backend import moto_client
from whyred_cli.host.state import hosting, open_state
from whyred_cli.replay import replay

RULE = """
[[diagnosis.rules]]
id = "licence-server"
category = "infra"
pattern = "all seats are taken"
"""


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    history = History()
    history.step({"simulate": Result()})
    history.step({"simulate": failed(plain("flexsim: all seats are taken"))}, times=5)
    return history.write(tmp_path_factory.mktemp("recording"))


@pytest.fixture(scope="module")
def replayed(recording, tmp_path_factory):
    replay(recording, state=(state := tmp_path_factory.mktemp("state")))
    return state


@pytest.fixture
def state(replayed, tmp_path):
    return shutil.copytree(replayed, tmp_path / "state")


@pytest.fixture(params=["--state", "--stack"])
def either_target(request, recording, monkeypatch):
    """A target's options, and its services."""
    if request.param == "--state":
        with closing(open_state(request.getfixturevalue("state"))) as services:
            yield ["--state", services.folder], services
    else:
        with deployed(recording, monkeypatch) as run:
            yield ["--stack", "prod"], run.services


@contextmanager
def deployed(recording, monkeypatch):
    with pipeline(None, recording, backend="moto", reconcile=False, strict=False) as run:
        monkeypatch.setattr(target, "open_stack", lambda name: run.services)
        yield run


def test_dead_letters_are_listed_shown_and_sent_back(either_target, whyred):
    options, services = either_target
    assert whyred("dlq", "list", *options) == "No dead letters.\n"
    body = '{"kind": "pull_changed", "repository": {"name": "acme/\\u001b[2Jwidgets"}}'
    services.queue.dead_letter(QueueName.NOTIFY, body, group="g", error="KeyError at notify/pulls.py:3")
    services.queue.dead_letter(QueueName.NOTIFY, "not json", group="h", error="unreadable")
    first, second = whyred("dlq", "list", "--json", *options)
    assert (first["queue"], first["kind"], second["kind"]) == ("notify", "pull_changed", None)
    assert whyred("dlq", "list", "--json", "--queue", "TRACK", *options) == []
    listing, shown = whyred("dlq", "list", *options), whyred("dlq", "show", first["id"][:8], *options)
    assert all(
        "KeyError" in text and "pull_changed" in text and "\x1b" not in text for text in (listing, shown)
    )
    assert "no dead letter" in whyred("dlq", "redrive", first["id"], "999", *options, exit_code=1)
    assert "--all" in whyred("dlq", "redrive", *options, exit_code=2)
    assert whyred("dlq", "redrive", second["id"], "--json", *options) == {"redriven": 1}
    assert whyred("dlq", "redrive", "--all", "--json", *options) == {"redriven": 1}
    assert [m.body for m in services.queue.receive(QueueName.NOTIFY, limit=9, hide_for=9)] == [
        "not json",
        body,
    ]


def test_reclassifying_a_state_applies_a_new_rule_to_old_logs(state, whyred, monkeypatch):
    def categories():
        return [
            incident["category"] for incident in whyred("status", "--json", "--state", state)["incidents"]
        ]

    monkeypatch.setattr(reclassify, "_PAGE", 2)
    rules = state.parent / "whyred.toml"
    rules.write_text(RULE)
    assert "names no repository" in whyred("reclassify", "--config", rules, "--state", state, exit_code=2)
    rules.write_text(DEFAULT_CONFIG + RULE)
    assert whyred("reclassify", "--json", "--dry-run", "--config", rules, "--state", state)["jobs"] == 5
    assert [category == "infra" for category in categories()] == [False]
    assert whyred("reclassify", "--json", "--config", rules, "--state", state) == {"jobs": 5, "expired": 0}
    assert categories() == ["infra"]


def test_reclassifying_a_stack_queues_the_work(recording, whyred, monkeypatch):
    with deployed(recording, monkeypatch) as run:
        run.run()
        assert "Sent 2 jobs" in whyred("reclassify", "--since", "2h", "--repo", "Widgets", "--stack", "prod")
        assert len(run.services.queue.receive(QueueName.CLASSIFY, limit=10, hide_for=9)) == 2


def test_a_job_whose_log_has_expired_keeps_its_diagnosis(state, whyred):
    shutil.rmtree(state / "blobs")
    assert whyred("reclassify", "--json", "--state", state) == {"jobs": 0, "expired": 5}
    assert "acme/widgets" in whyred("reclassify", "--repo", "acme/gadgets", "--state", state, exit_code=1)


def test_closing_an_incident_shows_at_once_unless_a_host_has_the_state(state, whyred):
    [incident] = whyred("status", "--json", "--state", state)["incidents"]
    with hosting(state):
        whyred("close", incident["id"], "--state", state)
        with closing(open_state(state)) as services:
            assert QueueName.TRACK in services.queue.next_due()
    with closing(open_state(state)) as services:
        assert target.catch_up(services)
    assert whyred("status", "--json", "--state", state)["incidents"] == []


def test_an_option_wins_over_the_environment(state, whyred, monkeypatch):
    assert "--state DIR or --stack NAME" in whyred("dlq", "list", exit_code=2)
    assert "not both" in whyred("dlq", "list", "--state", state, "--stack", "prod", exit_code=2)
    monkeypatch.setenv("WHYRED_STATE", str(state))
    assert whyred("dlq", "list", "--json") == []
    monkeypatch.setenv("WHYRED_STACK", "prod")
    assert "WHYRED_STATE or WHYRED_STACK" in whyred("dlq", "list", exit_code=2)
    assert whyred("dlq", "list", "--json", "--state", state) == []


def test_a_directory_without_a_state_is_refused_and_stays_empty(tmp_path, whyred):
    assert "holds no whyred state" in whyred("dlq", "list", "--state", tmp_path, exit_code=2)
    assert list(tmp_path.iterdir()) == []
    (tmp_path / "state.json").write_text('{"version": 2}')
    assert "upgrade" in whyred("dlq", "list", "--state", tmp_path, exit_code=2)


def test_a_missing_stack_is_named_with_the_region_that_was_searched():
    with Stubber(moto_client("cloudformation")) as stub:
        stub.add_client_error("describe_stacks", "ValidationError", "Stack with id prod does not exist")
        with pytest.raises(WhyredError, match="no stack named 'prod' in us-east-1"):
            target.open_stack("prod", moto_client)
