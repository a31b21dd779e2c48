"""What every surface says about a bisection and a revert. Plain text, without a full stop."""

from whyred.model.blame import BisectionReport, BisectionState, RevertReport, RevertState, Trial, TrialOutcome
from whyred.wording import plural

_MOST_NAMED = 3  # of the commits that are left


def bisection_sentence(report: BisectionReport) -> str:
    litter = (
        f". {plural(report.branches_left, 'temporary branch', 'temporary branches')} could not be deleted"
    )
    return _progress(report) + (litter if report.branches_left else "")


def _progress(report: BisectionReport) -> str:
    if report.state == BisectionState.SKIPPED or (report.has_ended and not report.is_prepared):
        return f"Not bisected: {report.reason}"
    runs = plural(sum(trial.run_id is not None for trial in report.trials), "run")
    left = f"{len(report.remaining):,} of {plural(report.commits, 'commit')} left"
    if report.has_ended and 0 < len(report.remaining) <= _MOST_NAMED:
        left += f" ({', '.join(sha[:7] for sha in report.remaining)})"
    match report.state:
        case BisectionState.PLANNED:
            return f"Dry run: {report.reason}"
        case BisectionState.RUNNING if not report.is_prepared:
            return "Not bisecting yet: the workflow or the commits could not be read from GitHub"
        case BisectionState.RUNNING:
            doing = next((_doing(each) for each in report.trials if each.outcome == TrialOutcome.RUNNING), "")
            doing = doing or report.reason
            return f"Bisecting: {left}" + (f", {doing}" if doing else "")
        case BisectionState.PROVEN:
            return f"Bisected in {runs}: it fails on {report.remaining[0][:7]} and passes on its parent"
        case BisectionState.OUTSIDE_CHANGE:
            return "The last good commit now fails too, so something outside the repository changed"
        case BisectionState.NOT_REPRODUCED:
            return "The first bad commit now passes, so it was a flake or something outside the repository"
        case BisectionState.INCONCLUSIVE:
            return f"Bisection gave up after {runs}, with {left}: {report.reason}"
        case BisectionState.STOPPED:
            return f"Bisection stopped after {runs}, with {left}: {report.reason}"


def _doing(trial: Trial) -> str:
    return f"{'now testing' if trial.run_id else 'starting a run on'} {trial.sha[:7]}"


def revert_sentence(report: RevertReport) -> str:
    match report.state:
        case RevertState.REQUESTED:
            return f"Preparing a revert of {report.sha[:7]}"
        case RevertState.OPENED:
            return f"Draft pull request #{report.pull} reverts {report.sha[:7]}"
        case RevertState.FAILED:
            return f"Could not prepare a revert of {report.sha[:7]}: {report.reason}"
