"""Keeps a branch's commits in order.

A push that extends the head needs no call. For anything else GitHub is asked to compare, or else to list the
commits. While it does neither, the commit waits and the rest of the branch goes on. A 404 is such a
failure too, until other calls show that the branch is gone.
"""

from collections.abc import Callable, Container, Sequence
from datetime import datetime, timedelta

from whyred.errors import TryLater
from whyred.incidents.commit_order import after_gaps, extended, first_parents, guessed_order, rewound
from whyred.incidents.service.marks import Marks
from whyred.messages.deliveries import BranchPushed
from whyred.model.repository import Branch, Commit, PlacedCommit, WaitingCommit
from whyred.ports.forge import Forge
from whyred.ports.refusals import NotFound, RateLimited, Refused
from whyred.store import registry
from whyred.store.partitions import Store, padded
from whyred.telemetry import logger

FIRST_COMMITS = 300  # learned when a branch is first seen; results of older commits have no place
_MOST_NEW_COMMITS = 1000
_LONGEST_WAIT = timedelta(minutes=5)  # for GitHub, before the order of the pushes is used


class CommitHistory:
    """The branch's own item is written last: until then, a retry does the same work again."""

    def __init__(self, name: str, store: Store, forge: Forge, marks: Marks) -> None:
        self._name, self._store, self._forge, self._marks = name, store, forge, marks
        self._waiting = store.open(registry.WAITING_COMMITS, WaitingCommit, name)
        self._is_rate_limited = self._was_not_found = False

    def follow(self, push: BranchPushed) -> None:
        branch, now = self._branch(), self._store.now()
        if branch and push.before and not push.forced:
            known = self._commit(push.after)
            is_new = known is None or (known.seq or 0) > branch.head_seq
            if is_new and push.before == branch.head and push.commits and push.commits[-1].sha == push.after:
                self._append(branch, push.commits)
                return
            # A commit that is known but has no place was dropped: this push may be an old one, repeated.
            if known and known.seq is not None and not is_new:
                return
        elif branch and branch.head == push.after:
            return
        pushed = WaitingCommit(
            sha=push.after,
            at=now,
            waiting_since=now,
            before=push.before,
            commits=push.commits,
            forced=push.forced,
        )
        self._find_or_wait(pushed)

    def place_of(self, sha: str, run_created_at: datetime) -> int | None:
        """Return None if the commit is not in the branch's history, or not yet."""
        if (commit := self._commit(sha)) is None:
            self._find_or_wait(WaitingCommit(sha=sha, at=run_created_at, waiting_since=self._store.now()))
            commit = self._commit(sha)
        return commit.seq if commit else None

    def place_waiting(self, default_branch: str) -> None:
        """Ask GitHub again about the commits that wait, or go without it once the wait is over."""
        for mark in filter(self._marks.is_due, self._marks.of("history")):
            if self._place_waiting(default_branch):
                self._marks.erase([mark])
            else:
                self._marks.postpone(mark)

    def _place_waiting(self, default_branch: str) -> bool:
        if not (waiting := self._waiting.query()):
            return True
        if not self._ask_github():
            has_waited = self._store.now() - min(each.waiting_since for each in waiting) >= _LONGEST_WAIT
            if self._is_rate_limited or not has_waited:
                return False
            if not (self._was_not_found and self._is_gone(waiting, default_branch)):
                self._guess(waiting)
        self._note_missing([each.sha for each in waiting])
        self._marks.add("held", *(each.sha for each in waiting))
        self._waiting.write_many(deletes=[each.sha for each in waiting])
        return True

    def _find_or_wait(self, commit: WaitingCommit) -> None:
        # While others wait, only `place_waiting` asks: a run's every job would otherwise wait for a timeout.
        if not self._waiting.query(limit=1) and self._ask_github():
            self._note_missing([] if commit.before else [commit.sha])
            return
        if (known := self._waiting.get(commit.sha)) is None:
            self._marks.add("history", self._name)
        if known is None or commit.before:  # a push tells more than a run
            first_seen = (
                {"at": min(known.at, commit.at), "waiting_since": known.waiting_since} if known else {}
            )
            self._waiting.put(commit.sha, commit.model_copy(update=first_seen))

    def _note_missing(self, shas: Sequence[str]) -> None:
        """Remember the commits that are not on the branch, so that GitHub is asked only once for each."""
        missing = set(shas) - self._commits(shas).keys()
        self._write([PlacedCommit(sha=sha, branch=self._name, seq=None) for sha in missing])

    def _ask_github(self) -> bool:
        """Bring the history up to date, and return whether GitHub answered."""
        branch = self._branch()
        if branch and self._catch_up(branch):
            return True
        if self._is_rate_limited:
            return False
        try:
            listed = {each.commit.sha: each for each in self._forge.commits(self._name, FIRST_COMMITS)}
        except (Refused, TryLater) as error:
            return self._failed("list", error)
        if listed:
            line = first_parents(next(iter(listed)), {sha: each.first_parent for sha, each in listed.items()})
            self._start_over(branch, [listed[sha].commit for sha in line])
        return True

    def _catch_up(self, branch: Branch) -> bool:
        try:
            comparison = self._forge.compare(branch.head, self._name, limit=_MOST_NEW_COMMITS)
        except NotFound:  # the two share no commit, or ours is gone
            return False
        except (Refused, TryLater) as error:
            return self._failed("compare", error)
        base = self._commit(comparison.merge_base)
        if base is None or base.seq is None or comparison.total > _MOST_NEW_COMMITS:
            return False
        self._append(self._rewind(branch, base.sha, base.seq), comparison.commits, branch)
        return True

    def _failed(self, call: str, error: Exception) -> bool:
        logger.warning(f"cannot {call} commits", branch=self._name, reason=str(error)[:200])
        self._is_rate_limited = isinstance(error, RateLimited)
        self._was_not_found = isinstance(error, NotFound)
        return False

    def _is_gone(self, waiting: Sequence[WaitingCommit], default_branch: str) -> bool:
        """Whether the branch was deleted or the name is a tag's. Otherwise its 404 is GitHub's fault."""
        forge = self._forge
        if self._name == default_branch or _is_answered(lambda: forge.branch_head(self._name)):
            return False
        if _is_answered(lambda: forge.commits(default_branch, 1)):
            return True
        if _is_answered(lambda: forge.branch_head(default_branch)):
            return True
        return self._branch() is None and not any(each.before for each in waiting)

    def _start_over(self, branch: Branch | None, line: Sequence[Commit]) -> None:
        start, known = (
            branch or self._empty(),
            self._commits([commit.sha for commit in line] if branch else []),
        )
        for index in reversed(range(len(line))):
            if (base := known.get(line[index].sha)) and base.seq and base.seq <= start.head_seq:
                start, line = self._rewind(start, base.sha, base.seq), line[index + 1 :]
                break
        self._append(start, line, branch)

    def _guess(self, waiting: Sequence[WaitingCommit]) -> None:
        branch = self._branch() or self._empty()
        pushed = [commit.sha for each in waiting for commit in each.commits]
        known = self._commits([*pushed, *(sha for each in waiting for sha in (each.sha, each.before) if sha)])
        head_runs = self._store.results(branch.head).query(limit=1) if branch.head else []
        start = branch
        for each in waiting:
            if each.forced and (back_to := known.get(each.sha)) and back_to.seq:
                start = self._rewind(start, back_to.sha, back_to.seq)
        head_pushed_at = next((result.run_created_at for result in head_runs), None)
        line = guessed_order(waiting, known, head_pushed_at)
        self._append(start, line, branch, after_gaps(start.head, line, waiting))

    def _rewind(self, branch: Branch, head: str, seq: int) -> Branch:
        if seq < branch.head_seq:
            self._mark_families(seq)
            dropped = self._store.history(self._name).items(first=padded(seq + 1))
            self._write(
                [each.model_copy(update={"seq": None, "dropped_seq": each.seq}) for each in dropped.values()]
            )
            self._store.history(self._name).write_many(deletes=dropped)
        return rewound(branch, head, seq)

    def _append(
        self,
        branch: Branch,
        commits: Sequence[Commit],
        stored: Branch | None = None,
        gaps: Container[str] = (),
    ) -> None:
        known = self._commits([commit.sha for commit in commits])
        earlier = {sha: seq for sha, commit in known.items() if (seq := commit.seq or commit.dropped_seq)}
        after, placed = extended(branch, commits, earlier, gaps)
        if after.dropped != branch.dropped:
            self._mark_families(None)
        self._marks.add("held", *known)
        self._store.history(self._name).write_many({padded(commit.seq or 0): commit for commit in placed})
        self._write(placed)
        if after != (stored or branch):
            self._store.branches().put(self._name, after)

    def _mark_families(self, after_seq: int | None) -> None:
        keys = [
            family.key
            for family in self._store.families(self._name).query()
            if family.troubled
            or (family.last_trouble and (after_seq is None or family.last_trouble[0] > after_seq))
        ]
        self._marks.add("family", *keys)

    def _empty(self) -> Branch:
        return Branch(name=self._name, head="", head_seq=0, last_seq=0)

    def _branch(self) -> Branch | None:
        return self._store.branches().get(self._name)

    def _commit(self, sha: str) -> PlacedCommit | None:
        return self._store.commits().get(f"{sha}#{self._name}")

    def _commits(self, shas: Sequence[str]) -> dict[str, PlacedCommit]:
        found = self._store.commits().get_many(f"{sha}#{self._name}" for sha in shas)
        return {commit.sha: commit for commit in found.values()}

    def _write(self, commits: Sequence[PlacedCommit]) -> None:
        self._store.commits().write_many({f"{commit.sha}#{self._name}": commit for commit in commits})


def _is_answered(call: Callable[[], object]) -> bool:
    try:
        call()
    except (Refused, TryLater):
        return False
    return True
