"""Runs queued work on a state directory that has no host, so that a command's effect shows at once."""

from datetime import timedelta

from whyred.ports.storage import QueueName
from whyred_cli.host.host import Host
from whyred_cli.host.services import EmbeddedServices, SettableClock
from whyred_cli.host.state import InUse, StateNote, hosting, write_note
from whyred_cli.host.timeline import Timeline

_DERIVING = (QueueName.CLASSIFY, QueueName.TRACK)
_LONGEST_WAIT = timedelta(minutes=2)


def catch_up_state(services: EmbeddedServices) -> bool:
    """Run the work, or return False if a host is running. Notices stay queued until `serve` sends them."""
    host, clock = Host(services), services.clock
    try:
        with hosting(services.folder):
            if isinstance(clock, SettableClock):
                # `track` has its results settled a little later, by way of the download queue.
                Timeline(
                    host, clock, queues=(QueueName.DOWNLOAD, *_DERIVING), reconcile=False
                ).run_until_idle(_LONGEST_WAIT)
                write_note(services.folder, StateNote("replay", clock()))
            else:
                host.drain(_DERIVING)
    except InUse:
        return False
    return True
