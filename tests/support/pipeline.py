"""Runs the real handlers on embedded services, against the stand-ins.

report = replay_history(history, tmp_path)           # the whole history; the report of `whyred replay`

with pipeline(history, tmp_path) as run:             # nothing is played yet
    run.run_until(moment)                            # or run.run(), run.run_for(minutes=5)
    run.workspace().store.incidents().query()
    run.slack.messages, run.github.issues(), run.services, run.clock, run.report()

with bare_workspace(tmp_path) as run:                # no history is played: call your code yourself
    my_function(run.workspace())
    assert [notice.kind for notice in take_messages(run.services, QueueName.NOTIFY, Notice)] == [...]
"""

from contextlib import contextmanager

from pydantic import TypeAdapter

from tests.support.history import History
from whyred.adapters.github.messages import repository_of
from whyred.adapters.github.payloads import field
from whyred.pipeline.workspace import Workspace
from whyred.ports.storage import QueueName
from whyred_cli.host.replay_config import DEFAULT as DEFAULT_CONFIG
from whyred_cli.recording.folder import repository_name
from whyred_cli.replay import open_replay
from whyred_functions.runtime.services import use_services

__all__ = ["DEFAULT_CONFIG", "bare_workspace", "channel_posts", "pipeline", "replay_history", "take_messages"]


@contextmanager
def pipeline(history, folder, *, strict=True, **options):
    """Options are those of `open_replay`: config (TOML text), state, backend, chaos, reconcile.

    `history` may be None if `folder` is a recording. With `strict`, the block fails if a handler raised
    or a message was dead-lettered.
    """
    recording = folder if history is None else history.write(folder / "recording")
    with open_replay(recording, **options) as run:
        run.api = lambda: run.services.github.repository(_workspace(run, None).repository.name)
        run.workspace = lambda name=None: _workspace(run, name)
        use_services(run.services)
        try:
            yield run
        finally:
            use_services(None)
        if strict:
            _check_nothing_failed(run)


def channel_posts(report):
    """The text of each Slack message that reached the channel."""
    bodies = [call["body"] for call in report["slack"] if call["method"] == "chat.postMessage"]
    return [body["text"] for body in bodies if not body.get("thread_ts") or body.get("reply_broadcast")]


def replay_history(history, folder, **options):
    with pipeline(history, folder, **options) as run:
        return run.run().report()


@contextmanager
def bare_workspace(folder, history=None, **options):
    """GitHub's stand-in knows the whole history, and the clock stands at its end."""
    if history is None:
        history = History()
        history.commit("First change")
        history.push()
    with pipeline(history, folder, **{"reconcile": False, **options}) as run:
        run.clock.now = max(history.now, run.recording.deliveries[-1].at)
        run.skip_deliveries()
        yield run


def take_messages(services, queue, message_type):
    """Removes and returns the messages that are due on a queue."""
    taken = []
    while batch := services.queue.receive(queue, limit=10, hide_for=30):
        services.queue.acknowledge(queue, [message.receipt for message in batch])
        taken += [TypeAdapter(message_type).validate_json(message.body) for message in batch]
    return taken


def _workspace(run, name):
    name = name or next(iter(run.recording.repositories))
    delivery = next(delivery for delivery in run.recording.deliveries if repository_name(delivery) == name)
    repository = repository_of(
        run.recording.repositories[name], field(delivery.payload, "installation", "id")
    )
    return Workspace(run.services, repository, "test")


def _check_nothing_failed(run):
    for _, error in run.host.errors:
        raise error
    dead = [
        f"{queue}: {letter.error}" for queue in QueueName for letter in run.services.queue.dead_letters(queue)
    ]
    assert not dead, f"{len(dead)} dead letters (POWERTOOLS_LOG_LEVEL=DEBUG logs tracebacks): {dead[:3]}"
