"""A stack on moto with the real template's storage and outputs, and the stand-ins beside it."""

import json
import re
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import yaml
from botocore.exceptions import ClientError
from click.testing import CliRunner
from moto.core.base_backend import BackendDict

from tests.support.history import History, Result
from whyred.clock import system_clock
from whyred_cli.host.moto_backend import moto_client
from whyred_cli.main import main
from whyred_cli.operations.stack import Stack
from whyred_cli.recording import Recording
from whyred_cli.standins.github import GitHubStandIn
from whyred_cli.standins.slack import SlackStandIn

INFRA = Path(__file__).parents[2] / "infra"
WEBHOOK_URL, DASHBOARD_URL = "https://intake.example/", "https://dashboard.example/"


class _TemplateLoader(yaml.SafeLoader):
    def intrinsic(self, name, node):
        is_scalar = isinstance(node, yaml.ScalarNode)
        value = self.construct_scalar(node) if is_scalar else self.construct_sequence(node, deep=True)
        return {name if name == "Ref" else f"Fn::{name}": value}


_TemplateLoader.add_multi_constructor("!", _TemplateLoader.intrinsic)


@cache
def load_template(name="template.yaml"):
    return yaml.load((INFRA / name).read_text(), _TemplateLoader)


def _listed(value):
    return value if isinstance(value, list) else [value]


def grants(function):
    """What a function's role allows: pairs of an action and the logical id of its resource."""
    resources = load_template()["Resources"]
    role = resources[resources[function]["Properties"]["Role"]["Fn::GetAtt"].removesuffix(".Arn")][
        "Properties"
    ]
    policies = [
        *role["Policies"],
        *(resources[arn["Ref"]]["Properties"] for arn in role["ManagedPolicyArns"]),
    ]
    return {
        (action, re.search(r"\w+", *resource.values())[0])  # a literal such as "*" fails here
        for policy in policies
        for statement in policy["PolicyDocument"]["Statement"]
        for action in _listed(statement["Action"])
        for resource in _listed(statement["Resource"])
    }


def whyred(*arguments, stdin=None):
    return CliRunner().invoke(
        main, [str(argument) for argument in arguments], input=stdin, catch_exceptions=False
    )


class OneStack:
    """moto's CloudFormation creates no functions. The deployment test reads a stack that SAM deployed."""

    meta = SimpleNamespace(region_name="us-east-1")

    def __init__(self, description):
        self._description = description

    def describe_stacks(self, **query):
        if query["StackName"] != "whyred":
            raise ClientError({"Error": {"Code": "ValidationError"}}, "DescribeStacks")
        return {"Stacks": [self._description]}


@contextmanager
def stack_on_moto(folder, monkeypatch):
    history = History(start=system_clock() - timedelta(hours=1))
    history.step({"test": Result()})
    recording = Recording.open(history.write(folder / "recording"))
    BackendDict.reset()
    own = {"cloudformation": OneStack(_create_resources())}
    monkeypatch.setattr(
        "whyred.adapters.aws.clients.Clients", lambda: lambda name: own.get(name) or moto_client(name)
    )
    with (
        GitHubStandIn(recording, system_clock) as github,
        SlackStandIn(system_clock, ["#ci", "#infra"]) as slack,
    ):
        github.webhook_url = WEBHOOK_URL
        config = folder / "whyred.toml"
        config.write_text(
            '[[repositories]]\nname = "acme/widgets"\n'
            f'[github]\napi_url = "{github.url}"\n[slack]\nchannel = "#ci"\napi_url = "{slack.url}"\n'
        )
        yield SimpleNamespace(github=github, slack=slack, config=config, stack=Stack("whyred"))
    BackendDict.reset()


def _create_resources():
    values = {"WebhookUrl": WEBHOOK_URL, "DashboardUrl": DASHBOARD_URL, "Table": "table", "Bucket": "bucket"}
    values["AlarmTopic"] = moto_client("sns").create_topic(Name="alarms")["TopicArn"]
    template, sqs, secrets = load_template(), moto_client("sqs"), moto_client("secretsmanager")
    table = template["Resources"]["Table"]["Properties"]
    moto_client("dynamodb").create_table(
        TableName="table", **{key: table[key] for key in ("BillingMode", "AttributeDefinitions", "KeySchema")}
    )
    for name in template["Outputs"]:
        if name.endswith(("QueueUrl", "DeadLettersUrl")):
            values[name] = sqs.create_queue(QueueName=name)["QueueUrl"]
        elif name.endswith("SecretArn"):
            initial = {"session_key": "k" * 64} if name == "ApiSecretArn" else {}
            values[name] = secrets.create_secret(Name=name, SecretString=json.dumps(initial))["ARN"]
    outputs = [{"OutputKey": name, "OutputValue": values.get(name, name)} for name in template["Outputs"]]
    return {"StackStatus": "CREATE_COMPLETE", "Outputs": outputs}
