"""Ranks the commits that could have caused a failure, and decides whether the first is to be blamed."""

import re
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from whyred.blame.clues import Clues
from whyred.blame.diffs import Diff
from whyred.blame.evidence import DiffEvidence, evidence_against
from whyred.blame.evidence.lines import line_authors
from whyred.blame.evidence.weights import EXPLAINS, HINTS
from whyred.blame.relevance import could_matter, reverted_within
from whyred.blame.workflows import WorkflowFile
from whyred.category import Category
from whyred.model.blame import Blame, Suspect
from whyred.model.repository import Commit

_FURTHER_EVIDENCE = 0.2  # the share of its weight that each piece after the best adds
_LEAD_TO_ACCUSE = 18
_LEAD_TO_HINT = 6
_REASONS = 3
_PULL_IN_TITLE = re.compile(r"\(#(\d{1,9})\)$|^Merge pull request #(\d{1,9})\b")


class SuspectRanking(NamedTuple):
    suspects: tuple[Suspect, ...]  # likeliest first
    files: tuple[str, ...]  # the files that hold the evidence against the first, if it is blamed


class _Candidate(NamedTuple):
    commit: Commit
    diff: Diff
    evidence: list[DiffEvidence]
    could_matter: bool
    reverted_by: str | None = None

    @property
    def best(self) -> int:
        return self.evidence[0].weight if self.evidence else 0

    @property
    def score(self) -> float:
        return self.best + _FURTHER_EVIDENCE * sum(piece.weight for piece in self.evidence[1:_REASONS])


def rank_suspects(
    commits: Sequence[Commit],
    diffs: Mapping[str, Diff],
    clues: Clues,
    *,
    bounded: bool,
    recent: Container[str] = (),
    workflow: WorkflowFile | None = None,
    is_whole_range: bool = True,
    has_outside_rival: bool = False,
) -> SuspectRanking:
    """Rank `commits`, which are given newest first.

    `bounded` says that the job passed just before them. If not, the cause may be older than all of them, and
    weak evidence counts only against the `recent` ones, which came after the workflow's previous run.
    `has_outside_rival` says that something which the error names changed without a commit.
    """
    candidates = _candidates(commits, diffs, clues, workflow)
    if clues.category == Category.INFRA:
        candidates = [each for each in candidates if each.best >= HINTS]
    elif not bounded:
        candidates = [
            each for each in candidates if each.best >= HINTS or (each.evidence and each.commit.sha in recent)
        ]
    if not candidates:
        return SuspectRanking((), ())
    # A merge repeats the diff of the commits that it brings in, so they go before it.
    first, *others = sorted(
        candidates, key=lambda each: (not each.could_matter, -each.score, each.diff.is_merge)
    )
    rivals = [each for each in others if each.could_matter and not _repeats(each, first)]
    is_all_read = is_whole_range and all(commit.sha in diffs for commit in commits)
    blame = _blame_by_evidence(first, rivals, is_sure=is_all_read and (bounded or first.commit.sha in recent))
    reasons = _reasons(first)
    is_alone = bounded and is_all_read and first.could_matter and not rivals
    if is_alone and blame != Blame.SUSPECT and clues.category != Category.INFRA and not has_outside_rival:
        blame = Blame.SUSPECT
        reasons = (*reasons[:1], "is the only commit in range" + (" that could matter" if others else ""))
    suspects = (_suspect(first, blame, reasons), *(_suspect(each, None, _reasons(each)) for each in others))
    files = [piece.path for piece in first.evidence if piece.weight >= HINTS]
    files = files or [change.path for change in first.diff.files]
    return SuspectRanking(suspects, tuple(dict.fromkeys(files)) if blame else ())


def _candidates(
    commits: Sequence[Commit], diffs: Mapping[str, Diff], clues: Clues, workflow: WorkflowFile | None
) -> list[_Candidate]:
    in_order = {commit.sha: diffs.get(commit.sha) or Diff() for commit in commits}
    reverts = reverted_within(in_order)
    reverted = {*reverts, *reverts.values()}
    at_lines = line_authors({sha: diff for sha, diff in in_order.items() if sha not in reverted}, clues)
    candidates = []
    for commit in commits:
        diff = in_order[commit.sha]
        if commit.sha in reverted:
            candidates.append(
                _Candidate(commit, diff, [], could_matter=False, reverted_by=reverts.get(commit.sha))
            )
            continue
        evidence = evidence_against(diff, clues, at_lines.get(commit.sha, ()))
        # A workflow's filter can be too narrow, and a test can read a document.
        is_related = any(piece.weight >= (HINTS if piece.kind == "file" else EXPLAINS) for piece in evidence)
        candidates.append(
            _Candidate(commit, diff, evidence, is_related or could_matter(diff, clues, workflow))
        )
    return candidates


def _repeats(merge: _Candidate, first: _Candidate) -> bool:
    """Whether a merge has nothing against it but what it brings in from the first suspect."""
    if not (merge.diff.is_merge and merge.diff.files):
        return False
    return merge.diff.files == first.diff.files or bool(
        merge.evidence and merge.evidence[0] in first.evidence
    )


def _blame_by_evidence(first: _Candidate, rivals: Sequence[_Candidate], *, is_sure: bool) -> Blame | None:
    lead = first.score - max((rival.score for rival in rivals), default=0)
    # Further hints do not settle it between two commits that explain the error equally well.
    has_equal = any(rival.best >= first.best for rival in rivals)
    if is_sure and first.best >= EXPLAINS and lead >= _LEAD_TO_ACCUSE and not has_equal:
        return Blame.SUSPECT
    if first.could_matter and first.best >= HINTS and lead >= _LEAD_TO_HINT:
        return Blame.POSSIBLY
    return None


def _reasons(candidate: _Candidate) -> tuple[str, ...]:
    reasons: dict[str, str] = {}
    for piece in candidate.evidence:
        if piece.weight >= HINTS:
            reasons.setdefault(piece.path, piece.reason)  # a second reason about one file says little more
    return tuple(reasons.values())[:_REASONS]


def _suspect(candidate: _Candidate, blame: Blame | None, reasons: tuple[str, ...]) -> Suspect:
    title = candidate.commit.title or candidate.diff.title
    pull = _PULL_IN_TITLE.search(title)
    return Suspect(
        sha=candidate.commit.sha,
        title=title,
        author=candidate.diff.author or candidate.commit.author,
        pull=int(pull[1] or pull[2]) if pull else None,
        reasons=reasons if blame else (),
        hints=() if blame else reasons,
        strong=blame == Blame.SUSPECT,
        is_merge=candidate.diff.is_merge,
        could_matter=candidate.could_matter,
        reverted_by=candidate.reverted_by,
    )
