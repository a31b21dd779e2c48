import pytest

from tests.support import history_payloads as payloads
from tests.support.failures import pytest_assertion
from tests.support.history import CI, History, Result, failed, write_recording
from tests.support.pipeline import DEFAULT_CONFIG, bare_workspace, channel_posts, pipeline, replay_history
from whyred.model.repository import Served
from whyred.pipeline.workspace import with_key
from whyred.store.partitions import served_repositories

ROUNDING = pytest_assertion("ledger", "test_rounding")


def test_a_renamed_repository_keeps_its_incident_and_its_old_name_in_the_configuration(tmp_path):
    history = History()
    history.step({"test": Result()})
    history.step({"test": failed(ROUNDING)}, times=2)
    history.rename("acme-labs/gadgets")
    history.step({"test": failed(ROUNDING)}, times=2)
    history.step({"test": Result()})
    report = replay_history(
        history, tmp_path, config=DEFAULT_CONFIG.replace('name = "*"', 'name = "acme/widgets"')
    )
    assert [incident["ending"] for incident in report["incidents"]] == ["fixed"]
    assert (len(channel_posts(report)), report["health"]) == (1, {"acme-labs/gadgets main": "green"})


def test_a_new_repository_that_takes_an_old_name_starts_its_own_history(tmp_path):
    with bare_workspace(tmp_path) as run:
        first = with_key(run.workspace().repository, run.services)
        renamed = with_key(first.model_copy(update={"name": "acme/gadgets"}), run.services)
        entry = Served(repository=renamed, last_event_at=run.clock.now)
        served_repositories(run.services.table, run.clock).put(renamed.key, entry)
        newcomer = with_key(first.model_copy(update={"id": 7}), run.services)
    assert (first.key, renamed.key, newcomer.key) == ("acme/widgets", "acme/widgets", "acme/widgets~7")


@pytest.mark.parametrize("is_heard_under_new_name", [True, False])
def test_a_repository_that_takes_an_old_name_neither_repeats_nor_fixes_the_others_break(
    tmp_path, is_heard_under_new_name
):
    first = History()
    first.step({"test": Result(minutes=1)}, minutes=5)
    first.step({"test": failed(ROUNDING, minutes=1)}, times=2, minutes=5)
    if is_heard_under_new_name:
        first.rename("acme/widgets-old")
        first.step({"test": failed(ROUNDING, minutes=1)}, minutes=5)
    second = History(seed=2, start=first.now)
    second.repository["id"] += 1
    second.step({"test": Result(minutes=1)}, times=2)
    report = replay_history(None, write_recording(tmp_path, first, second))
    assert ([each["ending"] for each in report["incidents"]], len(channel_posts(report))) == ([None], 1)


def test_another_repositorys_pull_request_from_this_branch_is_not_taken_for_ours(tmp_path):
    history = History()
    history.step({"test": Result()})
    history.pull_request(5)
    theirs = history.pull_request(5) | {
        "base": {"ref": "main", "sha": history.head, "repo": payloads.repository("fan/widgets")}
    }
    history.run(CI, {"test": failed(ROUNDING)}, pull=theirs)
    for delivery in history.deliveries[-3:]:
        delivery["payload"].get("workflow_run", {})["event"] = "push"
    with pipeline(history, tmp_path) as run:
        report = run.run().report()
    assert (len(report["runs"]), report["github"]) == (1, [])
