from datetime import timedelta
from itertools import permutations

import pytest

from tests.support.flaky import TEST, Killed, Mortal, flaky_issues, store_flake, writes
from tests.support.history import History
from tests.support.pipeline import bare_workspace, take_messages
from whyred.adapters.github.messages import issue_changed
from whyred.flakes.quarantine.issues import after_change
from whyred.flakes.service.export import quarantine_list
from whyred.flakes.service.quarantine_issues import record_issue
from whyred.messages.deliveries import IssuePayload
from whyred.messages.notices import FlakeChanged, Notice
from whyred.pipeline.workspace import Workspace
from whyred.ports.storage import QueueName

TITLE = f"DISABLED {TEST}"
OPENED = ("opened", {"title": TITLE})


def history_of(*changes, by="maintainer", minutes=1):
    history = History(writers=["maintainer"])
    history.push()
    for action, fields in changes:
        history.wait(minutes)
        history.issue(7, action, **{"by": by, **fields})
    return history


def issue_events(history):
    return [row["payload"] for row in history.deliveries if row["event"] == "issues"]


def deliver(run, events):
    workspace = run.workspace()
    for event in events:
        sender = event["sender"]["login"]
        record_issue(
            issue_changed(event["issue"], workspace.envelope, action=event["action"], sender=sender),
            workspace.config.limits,
            workspace.store,
            workspace.forge,
            workspace.outbox,
        )
        for notice in take_messages(run.services, QueueName.NOTIFY, Notice):
            flaky_issues(workspace).show_quarantine(notice.issue)


def listing(run, form="whyred"):
    return quarantine_list(run.workspace().store, run.clock.now, form)


def platforms_by_test(run):
    return {test: entry[2] for test, entry in listing(run, "pytorch").items()}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([("opened", {"title": TITLE.lower(), "body": "Hangs.\r\nPLATFORMS: Win\r\n"})], {TEST: ["windows"]}),
        ([OPENED, ("edited", {"body": "Platforms: linux"})], {TEST: ["linux"]}),
        ([OPENED, ("closed", {})], {}),
        ([OPENED, ("closed", {}), ("reopened", {})], {TEST: []}),
        ([OPENED, ("edited", {"title": "DISABLED test_other"})], {"test_other": []}),
        ([OPENED, ("edited", {"title": "Fix the queue"})], {}),
        ([("opened", {"title": "Fix the queue"}), ("edited", {"title": TITLE})], {TEST: []}),
        ([OPENED, ("deleted", {})], {}),
        ([OPENED, ("transferred", {})], {}),
    ],
)
def test_the_issue_is_the_switch_in_whatever_order_its_webhooks_come(tmp_path, changes, expected):
    history = history_of(*changes)
    for number, events in enumerate(permutations(issue_events(history))):
        with bare_workspace(tmp_path / str(number), history) as run:
            deliver(run, events * 2)
            assert platforms_by_test(run) == expected
            assert writes(run) == []


def test_github_settles_two_changes_within_one_second(tmp_path):
    history = history_of(OPENED, ("closed", {}), minutes=0)
    with bare_workspace(tmp_path, history) as run:
        deliver(run, reversed(issue_events(history)))
        assert platforms_by_test(run) == {}


def test_a_strangers_issue_counts_for_nothing_whatever_marker_it_bears(tmp_path):
    history = history_of(("opened", {"title": TITLE, "body": "<!-- whyred:00 -->"}), by="stranger")
    history.issue(7, "labeled", by="maintainer")
    with bare_workspace(tmp_path, history) as run:
        deliver(run, issue_events(history))
        assert (platforms_by_test(run), writes(run)) == ({}, [])


def test_an_author_who_lost_write_access_can_close_but_not_widen(tmp_path):
    history = history_of(OPENED, ("edited", {"title": "DISABLED test_other"}), ("closed", {}), by="former")
    opened, retitled, closed = issue_events(history)
    with bare_workspace(tmp_path, history) as run:
        payload = IssuePayload.model_validate(opened["issue"])
        record = after_change(None, payload, "opened", unstable_for=timedelta(1))
        run.workspace().store.quarantines().put(f"{7:015}", record)
        deliver(run, [retitled])
        assert platforms_by_test(run) == {TEST: []}
        deliver(run, [closed])
        assert platforms_by_test(run) == {}


@pytest.mark.parametrize(("line", "expected"), [("macoss", {}), ("linux, macoss", {TEST: ["linux"]})])
def test_a_mistyped_platform_is_answered_once_and_disables_nothing_more(tmp_path, line, expected):
    body = f"Platforms: {line}"
    history = history_of(("opened", {"title": TITLE, "body": body}), ("edited", {"body": body + "\nMore."}))
    with bare_workspace(tmp_path, history) as run:
        deliver(run, issue_events(history) * 2)
        assert platforms_by_test(run) == expected
        (comment,) = run.github.comments(7)
        assert "`macoss` is not a platform. Did you mean `macos`?" in comment["body"]


def test_an_unstable_issue_expires_and_is_closed(tmp_path):
    history = history_of(("opened", {"title": "UNSTABLE CI / docs"}))
    with bare_workspace(tmp_path, history) as run:
        deliver(run, issue_events(history))
        assert [entry["job"] for entry in listing(run)["jobs"]] == ["CI / docs"]
        run.clock.advance(days=14, minutes=1)
        assert listing(run)["jobs"] == []
        for _ in range(2):
            flaky_issues(run.workspace()).show_quarantine(7)
        assert writes(run) == ["POST comments", "PATCH issues"]
        assert "expired after 14 d" in run.github.comments(7)[0]["body"]


def test_a_test_that_a_person_disabled_gets_no_second_issue(tmp_path):
    history = history_of(("opened", {"title": "DISABLED test_drain"}))
    with bare_workspace(tmp_path, history) as run:
        deliver(run, issue_events(history))
        workspace = run.workspace()
        flaky_issues(workspace).show_flake(store_flake(workspace).key)
        assert writes(run) == []
        assert [entry["reasons"] for entry in listing(run)["tests"]] == [[]]


def test_whyreds_own_issue_is_not_taken_for_a_persons_when_its_webhook_comes_first(tmp_path):
    history = History(writers=["whyred[bot]"])  # as when whyred runs with a person's token
    history.push()
    with bare_workspace(tmp_path, history) as run:
        workspace = run.workspace()
        notice = FlakeChanged(**workspace.envelope, key=store_flake(workspace).key)
        with pytest.raises(Killed):
            flaky_issues(Workspace(Mortal(run, 4), workspace.repository, "test")).show_flake(notice.key)
        (issue,) = run.github.issues()
        event = {"action": "opened", "issue": issue, "sender": issue["user"]}
        deliver(run, [event])
        assert listing(run)["tests"] == []
        flaky_issues(workspace).show_flake(notice.key)
        deliver(run, [event])
        assert [len(entry["signatures"]) for entry in listing(run)["tests"]] == [1]
