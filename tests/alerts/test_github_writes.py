import pytest

from tests.support.pipeline import bare_workspace
from whyred.alerts.service.forge_posts import create_comment_once, create_issue_once
from whyred.errors import TryLater
from whyred.messages.notices import BranchChanged, FlakeChanged, PullChanged, RerunRequested
from whyred.messages.sending import send_notice
from whyred.ports.storage import QueueName
from whyred_cli.standins.faults import Kind


def ports(run):
    workspace = run.workspace()
    return workspace.store, workspace.forge


@pytest.fixture
def run(tmp_path):
    with bare_workspace(tmp_path) as run:
        yield run


@pytest.mark.parametrize("kind", list(Kind))
def test_an_issue_and_a_comment_are_created_once_whatever_the_fault(run, kind):
    def twice_after_a_fault(create):
        run.github.faults.fail_next(kind, write=True)
        with pytest.raises(TryLater):
            create()
        run.clock.advance(minutes=5)
        created = create()
        assert create() == created
        return created

    issue = twice_after_a_fault(lambda: create_issue_once(*ports(run), "a", "Title", "Body"))
    comment = twice_after_a_fault(lambda: create_comment_once(*ports(run), "a", issue.number, "Text"))
    assert [found["number"] for found in run.github.issues()] == [issue.number]
    assert [found["id"] for found in run.github.comments(issue.number)] == [comment.number]


def test_a_copy_of_the_marker_is_not_taken_for_the_post(run):
    run.github.faults.fail_next(Kind.DROP, write=True)
    with pytest.raises(TryLater):
        create_issue_once(*ports(run), "a", "Title", "Body")
    (own,) = run.github.issues()
    run.api().create_issue("Copy", own["body"])
    assert create_issue_once(*ports(run), "a", "Title", "Body").number == own["number"]


def test_an_oversized_title_and_body_are_cut_to_what_github_takes(run):
    create_issue_once(*ports(run), "a", "t" * 999, "line\n" * 50_000)
    assert "The rest does not fit" in run.github.issues()[0]["body"]


def test_a_write_that_keeps_failing_holds_up_no_other_branch_pull_request_or_run(run):
    envelope, queue = run.workspace().envelope, run.services.queue
    for notice in (
        *(BranchChanged(**envelope, branch=name) for name in ("main", "next")),
        *(PullChanged(**envelope, number=number) for number in (1, 2)),
        *(RerunRequested(**envelope, run_id=run_id, attempt=1) for run_id in (1, 2)),
        FlakeChanged(**envelope, key="a"),
    ):
        send_notice(queue, notice)
    # While a FIFO group has a message that is not done, it gives no other.
    assert all(queue.receive(QueueName.NOTIFY, limit=1, hide_for=300) for _ in range(7))
