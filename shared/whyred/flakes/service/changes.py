"""Fetches and remembers what ranges of commits changed. Nothing waits for it: it only informs."""

from collections.abc import Iterable
from datetime import timedelta

from whyred.errors import TryLater
from whyred.flakes.changes import Change, change_of
from whyred.ports.forge import Forge
from whyred.ports.refusals import Refused
from whyred.store import registry
from whyred.store.partitions import Store
from whyred.telemetry import logger

_MOST_FETCHED = 8  # by one reader, and so in one invocation
_MOST_COMMITS = 10
_REMEMBERED = timedelta(days=1)  # what lies between two commits never changes


class ChangeReader:
    def __init__(self, store: Store, forge: Forge | None) -> None:
        """Without a `forge`, it knows only what was fetched before."""
        self._stored, self._forge = store.open(registry.CHANGES, Change), forge
        self._read: dict[str, Change | None] = {}
        self._fetches_left = _MOST_FETCHED

    def read(self, ranges: Iterable[str], *, fetch: bool = True) -> dict[str, Change]:
        """Return those that can be had now. Ranges are as `commit_range` writes them."""
        wanted = list(dict.fromkeys(ranges))
        unread = [each for each in wanted if each not in self._read]
        self._read |= dict.fromkeys(unread) | self._stored.recall(unread, within=_REMEMBERED)
        for each in wanted if fetch else ():
            self._read[each] = self._read[each] or self._fetch(each)
        return {each: change for each in wanted if (change := self._read[each])}

    def _fetch(self, commit_range: str) -> Change | None:
        if self._forge is None or not self._fetches_left:
            return None
        self._fetches_left -= 1
        base, _, head = commit_range.partition("...")
        try:
            compared = self._forge.compare(base, head, _MOST_COMMITS)
            paths = [path for file in compared.files for path in (file.path, file.previous_path) if path]
            change = change_of(paths, compared.commits, compared.total)
        except Refused:
            change = Change()
        except TryLater as error:
            logger.warning("cannot compare commits", commits=commit_range, reason=str(error))
            self._fetches_left = 0
            return None
        self._stored.put(commit_range, change)
        return change
