"""Checks each PagerDuty service and webhook that the configuration names. It pages nobody."""

from collections.abc import Iterator
from functools import partial

from whyred.adapters.channels import open_feed
from whyred.config.alerts import is_feed
from whyred.ports.storage import SecretName
from whyred_cli.operations.findings import Finding, attempt, ok
from whyred_cli.operations.stack import Stack


def check_channels(stack: Stack) -> Iterator[Finding]:
    for destination in filter(is_feed, stack.services.config.alerts.destinations):
        mend = (
            f"Check it in whyred.toml, and run {stack.command(f'secrets set channel --for {destination}')}."
        )
        yield from attempt(destination, partial(_check_feed, stack, destination), mend)


def _check_feed(stack: Stack, destination: str) -> Iterator[Finding]:
    feed = open_feed(destination, stack.services.config.alerts, stack.secret(SecretName.CHANNELS))
    yield ok(destination, feed.check())
