"""Runs every check of a stack."""

from collections.abc import Iterator
from functools import partial

from whyred.errors import WhyredError
from whyred_cli.operations import check_stack as aws
from whyred_cli.operations.check_channels import check_channels
from whyred_cli.operations.check_github import check_github
from whyred_cli.operations.check_slack import check_slack
from whyred_cli.operations.findings import Finding, attempt, fault
from whyred_cli.operations.stack import Stack

_ACCESS = "Use AWS credentials that may read the stack's resources."


def examine(stack_name: str) -> Iterator[Finding]:
    try:
        stack = Stack(stack_name)
    except WhyredError as error:
        yield fault("stack", str(error), "Check --stack, AWS_PROFILE and AWS_REGION, or run `make deploy`.")
        return
    new_github = f"Run {stack.command('setup')}, or {stack.command('secrets set github-app')}."
    for name, check, mend in (
        ("stack", aws.check_stack, _ACCESS),
        ("configuration", aws.check_config, f"Run {stack.command('config push')}."),
        ("webhook secret", aws.check_webhook_secret, _ACCESS),
        ("GitHub", check_github, new_github),
        ("Slack", check_slack, f"Run {stack.command('secrets set slack-token')}."),
        ("channels", check_channels, _ACCESS),
        ("queues", aws.check_queues, _ACCESS),
        ("events", aws.check_events, _ACCESS),
        ("alarms", aws.check_alarms, _ACCESS),
    ):
        yield from attempt(name, partial(check, stack), mend)
