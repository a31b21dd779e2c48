"""Pages through PagerDuty's Events API v2."""

import json
import re
from typing import Any

from whyred import wording
from whyred.adapters.channels_http import post_json
from whyred.ports.channel import ChannelRefused, Feed, FeedEvent, FeedSettings, IncidentChange, IncidentReport

EVENTS_API = "https://events.pagerduty.com/v2/enqueue"
_MAX_SUMMARY = 1024
_LISTED_JOBS = 20
# After a resolve, even a person's, any trigger pages anew. So updates and reopenings send nothing.
_ACTIONS = {
    IncidentChange.OPENED: "trigger",
    IncidentChange.RELAPSED: "trigger",
    IncidentChange.TAKEN: "acknowledge",
    IncidentChange.SNOOZED: "acknowledge",
    IncidentChange.ENDED: "resolve",
}


class PagerDuty(Feed):
    def __init__(self, settings: FeedSettings) -> None:
        if not re.fullmatch(r"\w{32}", settings.secret, re.ASCII):
            raise ChannelRefused(f"the secret of {settings.name} is not an integration key of 32 characters")
        self._settings = settings

    def send(self, event: FeedEvent) -> None:
        if action := _ACTIONS.get(event.change):
            # One key for the incident's whole life: a trigger that is sent again joins the open alert.
            key = f"whyred/{event.report.repository.key}/{event.report.incident.id}"
            self._enqueue(action, key, _alert(event.report) if action == "trigger" else {})

    def check(self) -> str:
        self._enqueue("resolve", "whyred/check", {})  # with no open alert, it is dropped
        return (
            "PagerDuty accepts events with its key; only a real page shows that the service is the right one"
        )

    def _enqueue(self, action: str, key: str, alert: dict[str, Any]) -> None:
        name, routing_key, url = self._settings
        body = {"routing_key": routing_key, "event_action": action, "dedup_key": key, **alert}
        post_json(name, url or EVENTS_API, json.dumps(body).encode())


def _alert(report: IncidentReport) -> dict[str, Any]:
    incident, facts, repository = report.incident, report.facts, report.repository
    details = {
        "incident": incident.id,
        "state": facts.standing.sentence(),
        "error": wording.one_line(wording.error_text(incident), 1000),
        "jobs": wording.listed([wording.one_line(job, 200) for job in facts.jobs], _LISTED_JOBS),
        "blame": _blame(report),
        "revert": facts.revert_command,
        "owners": ", ".join(facts.owners),
    }
    links = {"Incident": report.page_url, "Log": report.log_url}
    return {
        "client": "whyred",
        "payload": {
            "summary": wording.one_line(f"{repository.name} {incident.branch}: {facts.title}", _MAX_SUMMARY),
            "source": repository.name,
            "severity": "error",
            "group": incident.branch,
            "class": incident.cause.category,
            "custom_details": {name: value for name, value in details.items() if value},
        },
        "links": [{"href": url, "text": text} for text, url in links.items() if url],
    }


def _blame(report: IncidentReport) -> str | None:
    if not report.facts.suspects:
        return report.facts.why_no_suspect
    first = report.facts.suspects[0]
    author = f" by {first.author}" if first.author else ""
    return wording.one_line(
        f"{report.facts.blame_word}: {wording.short(first.sha)} {first.title}{author}", 300
    )
