"""Checks of the AWS side: the stack, its configuration, its queues and how fresh its data is."""

from collections.abc import Iterator
from datetime import timedelta

from whyred.adapters.aws.clients import aws_errors
from whyred.adapters.github.auth import is_app
from whyred.ports.storage import QueueName, SecretName
from whyred.reconcile.cursor import stored_cursor
from whyred.store.partitions import Store, served_repositories
from whyred.store.stored_config import read_stored_config
from whyred.wording import duration, plural
from whyred_cli.operations.configuration import cautions
from whyred_cli.operations.credentials import exact_repositories
from whyred_cli.operations.findings import Finding, fault, ok, warning
from whyred_cli.operations.stack import Stack
from whyred_functions.runtime.retries import failed_tries

QUIET = timedelta(days=3)
RECONCILE_LATE = timedelta(minutes=30)
LONG_QUEUE = 1000
STUCK = timedelta(minutes=35)  # as in the MessageAge alarm
RETURN_WITHIN = timedelta(minutes=1)  # of the time that a message is due


def check_stack(stack: Stack) -> Iterator[Finding]:
    with aws_errors():
        status = stack.services.clients("cloudformation").describe_stacks(StackName=stack.name)["Stacks"][0][
            "StackStatus"
        ]
    if status in ("CREATE_COMPLETE", "UPDATE_COMPLETE", "IMPORT_COMPLETE"):
        yield ok("stack", f"{stack.name} is {status}")
    else:
        mend = "Read the stack's events in CloudFormation, then run `make deploy` again."
        yield warning("stack", f"{stack.name} is {status}", mend)


def check_alarms(stack: Stack) -> Iterator[Finding]:
    clients, topic = stack.services.clients, stack.outputs["AlarmTopic"]
    with aws_errors():
        subscriptions = clients("sns").list_subscriptions_by_topic(TopicArn=topic)["Subscriptions"]
        alarms = clients("cloudwatch").describe_alarms(AlarmNamePrefix=f"{stack.name}-", StateValue="ALARM")
    if any(entry["SubscriptionArn"].startswith("arn:") for entry in subscriptions):
        yield ok("alarms", "someone is subscribed")
    elif subscriptions:
        yield warning("alarms", "the subscription is not confirmed", "Open the link in the mail from AWS.")
    else:
        mend = 'Run `make deploy PARAMETERS="AlarmEmail=you@example.com"`.'
        yield warning("alarms", "nobody is told when whyred itself fails", mend)
    for alarm in alarms["MetricAlarms"]:
        if topic in alarm.get("AlarmActions", ()):  # another stack's name may begin with this one's
            yield warning("alarms", f"{alarm['AlarmName']} is on", alarm.get("AlarmDescription", ""))


def check_config(stack: Stack) -> Iterator[Finding]:
    services, push = stack.services, stack.command("config push")
    stored = read_stored_config(services.table, services.clock)
    if stored is None:
        yield fault("configuration", "none is stored, so every event is dropped", f"Run {push}.")
        return
    problems = cautions(services.config)
    for problem in problems:
        yield warning("configuration", problem, f"Edit whyred.toml and run {push}.")
    if not problems:
        yield ok("configuration", f"pushed {duration(services.clock() - stored.written_at)} ago")


def check_webhook_secret(stack: Stack) -> Iterator[Finding]:
    secret = stack.secret(SecretName.WEBHOOK)
    if not secret.get("current"):
        github = stack.secret(SecretName.GITHUB)
        step = "secrets rotate webhook" if is_app(github) else "secrets set webhook" if github else "setup"
        mend = f"Run {stack.command(step)}."
        yield fault("webhook secret", "none is stored, so every webhook is refused", mend)
    elif secret.get("unconfirmed"):
        yield warning(
            "webhook secret", "a rotation broke off", f"Run {stack.command('secrets rotate webhook')}."
        )
    elif secret.get("previous"):
        mend = f"Once GitHub signs with the new one, run {stack.command('secrets retire webhook')}."
        yield warning("webhook secret", "the previous one is still accepted", mend)
    else:
        yield ok("webhook secret", "stored")


def check_queues(stack: Stack) -> Iterator[Finding]:
    findings = []
    for queue in QueueName:
        if dead := stack.services.queue.count_dead_letters(queue):
            mend = f"Read them with {stack.command('dlq list')}, mend the cause, then redrive them."
            findings.append(fault("queues", f"{queue} has {plural(dead, 'dead letter')}", mend))
        with aws_errors():
            attributes = stack.services.clients("sqs").get_queue_attributes(
                QueueUrl=stack.services.resources.queues[queue],
                AttributeNames=["ApproximateNumberOfMessages"],
            )["Attributes"]
        if (waiting := int(attributes["ApproximateNumberOfMessages"])) > LONG_QUEUE:
            findings.append(
                warning("queues", f"{waiting:,} wait for {queue}", "See docs/runbook.md#queueage")
            )
        findings += _check_postponed(stack, queue)
    yield from findings or [ok("queues", "no dead letters and no backlog")]


def _check_postponed(stack: Stack, queue: QueueName) -> Iterator[Finding]:
    now, tries = stack.services.clock(), failed_tries(stack.services, queue).query()
    # A note is cleared when its message is tried again, but not by a success among the first tries.
    waits = [wait for each in tries if (wait := each.postponement) and wait.due_at > now - RETURN_WITHIN]
    if oldest := min(waits, key=lambda wait: wait.sent_at, default=None):
        age = now - oldest.sent_at
        detail = f"{queue} has put off {plural(len(waits), 'message')}, the oldest for {duration(age)}"
        finding = fault if age > STUCK else warning
        yield finding("queues", f"{detail}: {oldest.reason}", "See docs/runbook.md#messageage")


def check_events(stack: Stack) -> Iterator[Finding]:
    services = stack.services
    now, served = services.clock(), served_repositories(services.table, services.clock).items()
    deliveries = "Look at the webhook's Recent Deliveries on GitHub; see docs/runbook.md#webhooksilence"
    current = [entry for entry in served.values() if services.config.repository(entry.repository.name)]
    unheard = [name for name in exact_repositories(stack) if name.lower() not in served]
    for name in unheard or ([] if current else ["any repository"]):
        yield warning(
            "events", f"nothing has come from {name}", f"Push a commit. Still nothing? {deliveries}"
        )
    for entry in current:
        name, age = entry.repository.name, now - entry.last_event_at
        detail = f"{name}: the last came {duration(age)} ago"
        yield warning("events", detail, deliveries) if age > QUIET else ok("events", detail)
        cursor = stored_cursor(Store(services.table, services.clock, name))
        if cursor is None or cursor.turn_at is None:
            yield warning("reconcile", f"{name} has not been reconciled yet", "Wait five minutes.")
        elif now - cursor.turn_at > RECONCILE_LATE:
            detail = f"{name} was last reconciled {duration(now - cursor.turn_at)} ago"
            yield fault("reconcile", detail, "See docs/runbook.md#reconcilesilence")
        elif cursor.behind:
            detail = f"{name} is catching up, and has reached {cursor.behind.newest:%Y-%m-%d %H:%M} UTC"
            yield warning("reconcile", detail, "Wait, or raise limits.reconcile_share.")
