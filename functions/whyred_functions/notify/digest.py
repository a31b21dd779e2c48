"""The scheduled hand-over."""

from datetime import datetime, timedelta

from whyred.messages.notices import DigestDue
from whyred.queries.pages.summary import summary_page
from whyred.queries.reader import Reader
from whyred.queries.schedule import previous_slot
from whyred.queries.summary import summary
from whyred.slack.pages import page_message
from whyred.storage.store import served_repositories
from whyred_functions.notify.slack_writes import Outlet
from whyred_functions.runtime.workspace import Workspace

# After a long outage of Slack, the digests that piled up would all tell of the same present.
TOO_LATE = timedelta(hours=12)


def send_digest(notice: DigestDue, workspace: Workspace) -> None:
    """Once for a repository and slot, covering the time since the slot before."""
    services, name = workspace.services, workspace.repository.name
    digest, slot = workspace.config.slack.digest, datetime.fromisoformat(notice.slot)
    outlet, key = Outlet(services, notice.channel), f"digest#{name.lower()}#{notice.slot}"
    if digest is None or workspace.now() - slot > TOO_LATE or not outlet.is_connected or outlet.find(key):
        return
    if served := served_repositories(services.table, services.clock).get(name.lower()):
        reader = Reader(services.table, services.clock, workspace.config, served)
        answer = summary(reader, previous_slot(digest, slot))
        outlet.post(
            key, page_message(summary_page(answer), heading=f"Hand-over, {slot:%A} {slot.day} {slot:%B}")
        )
