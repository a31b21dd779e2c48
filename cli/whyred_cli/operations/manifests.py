"""What the GitHub App and the Slack app ask for: no more than the chosen features use."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from whyred.config import Config

Json = dict[str, Any]


class GitHubFeature(NamedTuple):
    writes: tuple[str, ...]  # the permissions that it needs at "write"
    summary: str


# By their keys under [github] in whyred.toml.
GITHUB_FEATURES = {
    "branch_issues": GitHubFeature(("issues",), "keep an issue that lists a red branch's failing jobs"),
    "flaky_issues": GitHubFeature(("issues",), "open an issue for each flaky test"),
    "pull_comments": GitHubFeature(("pull_requests",), "tell pull requests whose fault their failures are"),
    "reruns": GitHubFeature(("actions",), "re-run jobs that failed for a flake or an outage"),
}
# These follow from [experiments].
FEATURES = GITHUB_FEATURES | {
    "confirm": GitHubFeature(("actions",), "re-run a lone failure to see whether it is real"),
    "bisect": GitHubFeature(
        ("actions", "contents"), "run a workflow on temporary branches to find the culprit"
    ),
    "reverts": GitHubFeature(("contents", "pull_requests"), "open a draft revert when a person asks"),
}
# Runs and logs, annotations, commits, people's quarantine issues, who may write, and a fork's pull request.
_READ = ("actions", "checks", "contents", "issues", "metadata", "pull_requests")
EVENTS = ("issues", "push", "workflow_job", "workflow_run")
# Reading lets whyred find its own message after a post whose answer was lost.
SLACK_SCOPES = (
    "chat:write",
    "channels:read",
    "channels:history",
    "groups:read",
    "groups:history",
    "commands",
)
_USAGE = "status | incident ID | job NAME | pr N | flaky | search TEXT | summary | dashboard | help"
_DESCRIPTION = "Tells the team why CI is red."


def features_of(config: Config) -> list[str]:
    experiments = config.experiments
    starts_runs = bool(experiments.workflows) and not experiments.dry_run
    switched_on = {name: getattr(config.github, name) for name in GITHUB_FEATURES} | {
        "confirm": starts_runs,
        "bisect": starts_runs and experiments.bisect,
        "reverts": experiments.reverts,
    }
    return [name for name, is_on in switched_on.items() if is_on]


def github_permissions(features: Iterable[str]) -> dict[str, str]:
    writes = (permission for name in features for permission in FEATURES[name].writes)
    return dict.fromkeys(_READ, "read") | dict.fromkeys(writes, "write")


def github_manifest(name: str, webhook_url: str, dashboard_url: str, features: Iterable[str]) -> Json:
    return {
        "name": name,
        "description": _DESCRIPTION,
        "url": dashboard_url,
        "hook_attributes": {"url": webhook_url},
        "public": False,
        "default_permissions": github_permissions(features),
        "default_events": list(EVENTS),
    }


def slack_manifest(dashboard_url: str) -> Json:
    url = dashboard_url.rstrip("/") + "/slack"
    command = {"command": "/whyred", "url": url, "description": "Ask why CI is red", "usage_hint": _USAGE}
    return {
        "display_information": {"name": "whyred", "description": _DESCRIPTION},
        "features": {"bot_user": {"display_name": "whyred"}, "slash_commands": [command]},
        "oauth_config": {"scopes": {"bot": list(SLACK_SCOPES)}},
        "settings": {"interactivity": {"is_enabled": True, "request_url": url}},
    }


def example_manifests() -> dict[str, Json]:
    """Return the manifests kept under infra/ for creating the apps by hand, by file name."""
    webhook_url, dashboard_url = "https://WEBHOOK-URL/", "https://DASHBOARD-URL/"
    return {
        "github-app-manifest.json": github_manifest("whyred", webhook_url, dashboard_url, features=()),
        "slack-app-manifest.json": slack_manifest(dashboard_url),
    }


if __name__ == "__main__":
    for file_name, manifest in example_manifests().items():
        (Path(sys.argv[1]) / file_name).write_text(json.dumps(manifest, indent=2) + "\n")
