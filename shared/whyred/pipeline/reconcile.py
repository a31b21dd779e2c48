"""The `reconcile` stage: every repository's timed work, then their turns at GitHub while the budget lasts."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

from whyred.errors import TryLater
from whyred.messages.base import RECONCILED
from whyred.pipeline.workspace import Workspace, with_key
from whyred.ports.refusals import RateLimited
from whyred.ports.services import Services
from whyred.reconcile.budget import Budget, BudgetSpent
from whyred.reconcile.cursor import Cursor, load_cursor, save_cursor
from whyred.reconcile.deliveries import DeliveryCursor, recover_deliveries
from whyred.reconcile.directory import repositories_to_reconcile
from whyred.reconcile.issues import find_issues
from whyred.reconcile.pushes import find_pushes
from whyred.reconcile.runs import catch_up, find_new_runs, follow_unfinished_runs, sweep_for_reruns
from whyred.reconcile.timers import start_timed_work
from whyred.reconcile.turn import Turn
from whyred.store import registry
from whyred.store.partitions import open_partition

_OUTAGES_TO_STOP = 2
_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass
class TickReport:
    missed: int = 0
    backfilled: int = 0
    cut_short: int = 0  # repositories that the budget left with work to do
    troubles: list[tuple[str, Exception]] = field(default_factory=list)

    def note(self, subject: str, error: Exception) -> None:
        self.troubles.append((subject, error))

    @contextmanager
    def containing(self, subject: str) -> Iterator[None]:
        """One repository's trouble must not stop the others."""
        try:
            yield
        except Exception as error:
            self.note(subject, error)


def reconcile(services: Services, has_time: Callable[[], bool] = lambda: True) -> TickReport:
    report, now = TickReport(), services.clock()
    with report.containing("the App's deliveries"):
        if services.config.repositories and services.account.is_app:
            cursors = open_partition(services.table, services.clock, registry.DIRECTORY, DeliveryCursor)
            report.missed += recover_deliveries(services.account, cursors, services.queue, now, has_time)
    waiting: list[tuple[Workspace, Cursor]] = []
    for repository in repositories_to_reconcile(services, partial(with_key, services=services), report.note):
        with report.containing(repository.name):
            workspace = Workspace(services, repository, f"{RECONCILED}{now:%Y%m%dT%H%M%S}")
            waiting.append((workspace, load_cursor(workspace.store)))
    # Whoever waited longest goes first, and of equals, whoever used the budget up goes last.
    waiting.sort(key=lambda entry: (entry[1].turn_at or _NEVER, entry[1].cut_short))
    budgets: dict[str, Budget] = {}
    for workspace, cursor in waiting:
        name = workspace.repository.name
        with report.containing(name):
            start_timed_work(workspace.store, workspace.config, workspace.outbox, cursor)
        with report.containing(name):
            # An App has one installation, and so one rate limit, for each owner.
            account = name.partition("/")[0].lower() if services.account.is_app else ""
            share = services.config.limits.reconcile_share
            budget = budgets.setdefault(account, Budget(services.account, services.clock, share, has_time))
            ports = workspace.config, workspace.store, workspace.ci, workspace.forge, workspace.outbox
            _take_turn(Turn(*ports, cursor, budget, now), report)
        with report.containing(name):
            save_cursor(workspace.store, cursor)
    return report


def _searches(cursor: Cursor) -> list[Callable[[Turn], None]]:
    """Most urgent first: the budget may not reach the last."""
    costly = [follow_unfinished_runs, catch_up]
    # Either can use up every tick of a busy repository, so then they take turns to go first.
    cursor.catching_up_first = cursor.cut_short and not cursor.catching_up_first
    if cursor.catching_up_first:
        costly.reverse()
    return [find_pushes, find_new_runs, find_issues, *costly, sweep_for_reruns]


def _take_turn(turn: Turn, report: TickReport) -> None:
    if turn.budget.is_spent():
        report.cut_short += 1
        return
    searches = _searches(turn.cursor)
    turn.cursor.turn_at, turn.cursor.cut_short = turn.now, False
    outages = 0
    with turn.budget.counting():
        for search in searches:
            try:
                search(turn)
            except BudgetSpent:
                turn.cursor.cut_short = True
                report.cut_short += 1
                break
            except Exception as error:
                report.note(turn.outbox.repository.name, error)
                # One route may be down alone, and must not keep the other searches from running.
                outages += isinstance(error, TryLater)
                if outages == _OUTAGES_TO_STOP or isinstance(error, RateLimited):
                    break
    report.missed += turn.missed
    report.backfilled += turn.backfilled
