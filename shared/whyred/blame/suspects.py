"""Ranks the commits that could have caused a failure by evidence that can be shown."""

import re
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from whyred.blame.clues import Clues
from whyred.blame.diffs import Diff, Lines, changed_lines
from whyred.blame.evidence import FAIR, STRONG, DiffEvidence, evidence_against
from whyred.category import Category
from whyred.model.blame import Suspect
from whyred.model.repository import Commit

_FURTHER_EVIDENCE = 0.2  # the share of its weight that each piece after the best adds
_CLEAR_LEAD = 15
_REASONS = 3
_PULL_IN_TITLE = re.compile(r"\(#(\d{1,9})\)$|^Merge pull request #(\d{1,9})\b")


class SuspectRanking(NamedTuple):
    suspects: tuple[Suspect, ...]  # likeliest first
    files: tuple[str, ...]  # that hold the strong evidence against the first


class _Case(NamedTuple):
    commit: Commit
    diff: Diff
    evidence: list[DiffEvidence]

    @property
    def score(self) -> float:
        weights = [piece.weight for piece in self.evidence] or [0]
        return weights[0] + _FURTHER_EVIDENCE * sum(weights[1:_REASONS])


def rank_suspects(
    commits: Sequence[Commit],
    diffs: Mapping[str, Diff],
    clues: Clues,
    *,
    bounded: bool,
    recent: Container[str] = (),
) -> SuspectRanking:
    """`commits` are newest first. Not `bounded`: no pass is known before them, so the cause may be older.

    A hint is then enough only against the `recent` ones, which came after the workflow's last run.
    """
    cases, undone = [], _undone(commits, diffs)
    for commit in commits:
        diff = diffs.get(commit.sha) or Diff()
        cases.append(_Case(commit, diff, [] if commit.sha in undone else evidence_against(diff, clues)))
    if clues.category == Category.INFRA:
        cases = [case for case in cases if case.score >= FAIR]
    elif not bounded:
        cases = [
            case for case in cases if case.score >= FAIR or (case.evidence and case.commit.sha in recent)
        ]
    # A merge repeats the diff of the commits that it brings in.
    cases.sort(key=lambda case: (-case.score, case.commit.sha in undone, case.diff.is_merge))
    bar = STRONG if bounded else STRONG + _CLEAR_LEAD
    suspects = tuple(_suspect(case, strong=case.score >= bar and _stands_out(case, cases)) for case in cases)
    accused = cases[0].evidence if suspects and suspects[0].strong else []
    return SuspectRanking(
        suspects, tuple(dict.fromkeys(piece.path for piece in accused if piece.weight >= FAIR))
    )


def _undone(commits: Sequence[Commit], diffs: Mapping[str, Diff]) -> set[str]:
    """Commits that were reverted within the range, and their reverts: together they change nothing."""
    undone: set[str] = set()
    standing: dict[Lines, list[str]] = {}
    for commit in reversed(commits):
        if lines := changed_lines(diffs.get(commit.sha) or Diff()):
            opposite = frozenset((path, added, removed) for path, removed, added in lines)
            if opposite != lines and opposite in standing:
                undone |= {commit.sha, *standing.pop(opposite)}
            else:
                standing.setdefault(lines, []).append(commit.sha)  # a merge and the commit that it brings
    return undone


def _stands_out(case: _Case, cases: Sequence[_Case]) -> bool:
    """Evidence that fits another author's commit about as well accuses neither."""
    rivals = (other for other in cases if _author(other) != _author(case) and not other.diff.is_merge)
    return all(case.score - other.score >= _CLEAR_LEAD for other in rivals)


def _author(case: _Case) -> str:
    return case.diff.author or case.commit.author or case.commit.sha


def _suspect(case: _Case, *, strong: bool) -> Suspect:
    title = case.commit.title or case.diff.title
    pull = _PULL_IN_TITLE.search(title)
    reasons: dict[str, str] = {}
    for piece in case.evidence:
        if piece.weight >= FAIR or not reasons:
            reasons.setdefault(piece.path, piece.reason)  # a second reason about one file says little more
    return Suspect(
        sha=case.commit.sha,
        title=title,
        author=case.diff.author or case.commit.author,
        pull=int(pull[1] or pull[2]) if pull else None,
        reasons=tuple(reasons.values())[:_REASONS],
        strong=strong,
    )
