from datetime import datetime, timedelta

from tests.support.history import CI, History, Result
from tests.support.pipeline import DEFAULT_CONFIG
from tests.support.reconciling import job_ids, sent, sent_job_ids

# So little of the rate limit that no repository's own turn gets as far as its runs.
STARVED = DEFAULT_CONFIG + "[limits]\nreconcile_share = 0.0001\n"


def test_an_apps_lost_webhooks_are_recovered_once_by_the_next_tick(watch):
    history = History()
    history.step({"test": Result()})
    history.push()
    lost = history.run(CI, {"test": Result(), "lint": Result()}, lost=True)
    with watch(history, config=STARVED, lists_failed_deliveries=True) as run:
        run.run()
    assert sent_job_ids(run) == job_ids(lost)
    for message in sent(run, "job_completed"):
        assert message.at - datetime.fromisoformat(message.body["job"]["completed_at"]) <= timedelta(
            minutes=5
        )
