"""Starts the work that no event announces. None of it asks GitHub."""

from datetime import datetime

from pydantic.main import IncEx

from whyred.alerts.schedule import due_slot
from whyred.alerts.service.announcing import incident_notice
from whyred.alerts.service.timers import send_due_notices
from whyred.config.schema import Config, SlackSettings
from whyred.experiments.service.bisections import resume_bisections
from whyred.hashing import short_hash
from whyred.messages.notices import BranchChanged, DigestDue, QuarantineChanged
from whyred.messages.outbox import Outbox
from whyred.messages.work import SettleDue
from whyred.model.run import Scope
from whyred.reconcile.cursor import HOURLY, Cursor
from whyred.store.partitions import Store


def start_timed_work(store: Store, config: Config, outbox: Outbox, cursor: Cursor) -> None:
    """Most ticks make one query, which finds no timer due."""
    now = store.now()
    send_due_notices(store, outbox)
    if (settings := _alert_settings(config)) != cursor.alert_settings:
        _route_open_incidents(store, config, outbox)
        cursor.alert_settings = settings
    if cursor.reviewed_at is None or now - cursor.reviewed_at >= HOURLY:
        _review_branches(store, config, outbox)
        resume_bisections(store, outbox)
        _end_expired_quarantines(store, outbox)
        cursor.reviewed_at = now
    _send_digest(config.slack, outbox, now, cursor)


def _alert_settings(config: Config) -> str:
    wanted: IncEx = {
        "alerts": {"routes", "escalations"},
        "slack": {"channel", "routes", "remind_after_minutes"},
    }
    return short_hash(config.model_dump_json(include=wanted), 12)


def _route_open_incidents(store: Store, config: Config, outbox: Outbox) -> None:
    """New routes, reminders and escalations apply to the incidents that are already open."""
    for branch in store.branches().items():
        open_incidents = (each for each in store.live_incidents(branch).query() if each.ending is None)
        outbox.to_notify_many(
            filter(None, (incident_notice(each, config, outbox) for each in open_incidents))
        )


def _review_branches(store: Store, config: Config, outbox: Outbox) -> None:
    """Time alone can end an incident. This also tries again what GitHub refused of a red branch's issue."""
    for branch in store.branches().items():
        kinds = store.cause_states(branch), store.troubles(branch), store.live_incidents(branch)
        if any(kind.query(limit=1) for kind in kinds):
            scope = Scope(kind="branch", name=branch)
            outbox.to_track(SettleDue(**outbox.envelope, scope=scope, review=True, routine=True), scope)
            if config.github.branch_issues:
                outbox.to_notify(BranchChanged(**outbox.envelope, branch=branch))


def _end_expired_quarantines(store: Store, outbox: Outbox) -> None:
    now = store.now()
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
