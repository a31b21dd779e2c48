import importlib
import json
import re

import pytest

from tests.support.stack import INFRA, grants, load_template
from whyred.ingest.jobs import LOG_PATIENCE
from whyred.ports.storage import QueueName, SecretName
from whyred.reconcile.budget import TICKS_PER_HOUR

ROOT = INFRA.parent
TEMPLATE, MONITORING = load_template(), load_template("monitoring.yaml")
RESOURCES = TEMPLATE["Resources"]


def of_type(kind, template=TEMPLATE):
    return {
        name: entry["Properties"] for name, entry in template["Resources"].items() if entry["Type"] == kind
    }


FUNCTIONS, ALARMS = of_type("AWS::Serverless::Function"), of_type("AWS::CloudWatch::Alarm", MONITORING)


def holders(action, resource):
    return {name.removesuffix("Function").lower() for name in FUNCTIONS if (action, resource) in grants(name)}


def test_every_handler_in_the_code_is_deployed():
    written = {path.parent.name for path in ROOT.glob("functions/whyred_functions/*/handler.py")}
    assert {name.removesuffix("Function").lower() for name in FUNCTIONS} == written
    for name, function in FUNCTIONS.items():
        module, _, attribute = function["Handler"].rpartition(".")
        assert name.removesuffix("Function").lower() in module.split(".")
        assert callable(getattr(importlib.import_module(module), attribute))


@pytest.mark.parametrize("function", FUNCTIONS)
def test_no_role_has_a_wildcard_or_may_scan(function):
    assert not [action for action, _ in grants(function) if "*" in action or action.endswith("Scan")]


def test_intake_can_only_check_a_signature_and_queue():
    beyond_logs = {grant for grant in grants("IntakeFunction") if not grant[0].startswith("logs:")}
    assert beyond_logs == {
        ("sqs:SendMessage", "DownloadQueue"),
        ("secretsmanager:GetSecretValue", "WebhookSecret"),
    }


def test_functions_that_face_the_internet_hold_neither_githubs_nor_slacks_token():
    public = {
        name.removesuffix("Function").lower() for name in FUNCTIONS if "FunctionUrlConfig" in FUNCTIONS[name]
    }
    assert public == {"intake", "api"}
    assert not public & holders("secretsmanager:GetSecretValue", "GithubSecret")
    assert holders("secretsmanager:GetSecretValue", "SlackSecret") == {"notify"}
    assert holders("secretsmanager:GetSecretValue", "ChannelsSecret") == {"notify"}


@pytest.mark.parametrize("queue", QueueName)
def test_a_queue_is_read_postponed_and_dead_lettered_by_its_own_function_alone(queue):
    name = queue.title()
    live, dead = (RESOURCES[name + suffix]["Properties"] for suffix in ("Queue", "DeadLetters"))
    function = FUNCTIONS[f"{name}Function"]
    assert function["Events"]["Queue"]["Properties"]["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
    assert function["Timeout"] < live["VisibilityTimeout"]
    assert live["RedrivePolicy"]["deadLetterTargetArn"] == {"Fn::GetAtt": f"{name}DeadLetters.Arn"}
    assert live.get("FifoQueue") == dead.get("FifoQueue")
    assert live["MessageRetentionPeriod"] < dead["MessageRetentionPeriod"]
    for action, resource in (
        ("ReceiveMessage", "Queue"),
        ("ChangeMessageVisibility", "Queue"),
        ("SendMessage", "DeadLetters"),
    ):
        assert holders(f"sqs:{action}", name + resource) == {queue}


@pytest.mark.parametrize("queue", QueueName)
def test_work_that_continues_through_a_queue_is_not_stopped_as_a_loop(queue):
    assert FUNCTIONS[f"{queue.title()}Function"]["RecursiveLoop"] == "Allow"


def test_the_environment_and_the_outputs_name_every_queue_and_secret():
    variables = TEMPLATE["Globals"]["Function"]["Environment"]["Variables"]
    for names, variable, resource, output in (
        (QueueName, "QUEUE", "Queue", "Url"),
        (QueueName, "DLQ", "DeadLetters", "Url"),
        (SecretName, "SECRET", "Secret", "Arn"),
    ):
        for name in names:
            logical_id = name.title() + resource
            reference = {"Fn::GetAtt": f"{logical_id}.Id"} if output == "Arn" else {"Ref": logical_id}
            assert variables[f"WHYRED_{variable}_{name.name}"] == reference
            assert TEMPLATE["Outputs"][logical_id + output]["Value"] == reference


def test_reconciles_ticks_are_as_its_budget_assumes_and_never_overlap():
    function, minutes = FUNCTIONS["ReconcileFunction"], 60 // TICKS_PER_HOUR
    assert function["Events"]["Tick"]["Properties"]["Schedule"] == f"rate({minutes} minutes)"
    assert function["Timeout"] + function["EventInvokeConfig"]["MaximumEventAgeInSeconds"] <= minutes * 60


def test_the_runbook_has_one_entry_for_each_kind_of_alarm():
    entries = set(re.findall(r"^### (\w+)$", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE))
    kinds = {name: alarm["AlarmName"]["Fn::Sub"].split("-")[1] for name, alarm in ALARMS.items()}
    assert set(kinds.values()) == entries
    for name, alarm in ALARMS.items():
        assert alarm["AlarmDescription"].endswith(f"docs/runbook.md#{kinds[name].lower()}")
        assert alarm["AlarmActions"] == [{"Ref": "AlarmTopic"}]


def test_every_queue_and_function_is_watched():
    watched = {(alarm["MetricName"], *alarm["Dimensions"][0]["Value"].values()) for alarm in ALARMS.values()}
    for queue in QueueName:
        assert ("ApproximateAgeOfOldestMessage", f"{queue.title()}Queue") in watched
        assert ("ApproximateNumberOfMessagesVisible", f"{queue.title()}DeadLetters") in watched
    for function in FUNCTIONS.values():
        assert ("Errors", function["FunctionName"]["Fn::Sub"].replace("AWS::StackName", "Stack")) in watched


def test_a_message_that_waits_by_design_raises_no_alarm():
    assert ALARMS["QueueAgeDownloadAlarm"]["Threshold"] > LOG_PATIENCE.total_seconds()


def test_alarms_and_the_dashboard_use_only_metrics_that_the_code_emits():
    source = "".join(
        path.read_text() for top in ("functions", "shared") for path in ROOT.glob(f"{top}/**/*.py")
    )
    widgets = json.loads(MONITORING["Resources"]["Dashboard"]["Properties"]["DashboardBody"]["Fn::Sub"])[
        "widgets"
    ]
    shown = {row[1] for widget in widgets for row in widget["properties"]["metrics"] if row[0] == "whyred"}
    alarmed = {alarm["MetricName"] for alarm in ALARMS.values() if alarm["Namespace"] == "whyred"}
    assert "SecondsToSlack" in shown
    assert [metric for metric in shown | alarmed if f'"{metric}"' not in source] == []
