"""Runs a recording through the real handlers, against stand-ins for GitHub and Slack."""

import gc
import json
import secrets
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from whyred.adapters.github.payloads import field
from whyred.clock import Clock, system_clock
from whyred.config import parse_config
from whyred.errors import BadInput
from whyred.ports.storage import QueueName, SecretName
from whyred.store.stored_config import write_config
from whyred_cli.host.chaos import ChaosHost
from whyred_cli.host.events import webhook_event
from whyred_cli.host.host import Host
from whyred_cli.host.idle_time import IdleTime, has_timers
from whyred_cli.host.replay_config import ConfigSource, config_text, pointed_at
from whyred_cli.host.replay_feeds import FeedStandIn, connect_feeds
from whyred_cli.host.services import EmbeddedServices, LocalServices, SettableClock
from whyred_cli.host.state import StateNote, claim, session_key_of, write_note
from whyred_cli.host.timeline import Timeline
from whyred_cli.recording import Delivery, Recording
from whyred_cli.recording.folder import repository_name
from whyred_cli.standins.github import GitHubStandIn
from whyred_cli.standins.slack import SlackStandIn

AFTERWARDS = timedelta(hours=1)
LONGEST_RECORDING = timedelta(days=400)
_LONGEST_RECOVERY = timedelta(hours=12)
_ALLOCATIONS_PER_COLLECTION = 50_000

Report = dict[str, Any]
Progress = Callable[[int, int], None]  # deliveries played, and in all


class Replay:
    """A host with its clock and stand-ins. Nothing has been played until `run` or `run_until`."""

    def __init__(
        self,
        recording: Recording,
        host: Host,
        clock: SettableClock,
        github: GitHubStandIn,
        slack: SlackStandIn,
        timeline: Timeline,
        state: Path | None,
        feeds: Mapping[str, FeedStandIn] | None = None,
    ) -> None:
        self.recording, self.host, self.services, self.clock = recording, host, host.services, clock
        self.github, self.slack, self.timeline = github, slack, timeline
        self.feeds = feeds or {}  # by kind, such as "pagerduty"
        self.refused: list[dict[str, Any]] = []  # deliveries that intake did not accept
        self._played, self._state = 0, state
        self._idle_time = IdleTime(recording.deliveries, clock.now)
        timeline.idle_time = None if has_timers(self.services.config) else self._idle_time
        github.webhooks.receiver = self._send_later

    def run(self, progress: Progress | None = None) -> "Replay":
        """Play all that is left, and the hour after the last delivery, a trial's too."""
        deliveries = self.recording.deliveries
        end = max(deliveries[-1].at, self.clock.now) if deliveries else self.clock.now
        while True:
            self.run_until(end + AFTERWARDS, progress)
            if isinstance(self.host, ChaosHost):
                self.timeline.run_until_idle(_LONGEST_RECOVERY)
            if (last_trial := self.github.webhooks.last_trial_at) is None or last_trial <= end:
                break
            end = last_trial
        if self._state:  # other commands may read it from now on, although this one stays open
            write_note(self._state, StateNote("replay", self.clock()))
        return self

    def run_for(self, **span: float) -> None:
        self.run_until(self.clock.now + timedelta(**span))

    def run_until(self, end: datetime, progress: Progress | None = None) -> None:
        deliveries = self.recording.deliveries
        self._idle_time.note_pause(end)
        while self._played < len(deliveries) and (delivery := deliveries[self._played]).at <= end:
            self._played += 1
            if not delivery.lost:
                self.timeline.run_until(delivery.at)
                self._send(delivery)
            if progress:
                progress(self._played, len(deliveries))
        self.timeline.run_until(end)

    def skip_deliveries(self) -> None:
        """Treat the remaining deliveries as lost."""
        self._played = len(self.recording.deliveries)

    def deliver(self, delivery: Delivery) -> None:
        secret = self.services.secrets[SecretName.WEBHOOK]["current"]
        event = webhook_event(delivery.event, delivery.guid, delivery.payload, secret)
        answer = self.host.invoke("intake", event) or {
            "statusCode": 502,
            "body": '{"error": "intake failed"}',
        }
        if answer["statusCode"] >= 300:
            self.github.webhooks.note_refused(delivery, answer["statusCode"])
            self.refused.append(
                {"guid": delivery.guid, "status": answer["statusCode"], **json.loads(answer["body"])}
            )

    def _send_later(self, delivery: Delivery) -> None:
        """Plan a delivery that the recording does not hold: a trial's, or a redelivery."""
        self._idle_time.note_busy(delivery.at)
        self.timeline.schedule(delivery.at, partial(self._send, delivery))

    def _send(self, delivery: Delivery) -> None:
        self.timeline.start("intake", partial(self.deliver, delivery))

    def report(self) -> Report:
        from whyred.oncall.questions.report import state_report

        services, deliveries = self.services, self.recording.deliveries
        report = state_report(services.table, self.clock, services.config) | {
            "slack": list(self.slack.writes),
            "github": list(self.github.writes),
            **{kind: list(standin.writes) for kind, standin in self.feeds.items()},
            "branches_left": self.github.branches_left(),
            "timeouts": self.timeline.timeouts,
            "errors_played": bool(self.recording.errors),
            "dead_letters": sum(map(services.queue.count_dead_letters, QueueName)),
            "deliveries": sum(not delivery.lost for delivery in deliveries[: self._played]),
            "refused": list(self.refused),
            "unfinished_messages": services.queue.waiting(),
            "handler_errors": len(self.host.errors),
        }
        if isinstance(self.host, ChaosHost):
            faults = {
                "github_faults": self.github.faults.injected,
                "slack_faults": self.slack.faults.injected,
            }
            report["chaos"] = dict(sorted(self.host.injected.items())) | faults
        return report


def replay(
    folder: Path | str,
    *,
    state: Path | str | None = None,
    config: ConfigSource = None,
    backend: str = "embedded",
    chaos: int | None = None,
    aws_limits: bool = False,
) -> Report:
    with open_replay(
        folder, state=state, config=config, backend=backend, chaos=chaos, aws_limits=aws_limits
    ) as session:
        return session.run().report()


@contextmanager
def open_replay(
    folder: Path | str | Recording,
    *,
    state: Path | str | None = None,
    config: ConfigSource = None,
    backend: str = "embedded",
    chaos: int | None = None,
    reconcile: bool = True,
    github_options: dict[str, Any] | None = None,
    aws_limits: bool = False,
) -> Iterator[Replay]:
    """Keep a replay's store and stand-ins open while the block runs."""
    # Everything that can be refused comes before an earlier replay's state is cleared.
    recording = folder if isinstance(folder, Recording) else Recording.open(folder)
    text, clock = config_text(config), SettableClock(_start_of(recording))
    state = Path(state) if state else None
    with ExitStack() as stack:
        # The recording is many long-lived objects, which frequent collections would only walk again.
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
        github = stack.enter_context(GitHubStandIn(recording, clock, **(github_options or {})))
        slack = stack.enter_context(SlackStandIn(clock))
        services = stack.enter_context(_store(backend, state, clock))
        write_config(services.table, clock, text)
        services.config = pointed_at(parse_config(text), github=github.url, slack=slack.url)
        services.secrets.setdefault(SecretName.API, {"session_key": secrets.token_hex(32)})
        services.secrets[SecretName.WEBHOOK] = {"current": secrets.token_hex(20)}
        services.secrets[SecretName.SLACK] = {"bot_token": slack.token}
        services.secrets[SecretName.GITHUB] = _github_secret(recording, github)
        stack.callback(services.github.close)
        feeds = connect_feeds(services, stack)
        standins = (github, slack, *feeds.values())
        host = Host(services) if chaos is None else ChaosHost(services, chaos, standins)
        if aws_limits:
            from whyred_cli.host.aws_limits import LimitedTimeline

            timeline: Timeline = LimitedTimeline(host, clock, standins, reconcile=reconcile)
        else:
            timeline = Timeline(host, clock, reconcile=reconcile)
        yield Replay(recording, host, clock, github, slack, timeline, state, feeds)


@contextmanager
def _store(backend: str, state: Path | None, clock: Clock) -> Iterator[LocalServices]:
    if backend not in ("embedded", "moto"):
        raise BadInput(f"the backend is embedded or moto, not {backend!r}")
    if backend == "moto" and state:
        raise BadInput("--state keeps the embedded store, so it cannot go with --backend moto")
    if backend == "moto":
        from whyred_cli.host.moto_backend import moto_services

        with moto_services(clock) as services:
            yield services
    elif state:
        with claim(state, "replay"), closing(EmbeddedServices(state, clock, durable=False)) as embedded:
            embedded.secrets[SecretName.API] = {"session_key": session_key_of(state)}
            yield embedded
            write_note(state, StateNote("replay", clock()))
    else:
        with (
            tempfile.TemporaryDirectory(prefix="whyred-") as scratch,
            closing(EmbeddedServices(Path(scratch), clock, durable=False, kept=False)) as embedded,
        ):
            yield embedded


def _start_of(recording: Recording) -> datetime:
    if not recording.deliveries:
        return system_clock()
    first, last = recording.deliveries[0], recording.deliveries[-1]
    if last.at - first.at > LONGEST_RECORDING:
        raise BadInput(
            f"{recording.folder} runs from {first.at:%Y-%m-%d} (delivery {first.guid}) to {last.at:%Y-%m-%d} "
            f"(delivery {last.guid}); a replay takes at most {LONGEST_RECORDING.days} days"
        )
    return first.at


def _github_secret(recording: Recording, github: GitHubStandIn) -> dict[str, str]:
    """Return an App's credentials if the deliveries could have come from one, and otherwise a token."""
    installed = {
        (recording.last_name(delivery), repr(field(delivery.payload, "installation", "id")))
        for delivery in recording.deliveries
        if repository_name(delivery)
    }
    if len(installed) == len(recording.repositories) > 0 and all(id_.isdecimal() for _, id_ in installed):
        return {"app_id": str(github.app_id), "private_key": github.private_key}
    return {"token": github.token}
