"""What a command works on: a state directory or a deployed stack, and the configuration's file."""

import os
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from whyred.errors import BadInput, WhyredError

if TYPE_CHECKING:
    from whyred_cli.host.services import EmbeddedServices
    from whyred_functions.runtime.aws import AwsServices
    from whyred_functions.runtime.services import Services

DEFAULT_CONFIG_FILE = Path("whyred.toml")

Command = TypeVar("Command", bound=Callable[..., Any])


def target_options(command: Command) -> Command:
    """Add the parameters `state` and `stack`, for `open_target`. They are None unless given as options."""
    stack = click.option("--stack", metavar="NAME", help="A deployed stack. [env: WHYRED_STACK]")
    state = click.option(
        "--state",
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="The state of `replay` or `serve`. [env: WHYRED_STATE]",
    )
    return state(stack(command))


def suggested_command(arguments: str) -> str:
    """Return a command to paste, with the options that told the present command where to look."""
    context = click.get_current_context(silent=True)
    given = context.params if context else {}
    names = [name for name in ("state", "stack", "repo") if given.get(name)]
    return " ".join(["whyred", arguments, *(f"--{name} {shlex.quote(str(given[name]))}" for name in names)])


def choose_target(state: Path | str | None, stack: str | None) -> Path | str:
    """Return a state's directory or a stack's name. An option wins over both environment variables."""
    given_as = "--state or --stack"
    if not state and not stack:
        state, stack = os.environ.get("WHYRED_STATE"), os.environ.get("WHYRED_STACK")
        given_as = "WHYRED_STATE or WHYRED_STACK"
    if state and stack:
        raise BadInput(f"give {given_as}, not both")
    if not (target := Path(state) if state else stack):
        raise BadInput("say where to look: --state DIR or --stack NAME (or set WHYRED_STATE or WHYRED_STACK)")
    return target


def open_target(state: Path | str | None, stack: str | None) -> "EmbeddedServices | AwsServices":
    target = choose_target(state, stack)
    if isinstance(target, str):
        return open_stack(target)
    from whyred_cli.host.state import open_state

    services = open_state(target)
    if context := click.get_current_context(silent=True):
        context.call_on_close(services.close)
    return services


def open_stack(name: str, clients: Callable[[str], Any] | None = None) -> "AwsServices":
    from whyred.adapters.aws.clients import Clients
    from whyred.ports.storage import QueueName, SecretName
    from whyred_functions.runtime.aws import AwsServices, Resources

    clients = clients or Clients()
    outputs = stack_outputs(name, clients)

    def named(names: Any, suffix: str) -> dict[Any, str]:
        folded = {key.lower(): value for key, value in outputs.items()}  # GitHubSecretArn has two capitals
        return {name: folded[name + suffix] for name in names if name + suffix in folded}

    resources = Resources(
        table=outputs["Table"],
        bucket=outputs.get("Bucket"),
        queues=named(QueueName, "queueurl"),
        dead_letters=named(QueueName, "deadlettersurl"),
        secrets=named(SecretName, "secretarn"),
    )
    return AwsServices(resources, clients)


def stack_outputs(name: str, clients: Callable[[str], Any] | None = None) -> Mapping[str, str]:
    """Return the stack's outputs, such as `WebhookUrl` and `DashboardUrl`."""
    from whyred.adapters.aws.clients import AwsRefused, Clients, aws_errors

    client = (clients or Clients())("cloudformation")
    try:
        with aws_errors():
            stack = client.describe_stacks(StackName=name)["Stacks"][0]
    except AwsRefused as refusal:
        if refusal.code == "ValidationError":
            raise WhyredError(f"there is no stack named {name!r} in {client.meta.region_name}") from None
        raise
    outputs = {output["OutputKey"]: output["OutputValue"] for output in stack.get("Outputs", [])}
    if "Table" not in outputs:
        raise WhyredError(f"the stack {name!r} ({stack['StackStatus']}) is not a finished whyred deployment")
    return outputs


def catch_up(services: "Services") -> bool:
    """Do the work that a command has queued. Return False if a running host will do it instead."""
    from whyred_cli.host.catch_up import catch_up_state
    from whyred_cli.host.services import EmbeddedServices

    return isinstance(services, EmbeddedServices) and catch_up_state(services)
