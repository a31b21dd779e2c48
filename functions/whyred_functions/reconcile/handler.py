from collections.abc import Callable
from typing import Any

from aws_lambda_powertools.metrics import MetricUnit

from whyred.errors import WhyredError
from whyred.pipeline.reconcile import reconcile
from whyred.telemetry import logger, metrics
from whyred_functions.runtime.services import current_services

# Enough for a slow call to GitHub to end, and for the cursors to be saved.
SPARE_MILLISECONDS = 60_000


def handler(event: dict[str, Any], context: object) -> dict[str, int]:
    report = reconcile(current_services(), _timer(context))
    for subject, error in report.troubles:
        if isinstance(error, WhyredError):
            logger.warning("could not reconcile", subject=subject, reason=str(error))
        else:
            logger.error("could not reconcile", subject=subject, exc_info=error)
    counts = {
        "Heartbeat": 1,
        "MissedEvents": report.missed,
        "ReconcileTroubles": len({subject for subject, _ in report.troubles}),
        "ReconcileCutShort": report.cut_short,
    }
    for name, count in counts.items():
        metrics.add_metric(name, MetricUnit.Count, count)
    metrics.flush_metrics()
    return counts | {"Backfilled": report.backfilled}


def _timer(context: object) -> Callable[[], bool]:
    remaining = getattr(context, "get_remaining_time_in_millis", None)
    if remaining is None:
        return lambda: True
    spare = min(SPARE_MILLISECONDS, remaining() / 4)
    return lambda: remaining() > spare
