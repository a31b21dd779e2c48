"""An incident with all that its messages draw on, and the phrases that they share."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from whyred import wording
from whyred.adapters.slack.markup import code, escape, link, mention, prose
from whyred.category import Category
from whyred.model.blame import Suspect
from whyred.model.handling import Handling
from whyred.model.incident import Ending, Incident, Progress
from whyred.model.repository import Repository
from whyred.model.run import RunSummary

_SLACK_USER = re.compile(r"<@[UW][A-Z0-9]{2,20}>")
_UNSETTLED = (Progress.FAILING, Progress.UNTESTED, Progress.HIDDEN, Progress.WAITING)


@dataclass(frozen=True)
class IncidentView:
    incident: Incident
    repository: Repository
    now: datetime
    handling: Handling = field(default_factory=Handling)
    summary: RunSummary | None = None  # of the run in which it first failed
    people: Mapping[str, str] = field(default_factory=dict)
    dashboard_url: str | None = None
    buttons: bool = False
    can_rerun: bool = False

    @property
    def is_snoozed(self) -> bool:
        return self.handling.snoozed_until is not None and self.handling.snoozed_until > self.now

    @property
    def is_sharded(self) -> bool:
        return 0 < len(self.incident.affected) < len(self.incident.jobs)

    @property
    def is_taken(self) -> bool:
        return self.handling.taken_by is not None

    @property
    def accused(self) -> tuple[Suspect, ...]:
        found = self.incident.investigation
        return tuple(suspect for suspect in found.suspects if suspect.reasons) if found else ()

    @property
    def may_mention(self) -> bool:
        return self.incident.ending is None and bool(self.accused) and self.accused[0].strong

    @property
    def sign(self) -> str:
        if self.incident.ending:
            return "✅" if self.incident.ending == Ending.FIXED else "⚪"
        states = {affected.progress for affected in self.incident.affected}
        return "🟡" if states and Progress.FAILING not in states else "🔴"

    @property
    def place(self) -> str:
        return escape(f"{self.repository.name} {self.incident.branch}", 160)

    @property
    def title(self) -> str:
        return escape(wording.incident_title(self.incident))

    @property
    def page_url(self) -> str | None:
        return self.dashboard_url and self.repository.incident_url(self.dashboard_url, self.incident.id)

    def log_link(self, *, name_shard: bool = False) -> str:
        job = self.incident.sample
        if not job.job_id:  # a broken workflow file starts no job
            return link(self.repository.run_url(job.run_id), "Run")
        label = f"Log of {job.job}" if name_shard and self.is_sharded else "Log"
        return link(self.repository.job_url(job.run_id, job.job_id), label)

    def commit(self, sha: str) -> str:
        return link(self.repository.commit_url(sha), wording.short(sha))

    def person(self, login: str, *, notify: bool) -> str:
        name = login.removeprefix("@").lower()
        known = (slack_id for key, slack_id in self.people.items() if key.removeprefix("@").lower() == name)
        slack_id = next(known, None) if notify else None
        return mention(slack_id) if slack_id else escape(login.removeprefix("@"), 60)

    def owners(self, *, notify: bool) -> str:
        found = self.incident.investigation
        return wording.listed([self.person(owner, notify=notify) for owner in found.owners] if found else [])

    def suspect(self, suspect: Suspect, *, notify: bool = False, reasons: int = 2) -> str:
        parts = [self.commit(suspect.sha), escape(suspect.title, 80)]
        if suspect.pull:
            parts[1] = parts[1].removesuffix(f" (#{suspect.pull})")
            parts.append(f"({link(self.repository.pull_url(suspect.pull), f'#{suspect.pull}')})")
        if suspect.author:
            parts.append(f"by {self.person(suspect.author, notify=notify and suspect.strong)}")
        why = "; ".join(prose(reason, 160) for reason in suspect.reasons[:reasons])
        return " ".join(filter(None, parts)) + (f"\n>It {why}." if why else "")

    def jobs(self, most: int = 4) -> str:
        """With shards merged, as they are counted. Once the jobs stand differently, only the unsettled."""
        affected, names = self.incident.affected, list(self.incident.jobs)
        if self.incident.ending is None and len({entry.progress for entry in affected}) > 1:
            names = [entry.family for state in _UNSETTLED for entry in affected if entry.progress == state]
        elif self.is_sharded:
            names = [entry.family for entry in affected]
        most = most if sum(map(len, names[:most])) < 200 else 2
        return wording.listed([code(name, 120) for name in names[:most]], most, total=len(names))

    def outcome(self) -> str:
        """How it ended, without a full stop."""
        incident = self.incident
        if incident.ending == Ending.FIXED:
            where = f" in {self.commit(incident.fixed.sha)}" if incident.fixed else ""
            end = incident.ended_at or (incident.fixed or incident.last_seen).at
            lasted = f" after {wording.duration(end - incident.first_bad.at)}"
            if incident.fixed and incident.fixed.sha == incident.last_seen.sha:
                return f"Passing again{lasted}, with no code change"
            # An outage ends by itself, so the commit that passed next gets no credit.
            if incident.cause.category == Category.INFRA and not self.accused:
                return f"Passing again{lasted}"
            return f"Fixed{where}{lasted}"
        if incident.ending == Ending.CLOSED and self.handling.closed_by:
            return f"Closed by {actor(self.handling.closed_by)}"
        return escape(wording.progress_sentence(incident))


def actor(name: str) -> str:
    """Someone who acted from Slack is recorded as their mention; from a terminal, by name."""
    return name if _SLACK_USER.fullmatch(name) else escape(name, 60)
