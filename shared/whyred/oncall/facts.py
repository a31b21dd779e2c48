"""What every surface says about an incident.

The terminal, Slack, the dashboard and the JSON lay these facts out in their own ways, and work none of them
out for themselves. All text is plain and may quote strangers, so whoever shows it escapes it.
"""

from collections import Counter
from datetime import datetime

from whyred import wording
from whyred.blame.sentences import bisection_sentence, revert_sentence
from whyred.category import Category
from whyred.model.base import Model
from whyred.model.blame import BisectionReport, BisectionState, Blame, Suspect, TrialOutcome
from whyred.model.handling import CulpritNamed, Handling
from whyred.model.incident import Confirmation, Ending, Incident, IncidentKind, PastEpisode, Progress
from whyred.oncall.corrected import corrected, named_culprit

NO_CODE_CHANGED = "No code changed: an earlier run on the same commit did not fail this way"
_WORST_FIRST = list(Progress)
# What to say of one job, and of several.
_PROGRESS_WORDS = {
    Progress.FAILING: ("still fails", "still fail"),
    Progress.UNTESTED: ("is green without passing the step", "are green without passing the step"),
    Progress.HIDDEN: ("now fails for another reason", "now fail for another reason"),
    Progress.WAITING: ("has not run yet", "have not run yet"),
    Progress.REMOVED: ("was removed", "were removed"),
}
_CONFIRMATIONS = {
    Confirmation.KIND: "This kind of error does not flake",
    Confirmation.SIBLING: "Another job of the run failed the same way",
    Confirmation.FAMILIES: "Several jobs failed the same way",
    Confirmation.WIDE: "One commit broke many jobs",
    Confirmation.REPEAT: "The next result failed the same way",
    Confirmation.RERUN: "It failed again on the same commit",
    Confirmation.SCHEDULE: "A scheduled run failed, and the next one is far off",
    Confirmation.TIME: "It failed once, and no later result is on its way",
    Confirmation.CHANCE: "A known flake failed more often than chance explains",
}
_RECOVERIES = {
    IncidentKind.MERGE_QUEUE: "Entries pass again",
    IncidentKind.RUNNER: "The runner passes jobs again",
    IncidentKind.WAIT: "Jobs get runners again",
}
# Jobs did fail on the infrastructure, so withdrawing such an incident clears only its subject.
_NOT_AT_FAULT = {IncidentKind.BREAK: "the branch", IncidentKind.RUNNER: "the runner"}
# The words before and after "after 40 min".
_ENDING_WORDS = {
    Ending.FIXED: ("Passing again", ""),
    Ending.REMOVED: ("Not fixed: the failing jobs were removed", ""),
    Ending.DISABLED: ("Not fixed: the test was quarantined", ""),
    Ending.STALE: ("Gone quiet", ": neither seen again nor seen to pass"),
    Ending.CLOSED: ("Closed by hand", ""),
    Ending.WITHDRAWN: ("Withdrawn", ": later results show that nothing was broken"),
}


class Standing(Model):
    """A sentence in parts, so that a surface can link its commit or mention its person."""

    lead: str  # "Fixed in", "Closed by", "Failing in 3 jobs"
    sha: str | None = None
    person: str | None = None
    rest: str = ""  # " after 40 min"

    def sentence(self, subject: str | None = None) -> str:
        """Join the parts, without a full stop. `subject` is a surface's own form of the commit or person."""
        subject = subject or (wording.short(self.sha) if self.sha else wording.person(self.person or ""))
        return f"{self.lead} {subject}".rstrip() + self.rest


class EpisodeFacts(Model):
    """One stretch of red. An incident has several if it relapsed."""

    first_bad_sha: str
    began_at: datetime
    ended_at: datetime | None
    ending: Ending | None
    ended: Standing | None  # how it ended, and after how long
    red_seconds: int  # while it is open, up to now
    failures: int


class IncidentFacts(Model):
    headline: str  # what broke, without the error
    title: str  # one line that tells this incident from the others
    jobs: tuple[str, ...]  # worst first; a job's shards count as one
    unsettled_jobs: tuple[str, ...]  # those that are not known to be fixed or removed
    ending: Ending | None
    standing: Standing
    confirmation: str | None  # why it counts as a break, as a sentence
    fix_sha: str | None  # the commit on which it passed again; an outage ends by itself and has none
    episodes: tuple[EpisodeFacts, ...]  # oldest first
    red_seconds: int  # of all its episodes; the green time between them does not count
    failures: int  # of all its episodes
    blame: Blame | None
    blame_word: str | None  # "Culprit" also if a person named the commit
    suspects: tuple[Suspect, ...]  # those with a reason, likeliest first
    culprit_named_by: str | None  # the person who named the culprit, or said that there is none
    why_no_suspect: str | None  # None if there is one, or the commits have not been read yet
    owners: tuple[str, ...]
    revert_command: str | None  # while it is open, for a suspect or culprit
    bisection: str | None  # how far one has come, as a sentence
    revert: str | None  # what became of a requested revert, as a sentence

    @property
    def accuses(self) -> bool:
        """Whether the evidence is good enough to mention the first suspect's author."""
        return self.blame in (Blame.PROVEN, Blame.SUSPECT)


def incident_facts(incident: Incident, handling: Handling, now: datetime) -> IncidentFacts:
    incident, named = corrected(incident, handling), named_culprit(incident, handling)
    found = incident.investigation
    suspects = tuple(each for each in found.suspects if each.blame) if found else ()
    blame = suspects[0].blame if suspects else None
    affected = sorted(incident.affected, key=lambda each: _WORST_FIRST.index(each.progress))
    unsettled = [each.family for each in affected if each.progress not in (Progress.FIXED, Progress.REMOVED)]
    episodes = (
        *map(_past_episode, incident.earlier),
        _episode(incident, handling, now),
    )
    red_seconds = sum(episode.red_seconds for episode in episodes)
    standing = episodes[-1].ended or Standing(lead=progress_sentence(incident))
    if incident.ending and incident.earlier:
        total = f"; red for {wording.duration(red_seconds)} in {len(episodes)} episodes"
        standing = standing.model_copy(update={"rest": standing.rest + total})
    return IncidentFacts(
        headline=wording.headline(incident),
        title=wording.incident_title(incident),
        jobs=tuple(each.family for each in affected) or incident.jobs,
        unsettled_jobs=tuple(unsettled),
        ending=incident.ending,
        standing=standing,
        confirmation=_CONFIRMATIONS[incident.confirmed_by] if incident.confirmed_by else None,
        fix_sha=standing.sha or (incident.fixed_sha if incident.ending is Ending.FIXED else None),
        episodes=episodes,
        red_seconds=red_seconds,
        failures=sum(episode.failures for episode in episodes),
        blame=blame,
        blame_word=(Blame.PROVEN if named else blame).label if blame else None,
        suspects=suspects,
        culprit_named_by=named.by if named else None,
        why_no_suspect=None if suspects else _why_no_suspect(incident, named),
        owners=tuple(owner.removeprefix("@") for owner in found.owners) if found else (),
        revert_command=found.revert_command if found and not incident.ending else None,
        bisection=bisection_sentence(found.bisection) if found and found.bisection else None,
        revert=revert_sentence(found.revert) if found and found.revert else None,
    )


def began_without_a_change(incident: Incident) -> bool:
    return incident.last_good is not None and incident.last_good.sha == incident.first_bad.sha


def progress_sentence(incident: Incident) -> str:
    """Say how an open incident's jobs stand: `Fixed in 11 of 14 jobs, 3 have not run yet`."""
    if incident.kind is IncidentKind.WAIT:
        return f"Holding up {wording.plural(len(incident.jobs), 'job')}"
    counts = Counter(affected.progress for affected in incident.affected)
    total = counts.total()
    if counts[Progress.FAILING] == total:
        return f"Failing in {wording.plural(total or len(incident.jobs), 'job')}"
    if counts[Progress.UNTESTED] == total:
        if any(affected.untested == "ignored" for affected in incident.affected):
            return "Green, but not fixed: the step that failed is now allowed to fail"
        return "Green without testing: the step that failed no longer runs"
    if counts[Progress.HIDDEN] == total:
        return "Not known to be fixed: another failure now comes first"
    lead = next((state for state in (Progress.FIXED, Progress.FAILING) if counts[state]), None)
    first = f"{lead.capitalize()} in {counts[lead]:,} of {total:,} jobs" if lead else "Not known to be fixed"
    others = [
        f"{counts[state]:,} {words[counts[state] > 1]}"
        for state, words in _PROGRESS_WORDS.items()
        if counts[state] and state != lead
    ]
    return ", ".join([first, *others])


def _episode(incident: Incident, handling: Handling, now: datetime) -> EpisodeFacts:
    seconds = _seconds_between(incident.first_bad.at, incident.ended_at or now)
    return EpisodeFacts(
        first_bad_sha=incident.first_bad.sha,
        began_at=incident.first_bad.at,
        ended_at=incident.ended_at,
        ending=incident.ending,
        ended=_ended(incident, incident.ending, handling, seconds) if incident.ending else None,
        red_seconds=seconds,
        failures=incident.failures,
    )


def _past_episode(past: PastEpisode) -> EpisodeFacts:
    seconds = _seconds_between(past.began_at, past.ended_at)
    fix_sha = None if past.fixed_sha == past.first_bad_sha else past.fixed_sha
    return EpisodeFacts(
        first_bad_sha=past.first_bad_sha,
        began_at=past.began_at,
        ended_at=past.ended_at,
        ending=past.ending,
        ended=_ending_words(past.ending, seconds, fix_sha, reverted=past.reverted),
        red_seconds=seconds,
        failures=past.failures,
    )


def _seconds_between(start: datetime, end: datetime) -> int:
    return max(0, round((end - start).total_seconds()))


def _ended(incident: Incident, ending: Ending, handling: Handling, seconds: int) -> Standing:
    after = f" after {wording.duration(seconds)}"
    if incident.merged_into:
        return Standing(lead=f"Merged into incident {incident.merged_into}", rest=after)
    if ending is Ending.CLOSED and handling.closed_by:
        return Standing(lead="Closed by", person=handling.closed_by, rest=after)
    if incident.dropped:
        return Standing(lead="Withdrawn", rest=f"{after}: a force push dropped the commits that failed")
    is_infra = incident.cause.category is Category.INFRA
    if ending is Ending.WITHDRAWN and is_infra and (cleared := _NOT_AT_FAULT.get(incident.kind)):
        return Standing(lead="Withdrawn", rest=f"{after}: later results show that {cleared} was not at fault")
    if ending is Ending.FIXED and incident.kind in _RECOVERIES:
        return Standing(lead=_RECOVERIES[incident.kind], rest=after)
    if ending is Ending.FIXED and incident.fixed and incident.fixed.sha == incident.last_seen.sha:
        return Standing(lead="Passing again", rest=f"{after}, with no code change")
    credited = None if _may_have_been_chance(incident) else incident.fixed_sha
    return _ending_words(ending, seconds, credited, reverted=incident.reverted)


def _may_have_been_chance(incident: Incident) -> bool:
    """Whether it failed only once, in a way that can flake, and no commit was blamed for it."""
    found = incident.investigation
    is_lone = incident.failures == 1 and incident.confirmed_by in (Confirmation.TIME, Confirmation.SCHEDULE)
    return is_lone and not incident.reverted and not (found and found.blame)


def _ending_words(ending: Ending, seconds: int, fix_sha: str | None, *, reverted: bool) -> Standing:
    after = f" after {wording.duration(seconds)}"
    if ending is Ending.FIXED and fix_sha:
        return Standing(lead="Fixed by a revert in" if reverted else "Fixed in", sha=fix_sha, rest=after)
    lead, reason = _ENDING_WORDS[ending]
    return Standing(lead=lead, rest=after + reason)


def _why_no_suspect(incident: Incident, named: CulpritNamed | None) -> str | None:
    found = incident.investigation
    if named:
        return "No commit is to blame"
    if began_without_a_change(incident):
        return NO_CODE_CHANGED
    if found is None or found.pending:
        return None
    if found.bisection and (shown_by_trials := _why_trials_blame_nobody(found.bisection)):
        return shown_by_trials
    if incident.cause.category is Category.INFRA:
        return "No commit is blamed for an infrastructure failure"
    if incident.cause.lacks_log:
        return "Without the log, no commit can be linked to the failure"
    if not found.complete:
        return "The commits could not all be read from GitHub yet"
    if incident.last_good is None:
        return "No earlier pass is known, and no commit stands out"
    if found.commits == 1:
        return "The only commit in range shows no link to the error"
    return "No commit stands out"


def _why_trials_blame_nobody(bisection: BisectionReport) -> str | None:
    if bisection.state is BisectionState.OUTSIDE_CHANGE:
        return "No commit is to blame: the last good commit now fails too"
    if bisection.state is BisectionState.NOT_REPRODUCED:
        return "No commit is to blame: the first bad commit now passes"
    if any(trial.outcome in (TrialOutcome.PASSED, TrialOutcome.FAILED) for trial in bisection.trials):
        return "No commit is blamed: the bisection has proven none"
    return None
