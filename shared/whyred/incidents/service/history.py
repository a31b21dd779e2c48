"""Keeps a branch's commits in order. A push that extends the head needs no call; all else asks GitHub."""

from collections.abc import Sequence

from whyred.incidents.commit_order import extended, first_parents, rewound
from whyred.incidents.service.marks import Marks
from whyred.incidents.service.timelines import add_to_timeline
from whyred.messages.deliveries import BranchPushed
from whyred.model.repository import Branch, Commit, PlacedCommit
from whyred.model.result import Result
from whyred.ports.forge import Forge
from whyred.ports.refusals import NotFound
from whyred.store import registry
from whyred.store.collection import Collection
from whyred.store.partitions import Store, padded

FIRST_COMMITS = 300  # learned when a branch is first seen; results of older commits have no place
_MOST_NEW_COMMITS = 1000


class CommitHistory:
    """The branch's own item is written last: until then, a retry does the same work again."""

    def __init__(self, name: str, store: Store, forge: Forge, marks: Marks) -> None:
        self._name, self._store, self._forge, self._marks = name, store, forge, marks

    def follow(self, push: BranchPushed) -> None:
        branch = self._store.branches().get(self._name)
        if branch is None or push.before is None or push.forced:
            if branch is None or branch.head != push.after:
                self._ask_github(branch)
            return
        known = self._commit(push.after)
        # A commit that is known but has no place was dropped: this push may be an old one, repeated.
        is_new = known is None or (known.seq or 0) > branch.head_seq
        if is_new and push.before == branch.head and push.commits and push.commits[-1].sha == push.after:
            self._append(branch, push.commits)
        elif is_new or (known and known.seq is None):
            self._ask_github(branch)

    def place_of(self, sha: str) -> int | None:
        """None if the commit is not in the branch's history."""
        if (commit := self._commit(sha)) is None:
            self._ask_github(self._store.branches().get(self._name))
            if (commit := self._commit(sha)) is None:
                commit = PlacedCommit(sha=sha, branch=self._name, seq=None)
                self._store.commits().put(self._key(sha), commit)
        return commit.seq

    def hold(self, result: Result) -> None:
        """Keeps the result of a commit that has no place, in case a force push brings it back."""
        self._unplaced(result.sha).put(padded(result.job_id), result)

    def _ask_github(self, branch: Branch | None) -> None:
        try:
            if branch is None or not self._catch_up(branch):
                self._start_over(branch)
        except NotFound:  # the branch was deleted, or the name is a tag's
            return

    def _catch_up(self, branch: Branch) -> bool:
        try:
            comparison = self._forge.compare(branch.head, self._name, limit=_MOST_NEW_COMMITS)
        except NotFound:  # the two share no commit, or ours is gone
            return False
        base = self._commit(comparison.merge_base)
        if base is None or base.seq is None or comparison.total > _MOST_NEW_COMMITS:
            return False
        self._append(self._rewind(branch, base.sha, base.seq), comparison.commits, branch)
        return True

    def _start_over(self, branch: Branch | None) -> None:
        listed = {each.commit.sha: each for each in self._forge.commits(self._name, FIRST_COMMITS)}
        if not listed:
            return
        parents = {sha: each.first_parent for sha, each in listed.items()}
        line = first_parents(next(iter(listed)), parents)
        start, new = Branch(name=self._name, head="", head_seq=0, last_seq=0), line
        if branch is not None:
            start = branch
            for index in reversed(range(len(line))):
                if (base := self._commit(line[index])) and base.seq and base.seq <= branch.head_seq:
                    start, new = self._rewind(branch, base.sha, base.seq), line[index + 1 :]
                    break
        self._append(start, [listed[sha].commit for sha in new], branch)

    def _rewind(self, branch: Branch, head: str, seq: int) -> Branch:
        if seq < branch.head_seq:
            self._mark_families(seq)
            for key, commit in self._store.history(self._name).items(first=padded(seq + 1)).items():
                dropped = commit.model_copy(update={"seq": None, "dropped_seq": commit.seq})
                self._store.commits().put(self._key(commit.sha), dropped)
                self._store.history(self._name).delete(key)
        return rewound(branch, head, seq)

    def _append(self, branch: Branch, commits: Sequence[Commit], stored: Branch | None = None) -> None:
        known = {commit.sha: found for commit in commits if (found := self._commit(commit.sha))}
        earlier = {sha: seq for sha, commit in known.items() if (seq := commit.seq or commit.dropped_seq)}
        after, placed = extended(branch, commits, earlier)
        if after.dropped != branch.dropped:
            self._mark_families(None)
        for commit in placed:
            if commit.sha in known:
                for result in self._unplaced(commit.sha).query():
                    add_to_timeline(result, commit.seq or 0, self._name, self._store, self._marks)
            self._store.history(self._name).put(padded(commit.seq or 0), commit)
            self._store.commits().put(self._key(commit.sha), commit)
        if after != (stored or branch):
            self._store.branches().put(self._name, after)

    def _mark_families(self, after_seq: int | None) -> None:
        for family in self._store.families(self._name).query():
            touched = family.last_trouble and (after_seq is None or family.last_trouble[0] > after_seq)
            if family.troubled or touched:
                self._marks.add("family", family.key)

    def _commit(self, sha: str) -> PlacedCommit | None:
        return self._store.commits().get(self._key(sha))

    def _key(self, sha: str) -> str:
        return f"{sha}#{self._name}"

    def _unplaced(self, sha: str) -> Collection[Result]:
        return self._store.open(registry.UNPLACED, Result, self._name, sha)
