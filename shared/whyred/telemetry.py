"""Logs and metrics. Both are billed: one short line a message at most, and never a log's text or a body."""

import logging
import os
import sys
from typing import Any

from aws_lambda_powertools import Logger, Metrics
from aws_lambda_powertools.metrics.provider.cloudwatch_emf.cloudwatch import AmazonCloudWatchEMFProvider

NAMESPACE = "whyred"
_ON_LAMBDA = "AWS_LAMBDA_FUNCTION_NAME" in os.environ


class _StandardError(logging.Handler):
    """Lambda collects both streams, and a command's standard output belongs to its answer."""

    def emit(self, record: logging.LogRecord) -> None:
        sys.stderr.write(self.format(record) + "\n")


class _StackMetrics(AmazonCloudWatchEMFProvider):
    """Powertools prints metrics for CloudWatch to read, so away from Lambda they are dropped."""

    def add_metric(self, *arguments: Any, **named: Any) -> None:
        if _ON_LAMBDA:
            self.service = ""  # it would become a second dimension, which the alarms do not name
            self.dimension_set["stack"] = os.environ.get("WHYRED_STACK", NAMESPACE)
            super().add_metric(*arguments, **named)

    def flush_metrics(self, raise_on_empty_metrics: bool = False) -> None:
        if self.metric_set:
            super().flush_metrics()


logger = Logger(
    service=NAMESPACE,
    level=os.environ.get("POWERTOOLS_LOG_LEVEL") or ("INFO" if _ON_LAMBDA else "WARNING"),
    logger_handler=_StandardError(),
    location=None,
)
# A handler that `sqs_handler` does not wrap calls `metrics.flush_metrics()` or uses `@metrics.log_metrics`.
metrics = Metrics(namespace=NAMESPACE, provider=_StackMetrics(namespace=NAMESPACE))


def correlate(correlation_id: str | None) -> None:
    """Puts the id of the delivery that started a chain on this thread's further log lines."""
    logger.thread_safe_append_keys(correlation_id=correlation_id)
