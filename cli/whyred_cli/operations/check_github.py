"""Checks that GitHub takes the credentials, grants what the configuration uses, and calls this stack."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

from whyred.adapters.github.auth import is_app
from whyred.adapters.github.client import GitHub
from whyred.adapters.github.payloads import Json
from whyred.adapters.github.repository import RepositoryApi
from whyred.config import Config
from whyred.ports.refusals import Refused
from whyred.ports.storage import SecretName
from whyred_cli.operations.credentials import exact_repositories
from whyred_cli.operations.findings import Finding, attempt, fault, ok, warning
from whyred_cli.operations.manifests import EVENTS, features_of, github_permissions
from whyred_cli.operations.stack import Stack

_LEVELS = {"read": 1, "write": 2, "admin": 3}
LOW_RATE_LIMIT = 0.1
RUNS_WITHIN = timedelta(days=30)


def check_github(stack: Stack) -> Iterator[Finding]:
    secret = stack.secret(SecretName.GITHUB)
    github = stack.github(secret)
    if is_app(secret):
        yield from _check_app(stack, github)
        mend = "Install the App on it, or correct its name in whyred.toml."
    else:
        mend = "Give the token access to it, or correct its name in whyred.toml."
        if not exact_repositories(stack):
            detail = "the token was not tried, and a glob finds a repository only by its webhooks"
            yield warning("GitHub", detail, "Name a repository in full in whyred.toml, or use an App.")
    for name in exact_repositories(stack):
        yield from attempt("GitHub", partial(_check_repository, stack, github, name), mend)
    if (rate := github.rate_limit) and rate.remaining < rate.limit * LOW_RATE_LIMIT:
        detail = f"{rate.remaining} of {rate.limit} calls are left until {rate.reset:%H:%M} UTC"
        yield warning("GitHub", detail, "Lower the caps under [limits], or ignore noisy jobs.")


def _check_app(stack: Stack, github: GitHub) -> Iterator[Finding]:
    config, app = stack.services.config, github.app()
    if lacking := _lacking(app, config):
        mend = 'Add them under "Permissions & events" in its settings, then accept them on each installation.'
        yield fault("GitHub", f"the App lacks {', '.join(lacking)}", mend)
    else:
        yield ok(
            "GitHub", f"the App {app['slug']} has the permissions and events that the configuration uses"
        )
    wanted, url = stack.outputs["WebhookUrl"], github.webhook().get("url") or "nowhere"
    if url.rstrip("/") != wanted.rstrip("/"):
        mend = f"Unless a proxy forwards them, set the App's webhook URL to {wanted}"
        yield warning("GitHub", f"the App sends its webhooks to {url}", mend)
    allowed = config.github.installations
    installations = [entry for entry in github.installations() if not allowed or entry["id"] in allowed]
    if not installations:
        detail = "the App is installed nowhere" + (" that github.installations allows" if allowed else "")
        yield fault("GitHub", detail, f"Install it at {app['html_url']}/installations/new")
    for installation in installations:
        owner = installation["account"].get("login", installation["id"])
        if installation.get("suspended_at"):
            yield fault("GitHub", f"the installation on {owner} is suspended", "Unsuspend it on GitHub.")
        elif not lacking and (unaccepted := _lacking(installation, config)):
            detail = f"the installation on {owner} has not accepted {', '.join(unaccepted)}"
            yield fault("GitHub", detail, f"An owner of {owner} must accept the App's request on GitHub.")


def _lacking(granted: Json, config: Config) -> list[str]:
    permissions = granted.get("permissions", {})
    return [
        f"{name}: {level}"
        for name, level in github_permissions(features_of(config)).items()
        if _LEVELS.get(permissions.get(name), 0) < _LEVELS[level]
    ] + [f"the event {event}" for event in EVENTS if event not in granted.get("events", ())]


def _check_repository(stack: Stack, github: GitHub, name: str) -> Iterator[Finding]:
    repository = github.repository(name)
    info = repository.info()
    if info["full_name"].lower() != name.lower():
        yield fault("GitHub", f"{name} is now {info['full_name']}", "Change its name in whyred.toml.")
        return
    repository.branch_head(info["default_branch"])
    run = next(repository.runs(created_from=stack.services.clock() - RUNS_WITHIN), None)
    yield ok("GitHub", f"the commits and runs of {name} can be read")
    if not is_app(stack.secret(SecretName.GITHUB)):  # an App states its permissions; a token must be tried
        yield from _check_annotations(repository, name, run)


def _check_annotations(repository: RepositoryApi, name: str, run: Json | None) -> Iterator[Finding]:
    jobs = repository.jobs(run["id"], run.get("run_attempt") or 1) if run else []
    if not jobs:
        detail = f"{name} has no recent job on which to try reading annotations"
        yield warning("GitHub", detail, "Check again after its next run.")
        return
    try:
        repository.annotations(jobs[0]["id"], 1)
    except Refused:
        detail = (
            f"the token cannot read annotations in {name}, so timeouts and lost runners are only inferred"
        )
        yield warning(
            "GitHub", detail, "Use an App or a classic token: fine-grained tokens cannot read checks."
        )
