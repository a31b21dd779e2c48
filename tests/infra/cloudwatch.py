"""The metrics that AWS would keep of a replay, and the template's alarms evaluated on them."""

import operator
from collections import defaultdict
from datetime import timedelta

from tests.support.stack import load_template
from whyred.ports.limits import FIFO_QUEUES
from whyred.ports.storage import QueueName
from whyred.telemetry import metrics

MONITORING = load_template("monitoring.yaml")
ALARMS = {
    name.removesuffix("Alarm"): entry["Properties"]
    for name, entry in MONITORING["Resources"].items()
    if entry["Type"] == "AWS::CloudWatch::Alarm"
}
_STATISTICS = {"Sum": sum, "Maximum": max}
_COMPARISONS = {"GreaterThanThreshold": operator.gt, "LessThanThreshold": operator.lt}
_SAMPLE_EVERY = timedelta(minutes=5)


class CloudWatch:
    """Watches a replay from its start. Lambda turns away the functions in `throttled`."""

    def __init__(self, run, monkeypatch, *, silence_hours):
        self._run, self._began, self._silence_hours = run, run.clock.now, silence_hours
        self._points = defaultdict(list)  # by namespace, metric and dimension
        self.throttled = set()
        invoke = run.host.invoke

        def watched_invoke(function, event):
            if function in self.throttled:
                self._put("AWS/Lambda", "Throttles", f"${{Stack}}-{function}", 1)
                return None
            answer = invoke(function, event)
            self._put("AWS/Lambda", "Invocations", f"${{Stack}}-{function}", 1)
            self._put("AWS/Lambda", "Errors", f"${{Stack}}-{function}", answer is None)
            return answer

        monkeypatch.setattr(run.host, "invoke", watched_invoke)
        monkeypatch.setattr(
            metrics, "add_metric", lambda name, _, value: self._put("whyred", name, "Stack", value)
        )

    def alarms_raised_in(self, **span):
        """Run the replay on, and return the names of the alarms that were on at some time."""
        raised, end = set(), self._run.clock.now + timedelta(**span)
        while self._run.clock.now < end:
            self._run.run_until(self._run.clock.now + _SAMPLE_EVERY)
            self._sample_queues()
            raised |= {name for name, alarm in ALARMS.items() if self._is_on(alarm)}
        return raised

    def _put(self, namespace, metric, dimension, value):
        self._points[namespace, metric, dimension].append((self._run.clock.now, value))

    def _sample_queues(self):
        services = self._run.services
        for queue in QueueName:
            dead = services.queue.count_dead_letters(queue)
            self._put("AWS/SQS", "ApproximateNumberOfMessagesVisible", f"{queue.title()}DeadLetters", dead)
            # On a standard queue, SQS leaves out what was received three times.
            [(oldest,)] = services._database.read(
                "SELECT min(sent_at) FROM messages WHERE queue = ? AND (receives < 3 OR ?)",
                (queue.value, queue in FIFO_QUEUES),
            )
            age = services.clock().timestamp() - oldest if oldest else 0
            self._put("AWS/SQS", "ApproximateAgeOfOldestMessage", f"{queue.title()}Queue", age)

    def _is_on(self, alarm):
        [dimension] = alarm["Dimensions"][0]["Value"].values()
        points, now = self._points[alarm["Namespace"], alarm["MetricName"], dimension], self._run.clock.now
        period, count = timedelta(seconds=alarm["Period"]), alarm["EvaluationPeriods"]
        count = self._silence_hours if count == {"Ref": "SilenceHours"} else count
        breaching = 0
        for end in (now - period * back for back in range(count)):
            if values := [value for at, value in points if end - period < at <= end]:
                statistic = _STATISTICS[alarm["Statistic"]](values)
                breaching += _COMPARISONS[alarm["ComparisonOperator"]](statistic, alarm["Threshold"])
            else:
                breaching += alarm["TreatMissingData"] == "breaching" and end - period >= self._began
        return breaching >= alarm.get("DatapointsToAlarm", count)
