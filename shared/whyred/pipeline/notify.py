"""The `notify` stage: hands each notice to the module that shows its subject."""

from typing import assert_never

from whyred.alerts.service.branch_issues import show_branch
from whyred.alerts.service.channel_posts import ChatPosts
from whyred.alerts.service.digest import send_digest
from whyred.alerts.service.feeds import send_events
from whyred.alerts.service.routing import route_incident
from whyred.alerts.service.threads import show_incident
from whyred.experiments.service.reruns import rerun
from whyred.flakes.service.flaky_issues import FlakyIssues
from whyred.messages import notices
from whyred.pipeline.workspace import Workspace
from whyred.ports.channel import ChannelRefused, Chat
from whyred.ports.refusals import Refused
from whyred.ports.services import Services
from whyred.telemetry import logger, metrics
from whyred.verdicts.service.pull_comments import show_pull


def notify(notice: notices.Notice, services: Services) -> None:
    """A refusal would come again and hold up the notices behind it; the next change tries afresh."""
    try:
        _dispatch(notice, Workspace(services, notice.repository, notice.correlation_id))
    except ChannelRefused as refusal:
        refusal.count(getattr(notice, "channel", ""))
    except Refused as refusal:
        logger.error("GitHub refused a call", notice=notice.kind, reason=str(refusal))
        metrics.add_metric("GitHubRefusals", "Count", 1)


def _dispatch(notice: notices.Notice, workspace: Workspace) -> None:
    services, config, store = workspace.services, workspace.config, workspace.store
    match notice:
        case notices.IncidentChanged():
            route_incident(notice, config, store, workspace.outbox)
        case notices.IncidentRouted():
            if isinstance(channel := services.channel(notice.channel), Chat):
                show_incident(notice, config, store, ChatPosts(channel, services.table, services.clock))
            else:
                send_events(notice, config, store, channel)
        case notices.BranchChanged():
            show_branch(notice, config, store, workspace.forge)
        case notices.PullChanged():
            show_pull(notice.number, notice.repository, config, store, workspace.ci, workspace.forge)
        case notices.FlakeChanged():
            _flaky_issues(workspace).show_flake(notice.key)
        case notices.QuarantineChanged():
            _flaky_issues(workspace).show_quarantine(notice.issue)
        case notices.RerunRequested():
            rerun(notice, config, store, workspace.ci, workspace.forge)
        case notices.DigestDue():
            if isinstance(channel := services.channel(notice.channel), Chat):
                send_digest(notice, config, ChatPosts(channel, services.table, services.clock))
        case _:
            assert_never(notice)


def _flaky_issues(workspace: Workspace) -> FlakyIssues:
    return FlakyIssues(workspace.config, workspace.store, workspace.forge, workspace.outbox)
