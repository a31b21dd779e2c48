"""Chooses which runs to verify.

GitHub lists runs by when they were created, and by nothing else. So new runs are listed each tick,
unfinished ones are followed by id, and older ones are swept for re-runs. Every listing goes newest
first: a fix is then known before the failure that it ended, and nothing that is over gets announced.
"""

from datetime import timedelta
from typing import NamedTuple

from whyred.messages.deliveries import RunPayload
from whyred.ports.refusals import Gone, NotFound
from whyred.reconcile.attempts import (
    RERUN_WINDOW,
    is_history,
    shorten_hold,
    stop_following,
    verified_runs,
    verify_run,
)
from whyred.reconcile.cursor import EVERY_OTHER_TICK, Stretch, Sweep
from whyred.reconcile.turn import Turn
from whyred.store.partitions import padded

# Runs can enter the listing late, and most end within this, which saves asking for each by id.
OVERLAP = timedelta(minutes=30)
_DAY = timedelta(days=1)
PAGE_SIZE = 100  # runs that one call lists


class Ages(NamedTuple):
    youngest: timedelta
    oldest: timedelta
    pages_per_tick: int


SWEEPS = {"today": Ages(OVERLAP, _DAY, 3), "month": Ages(_DAY, RERUN_WINDOW, 1)}


def find_new_runs(turn: Turn) -> None:
    cursor = turn.cursor
    recent = Stretch(oldest=turn.now - OVERLAP, newest=turn.now)
    if cursor.listed_to is None:
        days = turn.config.limits.backfill_days
        _fall_behind(turn, Stretch(oldest=cursor.began_at - days * _DAY, newest=recent.oldest))
    elif turn.now - cursor.listed_to > OVERLAP / 2:
        _fall_behind(turn, Stretch(oldest=cursor.listed_to - OVERLAP, newest=recent.oldest))
    cursor.listed_to = turn.now
    try:
        _walk(turn, recent)
    except BaseException:
        _fall_behind(turn, recent)
        raise


def follow_unfinished_runs(turn: Turn) -> None:
    unfinished = turn.cursor.unfinished
    for run_id in sorted(unfinished, key=lambda run_id: unfinished[run_id].look_at):
        if unfinished[run_id].look_at > turn.now:
            return
        turn.budget.check()
        try:
            run = turn.ci.run(run_id)
        except (NotFound, Gone):
            stop_following(turn, run_id)
            continue
        verified = verified_runs(turn).get(padded(run_id))
        verify_run(turn, run, verified.attempts if verified else 0)


def catch_up(turn: Turn) -> None:
    if turn.cursor.behind:
        _walk(turn, turn.cursor.behind)
        turn.cursor.behind = None
        shorten_hold(turn)


def sweep_for_reruns(turn: Turn) -> None:
    for name, ages in SWEEPS.items():
        sweep = turn.cursor.sweeps.get(name)
        if sweep is None or (sweep.left is None and turn.now - sweep.began_at >= EVERY_OTHER_TICK):
            stretch = Stretch(oldest=turn.now - ages.oldest, newest=turn.now - ages.youngest)
            sweep = turn.cursor.sweeps[name] = Sweep(began_at=turn.now, left=stretch)
        if sweep.left and any(_read_page(turn, sweep.left) for _ in range(ages.pages_per_tick)):
            sweep.left = None
    sweeps = turn.cursor.sweeps.values()
    if any(sweep.left or turn.now - sweep.began_at >= EVERY_OTHER_TICK for sweep in sweeps):
        # Too many runs to sweep in time. A re-run seen while it goes on is followed to its end.
        older = Stretch(oldest=turn.now - RERUN_WINDOW, newest=turn.now - OVERLAP)
        _read_page(turn, older, status="in_progress")


def _fall_behind(turn: Turn, stretch: Stretch) -> None:
    if stretch.oldest <= stretch.newest:
        before = turn.cursor.behind or stretch
        oldest, newest = min(before.oldest, stretch.oldest), max(before.newest, stretch.newest)
        turn.cursor.behind = Stretch(oldest=oldest, newest=newest)


def _walk(turn: Turn, stretch: Stretch) -> None:
    while not _read_page(turn, stretch):
        pass


def _read_page(turn: Turn, stretch: Stretch, status: str | None = None) -> bool:
    """Verifies the newest runs of the stretch and shortens it by them. True if they were its last."""
    turn.budget.check()
    page: list[RunPayload] = []
    is_last = True
    listed = turn.ci.runs(created_from=stretch.oldest, created_to=stretch.newest, status=status)
    for run in listed:
        page.append(run)
        # The next listing begins with the second that this one ends on, so that must be an earlier one.
        if len(page) >= PAGE_SIZE and run.created_at != page[0].created_at:
            is_last = False
            break
    ids = [run.id for run in page if _is_wanted(turn, run)]
    known = verified_runs(turn).items(first=padded(min(ids)), last=padded(max(ids))) if ids else {}
    for run in page:
        stretch.newest = min(stretch.newest, run.created_at)
        verified = known[key].attempts if (key := padded(run.id)) in known else 0
        if run.id in ids and verified < run.run_attempt:
            verify_run(turn, run, verified)
    return is_last


def _is_wanted(turn: Turn, run: RunPayload) -> bool:
    """Of history, only the watched branches': nobody wants comments on last week's pull requests."""
    if not is_history(turn, run):
        return True
    return (
        turn.cursor.began_at - run.created_at <= turn.config.limits.backfill_days * _DAY
        and not run.tests_a_pull
        and run.queued_pull is None
        and turn.watches(run.head_branch or "")
    )
