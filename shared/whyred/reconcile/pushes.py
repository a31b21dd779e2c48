"""Finds watched branches that moved unseen."""

from whyred.globs import is_glob
from whyred.messages.deliveries import BranchPushed
from whyred.ports.refusals import NotFound
from whyred.reconcile.cursor import Lag
from whyred.reconcile.turn import Turn


def find_pushes(turn: Turn) -> None:
    default_branch = turn.outbox.repository.default_branch
    stored = {name: branch.head for name, branch in turn.store.branches().items().items()}
    # A branch that only a glob names is known from its first run.
    named = [name for name in turn.settings.branches if not is_glob(name)]
    watched = [name for name in dict.fromkeys([default_branch, *named, *stored]) if turn.watches(name)]
    for name in _this_ticks(watched, turn):
        turn.budget.check()
        try:
            _compare(turn, name, stored.get(name), turn.forge.branch_head(name))
        except NotFound:
            turn.cursor.lags.pop(name, None)


def _this_ticks(branches: list[str], turn: Turn, most: int = 10) -> list[str]:
    """A glob can match hundreds of old release branches. They take turns; a push also shows in its runs."""
    if len(branches) <= most:
        return branches
    first, *others = branches
    start = int(turn.now.timestamp()) // 300 * most % len(others)
    lagging = [name for name in others if (lag := turn.cursor.lags.get(name)) and lag.sent is None]
    return list(dict.fromkeys([first, *lagging, *(others * 2)[start : start + most]]))


def _compare(turn: Turn, branch: str, stored: str | None, head: str) -> None:
    lags = turn.cursor.lags
    lag = lags.get(branch)
    if stored == head:
        lags.pop(branch, None)
    elif stored is not None and (lag is None or lag.stored != stored):
        lags[branch] = Lag(stored=stored)  # the webhook has until the next tick
    elif lag is None or lag.sent != head:
        push = BranchPushed(**turn.outbox.envelope, branch=branch, after=head)
        turn.deliver(push, history=stored is None)
        lags[branch] = Lag(stored=stored, sent=head)
