"""Keeps one GitHub issue for each branch: open while jobs fail recurrently, with a comment on each change."""

from contextlib import suppress
from datetime import datetime, timedelta
from itertools import dropwhile, takewhile

from pydantic import Field

from whyred import markdown
from whyred.alerts import branch_issue
from whyred.alerts.branch_issue import Listed
from whyred.alerts.service.backfill import wait_for_backfill
from whyred.alerts.service.forge_posts import create_comment_once, create_issue_once
from whyred.hashing import short_hash
from whyred.incidents.streaks import shown_streaks
from whyred.messages.notices import BranchChanged
from whyred.model.base import Model
from whyred.model.family import Family
from whyred.model.result import Outcome
from whyred.pipeline.workspace import Workspace
from whyred.ports.refusals import Gone, NotFound, Refused
from whyred.store import registry

# Every comment is an e-mail to all who watch, and one commit's jobs finish over many minutes.
BATCH_FOR = timedelta(minutes=20)


class BranchIssue(Model):
    generation: int = 0  # goes up when the issue is deleted
    number: int | None = None
    told: dict[str, Listed] = Field(default_factory=dict)  # the jobs, as of the last comment
    untold_since: datetime | None = None
    digest: str = ""  # of the title and list that GitHub has; empty while an edit is in doubt
    # What is owed is stored before it is sent, so that a second try sends the same.
    comments: int = 0
    owed_comment: str | None = None
    owed_state: str | None = None


def show_branch(notice: BranchChanged, workspace: Workspace) -> None:
    if workspace.config.github.branch_issues:
        _Keeper(notice.branch, workspace).bring_up_to_date()


class _Keeper:
    def __init__(self, branch: str, workspace: Workspace) -> None:
        store, repository = workspace.store, workspace.repository
        self.branch, self.workspace = branch, workspace
        self.issues = store.open(registry.BRANCH_ISSUES, BranchIssue)
        self.troubles = {trouble.family_key: trouble for trouble in store.troubles(branch).query()}
        head = store.branches().get(branch)
        streaks = (
            shown_streaks(list(self.troubles.values()), head, workspace.config.thresholds) if head else []
        )
        incidents = store.live_incidents(branch).query()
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
        wait_for_backfill(self.workspace.store)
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
        issue = BranchIssue(generation=generation, told=self.failing)
        self.issues.put(self.branch, issue)
        return issue

    def _create(self, issue: BranchIssue) -> BranchIssue:
        key = f"branch#{self.branch}#{issue.generation}"
        try:
            created = create_issue_once(
                self.workspace.store, self.workspace.forge, key, self.title, self.section
            )
        except Refused:
            if issue.generation == 0:  # or it would be opened once GitHub allows, red or not
                self.issues.delete(self.branch)
            raise
        return self._record(issue, number=created.number)

    def _with_changes(self, issue: BranchIssue) -> BranchIssue:
        started = {job: entry for job, entry in self.failing.items() if job not in issue.told}
        stopped = {job: entry for job, entry in issue.told.items() if job not in self.failing}
        if not (started or stopped):
            return self._record(issue, untold_since=None) if issue.untold_since else issue
        now = self.workspace.now()
        if self.failing and issue.told:  # closing and reopening do not wait
            issue = issue if issue.untold_since else self._record(issue, untold_since=now)
            if now - (issue.untold_since or now) < BATCH_FOR:
                return issue
        families = self.workspace.store.families(self.branch)
        gone = {job: families.get(entry.family_key) for job, entry in stopped.items()}
        why = {job: self._why_stopped(entry, gone[job]) for job, entry in stopped.items()}
        successors = {family.renamed_to for family in gone.values() if family}
        started = {job: entry for job, entry in started.items() if entry.family_key not in successors}
        return self._record(
            issue,
            told=self.failing,
            untold_since=None,
            comments=issue.comments + 1,
            owed_comment=branch_issue.change_comment(self.workspace.repository, started, stopped, why),
            # An issue that a person closed stays closed until another job starts failing.
            owed_state="open" if started else None if self.failing else "closed",
        )

    def _send(self, issue: BranchIssue) -> BranchIssue:
        forge, number = self.workspace.forge, issue.number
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
                    self.workspace.store,
                    self.workspace.forge,
                    f"change#{issue.comments}",
                    number,
                    issue.owed_comment,
                )
        if changes := {name: value for name, value in wanted.items() if value != getattr(present, name)}:
            self._record(issue, digest="")
            forge.update_issue(number, **changes)
        return self._record(issue, digest=self.digest, owed_comment=None, owed_state=None)

    def _why_stopped(self, entry: Listed, family: Family | None) -> str:
        store = self.workspace.store
        if family and family.renamed_to:
            heirs = (job for job, other in self.failing.items() if other.family_key == family.renamed_to)
            heir = next(heirs, None)
            return (
                f"was only renamed, and goes on failing as {markdown.code(heir)}" if heir else "was renamed"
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
            return f"passed on {branch_issue.commit_link(self.workspace.repository, first.sha)}"
        return "no longer counts as failing recurrently"

    def _record(self, issue: BranchIssue, **fields: object) -> BranchIssue:
        changed = issue.model_copy(update=fields)
        self.issues.put(self.branch, changed)
        return changed
