"""GitHub's REST API, answered from a recording as of a clock."""

from whyred_cli.standins.github.api import GitHubStandIn

__all__ = ["GitHubStandIn"]
