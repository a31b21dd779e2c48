"""Starts the work that no event announces. None of it asks GitHub."""

from datetime import datetime, timedelta

from whyred.alerts.schedule import due_slot
from whyred.messages.notices import BranchChanged, DigestDue, QuarantineChanged
from whyred.messages.sending import send_notice
from whyred.model.incident import Incident
from whyred.model.run import Scope
from whyred.pipeline.workspace import Workspace
from whyred.reconcile.cursor import HOURLY, Cursor


def start_timed_work(workspace: Workspace, cursor: Cursor) -> None:
    now, store = workspace.now(), workspace.store
    branches = list(store.branches().items())
    for branch in branches:
        for incident in store.live_incidents(branch).query():
            if incident.ending is None and _may_be_due(workspace, incident, cursor.timers_to or now):
                workspace.announce(incident)
        if workspace.config.github.branch_issues:  # its comments are batched, and wait for a notice
            send_notice(workspace.services.queue, BranchChanged(**workspace.envelope, branch=branch))
    cursor.timers_to = now
    if cursor.reviewed_at is None or now - cursor.reviewed_at >= HOURLY:
        _review(workspace, branches)
        cursor.reviewed_at = now
    _send_digest(workspace, cursor)


def _may_be_due(workspace: Workspace, incident: Incident, since: datetime) -> bool:
    now, handling = workspace.now(), workspace.store.handling().get(incident.id)
    if handling and handling.snoozed_until and handling.snoozed_until > since:
        return handling.snoozed_until <= now
    minutes = workspace.config.slack.remind_after_minutes
    if minutes is None or (handling and handling.taken_by):
        return False
    # Only `notify` knows when it posted and whether it has reminded; it ignores a needless notice.
    return now >= incident.opened_at + timedelta(minutes=minutes)


def _review(workspace: Workspace, branches: list[str]) -> None:
    store, now = workspace.store, workspace.now()
    for branch in branches:
        kinds = store.cause_states(branch), store.troubles(branch), store.live_incidents(branch)
        if any(kind.query(limit=1) for kind in kinds):
            workspace.request_review(Scope(kind="branch", name=branch))
    for quarantine in store.quarantines().query():
        if quarantine.is_open and quarantine.expires_at and quarantine.expires_at <= now:
            notice = QuarantineChanged(**workspace.envelope, issue=quarantine.issue)
            send_notice(workspace.services.queue, notice)


def _send_digest(workspace: Workspace, cursor: Cursor) -> None:
    slack = workspace.config.slack
    if slack.digest is None or not (channel := slack.digest.channel or slack.channel):
        return

    slot = due_slot(slack.digest, workspace.now())
    if slot and slot != cursor.digest_slot:
        send_notice(workspace.services.queue, DigestDue(**workspace.envelope, channel=channel, slot=slot))
        cursor.digest_slot = slot
