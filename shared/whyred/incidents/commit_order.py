"""Gives commits their places on a branch.

Places come from parents, never from commit dates. The order of pushes is used only when GitHub keeps failing.
"""

from collections.abc import Container, Iterable, Mapping, Sequence
from datetime import datetime
from itertools import pairwise

from whyred.model.repository import Branch, Commit, PlacedCommit, WaitingCommit

_MOST_DROPPED_RANGES = 200


def rewound(branch: Branch, head: str, seq: int) -> Branch:
    """Return the branch without the commits after `seq`."""
    if seq >= branch.head_seq:
        return branch
    ranges = (*branch.dropped, (seq + 1, branch.head_seq))
    return branch.model_copy(update={"head": head, "head_seq": seq, "dropped": _joined(ranges)})


def extended(
    branch: Branch,
    commits: Sequence[Commit],
    earlier_seqs: Mapping[str, int],
    after_gaps: Container[str] = (),
) -> tuple[Branch, list[PlacedCommit]]:
    """Append commits. One that comes back after a force push takes its old place, where its results are."""
    head_seq, last_seq, dropped = branch.head_seq, branch.last_seq, branch.dropped
    placed = []
    for commit in commits:
        seq = earlier_seqs.get(commit.sha, 0)
        if seq > head_seq:
            dropped = _without(dropped, seq)
        else:
            seq = last_seq + 1
        head_seq, last_seq = seq, max(last_seq, seq)
        placed.append(
            PlacedCommit(**dict(commit), branch=branch.name, seq=seq, may_follow_gap=commit.sha in after_gaps)
        )
    head = commits[-1].sha if commits else branch.head
    fields = {"head": head, "head_seq": head_seq, "last_seq": last_seq, "dropped": dropped}
    return branch.model_copy(update=fields), placed


def first_parents(head: str, parents: Mapping[str, str | None]) -> list[str]:
    """Return the head and its first parents, oldest first, as far back as `parents` reaches."""
    line: list[str] = []
    sha: str | None = head
    while sha is not None and sha in parents and len(line) < len(parents):
        line.append(sha)
        sha = parents[sha]
    return line[::-1]


def guessed_order(
    waiting: Iterable[WaitingCommit], known: Container[str], head_pushed_at: datetime | None
) -> list[Commit]:
    """Return the commits to append when GitHub cannot say, in the order in which they were pushed.

    `known` has the commits that were placed or dropped before. A commit that only a run has named is left
    out if that run is older than the head's, since it may be a re-run from any time in the past.
    """
    left = {each.sha: each for each in sorted(waiting, key=lambda each: (each.at, each.sha))}
    line: dict[str, Commit] = {}
    while left:
        pushes = [left.pop(next(iter(left)))]
        while (before := pushes[-1].before) is not None and before in left:  # webhooks overtake each other
            pushes.append(left.pop(before))
        for push in reversed(pushes):
            if not push.commits and head_pushed_at and push.at < head_pushed_at:
                continue
            if push.before and not push.forced:  # its own push may have been lost
                line.setdefault(push.before, Commit(sha=push.before))
            line |= {commit.sha: commit for commit in push.commits}
            line.setdefault(push.sha, Commit(sha=push.sha))
    return [commit for commit in line.values() if commit.sha not in known]


def after_gaps(head: str, line: Sequence[Commit], waiting: Iterable[WaitingCommit]) -> set[str]:
    """Return the commits of a guessed line that no push shows to follow the one before them."""
    pushed = ([each.before, *(commit.sha for commit in each.commits)] for each in waiting if not each.forced)
    links = {link for shas in pushed for link in pairwise(shas)}
    return {
        sha for parent, sha in pairwise([head, *(each.sha for each in line)]) if (parent, sha) not in links
    }


def _joined(ranges: Sequence[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    joined: list[tuple[int, int]] = []
    for first, last in sorted(ranges):
        if joined and first <= joined[-1][1] + 1:
            joined[-1] = (joined[-1][0], max(last, joined[-1][1]))
        else:
            joined.append((first, last))
    return tuple(joined[-_MOST_DROPPED_RANGES:])


def _without(ranges: Sequence[tuple[int, int]], seq: int) -> tuple[tuple[int, int], ...]:
    pieces = (
        piece
        for first, last in ranges
        for piece in ((first, min(last, seq - 1)), (max(first, seq + 1), last))
    )
    return tuple((first, last) for first, last in pieces if first <= last)
