import pytest

from tests.support.stack import load_template
from whyred.ports.limits import FIFO_QUEUES
from whyred.ports.receiving import MAX_RECEIVES
from whyred.ports.storage import QueueName, SecretName
from whyred_cli.host.wiring import FUNCTIONS, RECONCILE_EVERY, TIMEOUTS, TRIGGERS, handler_of
from whyred_cli.target import open_stack
from whyred_functions.runtime.aws import services_from_environment

TEMPLATE = load_template()
RESOURCES = TEMPLATE["Resources"]


def trigger_of(function):
    [event] = RESOURCES[f"{function.title()}Function"]["Properties"]["Events"].values()
    return event["Properties"]


def test_the_host_runs_the_handlers_that_the_template_deploys():
    deployed = [each["Properties"] for each in RESOURCES.values() if each["Type"].endswith("::Function")]
    assert {each["Handler"] for each in deployed} == {
        f"whyred_functions.{name}.handler.handler" for name in FUNCTIONS
    }
    assert all(callable(handler_of(name)) for name in FUNCTIONS)


@pytest.mark.parametrize("name", QueueName)
def test_each_queue_is_wired_as_in_the_template(name):
    trigger, queue = trigger_of(name), RESOURCES[f"{name.title()}Queue"]["Properties"]
    assert trigger["Queue"] == {"Fn::GetAtt": f"{name.title()}Queue.Arn"}
    assert trigger["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
    concurrency = trigger["ScalingConfig"]["MaximumConcurrency"]
    assert (trigger["BatchSize"], queue["VisibilityTimeout"], concurrency) == TRIGGERS[name]
    assert "MaximumBatchingWindowInSeconds" not in trigger  # it would delay the first alert
    assert queue.get("FifoQueue", False) == (name in FIFO_QUEUES)
    assert queue["RedrivePolicy"] == {
        "deadLetterTargetArn": {"Fn::GetAtt": f"{name.title()}DeadLetters.Arn"},
        "maxReceiveCount": MAX_RECEIVES,
    }


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_has_its_timeout_in_the_template(name):
    assert RESOURCES[f"{name.title()}Function"]["Properties"]["Timeout"] == TIMEOUTS[name].seconds


def test_reconcile_runs_as_often_as_in_the_template():
    assert trigger_of("reconcile")["Schedule"] == f"rate({RECONCILE_EVERY.seconds // 60} minutes)"


def logical_id(reference):
    return reference.get("Ref") or reference["Fn::GetAtt"].partition(".")[0]


class Described:
    """CloudFormation, with each output's value the logical id that it refers to."""

    def describe_stacks(self, **_):
        outputs = TEMPLATE["Outputs"].items()
        return {
            "Stacks": [
                {"Outputs": [{"OutputKey": k, "OutputValue": logical_id(v["Value"])} for k, v in outputs]}
            ]
        }


def test_the_functions_and_the_command_line_find_the_same_resources(monkeypatch):
    for name, value in TEMPLATE["Globals"]["Function"]["Environment"]["Variables"].items():
        monkeypatch.setenv(name, logical_id(value))
    resources = services_from_environment().resources
    assert open_stack("prod", lambda _: Described()).resources == resources
    assert (resources.table, resources.bucket) == ("Table", "Bucket")
    assert resources.queues == {name: f"{name.title()}Queue" for name in QueueName}
    assert resources.dead_letters == {name: f"{name.title()}DeadLetters" for name in QueueName}
    assert resources.secrets == {name: f"{name.title()}Secret" for name in SecretName}
