"""Records `DISABLED <test>` and `UNSTABLE <job>` issues as their webhooks arrive."""

from whyred.config.schema import Limits
from whyred.flakes.quarantine.issues import REMOVALS, effect_of
from whyred.flakes.quarantine.titles import is_quarantine_title
from whyred.flakes.service.quarantines import changed_record, filings, publish
from whyred.markdown import MARKER
from whyred.messages.deliveries import IssueChanged, IssuePayload
from whyred.messages.notices import QuarantineChanged
from whyred.messages.outbox import Outbox
from whyred.model.flake import Quarantine
from whyred.ports.forge import Forge
from whyred.ports.refusals import Gone, NotFound
from whyred.store.partitions import Store, padded


def record_issue(message: IssueChanged, limits: Limits, store: Store, forge: Forge, outbox: Outbox) -> None:
    issue, action, key = message.issue, message.action, padded(message.issue.number)
    known = store.quarantines().get(key)
    if known is None:
        if not _is_persons_quarantine(message, store, forge):
            return
    else:
        if _is_in_same_second(message, known, limits):
            issue = _as_it_is_now(issue, forge)
        if _excuses_more(known, changed_record(limits, known, issue, action)) and not _is_by_writer(
            message, issue, forge
        ):
            return
    store.quarantines().update(key, lambda before: changed_record(limits, before, issue, action))
    publish(store, outbox, issue.number)
    outbox.to_notify(QuarantineChanged(**outbox.envelope, issue=issue.number))


def _is_persons_quarantine(message: IssueChanged, store: Store, forge: Forge) -> bool:
    issue = message.issue
    # An edit that removes the keyword may overtake the opening. Its record shows the opening to be old.
    if not is_quarantine_title(issue.title) and message.action != "edited":
        return False
    # With a person's token, whyred's own issue has an author with write access. `notify` records that one.
    pending = filings(store).query() if MARKER in (issue.body or "") else []
    return all(filing.title != issue.title for filing in pending) and _author_can_write(issue, forge)


def _is_in_same_second(message: IssueChanged, known: Quarantine, limits: Limits) -> bool:
    """GitHub's times are whole seconds, so they cannot order two changes made within one."""
    if message.issue.updated_at != known.updated_at or message.action in REMOVALS:
        return False
    return changed_record(limits, known, message.issue, message.action) != known


def _as_it_is_now(delivered: IssuePayload, forge: Forge) -> IssuePayload:
    try:
        present = forge.issue(delivered.number)
    except (NotFound, Gone):
        return delivered
    return present if present.number == delivered.number else delivered


def _excuses_more(before: Quarantine, after: Quarantine) -> bool:
    """Return whether a change to a person's issue may excuse failures that it did not excuse before."""
    return not before.by_whyred and effect_of(after) not in (None, effect_of(before))


def _is_by_writer(message: IssueChanged, issue: IssuePayload, forge: Forge) -> bool:
    """An author who has lost write access can still edit or reopen their issue."""
    if _author_can_write(issue, forge):
        return True
    is_deliberate = message.action in ("edited", "reopened")
    return is_deliberate and message.sender is not None and forge.can_write(message.sender)


def _author_can_write(issue: IssuePayload, forge: Forge) -> bool:
    return issue.user is not None and forge.can_write(issue.user.login)
