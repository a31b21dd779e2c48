"""Sends each event as signed JSON to an address of the team's own. docs/paging.md describes the format."""

import hmac
import json
from datetime import datetime
from typing import Any

from whyred import wording
from whyred.adapters.channels_http import post_json
from whyred.clock import system_clock, timestamp
from whyred.ports.channel import ChannelRefused, Feed, FeedEvent, FeedSettings, IncidentReport

VERSION = 1  # fields may be added to a version, and none is renamed or removed
SHORTEST_SECRET = 16
_LISTED_JOBS = 100
_LISTED_SUSPECTS = 10


class SignedWebhook(Feed):
    def __init__(self, settings: FeedSettings) -> None:
        if settings.url is None:
            raise ChannelRefused(f"{settings.name} has no address in alerts.urls")
        if len(settings.secret) < SHORTEST_SECRET:
            raise ChannelRefused(
                f"the secret of {settings.name} is shorter than {SHORTEST_SECRET} characters"
            )
        self._name, self._secret, self._url = settings.name, settings.secret, settings.url

    def send(self, event: FeedEvent) -> None:
        fields = {"id": event.id, "sequence": event.sequence, "incident": _incident(event.report)}
        self._post(f"incident.{event.change}", event.report.now, fields)

    def check(self) -> str:
        self._post("ping", system_clock(), {})
        return "it accepted a signed ping"

    def _post(self, event: str, now: datetime, fields: dict[str, Any]) -> None:
        # The time is in the signed body, so that a receiver can refuse a replayed request.
        body = json.dumps({"version": VERSION, "event": event, "sent_at": timestamp(now), **fields}).encode()
        signature = hmac.new(self._secret.encode(), body, "sha256").hexdigest()
        post_json(self._name, self._url, body, {"X-Whyred-Signature-256": f"sha256={signature}"})


def _incident(report: IncidentReport) -> dict[str, Any]:
    incident, facts, handling = report.incident, report.facts, report.handling
    return {
        "id": incident.id,
        "repository": report.repository.name,
        "branch": incident.branch,
        "kind": incident.kind,
        "category": incident.cause.category,
        "title": facts.title,
        "state": facts.standing.sentence(),
        "line": incident.cause.line,
        "test": incident.cause.test,
        "jobs": facts.jobs[:_LISTED_JOBS],
        "job_count": len(facts.jobs),
        "first_bad_sha": incident.first_bad.sha,
        "last_good_sha": incident.last_good and incident.last_good.sha,
        "blame": facts.blame,
        "suspects": [
            {
                "sha": each.sha,
                "title": each.title,
                "author": each.author,
                "pull": each.pull,
                "reasons": each.reasons,
            }
            for each in facts.suspects[:_LISTED_SUSPECTS]
        ],
        "owners": facts.owners,
        "taken_by": handling.taken_by and wording.person(handling.taken_by),
        "snoozed_until": timestamp(handling.snoozed_until)
        if report.is_snoozed and handling.snoozed_until
        else None,
        "opened_at": timestamp(incident.opened_at),
        "ended_at": incident.ended_at and timestamp(incident.ended_at),
        "ending": facts.ending,
        "fixed_sha": facts.fix_sha,
        "reverted": incident.reverted,
        "relapses": incident.relapses,
        "red_seconds": facts.red_seconds,
        "log_url": report.log_url,
        "url": report.page_url,
    }
