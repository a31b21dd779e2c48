"""Is the branch broken, and by how many things?"""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum

from whyred.flakes.quarantine.platforms import applies_to
from whyred.globs import matches_any
from whyred.incidents.families import platform_of
from whyred.incidents.streaks import shown_streaks
from whyred.model.family import Streak
from whyred.model.incident import IncidentKind
from whyred.model.repository import Branch, PlacedCommit
from whyred.model.result import Outcome
from whyred.oncall.questions.flakes import quarantines_in_force
from whyred.oncall.questions.incidents import HandledIncident, open_incidents, with_handlings
from whyred.oncall.questions.reader import MOST_ASKED_AT_ONCE, Answer, Reader, only_reader
from whyred.oncall.questions.results import BriefResult, Tally, results_of, standing, tally

MOST_TROUBLES = 2000
MOST_UNTESTED_COMMITS = 20


class Health(StrEnum):
    BROKEN = "broken"  # an open incident of its code, or a job that keeps failing
    FAILING = "failing"  # a job is red, but too few times to say that the branch is broken
    GREEN = "green"
    UNKNOWN = "unknown"  # no recent commit has a result, or the data is stale


class Status(Answer):
    branch: str
    health: Health
    head: PlacedCommit | None = None
    tested: PlacedCommit | None = None  # the newest commit on which a job passed or failed
    tested_at: datetime | None = None  # when the last of those finished
    untested_commits: int = 0  # those after it
    jobs: Tally = Tally()  # on `tested`
    incidents: tuple[HandledIncident, ...] = ()  # the open ones: a blocked merge queue, then the widest
    streaks: tuple[Streak, ...] = ()
    unconfirmed: tuple[Streak, ...] = ()  # red, but not yet often enough to count as a streak
    unstable: tuple[Streak, ...] = ()  # those of `streaks` that an UNSTABLE issue keeps from breaking it

    @property
    def breaks(self) -> list[HandledIncident]:
        """The open incidents that break the branch. A blocked queue or a bad runner does not."""
        return [each for each in self.incidents if each.kind is IncidentKind.BREAK]

    @property
    def blocking_the_queue(self) -> list[HandledIncident]:
        return [each for each in self.incidents if each.kind is IncidentKind.MERGE_QUEUE]

    @property
    def looks_green(self) -> bool:
        """Whether it is broken though nothing failed on `tested`, as when the broken job is a nightly one."""
        return self.health is Health.BROKEN and not self.jobs.failed

    @property
    def unexplained(self) -> list[Streak]:
        """The streaks that break the branch with no open incident to account for them."""
        keys = {key for incident in self.incidents for key in incident.keys}
        return [
            streak for streak in self.streaks if keys.isdisjoint(streak.keys) and streak not in self.unstable
        ]


def status(reader: Reader, branch: str | None = None) -> Status:
    name = reader.branch_name(branch)
    blank = Status(
        repository=reader.repository, freshness=reader.freshness, branch=name, health=Health.UNKNOWN
    )
    incidents = sorted(with_handlings(reader, open_incidents(reader, name)), key=_urgency)
    if name not in reader.branches:
        return blank.model_copy(update={"incidents": tuple(incidents)})
    streaks, unconfirmed = _streaks(reader, reader.branches[name])
    commits = reader.store.history(name).query(descending=True, limit=MOST_UNTESTED_COMMITS)
    skipped, results = _newest_results(reader, commits)
    unstable = _unstable(reader, streaks)
    if any(each.kind is IncidentKind.BREAK for each in incidents) or len(streaks) > len(unstable):
        health = Health.BROKEN
    elif reader.freshness.stale or not results:
        health = Health.UNKNOWN
    # A result is stored some seconds before anything is derived from it.
    elif (
        unconfirmed
        or unstable
        or any(result.outcome is Outcome.FAILED and not result.excused for result in results)
    ):
        health = Health.FAILING
    else:
        health = Health.GREEN
    keys = {key for incident in incidents for key in incident.keys}
    return blank.model_copy(
        update={
            "health": health,
            "head": commits[0] if commits else None,
            "tested": commits[skipped] if results else None,
            "tested_at": max((result.finished_at for result in results), default=None),
            "untested_commits": skipped,
            "jobs": tally(results),
            "incidents": tuple(incidents),
            "streaks": tuple(streaks),
            "unstable": tuple(unstable),
            "unconfirmed": tuple(streak for streak in unconfirmed if keys.isdisjoint(streak.keys)),
        }
    )


def statuses(reader: Reader, branch: str | None = None) -> list[Status]:
    """Return the status of one branch, or else of each that is watched, the default one first."""
    return [status(reader, name) for name in reader.branch_names(branch)]


def statuses_of(readers: Sequence[Reader], branch: str | None = None) -> list[Status]:
    """Return the statuses of several repositories. With a branch, those that lack it are left out."""
    if len(readers) > MOST_ASKED_AT_ONCE:
        only_reader(readers, f"More than {MOST_ASKED_AT_ONCE} repositories are served; name one")
    if branch and len(readers) > 1:
        readers = [
            reader for reader in readers if branch.lower() in map(str.lower, reader.branches)
        ] or readers[:1]
    return [each for reader in readers for each in statuses(reader, branch)]


def _urgency(incident: HandledIncident) -> tuple[bool, int, int]:
    return incident.kind is not IncidentKind.MERGE_QUEUE, -len(incident.facts.jobs), incident.first_bad.seq


def _streaks(reader: Reader, branch: Branch) -> tuple[list[Streak], list[Streak]]:
    thresholds = reader.config.thresholds
    troubles = reader.store.troubles(branch.name).query(limit=MOST_TROUBLES)
    every = shown_streaks(troubles, branch, thresholds.model_copy(update={"streak": 1}))
    shown = list(shown_streaks(troubles, branch, thresholds))
    return shown, [streak for streak in every if streak.failures < thresholds.streak]


def _unstable(reader: Reader, streaks: list[Streak]) -> list[Streak]:
    issues = [each for each in quarantines_in_force(reader) if each.job] if streaks else []
    return [
        streak
        for streak in streaks
        if any(
            applies_to(issue.platforms, platform_of((), streak.family), streak.family)
            and matches_any(name, [str(issue.job), f"* / {issue.job}"])
            for issue in issues
            for name in (streak.family, *streak.jobs)
        )
    ]


def _newest_results(reader: Reader, commits: list[PlacedCommit]) -> tuple[int, list[BriefResult]]:
    for skipped, commit in enumerate(commits):
        results = standing(results_of(reader, commit.sha, commit.branch))
        if any(result.ran for result in results):
            return skipped, results
    return len(commits), []
