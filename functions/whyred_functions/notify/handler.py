"""Hands each notice to the module that shows its subject."""

from typing import assert_never

from whyred.github.errors import Refused
from whyred.messages import notices
from whyred.slack.client import SlackRefused
from whyred.storage.ports import QueueName
from whyred_functions.notify.branch_issues import show_branch
from whyred_functions.notify.digest import send_digest
from whyred_functions.notify.flaky_issues import show_flake, show_quarantine
from whyred_functions.notify.incidents import show_incident
from whyred_functions.notify.pull_comments import show_pull
from whyred_functions.notify.reruns import rerun
from whyred_functions.notify.slack_writes import count_refusal
from whyred_functions.runtime.batch import sqs_handler
from whyred_functions.runtime.services import Services
from whyred_functions.runtime.telemetry import logger, metrics
from whyred_functions.runtime.workspace import Workspace


def notify(notice: notices.Notice, services: Services) -> None:
    """A refusal would come again and hold up the notices behind it; the next change tries afresh."""
    try:
        _dispatch(notice, Workspace(services, notice.repository, notice.correlation_id))
    except SlackRefused as refusal:
        count_refusal(refusal, getattr(notice, "channel", ""))
    except Refused as refusal:
        logger.error("GitHub refused a call", notice=notice.kind, reason=str(refusal))
        metrics.add_metric("GitHubRefusals", "Count", 1)


def _dispatch(notice: notices.Notice, workspace: Workspace) -> None:
    match notice:
        case notices.IncidentChanged():
            show_incident(notice, workspace)
        case notices.BranchChanged():
            show_branch(notice, workspace)
        case notices.PullChanged():
            show_pull(notice, workspace)
        case notices.FlakeChanged():
            show_flake(notice, workspace)
        case notices.QuarantineChanged():
            show_quarantine(notice, workspace)
        case notices.RerunRequested():
            rerun(notice, workspace)
        case notices.DigestDue():
            send_digest(notice, workspace)
        case _:
            assert_never(notice)


handler = sqs_handler(QueueName.NOTIFY, notices.Notice, notify)
