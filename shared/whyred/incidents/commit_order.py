"""Gives commits their places on a branch. Places come from parents, never from dates or arrival."""

from collections.abc import Mapping, Sequence

from whyred.model.repository import Branch, Commit, PlacedCommit

_MOST_DROPPED_RANGES = 200


def rewound(branch: Branch, head: str, seq: int) -> Branch:
    """Without the commits after `seq`."""
    if seq >= branch.head_seq:
        return branch
    ranges = (*branch.dropped, (seq + 1, branch.head_seq))
    return branch.model_copy(update={"head": head, "head_seq": seq, "dropped": _joined(ranges)})


def extended(
    branch: Branch, commits: Sequence[Commit], earlier_seqs: Mapping[str, int]
) -> tuple[Branch, list[PlacedCommit]]:
    """A commit that comes back after a force push takes its old place, where its results are."""
    head_seq, last_seq, dropped = branch.head_seq, branch.last_seq, branch.dropped
    placed = []
    for commit in commits:
        seq = earlier_seqs.get(commit.sha, 0)
        if seq > head_seq:
            dropped = _without(dropped, seq)
        else:
            seq = last_seq + 1
        head_seq, last_seq = seq, max(last_seq, seq)
        placed.append(PlacedCommit(**dict(commit), branch=branch.name, seq=seq))
    head = commits[-1].sha if commits else branch.head
    fields = {"head": head, "head_seq": head_seq, "last_seq": last_seq, "dropped": dropped}
    return branch.model_copy(update=fields), placed


def first_parents(head: str, parents: Mapping[str, str | None]) -> list[str]:
    """Oldest first, as far back as `parents` reaches."""
    line: list[str] = []
    sha: str | None = head
    while sha is not None and sha in parents and len(line) < len(parents):
        line.append(sha)
        sha = parents[sha]
    return line[::-1]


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
