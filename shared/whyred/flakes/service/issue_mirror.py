"""Reads and changes a quarantine's issue, and updates its record without waiting for the webhook."""

from whyred.config.schema import Limits
from whyred.flakes.service.quarantines import changed_record, publish
from whyred.messages.deliveries import IssuePayload
from whyred.messages.outbox import Outbox
from whyred.model.flake import Quarantine
from whyred.ports.forge import Forge
from whyred.ports.refusals import Gone, NotFound
from whyred.store.partitions import Store, padded


class IssueMirror:
    def __init__(self, limits: Limits, store: Store, forge: Forge, outbox: Outbox) -> None:
        self._limits, self._store, self._forge, self._outbox = limits, store, forge, outbox

    def read(self, number: int) -> tuple[IssuePayload | None, Quarantine | None]:
        """Return the issue as it is now, and its updated record."""
        try:
            issue = self._forge.issue(number)
        except (NotFound, Gone):
            return None, self._record_deletion(number)
        if issue.number != number:  # transferred: GitHub redirects to the other repository
            return None, self._record_deletion(number)
        return issue, self._record(issue, "read")

    def change(self, number: int, action: str, **fields: str) -> None:
        """`action` is what the change's webhook will call it."""
        self._record(self._forge.update_issue(number, **fields), action)

    def _record(self, issue: IssuePayload, action: str) -> Quarantine | None:
        def changed(before: Quarantine | None) -> Quarantine | None:
            # Only `track` accepts a person's edit to their open issue, because it checks their access.
            if before is None or (action == "read" and issue.state == "open" and not before.by_whyred):
                return before
            return changed_record(self._limits, before, issue, action)

        quarantine = self._store.quarantines().update(padded(issue.number), changed)
        publish(self._store, self._outbox, issue.number)
        return quarantine

    def _record_deletion(self, number: int) -> Quarantine | None:
        def deleted(before: Quarantine | None) -> Quarantine | None:
            closed_at = (before and before.closed_at) or self._store.now()
            return before and before.model_copy(
                update={"is_open": False, "detached": "deleted", "closed_at": closed_at}
            )

        quarantine = self._store.quarantines().update(padded(number), deleted)
        publish(self._store, self._outbox, number)
        return quarantine
