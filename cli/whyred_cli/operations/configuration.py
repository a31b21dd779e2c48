"""Writes a first `whyred.toml`, and puts one in force."""

import json
from collections.abc import Iterable, Sequence

from whyred.adapters.channels import FEEDS
from whyred.addresses import PUBLIC_API
from whyred.config import Config, parse_config
from whyred.config.alerts import is_feed
from whyred.store.stored_config import write_config
from whyred_cli.operations.manifests import FEATURES, GITHUB_FEATURES
from whyred_cli.operations.stack import Stack


def first_config(
    repositories: Sequence[str],
    channel: str,
    features: Iterable[str],
    api_url: str,
    workflows: Sequence[str] = (),
) -> str:
    chosen = set(features)
    lines = ["# After a change, run `whyred config push`. Every setting is in docs/configuration.md."]
    for name in repositories:
        lines += ["", "[[repositories]]", f"name = {_quoted(name)}"]
    lines += ["", "[slack]", f"channel = {_quoted(channel)}", "", "[github]"]
    lines += [f"api_url = {_quoted(api_url)}"] if api_url != PUBLIC_API else []
    lines += [
        f"{name} = {_quoted(name in chosen)}  # {feature.summary}"
        for name, feature in GITHUB_FEATURES.items()
    ]
    lines += [
        "",
        "[experiments]",
        f"workflows = {_quoted(list(workflows))}  # those that whyred may run; name none that deploys",
        f"reverts = {_quoted('reverts' in chosen)}  # {FEATURES['reverts'].summary}",
    ]
    return "\n".join(lines) + "\n"


def push_config(stack: Stack, text: str) -> None:
    if parse_config(text).dashboard_url is None and (url := stack.outputs.get("DashboardUrl")):
        # First, because a key after a table's header would belong to that table.
        text = f"dashboard_url = {_quoted(url.rstrip('/'))}  # from the stack\n{text}"
    write_config(stack.services.table, stack.services.clock, text)


def cautions(config: Config) -> list[str]:
    """Describe the settings that are valid but unlikely to be what their author meant."""
    found = []
    if not config.repositories:
        found.append("It names no repository, so every event is dropped.")
    if config.slack.channel is None:
        unrouted = (
            "Incidents that no route takes" if config.slack.routes or config.alerts.routes else "Incidents"
        )
        found.append(f"{unrouted} go nowhere: slack.channel is not set.")
    for destination in filter(is_feed, config.alerts.destinations):
        if destination.partition(":")[0] not in FEEDS:
            found.append(f"Nothing goes to {destination}: the kinds are {', '.join(FEEDS)}.")
    for position, entry in enumerate(config.repositories):
        first = config.repository(entry.name)
        if first is not None and first is not entry:
            found.append(f"repositories[{position}] ({entry.name}) is never used: {first.name} comes first.")
    return found


def _quoted(value: str | bool | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)  # JSON's strings, booleans and lists are TOML's too
