"""What do I hand over?"""

from datetime import datetime

from whyred.model.incident import IncidentRef
from whyred.oncall.questions.flakes import RankedFlake, ranked_flakes
from whyred.oncall.questions.incidents import HandledIncident, episodes_of, incidents_of_rows, index_rows
from whyred.oncall.questions.reader import Answer, Reader
from whyred.oncall.questions.status import Status, statuses
from whyred.oncall.questions.trends import LONGEST_INCIDENT, Figures, episodes_ended, figures
from whyred.oncall.questions.workflows import (
    RecurringWarning,
    SilentWorkflow,
    commit_verdicts,
    failed_runs,
    finished_runs,
    recurring_warnings,
    silent_workflows,
)

TOP = 5
MOST_ENDED = 8


class Summary(Answer):
    since: datetime
    branches: tuple[Status, ...]  # as they are now, with their open incidents
    began: int  # incidents
    ended: tuple[IncidentRef, ...]  # most recently first
    last_ended: tuple[HandledIncident, ...]  # the first few of those, in full
    figures: Figures
    flakes: tuple[RankedFlake, ...]  # the costliest of those seen in the period
    warnings: tuple[RecurringWarning, ...]
    silent: tuple[SilentWorkflow, ...]
    complete: bool  # False: there were too many runs to read, so the figures cover only the newest


def summary(reader: Reader, since: datetime, branch: str | None = None) -> Summary:
    branches = statuses(reader, branch)
    names = {each.branch for each in branches}
    read = [finished_runs(reader, name, since) for name in sorted(names)]
    runs = [run for each in read for run in each.finished]
    failed, all_failed = failed_runs(reader, since)
    rows = [row for row in index_rows(reader, since - LONGEST_INCIDENT) if row.branch in names]
    ended = [row for row in rows if row.ending and row.ended_at and row.ended_at >= since]
    ended.sort(key=lambda row: row.ended_at or since, reverse=True)
    warnings = recurring_warnings(runs, (each for each in failed if each.run.branch in names), since)
    return Summary(
        repository=reader.repository,
        freshness=reader.freshness,
        since=since,
        branches=tuple(branches),
        began=sum(episodes_of(row)[0].began_at >= since for row in rows),
        ended=tuple(ended),
        last_ended=tuple(incidents_of_rows(reader, ended[:MOST_ENDED])),
        figures=figures(
            (verdict for each in read for verdict in commit_verdicts(each.finished, since)),
            episodes_ended(rows, since),
        ),
        flakes=ranked_flakes(reader, limit=TOP, since=since).flakes,
        warnings=tuple(warnings[:TOP]),
        silent=tuple(silent_workflows(runs, reader.now)),
        complete=all_failed and all(each.complete for each in read),
    )
