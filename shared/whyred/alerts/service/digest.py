"""Posts the scheduled hand-over."""

from datetime import datetime, timedelta

from whyred.alerts.schedule import previous_slot
from whyred.alerts.service.channel_posts import ChatPosts
from whyred.config.schema import Config
from whyred.messages.notices import DigestDue
from whyred.oncall.pages.summary import summary_page
from whyred.oncall.questions.reader import Reader
from whyred.oncall.questions.summary import summary
from whyred.ports.channel import DigestPost
from whyred.store.partitions import served_repositories

# After a long outage of Slack, the digests that piled up would all describe the same present.
TOO_LATE = timedelta(hours=12)


def send_digest(notice: DigestDue, config: Config, posts: ChatPosts) -> None:
    """Post once for a repository and slot, covering the time since the slot before."""
    name, digest = notice.repository.key, config.slack.digest
    key, slot = f"digest#{name}#{notice.slot}", datetime.fromisoformat(notice.slot)
    if digest is None or posts.clock() - slot > TOO_LATE or posts.find(key):
        return
    if served := served_repositories(posts.table, posts.clock).get(name):
        answer = summary(Reader(posts.table, posts.clock, config, served), previous_slot(digest, slot))
        posts.post(key, DigestPost(f"Hand-over, {slot:%A} {slot.day} {slot:%B}", list(summary_page(answer))))
