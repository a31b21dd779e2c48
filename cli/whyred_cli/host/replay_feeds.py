"""Puts stand-ins in the place of the PagerDuty services and webhooks that a replay's configuration names."""

from contextlib import ExitStack

from whyred.ports.storage import SecretName
from whyred_cli.host.services import LocalServices
from whyred_cli.standins.pagerduty import PagerDutyStandIn
from whyred_cli.standins.webhook import WebhookStandIn

FeedStandIn = PagerDutyStandIn | WebhookStandIn

_STAND_INS: dict[str, type[FeedStandIn]] = {"pagerduty": PagerDutyStandIn, "webhook": WebhookStandIn}


def connect_feeds(services: LocalServices, stack: ExitStack) -> dict[str, FeedStandIn]:
    """Return the stand-ins by kind. A kind that has none gets no secret, so nothing is sent to it."""
    config, started = services.config, dict[str, FeedStandIn]()
    urls, secrets = {}, {}
    for destination in config.alerts.destinations:
        kind, colon, _ = destination.partition(":")
        if colon and kind in _STAND_INS:
            if kind not in started:
                started[kind] = _STAND_INS[kind](services.clock)
                stack.enter_context(started[kind])
            urls[destination], secrets[destination] = started[kind].connect(destination)
    services.secrets[SecretName.CHANNELS] = secrets
    services.config = config.model_copy(update={"alerts": config.alerts.model_copy(update={"urls": urls})})
    return started
