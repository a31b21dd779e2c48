"""How a branch has been doing, day by day in UTC."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from statistics import median

from whyred.category import Category
from whyred.errors import BadInput
from whyred.model.base import Model
from whyred.model.incident import Ending, IncidentKind, IncidentRef, PastEpisode
from whyred.model.run import RunSummary
from whyred.oncall.questions.incidents import episodes_of, index_rows
from whyred.oncall.questions.reader import Answer, Reader
from whyred.oncall.questions.workflows import CommitVerdict, commit_verdicts, failed_runs, finished_runs
from whyred.verdicts.merge_queue import QueueEntry
from whyred.verdicts.service.merge_queue import queue_entries

MOST_DAYS = 90
# An incident that ends in a period is missed if it opened longer than this before it.
LONGEST_INCIDENT = timedelta(days=30)


class Figures(Model):
    commits: int  # that were found green or red
    green_commits: int
    green_rate: float | None  # None: no commit was
    fixed: int  # episodes: an incident that relapsed and was fixed again counts twice
    median_seconds_to_green: int | None  # from an episode's first failure to its fix
    longest_seconds_to_green: int | None


class QueueFigures(Model):
    """Counts the entries that left the merge queue."""

    merged: int = 0
    ejected: int = 0
    median_seconds_to_merge: int | None = None  # from joining the queue to the end of its last run


class Day(Figures):
    queue: QueueFigures = QueueFigures()
    day: date
    incidents: dict[Category, int]  # that began
    causes: dict[Category, int]  # distinct causes of each failed run

    @property
    def has_data(self) -> bool:
        return bool(self.commits or self.fixed or self.causes or self.queue.merged or self.queue.ejected)


class Trends(Answer):
    branch: str
    days: tuple[Day, ...]  # oldest first, with those on which nothing happened
    overall: Figures
    queue: QueueFigures = QueueFigures()
    complete: bool  # False: there were too many runs to read, so the oldest days are undercounted


def figures(verdicts: Iterable[CommitVerdict], ended: Iterable[IncidentRef | PastEpisode]) -> Figures:
    """Compute the green rate and the time to green. Each of `ended` is one episode."""
    greens = [verdict.green for verdict in verdicts]
    waits = [
        max(0, round((row.ended_at - row.began_at).total_seconds()))
        for row in ended
        if row.ending is Ending.FIXED and row.ended_at
    ]
    return Figures(
        commits=len(greens),
        green_commits=sum(greens),
        green_rate=sum(greens) / len(greens) if greens else None,
        fixed=len(waits),
        median_seconds_to_green=int(median(waits)) if waits else None,
        longest_seconds_to_green=max(waits, default=None),
    )


def queue_figures(entries: Sequence[QueueEntry]) -> QueueFigures:
    merged = [each for each in entries if each.outcome == "merged"]
    waits = [(each.ended_at - each.queued_at).total_seconds() for each in merged if each.ended_at]
    return QueueFigures(
        merged=len(merged),
        ejected=sum(each.outcome == "ejected" for each in entries),
        median_seconds_to_merge=round(median(waits)) if waits else None,
    )


def episodes_ended(rows: Iterable[IncidentRef], since: datetime) -> list[IncidentRef | PastEpisode]:
    """Only breaks count: while a runner is bad or the queue is blocked, the branch is not red."""
    breaks = (row for row in rows if row.kind is IncidentKind.BREAK)
    return [each for row in breaks for each in episodes_of(row) if each.ended_at and each.ended_at >= since]


def trends(reader: Reader, branch: str | None = None, *, days: int = 30) -> Trends:
    if not 1 <= days <= MOST_DAYS:
        raise BadInput(f"Trends cover 1 to {MOST_DAYS} days, not {days}")
    name = reader.branch_name(branch)
    dates = [_day(reader.now) - timedelta(days=ago) for ago in reversed(range(days))]
    since = datetime.combine(dates[0], time(), UTC)
    runs = finished_runs(reader, name, since)
    verdicts = commit_verdicts(runs.finished, since)
    failed, all_failed = failed_runs(reader, since)
    rows = [row for row in index_rows(reader, since - LONGEST_INCIDENT) if row.branch == name]
    ended = episodes_ended(rows, since)
    causes = _causes_by_day(
        summary for summary in failed if summary.run.watched and summary.run.branch == name
    )
    entries = queue_entries(reader.store, name, since)
    return Trends(
        repository=reader.repository,
        freshness=reader.freshness,
        branch=name,
        days=tuple(
            Day(
                **dict(
                    figures(
                        (verdict for verdict in verdicts if _day(verdict.at) == day),
                        (row for row in ended if row.ended_at and _day(row.ended_at) == day),
                    )
                ),
                day=day,
                queue=queue_figures(
                    [each for each in entries if _day(each.ended_at or each.queued_at) == day]
                ),
                incidents=Counter(
                    row.cause.category for row in rows if _day(episodes_of(row)[0].began_at) == day
                ),
                causes=causes.get(day, {}),
            )
            for day in dates
        ),
        overall=figures(verdicts, ended),
        queue=queue_figures(entries),
        complete=runs.complete and all_failed,
    )


def _day(moment: datetime) -> date:
    return moment.astimezone(UTC).date()


def _causes_by_day(summaries: Iterable[RunSummary]) -> dict[date, Counter[Category]]:
    # A cause counts once in a run, however often the run was tried.
    distinct = {
        (summary.run.id, found.cause.signature or found.jobs[0].job): (summary.run.created_at, found.cause)
        for summary in summaries
        for found in summary.causes
    }
    days: dict[date, Counter[Category]] = {}
    for at, cause in distinct.values():
        days.setdefault(_day(at), Counter())[cause.category] += 1
    return days
