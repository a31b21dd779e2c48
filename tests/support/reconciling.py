"""A pipeline that notes what `reconcile` sends, and when."""

import json
from contextlib import contextmanager
from types import SimpleNamespace

from tests.support.pipeline import pipeline
from whyred.adapters.github.account import GitHubAccount
from whyred_functions.reconcile import handler as reconcile_handler


@contextmanager
def watched_pipeline(history, folder, monkeypatch, *, lists_failed_deliveries=False, **options):
    """`run.sent` holds `at`, `kind` and `body`; `run.ticks` holds `at`, `calls` and `report`.

    By default GitHub lists no failed delivery, so only the comparison with its API can find a lost one.
    """
    if not lists_failed_deliveries:
        monkeypatch.setattr(GitHubAccount, "failed_deliveries", lambda *_, **__: [])
    with pipeline(history, folder, **options) as run:
        run.sent, run.ticks = [], []
        reconcile, send = reconcile_handler.reconcile, run.services.queue.send

        def noting_send(queue, body, **how):
            message = json.loads(body)
            run.sent.append(SimpleNamespace(at=run.clock.now, kind=message["kind"], body=message))
            send(queue, body, **how)

        def noting_send_many(queue, messages):
            for message in messages:
                noting_send(queue, message.body, group=message.group, delay=message.delay)

        def noting_reconcile(services, has_time):
            calls = services.github.calls
            with monkeypatch.context() as patch:
                patch.setattr(services.queue, "send", noting_send)
                patch.setattr(services.queue, "send_many", noting_send_many)
                report = reconcile(services, has_time)
            run.ticks.append(
                SimpleNamespace(at=run.clock.now, calls=services.github.calls - calls, report=report)
            )
            return report

        monkeypatch.setattr(reconcile_handler, "reconcile", noting_reconcile)
        yield run


def sent(run, kind):
    return [message for message in run.sent if message.kind == kind]


def sent_job_ids(run):
    return sorted(message.body["job"]["id"] for message in sent(run, "job_completed"))


def job_ids(*attempts):
    return sorted(job["id"] for attempt in attempts for job in attempt["jobs"].values())


def troubles(run):
    return [trouble for tick in run.ticks for trouble in tick.report.troubles]
