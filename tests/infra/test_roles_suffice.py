"""The deployment test walks one path with the roles enforced. This holds many more against them."""

from tests.support.failures import pytest_assertion
from tests.support.history import CI, History, Result, failed
from tests.support.pipeline import pipeline
from tests.support.stack import grants

ROUNDING, BARRIER = pytest_assertion("ledger", "test_rounding"), pytest_assertion("sync", "test_barrier")
# For each port's method, the permission that a call with this first argument needs.
NEEDS = {
    ("table", "get"): lambda _: ("dynamodb:GetItem", "Table"),
    ("table", "get_many"): lambda _: ("dynamodb:BatchGetItem", "Table"),
    ("table", "write_many"): lambda _: ("dynamodb:BatchWriteItem", "Table"),
    ("table", "put"): lambda _: ("dynamodb:PutItem", "Table"),
    ("table", "put_if"): lambda _: ("dynamodb:PutItem", "Table"),
    ("table", "delete"): lambda _: ("dynamodb:DeleteItem", "Table"),
    ("table", "query"): lambda _: ("dynamodb:Query", "Table"),
    ("blobs", "read"): lambda _: ("s3:GetObject", "Bucket"),
    ("blobs", "exists"): lambda _: ("s3:GetObject", "Bucket"),
    ("blobs", "write"): lambda _: ("s3:PutObject", "Bucket"),
    ("queue", "send"): lambda queue: ("sqs:SendMessage", f"{queue.title()}Queue"),
    ("queue", "send_many"): lambda queue: ("sqs:SendMessage", f"{queue.title()}Queue"),
    ("queue", "postpone"): lambda queue: ("sqs:ChangeMessageVisibility", f"{queue.title()}Queue"),
    ("secrets", "get"): lambda name: ("secretsmanager:GetSecretValue", f"{name.title()}Secret"),
}


def eventful_history():
    """A flake that is quarantined, a break with its fix, a pull request, and lost webhooks."""
    history = History(writers=["dev-1"])
    history.step({"test": Result()})
    for _ in range(3):
        history.push()
        attempt = history.run(CI, {"test": failed(BARRIER)})
        history.wait(20)
        history.rerun(attempt, {"test": Result()})
        history.wait(20)
    history.issue(900, title="UNSTABLE CI / docs")
    history.step({"test": failed(ROUNDING)}, times=2)
    history.run(CI, {"test": failed(ROUNDING)}, pull=history.pull_request(901))
    passes = {"Test": ["tests/test_sync.py::test_barrier PASSED"]}
    history.step({"test": Result(output=passes, lost=True)}, times=2)
    return history


def test_every_call_of_the_pipeline_is_one_that_its_functions_role_allows(tmp_path, monkeypatch):
    needed, running = set(), []

    def noting(method, need):
        def call(subject, *arguments, **named):
            needed.update((function, *need(subject)) for function in running)
            return method(subject, *arguments, **named)

        return call

    with pipeline(eventful_history(), tmp_path) as run:
        invoke = run.host.invoke

        def noting_invoke(function, event):
            running.append(f"{function.title()}Function")
            try:
                return invoke(function, event)
            finally:
                running.pop()

        monkeypatch.setattr(run.host, "invoke", noting_invoke)
        for (port_name, method), need in NEEDS.items():
            port = getattr(run.services, port_name)
            monkeypatch.setattr(port, method, noting(getattr(port, method), need))
        run.run()

    assert len({function for function, _, _ in needed}) == 6  # all but `api`, which no history reaches
    assert sorted(need for need in needed if need[1:] not in grants(need[0])) == []
