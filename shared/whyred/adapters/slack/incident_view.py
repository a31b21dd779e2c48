"""An incident's facts in Slack's markup: the phrases that its message, replies and storm line share."""

from whyred import wording
from whyred.adapters.slack.markup import code, escape, link, mention, prose
from whyred.model.blame import Suspect
from whyred.model.incident import Ending, IncidentKind, Progress
from whyred.ports.channel import IncidentReport


class IncidentView(IncidentReport):
    @property
    def is_break(self) -> bool:
        """The other kinds are about the merge queue or runners, and have no commit range or suspects."""
        return self.incident.kind is IncidentKind.BREAK

    @property
    def is_sharded(self) -> bool:
        return 0 < len(self.incident.affected) < len(self.incident.jobs)

    @property
    def accused(self) -> tuple[Suspect, ...]:
        return self.facts.suspects

    @property
    def may_mention(self) -> bool:
        return self.incident.ending is None and self.facts.accuses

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
        return escape(self.facts.title)

    def log_link(self, *, name_shard: bool = False) -> str:
        job = self.incident.sample
        if not job.job_id:  # a broken workflow file starts no job
            return link(self.log_url, "Run")
        label = f"Log of {job.job}" if name_shard and self.is_sharded else "Log"
        return link(self.log_url, label)

    def commit(self, sha: str) -> str:
        return link(self.repository.commit_url(sha), wording.short(sha))

    def person(self, login: str, *, notify: bool) -> str:
        slack_id = self.id_of(login) if notify else None
        return mention(slack_id) if slack_id else escape(login.removeprefix("@"), 60)

    def call_for_help(self) -> str:
        """Mention the owners or on-call, if no commit is blamed."""
        return "" if self.may_mention else " ".join(map(mention, self.mentions))

    def owners(self, *, notify: bool) -> str:
        return wording.listed([self.person(owner, notify=notify) for owner in self.facts.owners])

    def suspect(self, suspect: Suspect, *, notify: bool = False, reasons: int = 2) -> str:
        parts = [self.commit(suspect.sha), escape(suspect.title, 80)]
        if suspect.pull:
            parts[1] = parts[1].removesuffix(f" (#{suspect.pull})")
            parts.append(f"({link(self.repository.pull_url(suspect.pull), f'#{suspect.pull}')})")
        if suspect.author:
            parts.append(f"by {self.person(suspect.author, notify=notify)}")
        why = "; ".join(prose(reason, 160) for reason in suspect.reasons[:reasons])
        return " ".join(filter(None, parts)) + (f"\n>It {why}." if why else "")

    def revert_command(self) -> str:
        return f"*To revert* {code(self.facts.revert_command)}" if self.facts.revert_command else ""

    def revert(self) -> str:
        """Say what became of a requested revert, with a link to its pull request."""
        found, sentence = self.incident.investigation, self.facts.revert
        text = f"↩️ {prose(sentence.rstrip('.'), 400)}." if sentence else ""
        if pull := found and found.revert and found.revert.pull:
            return text.replace(f"#{pull}", link(self.repository.pull_url(pull), f"#{pull}"), 1)
        return text

    def jobs(self, most: int = 4) -> str:
        """List the jobs. While the incident is open, those that are already fixed are left out."""
        names = self.facts.jobs if self.incident.ending else self.facts.unsettled_jobs or self.facts.jobs
        most = most if sum(map(len, names[:most])) < 200 else 2
        return wording.listed([code(name, 120) for name in names[:most]], most, total=len(names))

    def outcome(self) -> str:
        """Say how it stands or how it ended, without a full stop."""
        standing = self.facts.standing
        subject = self.commit(standing.sha) if standing.sha else actor(standing.person or "")
        return standing.sentence(subject)


def actor(name: str) -> str:
    """Someone who acted from Slack is recorded as their mention; from a terminal, by name."""
    found = wording.SLACK_MENTION.fullmatch(name)
    return mention(found["id"]) if found else escape(name, 60)
