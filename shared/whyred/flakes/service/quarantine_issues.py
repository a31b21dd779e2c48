"""Records `DISABLED <test>` and `UNSTABLE <job>` issues."""

from whyred.flakes.quarantine.issues import REMOVALS, effect_of
from whyred.flakes.quarantine.titles import is_quarantine_title
from whyred.flakes.service.quarantines import changed_record, filings, publish
from whyred.markdown import MARKER
from whyred.messages.deliveries import IssueChanged, IssuePayload
from whyred.messages.notices import QuarantineChanged
from whyred.messages.sending import send_notice
from whyred.model.flake import Quarantine
from whyred.pipeline.workspace import Workspace
from whyred.ports.refusals import Gone, NotFound
from whyred.store.partitions import padded


def record_issue(message: IssueChanged, workspace: Workspace) -> None:
    issue, action, key = message.issue, message.action, padded(message.issue.number)
    records = workspace.store.quarantines()
    known = records.get(key)
    if known is None and not _is_persons_switch(workspace, message):
        return
    if known and _is_tied(workspace, known, message):
        issue = _as_it_is_now(workspace, issue)
    if known and not _may_change(workspace, known, message, issue):
        return
    records.update(key, lambda before: changed_record(workspace.config.limits, before, issue, action))
    publish(workspace.store, workspace.outbox, issue.number)
    send_notice(workspace.services.queue, QuarantineChanged(**workspace.envelope, issue=issue.number))


def _is_persons_switch(workspace: Workspace, message: IssueChanged) -> bool:
    issue = message.issue
    # A retitling that overtakes the opening is recorded too, so that the opening is known to be old.
    if not is_quarantine_title(issue.title) and message.action != "edited":
        return False
    # With a person's token, whyred's own issue has an author with write access. `notify` records that one.
    pending = filings(workspace.store).query() if MARKER in (issue.body or "") else []
    return all(filing.title != issue.title for filing in pending) and _author_can_write(workspace, issue)


def _is_tied(workspace: Workspace, known: Quarantine, message: IssueChanged) -> bool:
    """GitHub's times are whole seconds, so they cannot order two changes made in one."""
    if message.issue.updated_at != known.updated_at or message.action in REMOVALS:
        return False
    return changed_record(workspace.config.limits, known, message.issue, message.action) != known


def _as_it_is_now(workspace: Workspace, delivered: IssuePayload) -> IssuePayload:
    try:
        present = workspace.forge.issue(delivered.number)
    except (NotFound, Gone):
        return delivered
    return present if present.number == delivered.number else delivered


def _may_change(workspace: Workspace, known: Quarantine, message: IssueChanged, issue: IssuePayload) -> bool:
    """An author who has lost write access can still edit or reopen the issue, but it excuses nothing more."""
    effect = effect_of(changed_record(workspace.config.limits, known, issue, message.action))
    if known.by_whyred or effect in (None, effect_of(known)) or _author_can_write(workspace, issue):
        return True
    is_deliberate = message.action in ("edited", "reopened")
    return is_deliberate and message.sender is not None and workspace.forge.can_write(message.sender)


def _author_can_write(workspace: Workspace, issue: IssuePayload) -> bool:
    return issue.user is not None and workspace.forge.can_write(issue.user.login)
