"""Finds an incident's suspects, its owners and what else changed. An outage only makes it incomplete."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from whyred.blame.clues import Clues, find_clues
from whyred.blame.diffs import Diff, FileChange
from whyred.blame.environment import changes_between, read_versions
from whyred.blame.service.code_owners import fetch_owners
from whyred.blame.suspects import rank_suspects
from whyred.errors import TryLater
from whyred.hashing import short_hash
from whyred.incidents.families import shard_of
from whyred.logs.redaction import redact
from whyred.logs.service.job_logs import JobLogs
from whyred.model.blame import Investigation, Suspect
from whyred.model.incident import Incident
from whyred.model.repository import PlacedCommit
from whyred.model.result import JobRef
from whyred.ports.forge import CommitChanges, Forge
from whyred.ports.refusals import Refused
from whyred.store import registry
from whyred.store.partitions import Store, padded
from whyred.wording import one_line, without_workspace

MAX_COMMITS = 250  # of a longer range, the newest
COMMITS_WITHOUT_A_PASS = 10
DIFFS_AT_ONCE = 60  # the rest are fetched when the incident next changes
_PULLS_LOOKED_UP = 3
_PATCH_CHARACTERS = 20_000
_DIFF_CHARACTERS = 80_000  # fits a table item in any script


def investigate(incident: Incident, store: Store, forge: Forge, logs: JobLogs) -> Investigation:
    subject, earlier = _subject(incident), incident.investigation
    if earlier and earlier.subject == subject and earlier.complete:
        return earlier
    inquiry = _Inquiry(incident, store, forge, logs)
    commits, clues = inquiry.commits(), inquiry.clues()
    good = incident.last_good
    recent = () if good else inquiry.since_the_last_run(commits)
    ranking = rank_suspects(commits, inquiry.diffs(commits), clues, bounded=good is not None, recent=recent)
    suspects = tuple(
        inquiry.with_pull(suspect) if index < _PULLS_LOOKED_UP else suspect
        for index, suspect in enumerate(ranking.suspects)
    )
    changes, owned_by = inquiry.changes(clues), inquiry.owners(ranking.files)
    return Investigation(
        subject=subject,
        complete=inquiry.complete,
        suspects=suspects,
        commits=inquiry.count(commits),
        untested=tuple(commit.sha for commit in reversed(commits[1:])) if good else (),
        changes=changes,
        owners=owned_by,
    )


def _subject(incident: Incident) -> str:
    good = incident.last_good
    basis = (incident.cause, incident.sample, incident.last_good_job, incident.excerpt)
    digest = short_hash(repr(basis), 12)
    return f"{good.sha if good else ''}..{incident.first_bad.sha} {digest}"


class _Inquiry:
    def __init__(self, incident: Incident, store: Store, forge: Forge, logs: JobLogs) -> None:
        self.incident, self.store, self.forge, self.logs = incident, store, forge, logs
        self.complete = True
        self._github_is_down = False

    def commits(self) -> list[PlacedCommit]:
        """Newest first."""
        branch, good, bad = self.incident.branch, self.incident.last_good, self.incident.first_bad
        if good and good.seq >= bad.seq:
            return []
        known = self.store.history(branch).query(
            first=padded(good.seq + 1) if good else None,
            last=padded(bad.seq),
            descending=True,
            limit=MAX_COMMITS if good else COMMITS_WITHOUT_A_PASS,
        )
        return known or [PlacedCommit(sha=bad.sha, branch=branch, seq=bad.seq)]

    def since_the_last_run(self, commits: Sequence[PlacedCommit]) -> set[str]:
        """Of the workflow, before its first failure. One of these added a job that has never passed."""
        run, bad = self.store.runs().get(padded(self.incident.sample.run_id)), self.incident.first_bad
        if run is None:
            return set()
        attempts = self.store.workflow_attempts(self.incident.branch, run.workflow_id)
        earlier = attempts.items(last=padded(bad.seq, bad.run_number - 1), descending=True, limit=1)
        seqs = [int(key.partition("#")[0]) for key in earlier]
        return {commit.sha for commit in commits if seqs and (commit.seq or 0) > seqs[0]}

    def count(self, commits: Sequence[PlacedCommit]) -> int:
        good = self.incident.last_good
        branch = self.store.branches().get(self.incident.branch) if len(commits) == MAX_COMMITS else None
        if good and branch:
            return branch.distance_to_head(good.seq) - branch.distance_to_head(self.incident.first_bad.seq)
        return len(commits)

    def clues(self) -> Clues:
        incident = self.incident
        run = self.store.runs().get(padded(incident.sample.run_id))
        return find_clues(
            incident.cause,
            tests=incident.tests,
            excerpt=incident.excerpt,
            reproduce=incident.reproduce,
            workflow_path=run.path if run else None,
        )

    def diffs(self, commits: Sequence[PlacedCommit]) -> dict[str, Diff]:
        """Kept for a while, since incidents that open together share their commits."""
        kept = self.store.open(registry.DIFFS, Diff)
        diffs = {commit.sha: diff for commit in commits if (diff := kept.get(commit.sha))}
        missing = [commit.sha for commit in commits if commit.sha not in diffs]
        self.complete &= len(missing) <= DIFFS_AT_ONCE
        for sha in missing[:DIFFS_AT_ONCE]:
            if not self._github_is_down:
                with self._asking_github():
                    diffs[sha] = _diff_of(self.forge.changes(sha))
                    kept.put(sha, diffs[sha])
        return diffs

    def with_pull(self, suspect: Suspect) -> Suspect:
        if suspect.pull is None and not self._github_is_down:
            with self._asking_github():
                pulls = self.forge.pulls_for_commit(suspect.sha)
                merged = (p for p in pulls if p.is_merged or p.merge_commit == suspect.sha)
                if pull := next(merged, None):
                    return suspect.model_copy(update={"pull": pull.number})
        return suspect

    def changes(self, clues: Clues) -> tuple[str, ...]:
        red, green = self.incident.sample, self._last_pass()
        if green is None or self._github_is_down:
            return ()
        with self._asking_github():
            if after := read_versions(self.logs.stored(red.job_id) or ()):
                before = read_versions(self.logs.green(green.job_id) or ())
                named = clues.error.words | clues.nearby.words
                return tuple(one_line(change, 200) for change in changes_between(before, after, named))
        return ()

    def _last_pass(self) -> JobRef | None:
        """Of the job that failed first: another job's log would differ in everything."""
        incident = self.incident
        green = incident.last_good_job
        if green is None or shard_of(green.job).family == shard_of(incident.sample.job).family:
            return green
        spans = self.store.spans(incident.branch, incident.key).query(f"{incident.first_bad.seq:010}#")
        return next((span.last_good_job for span in spans if span.sample == incident.sample), None)

    def owners(self, accused_files: Sequence[str]) -> tuple[str, ...]:
        """Of the file that fails, or else of those that the evidence is in."""
        cause = self.incident.cause
        named = cause.file or (cause.test or "").rpartition("::")[0].partition("::")[0]
        path = without_workspace(named).replace("\\", "/").removeprefix("./")
        is_in_repository = "." in path and not path.startswith(("/", "../")) and ":" not in path
        # A bare name is relative to some folder that the tool did not print.
        is_sure = is_in_repository and cause.category != "infra" and ("/" in path or not accused_files)
        paths = [path] if is_sure else accused_files
        if paths and not self._github_is_down:
            with self._asking_github():
                return fetch_owners(self.forge, paths)[:10]
        return ()

    @contextmanager
    def _asking_github(self) -> Iterator[None]:
        try:
            yield
        except TryLater:  # each further call could wait for its timeout, and the alert with it
            self.complete, self._github_is_down = False, True
        except Refused as refusal:
            self.complete &= refusal.status in (404, 410)


def _diff_of(commit: CommitChanges) -> Diff:
    files, room = [], _DIFF_CHARACTERS
    # Short patches first, so that a generated file cannot crowd out a one-line change.
    for file in sorted(commit.files, key=lambda file: len(file.patch)):
        patch = file.patch[: min(room, _PATCH_CHARACTERS)]
        room -= len(patch)
        files.append(
            FileChange(path=file.path, status=file.status, previous=file.previous_path, patch=redact(patch))
        )
    return Diff(
        title=one_line(commit.message.partition("\n")[0], 200),
        author=commit.author,
        is_merge=len(commit.parents) > 1,
        files=tuple(files),
    )
