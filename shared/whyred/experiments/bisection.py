"""What a bisection has shown so far, and which commit to try next."""

import math
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from whyred.blame.workflows import WorkflowFile
from whyred.category import Category
from whyred.config.experiments import ExperimentSettings
from whyred.model.blame import BisectionReport, BisectionState, Investigation, Suspect, Trial, TrialOutcome
from whyred.model.experiments import Bisection
from whyred.model.incident import Incident, IncidentKind
from whyred.model.result import Cause
from whyred.wording import plural

MOST_COMMITS = 250
TRIES_PER_COMMIT = 2
MOST_LOST_IN_A_ROW = 3  # undecided trials
TIME_LIMIT = timedelta(hours=24)
LONGEST_STALL = timedelta(minutes=30)  # in which GitHub fails every step
_HIDDEN_BY_A_REVERT = (
    "a commit that was later reverted may be what fails, and hides the ones before its revert"
)
_HINTED, _UNRELATED = 3.0, 0.02  # how likely such a commit is the culprit, beside an ordinary one


class TryCommit(NamedTuple):
    sha: str


class Conclude(NamedTuple):
    state: BisectionState
    reason: str = ""


def objection_to_bisecting(incident: Incident, workflow: str, settings: ExperimentSettings) -> str | None:
    """Return why this incident may not or cannot be bisected, or None."""
    good, found = incident.last_good, incident.investigation
    objections = (
        (not settings.allows(workflow), f"experiments.workflows does not name the workflow {workflow}"),
        (incident.ending is not None, "the incident has ended"),
        (incident.kind != IncidentKind.BREAK, "it is not a break of a watched branch"),
        (incident.cause.category == Category.INFRA, "no commit causes an infrastructure failure"),
        (good is None, "the job is not known to have passed before"),
        (good is not None and good.sha == incident.first_bad.sha, "no code changed"),
        (found is not None and found.commits > MOST_COMMITS, f"over {MOST_COMMITS} commits are in range"),
    )
    return next((reason for holds, reason in objections if holds), None)


def objection_to_workflow(workflow: WorkflowFile | None) -> str | None:
    """Return why this workflow cannot be run on a temporary branch, or None."""
    if workflow is None or not workflow.is_dispatchable:
        return "the workflow has no workflow_dispatch trigger"
    if workflow.required_inputs:
        return "the workflow requires inputs"
    if workflow.has_shared_concurrency:
        return "the workflow's concurrency group is shared between branches, so a trial could cancel a run"
    return None


def first_parent_chain(parents: dict[str, str | None], good: str, bad: str) -> tuple[str, ...] | None:
    """Return the commits from `good` to `bad`, or None if first parents do not lead from one to the other."""
    chain = [bad]
    while chain[-1] != good:
        parent = parents.get(chain[-1])
        if parent is None or len(chain) > len(parents):
            return None
        chain.append(parent)
    return tuple(reversed(chain))


def failures_needed(cause: Cause) -> int:
    """A failure that is known only by its step or a common line may be another one, so it has to repeat."""
    return 2 if cause.signature is None or cause.generic else 1


def next_step(bisection: Bisection, suspects: Sequence[Suspect], *, most_trials: int) -> TryCommit | Conclude:
    """Decide what follows when no trial is running."""
    commits, (passes, fails) = bisection.commits, _bounds(bisection)
    if passes == fails:
        return Conclude(BisectionState.NOT_REPRODUCED)
    failed = _seen(bisection, TrialOutcome.FAILED)
    is_parent_good = passes == fails - 1
    if is_parent_good and failed.count(fails) >= bisection.failures_needed:
        return Conclude(BisectionState.PROVEN if fails else BisectionState.OUTSIDE_CHANGE)
    own = bisection.trials[bisection.first_trial :]
    lost = [trial for trial in own if trial.outcome == TrialOutcome.UNDECIDED]
    # The ends' results may be out of date. Each is run again only when it is all that a proof lacks.
    unknown = list(range(max(passes, 0) + 1, fails)) or [fails if is_parent_good else 0]
    untestable = {at for at, sha in enumerate(commits) if sum(t.sha == sha for t in lost) >= TRIES_PER_COMMIT}
    unknown = _around_reverts(unknown, _reverted_stretches(bisection, passes), failed, untestable)
    if not unknown:
        return Conclude(BisectionState.INCONCLUSIVE, _HIDDEN_BY_A_REVERT)
    usable = [at for at in unknown if at not in untestable]
    if not usable or sum(trial in lost for trial in own[-MOST_LOST_IN_A_ROW:]) == MOST_LOST_IN_A_ROW:
        return Conclude(BisectionState.INCONCLUSIVE, lost[-1].reason)
    if len(own) >= most_trials:
        return Conclude(BisectionState.INCONCLUSIVE, f"the limit is {plural(most_trials, 'run')}")
    return TryCommit(commits[_best_trial(commits, usable, range(max(passes, 0) + 1, fails + 1), suspects)])


def _bounds(bisection: Bisection) -> tuple[int, int]:
    """Return the places of the newest commit seen to pass (-1: none) and of the next seen to fail.

    Until a trial fails, the second is the first bad commit's. So they are equal if that commit has passed.
    """
    passes = max(_seen(bisection, TrialOutcome.PASSED), default=-1)
    in_doubt = {at for stretch in _reverted_stretches(bisection, passes) for at in stretch}
    failed = (at for at in _seen(bisection, TrialOutcome.FAILED) if at > passes and at not in in_doubt)
    return passes, min(failed, default=len(bisection.commits) - 1)


def _places(bisection: Bisection) -> dict[str, int]:
    """It has only the two ends until the bisection is prepared."""
    return {sha: at for at, sha in enumerate(bisection.commits)}


def _seen(bisection: Bisection, outcome: TrialOutcome) -> list[int]:
    """Return the place of each trial with that outcome."""
    place = _places(bisection)
    return [place[each.sha] for each in bisection.trials if each.outcome == outcome and each.sha in place]


def _reverted_stretches(bisection: Bisection, passes: int) -> list[range]:
    """Return the places that hold a change which is reverted later on, and has not been seen to pass.

    A failure there may be that change's, and so says nothing about the end of the range.
    """
    place = _places(bisection)
    known = ((place[sha], place[by]) for sha, by in bisection.reverts if {sha, by} <= place.keys())
    return [range(first, end) for first, end in known if passes < first < end]


def _around_reverts(
    unknown: list[int], stretches: list[range], failed: list[int], untestable: set[int]
) -> list[int]:
    """After a failure in a stretch, try its reverted commit. Unless that passes, the stretch is left out."""
    for stretch in (each for each in stretches if any(at in each for at in failed)):
        if stretch[0] in failed or stretch[0] in untestable:
            unknown = [at for at in unknown if at not in stretch]
        elif stretch[0] in unknown:
            unknown = [stretch[0]]
    return unknown


def _best_trial(
    commits: Sequence[str], usable: list[int], candidates: range, suspects: Sequence[Suspect]
) -> int:
    """Try a blamed commit and its parent first. After that, halve the likelihood that is left."""
    known = {suspect.sha: suspect for suspect in suspects}
    blamed = next((at for at in candidates if commits[at] in known and known[commits[at]].blame), None)
    for at in (blamed, blamed - 1) if blamed else ():
        if at in usable:
            return at
    weights = {at: _likelihood(known.get(commits[at])) for at in candidates}
    half = sum(weights.values()) / 2
    return min(usable, key=lambda tried: abs(sum(weights[at] for at in candidates if at <= tried) - half))


def _likelihood(suspect: Suspect | None) -> float:
    if suspect and (suspect.hints or suspect.reasons):
        return _HINTED
    return _UNRELATED if suspect and not suspect.could_matter else 1


def dry_run_reason(bisection: Bisection, first: TryCommit, workflow: str) -> str:
    more = math.ceil(math.log2(len(bisection.commits) - 1))
    return f"would run {workflow} on {first.sha[:7]}, then on about {plural(more, 'more commit')}"


def report_of(bisection: Bisection) -> BisectionReport:
    passes, fails = _bounds(bisection)
    return BisectionReport(
        state=bisection.state,
        commits=len(bisection.commits) - 1,
        remaining=bisection.commits[max(passes, 0) + 1 : fails + 1],
        trials=tuple(
            Trial(sha=each.sha, outcome=each.outcome, run_id=each.run_id)
            for each in bisection.trials
            if not each.is_obsolete
        ),
        reason=bisection.reason,
        is_prepared=bisection.is_prepared,
        started_by=bisection.started_by,
        started_at=bisection.started_at,
        guess=bisection.guess,
        branches_left=sum(
            each.outcome != TrialOutcome.RUNNING and not each.is_cleaned_up for each in bisection.trials
        ),
    )


def with_bisection(evidence: Investigation, bisection: Bisection) -> Investigation:
    """Return the investigation as the trials correct it. A run outweighs any reading of a diff."""
    if bisection.state == BisectionState.SKIPPED and bisection.started_by is None:
        return evidence  # nobody asked, so nobody needs to hear why not
    report = report_of(bisection)
    suspects = _after_trials(
        evidence.suspects, report, cleared=set(bisection.commits) - set(report.remaining)
    )
    ran = {trial.sha for trial in report.trials if trial.run_id and trial.outcome != TrialOutcome.RUNNING}
    untested = tuple(sha for sha in evidence.untested if sha not in ran)
    # Without a failing file, the owners were those of the first suspect's files.
    is_same_first = [each.sha for each in suspects[:1]] == [each.sha for each in evidence.suspects[:1]]
    owners = evidence.owners if evidence.file or is_same_first or evidence.blame is None else ()
    return evidence.model_copy(
        update={"suspects": tuple(suspects), "untested": untested, "owners": owners, "bisection": report}
    )


def _after_trials(
    suspects: Sequence[Suspect], report: BisectionReport, *, cleared: set[str]
) -> list[Suspect]:
    if not report.remaining:
        return []
    sha, is_proven = report.remaining[0], report.state == BisectionState.PROVEN
    if is_proven or (len(report.remaining) == 1 and TrialOutcome.FAILED in report.outcomes_on(sha)):
        last = next((each for each in suspects if each.sha == sha), Suspect(sha=sha))
        others = (_cleared(each) for each in suspects if each.sha != sha)
        return [_proven(last) if is_proven else _last_left(last), *others]
    corrected = (
        _cleared(each) if each.sha in cleared else _unless_untestable(each, report) for each in suspects
    )
    return sorted(corrected, key=lambda each: (each.sha in cleared, each.blame is None))


def _unless_untestable(suspect: Suspect, report: BisectionReport) -> Suspect:
    """A weak guess is withdrawn if its own trials never showed the failure, while another commit's did."""
    has_rival = any(TrialOutcome.FAILED in report.outcomes_on(sha) for sha in report.remaining)
    was_untestable = report.has_ended and report.outcomes_on(suspect.sha) == {TrialOutcome.UNDECIDED}
    if suspect.strong or not (was_untestable and has_rival):
        return suspect
    return suspect.model_copy(update={"reasons": (), "hints": suspect.reasons or suspect.hints})


def _last_left(suspect: Suspect) -> Suspect:
    """Its parent has not been run again, so a change outside the repository is still possible."""
    reasons = (
        "is the oldest commit on which the job was seen to fail",
        *(suspect.reasons or suspect.hints)[:2],
    )
    return suspect.model_copy(update={"reasons": reasons, "hints": ()})


def _cleared(suspect: Suspect) -> Suspect:
    return suspect.model_copy(update={"reasons": (), "hints": (), "strong": False})


def _proven(suspect: Suspect) -> Suspect:
    reasons = ("is the first commit on which the job fails", *(suspect.reasons or suspect.hints)[:2])
    return suspect.model_copy(update={"reasons": reasons, "hints": (), "strong": True, "proven": True})
