import json
from datetime import timedelta

import pytest

from tests.support.history import History, Result, failed
from tests.support.oncall import ROUNDING
from tests.support.pipeline import pipeline
from whyred.errors import TryLater
from whyred.messages.notices import DigestDue
from whyred_cli.standins.faults import Kind
from whyred_functions.notify.handler import notify

CONFIG = """
[[repositories]]
name = "*"
[slack]
channel = "#ci"
digest = { at = "%s", time_zone = "Europe/Berlin" }
"""


def broken():
    history = History()
    history.step({"test": Result()})
    history.step({"test": failed(ROUNDING)}, times=2)
    return history


def digests(run):
    return [message for message in run.slack.messages if message["text"].startswith("Hand-over")]


def send(run, slot):
    workspace = run.workspace()
    notify(DigestDue(**workspace.envelope, channel="#ci", slot=slot.isoformat()), run.services)


@pytest.fixture
def run(tmp_path):
    with pipeline(broken(), tmp_path, config=CONFIG % "23:00", reconcile=False) as played:
        yield played.run()


def test_the_digest_is_posted_once_at_its_local_time_and_covers_the_weekend(tmp_path):
    with pipeline(broken(), tmp_path, config=CONFIG % "11:30") as run:
        (digest,) = digests(run.run())
    assert digest["text"].startswith(
        "Hand-over, Monday 2 March: acme/widgets main is broken: 1 open incident"
    )
    assert "T10:3" in str(digest["at"]).replace(" ", "T")
    assert all(words in json.dumps(digest["blocks"]) for words in ("test_rounding", "The last 3 days"))


def test_a_repeated_notice_posts_nothing_more_but_the_next_slot_does(run):
    slot = run.clock.now
    send(run, slot)
    send(run, slot)
    assert len(digests(run)) == 1
    run.clock.advance(days=1)
    send(run, run.clock.now)
    assert len(digests(run)) == 2


def test_a_post_whose_answer_was_lost_is_not_made_again(run):
    run.slack.faults.fail_next(Kind.DROP, write=True)
    with pytest.raises(TryLater):
        send(run, run.clock.now)
    send(run, run.clock.now)
    assert len(digests(run)) == 1


def test_a_digest_that_an_outage_held_up_for_a_day_is_dropped(run):
    send(run, run.clock.now - timedelta(days=1))
    assert digests(run) == []
