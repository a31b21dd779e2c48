"""One deployment's life, in order: set up, alerted, reconciled, deprived of a permission, deleted."""

import hmac
import json
import sys
from contextlib import suppress
from datetime import timedelta
from types import SimpleNamespace

import pytest
import urllib3
from botocore.exceptions import ClientError

from tests.support.emulator import REGION, ROOT, wait_for
from tests.support.failures import pytest_assertion
from tests.support.history import CI, History, Result, failed
from whyred.clock import system_clock
from whyred_cli.recording import Recording
from whyred_cli.standins.github import GitHubStandIn
from whyred_cli.standins.slack import SlackStandIn

pytestmark = pytest.mark.deploy

ROUNDING = pytest_assertion("ledger", "test_rounding")
WEBHOOK_SECRET = "a secret for this test"
CONFIG = """
[[repositories]]
name = "acme/widgets"
[limits]
backfill_days = 0
[github]
api_url = "{github}"
branch_issues = true
[slack]
channel = "#ci"
api_url = "{slack}"
"""


@pytest.fixture(scope="module")
def world(emulator, tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    # Recent enough not to count as history, and old enough for a webhook to count as lost.
    history = History(start=system_clock() - timedelta(minutes=10))
    history.step({"test": Result(minutes=0.1)}, minutes=1)
    first_bad = history.commit("Round half up", ROUNDING.change)
    history.step({"test": failed(ROUNDING, minutes=0.1)}, times=2, minutes=1)
    lost = history.run(CI, {"test": failed(ROUNDING, minutes=0.1)}, event="schedule", lost=True)
    recording = Recording.open(history.write(folder / "recording"))

    def whyred(*arguments, **how):
        return emulator.run(sys.executable, "-m", "whyred_cli", *arguments, "--stack", "whyred", **how).stdout

    with GitHubStandIn(recording, system_clock) as github, SlackStandIn(system_clock, ["#ci"]) as slack:
        (folder / "whyred.toml").write_text(CONFIG.format(github=github.url, slack=slack.url))
        whyred("config", "push", folder / "whyred.toml")
        whyred("secrets", "set", "webhook", stdin=WEBHOOK_SECRET)
        whyred("secrets", "set", "github-app", "--app-id", str(github.app_id), stdin=github.private_key)
        whyred("secrets", "set", "slack-token", stdin=slack.token)
        (stack,) = emulator.client("cloudformation").describe_stacks(StackName="whyred")["Stacks"]
        outputs = {entry["OutputKey"]: entry["OutputValue"] for entry in stack["Outputs"]}
        github.webhook_url = outputs["WebhookUrl"]
        yield SimpleNamespace(
            emulator=emulator,
            outputs=outputs,
            whyred=whyred,
            github=github,
            slack=slack,
            deliveries=[delivery for delivery in recording.deliveries if not delivery.lost],
            first_bad=first_bad,
            lost_job=lost["jobs"]["test"]["id"],
        )


@pytest.fixture(autouse=True)
def _show_function_logs_on_failure(world):
    yield
    with suppress(ClientError):  # the last test deletes them
        print(function_logs(world)[-5000:])


def local_url(world, output):
    """The emulator answers a Function URL at a path of its own."""
    url_id = urllib3.util.parse_url(world.outputs[output]).host.partition(".")[0]
    return f"{world.emulator.url}/_aws/lambda-url/{url_id}/"


def deliver(world, delivery, secret=WEBHOOK_SECRET):
    body = json.dumps(delivery.payload).encode()
    headers = {
        "Content-Type": "application/json",
        "X-GitHub-Event": delivery.event,
        "X-GitHub-Delivery": delivery.guid,
        "X-Hub-Signature-256": "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest(),
    }
    url = local_url(world, "WebhookUrl")
    return urllib3.request("POST", url, body=body, headers=headers, timeout=60, retries=False).status


def function_logs(world):
    events = world.emulator.client("logs").filter_log_events(logGroupName=world.outputs["LogGroup"])["events"]
    return "\n".join(entry["message"] for entry in events if "RequestId: " not in entry["message"])


def await_or_explain(world, condition, what):
    wait_for(lambda: condition() or "AccessDenied" in function_logs(world), what)
    assert "AccessDenied" not in function_logs(world), function_logs(world)[-3000:]


def test_a_wrong_signature_is_turned_away(world):
    assert deliver(world, world.deliveries[0], secret="another") == 401


def test_signed_webhooks_come_out_at_slack_and_github(world):
    assert {deliver(world, delivery) for delivery in world.deliveries} == {202}
    await_or_explain(world, lambda: world.slack.messages and world.github.issues(), "a post and an issue")
    (message,) = world.slack.messages
    assert "test_rounding" in json.dumps(message["blocks"])
    assert world.deliveries[0].guid in function_logs(world)


def test_reconcile_finds_a_run_that_no_webhook_told_of(world):
    answer = world.emulator.client("lambda").invoke(FunctionName="whyred-reconcile", Payload=b"{}")
    assert json.load(answer["Payload"])["ReconcileTroubles"] == 0
    assert '"stack":"whyred","Heartbeat"' in function_logs(world)
    s3, key = world.emulator.client("s3"), f"v1/logs/acme/widgets/{world.lost_job}"
    await_or_explain(
        world, lambda: s3.list_objects_v2(Bucket=world.outputs["Bucket"], Prefix=key)["KeyCount"], key
    )


def test_status_reads_the_result_from_the_stack(world):
    status = json.loads(world.whyred("status", "--json"))
    assert [(streak["job"], streak["first_bad_sha"]) for streak in status["streaks"]] == [
        ("CI / test", world.first_bad)
    ]
    (incident,) = status["incidents"]
    assert (incident["category"], incident["suspects"][0]) == ("test", world.first_bad)


def test_the_api_serves_a_stored_log_only_with_a_token(world):
    url = local_url(world, "DashboardUrl") + f"api/v1/repos/acme/widgets/jobs/{world.lost_job}/log"
    assert urllib3.request("GET", url, timeout=60).status == 401
    token = world.whyred("dashboard", "token", "create", "test").strip()
    page = urllib3.request("GET", url, headers={"Authorization": f"Bearer {token}"}, timeout=60)
    assert page.status == 200
    assert b"test_rounding" in page.data


def test_doctor_finds_no_fault(world):
    findings = json.loads(world.whyred("doctor", "--json", check=False))["findings"]
    assert [finding for finding in findings if finding["health"] == "fault"] == []


def test_without_one_needed_permission_a_webhook_gets_nowhere(world):
    built = ROOT / ".aws-sam/build/template.yaml"
    before, role, after = built.read_text().partition("  IntakeRole:\n")
    weakened = built.with_name("weakened.yaml")
    weakened.write_text(before + role + after.replace("sqs:SendMessage", "sqs:GetQueueUrl", 1))
    options = [
        "--stack-name",
        "whyred",
        f"--region={REGION}",
        "--resolve-s3",
        "--s3-prefix",
        "whyred",
        "--capabilities",
        "CAPABILITY_IAM",
    ]
    world.emulator.run(ROOT / ".venv-sam/bin/sam", "deploy", "--template", weakened, *options)
    assert deliver(world, world.deliveries[0]) >= 500
    wait_for(lambda: "AccessDenied" in function_logs(world), "the refusal in the logs", seconds=10)


def test_the_table_and_the_bucket_outlive_the_stack(world):
    client, cloudformation = world.emulator.client, world.emulator.client("cloudformation")
    cloudformation.delete_stack(StackName="whyred")
    cloudformation.get_waiter("stack_delete_complete").wait(StackName="whyred", WaiterConfig={"Delay": 1})
    assert not client("sqs").list_queues().get("QueueUrls")
    assert client("dynamodb").scan(TableName=world.outputs["Table"])["Count"]
    assert client("s3").list_objects_v2(Bucket=world.outputs["Bucket"])["KeyCount"]
