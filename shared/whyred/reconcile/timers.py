"""Starts the work that no event announces. None of it asks GitHub."""

from datetime import datetime, timedelta

from whyred.alerts.schedule import due_slot
from whyred.alerts.service.announcing import announce
from whyred.config.schema import Config, SlackSettings
from whyred.messages.notices import BranchChanged, DigestDue, QuarantineChanged
from whyred.messages.outbox import Outbox
from whyred.model.incident import Incident
from whyred.model.run import Scope
from whyred.reconcile.cursor import HOURLY, Cursor
from whyred.store.partitions import Store


def start_timed_work(store: Store, config: Config, outbox: Outbox, cursor: Cursor) -> None:
    now = store.now()
    branches = list(store.branches().items())
    for branch in branches:
        for incident in store.live_incidents(branch).query():
            if incident.ending is None and _may_be_due(store, config, incident, cursor.timers_to or now):
                announce(incident, config, outbox)
        if config.github.branch_issues:  # its comments are batched, and wait for a notice
            outbox.to_notify(BranchChanged(**outbox.envelope, branch=branch))
    cursor.timers_to = now
    if cursor.reviewed_at is None or now - cursor.reviewed_at >= HOURLY:
        _review(store, outbox, branches)
        cursor.reviewed_at = now
    _send_digest(config.slack, outbox, now, cursor)


def _may_be_due(store: Store, config: Config, incident: Incident, since: datetime) -> bool:
    now, handling = store.now(), store.handling().get(incident.id)
    if handling and handling.snoozed_until and handling.snoozed_until > since:
        return handling.snoozed_until <= now
    minutes = config.slack.remind_after_minutes
    if minutes is None or (handling and handling.taken_by):
        return False
    # Only `notify` knows when it posted and whether it has reminded; it ignores a needless notice.
    return now >= incident.opened_at + timedelta(minutes=minutes)


def _review(store: Store, outbox: Outbox, branches: list[str]) -> None:
    now = store.now()
    for branch in branches:
        kinds = store.cause_states(branch), store.troubles(branch), store.live_incidents(branch)
        if any(kind.query(limit=1) for kind in kinds):
            outbox.request_review(Scope(kind="branch", name=branch))
    for quarantine in store.quarantines().query():
        if quarantine.is_open and quarantine.expires_at and quarantine.expires_at <= now:
            notice = QuarantineChanged(**outbox.envelope, issue=quarantine.issue)
            outbox.to_notify(notice)


def _send_digest(slack: SlackSettings, outbox: Outbox, now: datetime, cursor: Cursor) -> None:
    if slack.digest is None or not (channel := slack.digest.channel or slack.channel):
        return

    slot = due_slot(slack.digest, now)
    if slot and slot != cursor.digest_slot:
        outbox.to_notify(DigestDue(**outbox.envelope, channel=channel, slot=slot))
        cursor.digest_slot = slot
