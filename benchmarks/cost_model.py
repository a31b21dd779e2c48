"""Turns measured use into dollars, at us-east-1's list prices on arm64, without the free tiers."""

from collections import Counter

from tests.support.stack import load_template

DAYS_A_MONTH = 30
MONTHS_KEPT = 3
GB, MILLION = 2**30, 1_000_000

# Assumed, since nothing here runs on AWS: seconds that a call waits, and botocore's own work on each.
WAITS = {
    "table_reads": 0.005,
    "table_writes": 0.008,
    "queue_calls": 0.015,
    "blob_puts": 0.05,
    "blob_gets": 0.03,
    "github_calls": 0.25,
    "github_downloads": 0.3,
    "slack_calls": 0.3,
}
AWS_CALLS = ("table_reads", "table_writes", "queue_calls", "blob_puts", "blob_gets")
BOTOCORE_SECONDS = 0.001
ONE_CORE_MB = 1769
PLATFORM_LOG_BYTES = 350  # Lambda's START, END and REPORT lines, unless the template turns them off
IDLE_POLLERS = 5  # for each queue, each asking every 20 seconds
CUSTOM_METRICS = 9


def seconds_running(function, used):
    """Below a whole core's memory, a function gets only that share of a core."""
    used = Counter(used)
    cpu = used["cpu_seconds"] + BOTOCORE_SECONDS * sum(used[kind] for kind in AWS_CALLS)
    waiting = sum(used[kind] * seconds for kind, seconds in WAITS.items())
    return cpu * max(ONE_CORE_MB / memory_mb(function), 1) + waiting + used["invocations"] * 0.0005


def total(usage):
    summed = Counter()
    for used in usage.values():
        summed.update(used)
    return summed


def dollars(usage):
    """By service, for all that `usage` holds. Storage is charged for as long as it is kept."""
    used = total(usage)
    gb_seconds = sum(seconds_running(name, each) * memory_mb(name) / 1024 for name, each in usage.items())
    log_gb = (used["log_bytes"] + used["invocations"] * _platform_log_bytes()) / GB
    return {
        "Lambda requests": used["invocations"] * 0.20 / MILLION,
        "Lambda time": gb_seconds * 0.0000133334,
        "SQS": (used["standard_requests"] * 0.40 + used["fifo_requests"] * 0.50) / MILLION,
        "DynamoDB writes": used["write_units"] * 0.625 / MILLION,
        "DynamoDB reads": used["read_units"] * 0.125 / MILLION,
        "DynamoDB storage and recovery": used["table_bytes"] / GB * MONTHS_KEPT * (0.25 + 0.20),
        "S3": used["blob_bytes"] / GB * MONTHS_KEPT * 0.023
        + (used["blob_puts"] * 0.005 + used["blob_gets"] * 0.0004) / 1000,
        "CloudWatch logs": log_gb * (0.50 + 0.03),
    }


def fixed_dollars_a_month():
    kinds = Counter(each["Type"] for name in ("template", "monitoring") for each in _resources(name).values())
    polls = kinds["AWS::SQS::Queue"] // 2 * IDLE_POLLERS * 3 * 60 * 24 * DAYS_A_MONTH
    secret_reads = kinds["AWS::Serverless::Function"] * 2 * 12 * 24 * DAYS_A_MONTH
    return {
        "Secrets Manager": kinds["AWS::SecretsManager::Secret"] * 0.40 + secret_reads * 0.05 / 10_000,
        "Alarms, metrics and dashboard": kinds["AWS::CloudWatch::Alarm"] * 0.10
        + CUSTOM_METRICS * 0.30
        + kinds["AWS::CloudWatch::Dashboard"] * 3,
        "Polling idle queues": polls * 0.45 / MILLION,
    }


def memory_mb(function):
    return _properties(function)["MemorySize"]


def most_at_once(function):
    return _properties(function)["Events"]["Queue"]["Properties"]["ScalingConfig"]["MaximumConcurrency"]


def _platform_log_bytes():
    logging = load_template()["Globals"]["Function"]["LoggingConfig"]
    return 0 if logging.get("SystemLogLevel") == "WARN" else PLATFORM_LOG_BYTES


def _properties(function):
    return _resources("template")[f"{function.title()}Function"]["Properties"]


def _resources(name):
    return load_template(f"{name}.yaml")["Resources"]
