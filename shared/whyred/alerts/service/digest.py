"""The scheduled hand-over."""

from datetime import datetime, timedelta

from whyred.adapters.slack.pages import page_message
from whyred.alerts.schedule import previous_slot
from whyred.alerts.service.channel_posts import Outlet
from whyred.messages.notices import DigestDue
from whyred.oncall.pages.summary import summary_page
from whyred.oncall.questions.reader import Reader
from whyred.oncall.questions.summary import summary
from whyred.pipeline.workspace import Workspace
from whyred.store.partitions import served_repositories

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
