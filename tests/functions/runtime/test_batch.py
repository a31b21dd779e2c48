import json
from collections import Counter
from contextlib import closing
from datetime import timedelta
from types import SimpleNamespace

import pytest

from tests.support.history import START
from whyred.errors import TryLater, WhyredError
from whyred.messages.notices import BranchChanged
from whyred.model.repository import Repository
from whyred.ports.storage import QueueName
from whyred_cli.host.events import sqs_event
from whyred_cli.host.host import Host
from whyred_cli.host.services import EmbeddedServices, SettableClock
from whyred_cli.host.timeline import Timeline
from whyred_functions.runtime.batch import sqs_handler
from whyred_functions.runtime.retries import MOST_DEATHS, QUICK_RETRIES, failed_tries
from whyred_functions.runtime.services import use_services

STANDARD, FIFO = QueueName.CLASSIFY, QueueName.TRACK
REPOSITORY = Repository(name="acme/widgets", default_branch="main", url="https://github.com/acme/widgets")


class Died(BaseException):
    pass


class Bench(Host):
    """A message's FIFO group is its name's first letter. `fault(name)` gives what its work raises."""

    def __init__(self, services):
        super().__init__(services)
        self.clock, self.fault = services.clock, lambda name: None
        self.tries, self.done = Counter(), {}

    def send(self, queue, *names):
        for name in names:
            message = BranchChanged(correlation_id=f"id-{name}", repository=REPOSITORY, branch=name)
            self.services.queue.send(queue, message.model_dump_json(), group=name[0])

    def run(self):
        Timeline(self, self.clock, reconcile=False).run_until_idle(timedelta(days=10))

    def seconds(self):
        return (self.clock.now - START).total_seconds()

    def dead_letters(self, queue):
        return self.services.queue.dead_letters(queue)

    def work(self, message, services):
        self.tries[message.branch] += 1
        if error := self.fault(message.branch):
            raise error
        self.done[message.branch] = self.seconds()

    def _call(self, function, event, services, context=None):
        use_services(services)
        try:
            return sqs_handler(function, BranchChanged, self.work)(event, context)
        except Died:
            return None


@pytest.fixture
def bench(tmp_path):
    with closing(EmbeddedServices(tmp_path, SettableClock(START), durable=False)) as services:
        yield Bench(services)
    use_services(None)


def test_a_failure_on_a_standard_queue_holds_back_nothing(bench):
    bench.fault = lambda name: name == "a1" and bench.seconds() < 40 and TryLater("busy", seconds=40)
    bench.send(STANDARD, "a1", "a2")
    bench.run()
    assert (bench.done, bench.tries) == ({"a2": 0, "a1": 40}, {"a1": 2, "a2": 1})


def test_a_failure_on_a_fifo_queue_holds_back_the_rest_of_its_group_and_no_longer(bench):
    bench.fault = lambda name: name == "a1" and bench.seconds() < 7 and TryLater("busy", seconds=7)
    bench.send(FIFO, "a1", "b1", "a2", "b2")
    bench.run()
    assert list(bench.done.items()) == [("b1", 0), ("b2", 0), ("a1", 7), ("a2", 7)]


def test_a_poison_message_is_dead_lettered_and_frees_its_group_within_a_minute(bench):
    bench.fault = lambda name: name == "a1" and KeyError("steps")
    bench.send(FIFO, "a1", "a2")
    bench.run()
    [letter] = bench.dead_letters(FIFO)
    assert (json.loads(letter.body)["branch"], letter.group) == ("a1", "a")
    assert letter.error.startswith("KeyError at ")
    assert letter.error.endswith("'steps'")
    assert 0 < bench.done["a2"] < 60
    assert bench.services.queue.waiting() == 0


@pytest.mark.parametrize("body", ["not json", "[]", '{"version": 2, "kind": "branch_changed"}'])
def test_an_unreadable_message_is_dead_lettered_at_once(bench, body):
    bench.services.queue.send(FIFO, body, group="a")
    bench.send(FIFO, "a2")
    bench.run()
    assert [(letter.body, letter.error[:10]) for letter in bench.dead_letters(FIFO)] == [(body, "unreadable")]
    assert bench.done == {"a2": 0}


@pytest.mark.parametrize("seconds", [None, 0, 1, 10**9])
def test_a_days_outage_dead_letters_nothing(bench, seconds):
    bench.fault = lambda name: bench.seconds() < 86_400 and TryLater("down", seconds=seconds)
    bench.send(FIFO, "a1", "a2")
    bench.run()
    assert (list(bench.done), bench.dead_letters(FIFO)) == (["a1", "a2"], [])
    assert bench.done["a2"] <= 86_400 + 300 or seconds == 10**9


def test_a_long_wait_is_noted_with_its_reason_until_the_message_is_done(bench):
    def noted():
        return [tries.postponement for tries in failed_tries(bench.services, STANDARD).query()]

    bench.fault = lambda name: bench.seconds() < 3600 and TryLater("down")
    bench.send(STANDARD, "a1")
    Timeline(bench, bench.clock, reconcile=False).run_until(START + timedelta(minutes=50))
    [wait] = noted()
    assert (wait.sent_at, wait.reason, wait.due_at > bench.clock.now) == (START, "down", True)
    bench.run()
    assert noted() == [None]


def test_earlier_delays_and_waiting_in_line_do_not_count_against_a_message(bench):
    def fault(name):
        if name == "a1" and bench.tries[name] <= 20:
            return TryLater("down")
        return bench.tries[name] <= len(QUICK_RETRIES) + (20 if name == "a1" else 0) and ValueError()

    bench.fault = fault
    bench.send(FIFO, "a1", "a2")
    bench.run()
    assert (list(bench.done), bench.dead_letters(FIFO)) == (["a1", "a2"], [])


def test_a_message_that_kills_its_function_every_time_is_dead_lettered(bench):
    bench.fault = lambda name: name == "a1" and Died()
    bench.send(FIFO, "a1", "a2")
    bench.run()
    assert ["ran out of memory" in letter.error for letter in bench.dead_letters(FIFO)] == [True]
    assert bench.tries["a1"] <= MOST_DEATHS + 2
    assert list(bench.done) == ["a2"]


def test_without_a_usable_table_receives_are_counted_instead(bench):
    def denied(*_):
        raise WhyredError("access denied")

    bench.services.table = SimpleNamespace(get=denied)
    bench.fault = lambda name: ValueError()
    bench.send(STANDARD, "a1")
    bench.run()
    assert (bench.tries["a1"], len(bench.dead_letters(STANDARD))) == (len(QUICK_RETRIES) + 1, 1)


def test_a_message_stays_in_its_queue_while_it_cannot_be_dead_lettered(bench):
    def denied(*_, **__):
        raise WhyredError("access denied")

    bench.services.queue.dead_letter = denied
    bench.services.queue.send(FIFO, "not json", group="a")
    bench.send(FIFO, "a2")
    bench.drain()
    assert (bench.services.queue.waiting(), bench.done) == (2, {})


def test_no_message_is_begun_when_the_invocations_time_is_nearly_up(bench):
    bench.send(STANDARD, "a1", "a2")
    batch = bench.services.queue.receive(STANDARD, limit=10, hide_for=600)
    context = SimpleNamespace(get_remaining_time_in_millis=lambda: 1000 if bench.done else 60_000)
    answer = bench._call(STANDARD, sqs_event(STANDARD, batch), bench.services, context)
    assert answer == {"batchItemFailures": [{"itemIdentifier": batch[1].id}]}
    bench.services.queue.acknowledge(STANDARD, [batch[0].receipt])
    bench.run()
    assert bench.done == {"a1": 0, "a2": 0}


def test_a_slow_message_sends_the_rest_of_its_batch_back_one_by_one(bench):
    bench.fault = lambda name: bench.clock.advance(seconds=30) and None
    bench.send(STANDARD, "a1", "a2", "a3", "a4")
    bench.poll(STANDARD)
    returned = []
    for _ in range(3):
        batch = bench.services.queue.receive(STANDARD, limit=10, hide_for=600)
        returned.append([json.loads(message.body)["branch"] for message in batch])
        bench.clock.advance(seconds=1)
    assert (list(bench.done), returned) == (["a1"], [["a2"], ["a3"], ["a4"]])


@pytest.mark.parametrize(("queue", "order"), [(STANDARD, ["a2", "a1"]), (FIFO, ["a1", "a2"])])
def test_a_new_message_goes_before_a_retry_unless_order_matters(bench, queue, order):
    bench.send(queue, "a1")
    bench.services.queue.receive(queue, limit=1, hide_for=0)
    bench.send(queue, "a2")
    bench.poll(queue)
    assert list(bench.done) == order


def test_logs_carry_the_correlation_id_and_never_an_errors_text(bench, capsys):
    token = "ghp_" + "a1B2" * 9
    bench.fault = lambda name: ValueError(f"a line from a job's log with {token}")
    bench.send(STANDARD, "a1")
    bench.run()
    printed = capsys.readouterr()
    lines = [json.loads(line) for line in printed.err.splitlines()]
    assert [line["correlation_id"] for line in lines] == ["id-a1"] * bench.tries["a1"]
    assert ("job's log" in printed.err, printed.out) == (False, "")
    [letter] = bench.dead_letters(STANDARD)
    assert ("job's log" in letter.error, token in letter.error) == (True, False)
