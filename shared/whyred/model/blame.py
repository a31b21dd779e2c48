"""Which commits may have caused an incident, how sure that is, and what was done to find out."""

from datetime import datetime
from enum import StrEnum

from whyred.model.base import Model


class Blame(StrEnum):
    POSSIBLY = "possibly"  # the evidence makes it likelier than not; nobody is mentioned
    SUSPECT = "suspect"  # the evidence explains the error and has no rival, or no other commit could matter
    PROVEN = "proven"  # the job was seen to fail on the commit and to pass on its parent

    @property
    def label(self) -> str:
        return "Culprit" if self is Blame.PROVEN else self.value.capitalize()


class Suspect(Model):
    """A commit in an incident's range. Without `reasons` it is only listed, and not blamed."""

    sha: str
    title: str = ""
    author: str | None = None
    pull: int | None = None
    reasons: tuple[str, ...] = ()  # strongest first; each completes the sentence "It …"
    strong: bool = False  # sure enough to mention its author
    proven: bool = False
    is_merge: bool = False
    hints: tuple[str, ...] = ()  # evidence that is too weak, or has too close a rival, to blame it
    could_matter: bool = True  # False: it changes only what the failing job does not read
    reverted_by: str | None = None  # a later commit of the range

    @property
    def blame(self) -> Blame | None:
        if self.proven:
            return Blame.PROVEN
        if not self.reasons:
            return None
        return Blame.SUSPECT if self.strong else Blame.POSSIBLY

    @property
    def revert_command(self) -> str:
        return f"git revert {'-m 1 ' if self.is_merge else ''}{self.sha[:12]}"


class TrialOutcome(StrEnum):
    RUNNING = "running"
    PASSED = "passed"
    FAILED = "failed"  # with the incident's cause
    UNDECIDED = "undecided"  # it failed for another reason, was cancelled or never started


class Trial(Model):
    """One run of the failing workflow on one commit."""

    sha: str
    outcome: TrialOutcome = TrialOutcome.RUNNING
    run_id: int | None = None


class BisectionState(StrEnum):
    SKIPPED = "skipped"  # it could not begin
    PLANNED = "planned"  # a dry run: nothing was started
    RUNNING = "running"
    PROVEN = "proven"
    OUTSIDE_CHANGE = "outside_change"  # the last good commit now fails too
    NOT_REPRODUCED = "not_reproduced"  # the first bad commit now passes
    INCONCLUSIVE = "inconclusive"
    STOPPED = "stopped"


class BisectionReport(Model):
    """How far a bisection has come."""

    state: BisectionState
    commits: int  # in the range when it began
    remaining: tuple[str, ...] = ()  # the commits that can still be the culprit, oldest first
    trials: tuple[Trial, ...] = ()  # in the order in which they were started
    reason: str = ""  # why it is skipped, planned, waiting, inconclusive or stopped
    is_prepared: bool = True  # False: the workflow and the commits have not been read yet
    started_by: str | None = None  # None: whyred started it
    started_at: datetime | None = None
    guess: Suspect | None = None  # the first suspect by the evidence alone, before any trial
    branches_left: int = 0  # temporary ones that GitHub has not let whyred delete

    @property
    def has_ended(self) -> bool:
        return self.state not in (BisectionState.PLANNED, BisectionState.RUNNING)

    def outcomes_on(self, sha: str) -> set[TrialOutcome]:
        return {trial.outcome for trial in self.trials if trial.sha == sha}


class RevertState(StrEnum):
    REQUESTED = "requested"
    OPENED = "opened"
    FAILED = "failed"


class RevertReport(Model):
    """The draft pull request that a person asked for, to revert one commit."""

    state: RevertState
    sha: str
    requested_by: str
    pull: int | None = None  # the draft, once it is open
    reason: str = ""  # why it failed, such as a conflict


class Investigation(Model):
    subject: str  # identifies the range and the cause that were investigated
    complete: bool = True  # False: some of GitHub's answers are missing, so it will be made again
    pending: bool = False  # the investigator has not finished with this subject yet
    suspects: tuple[Suspect, ...] = ()  # likeliest first
    commits: int = 0  # after the last good commit, up to the first bad one; 0: no code changed
    untested: tuple[str, ...] = ()  # commits in that range on which the failing jobs never ran
    changes: tuple[str, ...] = ()  # what else differs between the last green and the first red log
    owners: tuple[str, ...] = ()  # as CODEOWNERS spells them
    file: str | None = None  # the failing file's path from the repository's root
    directory: str | None = None  # where the failing command ran, unless that is the root
    reproduce: str | None = None  # the failure's command, as it is run from the repository's root
    bisection: BisectionReport | None = None
    revert: RevertReport | None = None

    @property
    def blame(self) -> Blame | None:
        """How sure whyred is of the first suspect."""
        return self.suspects[0].blame if self.suspects else None

    @property
    def accused(self) -> Suspect | None:
        """The first suspect, if it is sure enough to mention its author and to offer a revert."""
        return self.suspects[0] if self.blame in (Blame.SUSPECT, Blame.PROVEN) else None

    @property
    def revert_command(self) -> str | None:
        return self.accused.revert_command if self.accused else None
