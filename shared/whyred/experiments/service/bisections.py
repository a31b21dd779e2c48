"""Moves an incident's bisection on by one step. Each step is stored before it has any effect on GitHub."""

from datetime import timedelta

from whyred.blame.service.handover import wake_investigator
from whyred.blame.workflows import parse_workflow
from whyred.config.experiments import ExperimentSettings
from whyred.errors import TryLater
from whyred.experiments.bisection import (
    LONGEST_STALL,
    TIME_LIMIT,
    Conclude,
    dry_run_reason,
    failures_needed,
    first_parent_chain,
    next_step,
    objection_to_bisecting,
    objection_to_workflow,
    report_of,
)
from whyred.experiments.reruns import has_ongoing_outage
from whyred.experiments.service.records import (
    bisections,
    open_incidents,
    pay_for_run,
    unfinished_bisections,
)
from whyred.experiments.service.trials import TrialRunner, clean_up, undecided
from whyred.experiments.trials import trial_branch
from whyred.messages.outbox import Outbox
from whyred.model.blame import BisectionState, Investigation, TrialOutcome
from whyred.model.experiments import Bisection, Requests, StoredTrial
from whyred.ports.refusals import RateLimited, Refused
from whyred.store.partitions import Store
from whyred.telemetry import logger
from whyred.wording import one_line

CHECK_EVERY = timedelta(minutes=2)  # webhooks make it quicker, but can be lost
_CLEAN_UP_EVERY = timedelta(minutes=15)
_GIVE_UP_CLEANING = timedelta(days=7)
_EXTRA_COMMITS = 50  # a listing goes by date, so it may hold commits from outside the range


class Bisector:
    def __init__(self, runner: TrialRunner, evidence: Investigation, settings: ExperimentSettings) -> None:
        self._runner, self._evidence, self._settings = runner, evidence, settings
        self._incident, self._store = runner.incident, runner.store
        self._stored = bisections(self._store).get(self._incident.id)

    def advance(self, requests: Requests, *, may_start: bool) -> Bisection | None:
        """Return the bisection of the incident's present range, if it has one. `may_start`: unasked."""
        try:
            self._stop_if_due(requests)
            self._begin_if_due(requests, may_start)
            self._step()
            failure = None
        except TryLater as error:
            logger.info("The bisection of %s waits: %s", self._incident.id, error)
            failure = error
        if self._stored is None:
            return None
        bisection = self._give_up_if_stalled(self._stored, failure)
        bisection = self._save(
            bisection, trials=tuple(clean_up(t, self._runner.forge) for t in bisection.trials)
        )
        bisection = self._schedule(bisection)
        return bisection if self._has_present_range(bisection) else None

    def _stop_if_due(self, requests: Requests) -> None:
        bisection, stop = self._stored, requests.stop_bisection
        if bisection is None or bisection.state != BisectionState.RUNNING:
            return
        reason = objection_to_bisecting(self._incident, self._runner.run.workflow, self._settings)
        if stop and stop.at >= bisection.started_at:
            reason = "a person stopped it"
        elif not self._has_present_range(bisection):
            reason = reason or "later results changed the range"
        if reason:
            self._conclude(bisection, Conclude(BisectionState.STOPPED, reason))
        elif self._store.now() - bisection.started_at > TIME_LIMIT:
            self._conclude(bisection, Conclude(BisectionState.INCONCLUSIVE, "it has taken a whole day"))

    def _give_up_if_stalled(self, bisection: Bisection, failure: TryLater | None) -> Bisection:
        """A rate limit ends by itself, but a call that fails may fail for ever."""
        if bisection.state != BisectionState.RUNNING or isinstance(failure, RateLimited):
            return bisection
        if failure is None:
            trial = _running_trial(bisection)
            return bisection if trial and not trial.is_accepted else self._save(bisection, stalled_since=None)
        since = bisection.stalled_since or self._store.now()
        if self._store.now() - since < LONGEST_STALL:
            return self._save(bisection, stalled_since=since)
        reason = one_line(f"GitHub keeps failing: {failure}", 200)
        return self._conclude(bisection, Conclude(BisectionState.INCONCLUSIVE, reason))

    def _begin_if_due(self, requests: Requests, may_start: bool) -> None:
        incident, earlier, start = self._incident, self._stored, requests.start_bisection
        is_current = earlier is not None and self._has_present_range(earlier)
        if earlier and is_current and earlier.state == BisectionState.RUNNING:
            return
        if start and earlier and start.at <= earlier.started_at:
            start = None  # it was answered
        is_due = may_start and self._settings.bisect and self._evidence.commits > 1 and not is_current
        objection = objection_to_bisecting(incident, self._runner.run.workflow, self._settings)
        if incident.last_good is None or objection or not (start or is_due):
            return
        # Earlier trials of this range are facts, unless they cleared every commit or their proof is doubted.
        trials = earlier.trials if earlier else ()
        is_unsettled = earlier and earlier.state != BisectionState.PROVEN and report_of(earlier).remaining
        if not (is_current and is_unsettled):
            obsolete = {"is_obsolete": True, "outcome": TrialOutcome.UNDECIDED}
            trials = tuple(trial.model_copy(update=obsolete) for trial in trials)
        self._save(
            Bisection(
                incident_id=incident.id,
                branch=incident.branch,
                state=BisectionState.RUNNING,
                commits=(incident.last_good.sha, incident.first_bad.sha),
                failures_needed=failures_needed(incident.cause),
                trials=trials,
                first_trial=len(trials),
                guess=next((first for first in self._evidence.suspects[:1] if first.blame), None),
                started_by=start.by if start else None,
                started_at=max(self._store.now(), start.at) if start else self._store.now(),
            )
        )

    def _step(self) -> None:
        bisection = self._stored
        if bisection is None or bisection.state != BisectionState.RUNNING:
            return
        try:
            if not bisection.is_prepared:
                bisection = self._prepare(bisection)
            if _running_trial(bisection):
                bisection = self._save_trial(bisection, self._runner.follow(bisection.trials[-1]))
            if bisection.state == BisectionState.RUNNING and not _running_trial(bisection):
                bisection = self._plan_trial(bisection)
            if (trial := _running_trial(bisection)) and self._runner.needs_dispatch(trial):
                trial = trial.model_copy(update={"dispatched_at": self._store.now()})
                bisection = self._save_trial(bisection, trial)
                self._save_trial(bisection, self._runner.dispatch(trial))
        except Refused as refusal:
            self._conclude(bisection, Conclude(BisectionState.INCONCLUSIVE, one_line(str(refusal), 200)))

    def _prepare(self, bisection: Bisection) -> Bisection:
        if objection := self._objection_at(None):
            return self._conclude(bisection, Conclude(BisectionState.SKIPPED, objection))
        good, bad = bisection.commits[0], bisection.commits[-1]
        listed = self._runner.forge.commits(bad, self._evidence.commits + _EXTRA_COMMITS)
        chain = first_parent_chain({each.commit.sha: each.first_parent for each in listed}, good, bad)
        if chain is None:
            reason = "the last good commit is not among the first parents of the first bad one"
            return self._conclude(bisection, Conclude(BisectionState.SKIPPED, reason))
        reverts = tuple((each.sha, each.reverted_by) for each in self._evidence.suspects if each.reverted_by)
        return self._save(bisection, commits=chain, reverts=reverts, is_prepared=True)

    def _plan_trial(self, bisection: Bisection) -> Bisection:
        settings, now = self._settings, self._store.now()
        step = next_step(bisection, self._evidence.suspects, most_trials=settings.trials_per_bisection)
        if isinstance(step, Conclude):
            return self._conclude(bisection, step)
        if settings.dry_run:
            reason = dry_run_reason(bisection, step, self._runner.run.workflow)
            return self._conclude(bisection, Conclude(BisectionState.PLANNED, reason))
        if has_ongoing_outage(open_incidents(self._store), now):
            return self._save(bisection, reason="waiting for an outage to end")
        branch = trial_branch(bisection.incident_id, len(bisection.trials) + 1)
        trial = StoredTrial(sha=step.sha, branch=branch, planned_at=now)
        if objection := self._objection_at(step.sha):  # a run follows the file of its own commit
            unusable = undecided(trial, f"at {step.sha[:7]}, {objection}")
            trial = unusable.model_copy(update={"is_cleaned_up": True})
        elif not pay_for_run(self._store, settings, branch):
            return self._conclude(bisection, Conclude(BisectionState.INCONCLUSIVE, "today's budget is spent"))
        return self._save(bisection, trials=(*bisection.trials, trial), reason="")

    def _objection_at(self, sha: str | None) -> str | None:
        data = self._runner.forge.file(self._runner.run.path, sha)
        return objection_to_workflow(parse_workflow(data) if data else None)

    def _conclude(self, bisection: Bisection, end: Conclude) -> Bisection:
        trials = tuple(
            undecided(trial, end.reason) if trial.outcome == TrialOutcome.RUNNING else trial
            for trial in bisection.trials
        )
        return self._save(bisection, state=end.state, reason=end.reason, trials=trials)

    def _schedule(self, bisection: Bisection) -> Bisection:
        """Keep exactly one delayed message on its way for as long as there is something to do."""
        now, is_running = self._store.now(), bisection.state == BisectionState.RUNNING
        has_branches = not all(trial.is_cleaned_up for trial in bisection.trials)
        if not (is_running or (has_branches and now - bisection.started_at < _GIVE_UP_CLEANING)):
            if bisection.check_at:
                unfinished_bisections(self._store).delete(bisection.incident_id)
            return self._save(bisection, check_at=None)
        if bisection.check_at and bisection.check_at > now:
            return bisection
        wait = CHECK_EVERY if is_running else _CLEAN_UP_EVERY
        wake_investigator(bisection.branch, bisection.incident_id, self._runner.outbox, delay=wait.seconds)
        bisection = bisection.model_copy(update={"check_at": now + wait})
        unfinished_bisections(self._store).put(
            bisection.incident_id, bisection.model_copy(update={"trials": ()})
        )
        return self._save(bisection)

    def _has_present_range(self, bisection: Bisection) -> bool:
        good, bad = self._incident.last_good, self._incident.first_bad
        return good is not None and (bisection.commits[0], bisection.commits[-1]) == (good.sha, bad.sha)

    def _save_trial(self, bisection: Bisection, trial: StoredTrial) -> Bisection:
        return self._save(bisection, trials=(*bisection.trials[:-1], trial))

    def _save(self, bisection: Bisection, **fields: object) -> Bisection:
        changed = bisection.model_copy(update=fields)
        if changed != self._stored:
            bisections(self._store).put(changed.incident_id, changed)
            self._stored = changed
        return changed


def resume_bisections(store: Store, outbox: Outbox) -> None:
    """Wake each bisection whose delayed message is long overdue, so that no branch is left behind."""
    for bisection in unfinished_bisections(store).query():
        if bisection.check_at and store.now() - bisection.check_at > _CLEAN_UP_EVERY:
            wake_investigator(bisection.branch, bisection.incident_id, outbox)


def _running_trial(bisection: Bisection) -> StoredTrial | None:
    return next((trial for trial in bisection.trials[-1:] if trial.outcome == TrialOutcome.RUNNING), None)
