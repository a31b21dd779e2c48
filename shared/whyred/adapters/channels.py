"""The kinds of feed that a destination can name, as in `pagerduty:on-call`. Any other is a Slack channel."""

from collections.abc import Mapping

from whyred.adapters.pagerduty import PagerDuty
from whyred.adapters.webhook import SignedWebhook
from whyred.config.alerts import AlertSettings
from whyred.ports.channel import ChannelRefused, Feed, FeedSettings

FEEDS: Mapping[str, type[Feed]] = {
    "pagerduty": PagerDuty,
    "webhook": SignedWebhook,
}


def open_feed(destination: str, settings: AlertSettings, secrets: Mapping[str, str]) -> Feed:
    """`secrets` holds each destination's secret under its name."""
    kind = destination.partition(":")[0]
    if kind not in FEEDS:
        raise ChannelRefused(f"{destination} is of no known kind: use {' or '.join(FEEDS)}")
    if not (secret := secrets.get(destination, "").strip()):
        raise ChannelRefused(f"no secret is stored for {destination}")
    return FEEDS[kind](FeedSettings(destination, secret, settings.urls.get(destination)))
