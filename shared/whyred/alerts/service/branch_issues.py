"""Keeps one GitHub issue for each branch: open while jobs fail recurrently, with a comment on each change."""

from contextlib import suppress
from datetime import datetime, timedelta
from itertools import dropwhile, takewhile

from pydantic import ConfigDict, Field

from whyred import markdown
from whyred.alerts import branch_issue
from whyred.alerts.branch_issue import Listed
from whyred.alerts.service.backfill import wait_for_backfill
from whyred.alerts.service.forge_posts import create_comment_once, create_issue_once
from whyred.alerts.service.timers import set_timer
from whyred.config.schema import Config
from whyred.hashing import short_hash
from whyred.incidents.streaks import shown_streaks
from whyred.messages.notices import BranchChanged
from whyred.model.base import Model
from whyred.model.family import Family
from whyred.model.result import Outcome
from whyred.ports.forge import Forge
from whyred.ports.refusals import Gone, NotFound, Refused
from whyred.store import registry
from whyred.store.partitions import Store

# Every comment is an e-mail to all who watch, and one commit's jobs finish over many minutes.
BATCH_FOR = timedelta(minutes=20)


class BranchIssue(Model):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    generation: int = 0  # goes up when the issue is deleted
    number: int | None = None
    # The failing jobs as of the last comment, and since when they have differed from that.
    reported: dict[str, Listed] = Field(
        default_factory=dict, validation_alias="told", serialization_alias="told"
    )
    changed_at: datetime | None = Field(
        default=None, validation_alias="untold_since", serialization_alias="untold_since"
    )
    digest: str = ""  # of the title and list that GitHub has; empty while an edit is in doubt
    # What is owed is stored before it is sent, so that a second try sends the same.
    comments: int = 0
    owed_comment: str | None = None
    owed_state: str | None = None


def show_branch(notice: BranchChanged, config: Config, store: Store, forge: Forge) -> None:
    if config.github.branch_issues:
        _IssueKeeper(notice, config, store, forge).bring_up_to_date()


class _IssueKeeper:
    def __init__(self, notice: BranchChanged, config: Config, store: Store, forge: Forge) -> None:
        repository, branch = notice.repository, notice.branch
        self.notice, self.repository, self.branch, self.store, self.forge = (
            notice,
            repository,
            branch,
            store,
            forge,
        )
        self.issues = store.open(registry.BRANCH_ISSUES, BranchIssue)
        self.troubles = {trouble.family_key: trouble for trouble in store.troubles(branch).query()}
        head = store.branches().get(branch)
        streaks = shown_streaks(list(self.troubles.values()), head, config.thresholds) if head else []
        incidents = branch_issue.open_by_key(store.live_incidents(branch).query())
        keys = {streak.family: key for key, trouble in self.troubles.items() for streak in trouble.streaks}
        self.failing = {
            streak.family: Listed(
                family_key=keys[streak.family],
                cause=branch_issue.cause_of(streak, branch_issue.incident_of(streak, incidents)),
                since=streak.first_bad.sha,
            )
            for streak in streaks
        }
        self.title = branch_issue.issue_title(repository, branch, len(self.failing))
        self.section = branch_issue.issue_section(repository, streaks, incidents)
        self.digest = short_hash(f"{self.title}\n{self.section}", 24)

    def bring_up_to_date(self) -> None:
        issue = self.issues.get(self.branch)
        if issue is None and not self.failing:
            return
        wait_for_backfill(self.store)
        issue = issue or self._begin(0)
        if issue.number is None:
            issue = self._create(issue)
        try:
            if issue.owed_comment or issue.owed_state:
                issue = self._send(issue)
            self._send(self._with_changes(issue))
        except (Gone, NotFound):  # someone deleted it
            if self.failing:
                self._create(self._begin(issue.generation + 1))

    def _begin(self, generation: int) -> BranchIssue:
        issue = BranchIssue(generation=generation, reported=self.failing)
        self.issues.put(self.branch, issue)
        return issue

    def _create(self, issue: BranchIssue) -> BranchIssue:
        key = f"branch#{self.branch}#{issue.generation}"
        try:
            created = create_issue_once(self.store, self.forge, key, self.title, self.section)
        except Refused:
            if issue.generation == 0:  # or it would be opened once GitHub allows, red or not
                self.issues.delete(self.branch)
            raise
        return self._record(issue, number=created.number)

    def _with_changes(self, issue: BranchIssue) -> BranchIssue:
        started = {job: entry for job, entry in self.failing.items() if job not in issue.reported}
        stopped = {job: entry for job, entry in issue.reported.items() if job not in self.failing}
        if not (started or stopped):
            return self._record(issue, changed_at=None) if issue.changed_at else issue
        now = self.store.now()
        if self.failing and issue.reported:  # closing and reopening do not wait
            issue = issue if issue.changed_at else self._record(issue, changed_at=now)
            if now < (due := (issue.changed_at or now) + BATCH_FOR):
                set_timer(self.store, due, self.notice)
                return issue
        families = self.store.families(self.branch).get_many(entry.family_key for entry in stopped.values())
        why = {
            job: self._why_stopped(stopped[job], families.get(stopped[job].family_key))
            for job in branch_issue.jobs_to_explain(stopped)
        }
        successors = {family.renamed_to for family in families.values()}
        started = {job: entry for job, entry in started.items() if entry.family_key not in successors}
        return self._record(
            issue,
            reported=self.failing,
            changed_at=None,
            comments=issue.comments + 1,
            owed_comment=branch_issue.change_comment(self.repository, started, stopped, why),
            # An issue that a person closed stays closed until another job starts failing.
            owed_state="open" if started else None if self.failing else "closed",
        )

    def _send(self, issue: BranchIssue) -> BranchIssue:
        forge, number = self.forge, issue.number
        if number is None or (
            issue.digest == self.digest and not issue.owed_comment and not issue.owed_state
        ):
            return issue
        present = forge.issue(number)
        wanted = {
            "title": self.title if branch_issue.is_issue_title(present.title) else present.title,
            "body": branch_issue.with_section(present.body or "", self.section),
            "state": issue.owed_state or present.state,
        }
        if issue.owed_comment and "open" in (present.state, wanted["state"]):
            with suppress(Refused):  # a locked issue takes no comments, but can still be edited
                create_comment_once(
                    self.store,
                    self.forge,
                    f"change#{issue.comments}",
                    number,
                    issue.owed_comment,
                )
        if changes := {name: value for name, value in wanted.items() if value != getattr(present, name)}:
            self._record(issue, digest="")
            forge.update_issue(number, **changes)
        return self._record(issue, digest=self.digest, owed_comment=None, owed_state=None)

    def _why_stopped(self, entry: Listed, family: Family | None) -> str:
        store = self.store
        if family and family.renamed_to:
            successors = (job for job, other in self.failing.items() if other.family_key == family.renamed_to)
            successor = next(successors, None)
            return (
                f"was only renamed, and goes on failing as {markdown.code(successor)}"
                if successor
                else "was renamed"
            )
        if family and family.removed_at:
            return "was removed from its workflow, not fixed"
        trouble = self.troubles.get(entry.family_key)
        if trouble and any(streak.untested for streak in trouble.streaks):
            return "is green only because it no longer has to pass the step that failed"
        if trouble and any(streak.first_bad.sha == entry.since for streak in trouble.streaks):
            return "has no recent run of failures, but was not seen to pass"
        newest = store.timeline(self.branch, entry.family_key).query(descending=True, limit=20)
        broke = store.commits().get(f"{entry.since}#{self.branch}")
        if broke is None or broke.seq is None:
            return "failed on commits that a force push dropped"
        passes = dropwhile(lambda result: result.outcome != Outcome.PASSED, newest)
        green = list(takewhile(lambda result: result.outcome == Outcome.PASSED, passes))
        if green and green[0].seq >= broke.seq:
            first = next(result for result in reversed(green) if result.seq >= broke.seq)
            return f"passed on {branch_issue.commit_link(self.repository, first.sha)}"
        return "no longer counts as failing recurrently"

    def _record(self, issue: BranchIssue, **fields: object) -> BranchIssue:
        changed = issue.model_copy(update=fields)
        self.issues.put(self.branch, changed)
        return changed
