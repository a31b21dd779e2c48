"""Finds quarantine issues that changed unseen."""

from collections.abc import Iterable
from itertools import islice

from whyred.flakes.quarantine.titles import is_quarantine_title
from whyred.messages.deliveries import IssueChanged, IssuePayload
from whyred.ports.refusals import Gone, NotFound, Refused
from whyred.reconcile.cursor import EVERY_OTHER_TICK, GRACE
from whyred.reconcile.turn import Turn
from whyred.store.partitions import padded

MOST_ISSUES = 2000  # at once: twenty calls


def find_issues(turn: Turn) -> None:
    since, until = turn.cursor.issues_to, turn.now - GRACE
    if since and until - since < EVERY_OTHER_TICK:
        return
    turn.budget.check()
    try:
        _compare(turn, turn.forge.issues(state="all" if since else "open", since=since))
    except Refused as refusal:
        # Issues are switched off, or the App may not read them: then there is no quarantine to follow.
        if refusal.status not in (403, 404, 410):
            raise
    else:
        _confirm_one(turn)
    turn.cursor.issues_to = until


def _compare(turn: Turn, issues: Iterable[IssuePayload]) -> None:
    is_first = turn.cursor.issues_to is None
    for issue in islice(issues, MOST_ISSUES):
        is_switch = is_quarantine_title(issue.title)
        changed_at = issue.updated_at
        if changed_at > turn.now - GRACE or (is_first and not is_switch):
            continue
        stored = turn.store.quarantines().get(padded(issue.number))
        if stored.updated_at < changed_at if stored else is_switch:
            turn.budget.charge(1)  # whether its author may write
            message = IssueChanged(**turn.outbox.envelope, action="reconciled", issue=issue)
            # A comment moves `updated_at` too, and whyred is sent no webhook for comments.
            is_news = stored is None or stored.is_open != (issue.state == "open")
            turn.deliver(message, history=is_first or not is_news)


def _confirm_one(turn: Turn) -> None:
    """A deleted issue is in no listing, so the open ones are asked for in turn."""
    cursor = turn.cursor
    following = turn.store.quarantines().query(first=padded(cursor.issue_confirmed + 1), limit=50)
    quarantine = next((entry for entry in following if entry.is_open), None)
    if quarantine is None:
        cursor.issue_confirmed = following[-1].issue if following else 0
        return
    try:
        turn.forge.issue(quarantine.issue)
    except (NotFound, Gone):
        issue = IssuePayload(
            number=quarantine.issue,
            title="",
            state="closed",
            html_url=quarantine.url,
            created_at=quarantine.opened_at,
            updated_at=turn.now,
            closed_at=turn.now,
        )
        turn.deliver(IssueChanged(**turn.outbox.envelope, action="deleted", issue=issue))
    cursor.issue_confirmed = quarantine.issue
