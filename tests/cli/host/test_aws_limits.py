"""`replay --aws-limits`: the host's own rules, with made-up handlers, and then the real pipeline."""

from datetime import timedelta

import pytest

from tests.support.failures import pytest_assertion
from tests.support.history import History, Result, failed
from tests.support.pipeline import bare_workspace, replay_history
from whyred.ports.storage import Item, Outgoing, QueueName

TRACK = QueueName.TRACK


@pytest.fixture
def limited(tmp_path, monkeypatch):
    """A host under the limits, on which `limited.work(body, context)` handles each message."""

    def handler(event, context):
        for record in event["Records"]:
            run.work(record["body"], context)
        return {"batchItemFailures": []}

    monkeypatch.setattr("whyred_cli.host.host.handler_of", lambda _: handler)
    with bare_workspace(tmp_path, aws_limits=True) as run:
        yield run


def test_each_underlying_call_uses_up_its_share_of_the_remaining_time(limited):
    services, spent = limited.services, []
    calls = [
        lambda: services.table.get("pk", "sk"),
        lambda: services.table.get_many("pk", map(str, range(101))),
        lambda: services.table.write_many("pk", [Item(str(number), "x") for number in range(50)], ["a"]),
        lambda: services.queue.send_many(QueueName.DOWNLOAD, [Outgoing("x", delay=900)] * 11),
        lambda: services.blobs.exists("key"),
        lambda: services.slack.post("#ci", "text", None),
    ]

    def work(_, context):
        for call in calls:
            before = context.get_remaining_time_in_millis()
            call()
            spent.append(before - context.get_remaining_time_in_millis())

    limited.work = work
    services.queue.send(TRACK, "go", group="a")
    limited.run_for(seconds=5)
    assert spent == [8, 16, 24, 30, 15, 250]


def test_a_slow_group_delays_only_itself(limited):
    began, ended = limited.clock.now, {}

    def work(body, _):
        for _ in range(2000 if body == "slow" else 1):
            limited.services.table.get("pk", "sk")
        ended[body] = (limited.clock.now - began).seconds

    limited.work = work
    limited.services.queue.send(TRACK, "slow", group="a")
    limited.run_for(seconds=1)
    limited.services.queue.send_many(TRACK, [Outgoing("behind", "a"), Outgoing("beside", "b")])
    limited.run_for(minutes=1)
    assert ended == {"beside": 1, "slow": 16, "behind": 16}


def test_an_invocation_dies_at_its_timeout_and_its_message_comes_back(limited):
    tries = []

    def work(*_):
        tries.append(limited.clock.now)
        try:
            while len(tries) == 1:
                limited.services.blobs.exists("key")
        finally:
            limited.services.table.put("tries", Item(str(len(tries)), "ended"))

    limited.work = work
    limited.services.queue.send(TRACK, "go", group="a")
    limited.run_for(minutes=5)
    assert (limited.timeline.timeouts, limited.timeline.longest[TRACK]) == (1, timedelta(seconds=120))
    assert round((tries[1] - tries[0]).total_seconds() / 10) == 18
    assert [item.sk for item in limited.services.table.query("tries")] == ["2"]


@pytest.mark.parametrize("chaos", [None, 3])
def test_a_break_and_its_fix_end_the_same_when_invocations_overlap(tmp_path, chaos):
    history, jobs = History(disorder=True), [f"test ({name})" for name in "abcdef"]
    history.step(dict.fromkeys(jobs, Result(minutes=2)))
    bad = history.step(dict.fromkeys(jobs, failed(pytest_assertion("ledger", "test_rounding"), minutes=2)))
    good = history.step(dict.fromkeys(jobs, Result(minutes=2)))
    report = replay_history(history, tmp_path, aws_limits=True, chaos=chaos)
    [incident] = report["incidents"]
    assert (incident["first_bad_sha"], incident["fixed_sha"], len(incident["jobs"])) == (bad, good, 6)
    assert (report["timeouts"], report["dead_letters"]) == (0, 0)
