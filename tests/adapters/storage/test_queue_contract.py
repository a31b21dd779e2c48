import pytest

from whyred.errors import BadInput
from whyred.ports.storage import Outgoing, QueueName

STANDARD, FIFO = QueueName.DOWNLOAD, QueueName.TRACK


def receive(host, queue, limit=10):
    return host.queue.receive(queue, limit=limit, hide_for=60)


def bodies(messages):
    return [message.body for message in messages]


def test_a_received_message_comes_back_unless_it_is_acknowledged(host, clock):
    host.queue.send(STANDARD, "naïve\t🙂\n")
    [first] = receive(host, STANDARD)
    clock.advance(seconds=59)
    assert receive(host, STANDARD) == receive(host, QueueName.CLASSIFY) == []
    clock.advance(seconds=2)
    [again] = receive(host, STANDARD)
    assert (first.receives, again.receives, again.id, again.body) == (1, 2, first.id, "naïve\t🙂\n")
    host.queue.acknowledge(STANDARD, [again.receipt])
    clock.advance(hours=1)
    assert (receive(host, STANDARD), host.queue.waiting(), host.queue.next_due()) == ([], 0, {})


def test_a_delayed_or_postponed_message_waits_its_time(host, clock):
    host.queue.send(STANDARD, "later", delay=30)
    clock.advance(seconds=29)
    assert receive(host, STANDARD) == []
    clock.now = host.queue.next_due()[STANDARD]
    [message] = receive(host, STANDARD)
    host.queue.postpone(STANDARD, message.receipt, 600)
    clock.advance(seconds=599)
    assert receive(host, STANDARD) == []
    clock.advance(seconds=2)
    assert bodies(receive(host, STANDARD)) == ["later"]


def test_a_message_in_flight_holds_back_its_own_group_only(host, clock):
    for body in ("a1", "a2", "b1"):
        host.queue.send(FIFO, body, group=body[0])
    [head] = receive(host, FIFO, limit=1)
    [other] = receive(host, FIFO)
    assert (head.body, head.group, other.body) == ("a1", "a", "b1")
    host.queue.acknowledge(FIFO, [other.receipt])
    host.queue.postpone(FIFO, head.receipt, 5)
    assert receive(host, FIFO) == []
    clock.advance(seconds=6)
    assert bodies(receive(host, FIFO)) == ["a1", "a2"]


def test_equal_messages_are_not_dropped_as_duplicates(host):
    host.queue.send(FIFO, "same", group="g")
    host.queue.send(FIFO, "same", group="g")
    assert bodies(receive(host, FIFO)) == ["same", "same"]


def test_what_sqs_would_refuse_is_refused(host):
    for queue, body, options in [
        (STANDARD, "\x1b[31m", {}),
        (STANDARD, "\uffff", {}),
        (STANDARD, "", {}),
        (STANDARD, "é" * 524_289, {}),
        (STANDARD, "x", {"delay": 901}),
        (FIFO, "x", {}),
        (FIFO, "x", {"group": "with space"}),
        (FIFO, "x", {"group": "g", "delay": 1}),
    ]:
        with pytest.raises(BadInput):
            host.queue.send(queue, body, **options)
    with pytest.raises(BadInput):
        host.queue.postpone(STANDARD, "1-1", 12 * 3600 + 1)
    assert host.queue.waiting() == 0


@pytest.mark.parametrize("queue", [STANDARD, FIFO])
def test_dead_letters_can_be_read_twice_and_sent_back_one_by_one(host, queue):
    host.queue.dead_letter(queue, "first", group="g", error="KeyError: \x1b")
    host.queue.dead_letter(queue, "second", group="g", error="")
    assert receive(host, queue) == []
    assert host.queue.dead_letters(queue) == host.queue.dead_letters(queue)
    first, second = host.queue.dead_letters(queue)
    assert (first.body, first.error, second.error) == ("first", "KeyError: ?", "unknown")
    assert host.queue.redrive(queue, [second.id]) == 1
    [back] = receive(host, queue)
    assert (back.body, back.receives, back.group) == ("second", 1, "g" if queue is FIFO else None)
    assert bodies(host.queue.dead_letters(queue)) == ["first"]


def test_redriving_everything_gets_past_one_batch_of_a_group(host):
    for number in range(13):
        host.queue.dead_letter(FIFO, str(number), group="g", error="x")
    assert (host.queue.count_dead_letters(FIFO), host.queue.redrive(FIFO)) == (13, 13)
    assert host.queue.count_dead_letters(FIFO) == 0
    assert bodies(receive(host, FIFO)) == list("0123456789")


def test_many_messages_keep_their_order_whatever_their_number_and_size(host):
    sent = [str(number) for number in range(12)] + ["a" * 600_000, "b" * 600_000]
    host.queue.send_many(FIFO, [Outgoing(body, "group") for body in sent])
    got = []
    while batch := receive(host, FIFO):
        got += bodies(batch)
        host.queue.acknowledge(FIFO, [message.receipt for message in batch])
    assert got == sent


def test_each_of_many_messages_has_its_own_delay(host):
    host.queue.send_many(STANDARD, [])
    host.queue.send_many(STANDARD, [Outgoing("later", delay=30), Outgoing("now")])
    assert (bodies(receive(host, STANDARD)), host.queue.waiting()) == (["now"], 2)
    assert 30 <= (host.queue.next_return(STANDARD) - host.clock()).seconds <= 31
