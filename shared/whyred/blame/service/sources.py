"""What an investigation asks GitHub for. A call that fails only leaves a gap, which is noted."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from whyred.blame.diffs import Diff, FileChange
from whyred.blame.environment import Versions, read_versions
from whyred.blame.owners import OwnerRule, parse_codeowners
from whyred.blame.service.code_owners import fetch_codeowners
from whyred.blame.workflows import WorkflowFile, parse_workflow
from whyred.errors import TryLater
from whyred.logs.redaction import redact
from whyred.logs.service.job_logs import JobLogs
from whyred.model.base import Model
from whyred.ports.forge import CommitChanges, Forge
from whyred.ports.refusals import Gone, NotFound, Refused
from whyred.store import registry
from whyred.store.partitions import Store
from whyred.wording import one_line

DIFFS_AT_ONCE = 40
_PATCH_CHARACTERS = 20_000
_DIFF_CHARACTERS = 80_000  # fits a table item in any script
_LONGEST_TEXT_KEPT = 1_000_000  # characters; the table compresses a large item


class FetchedText(Model):
    text: str


class Sources:
    """Answers are kept in the table, since incidents that open together ask for the same things."""

    def __init__(self, store: Store, forge: Forge, logs: JobLogs) -> None:
        self._store, self._forge, self._logs = store, forge, logs
        self.has_failed = False  # a call failed, and may succeed later
        self.has_more = False  # there were more diffs than one invocation fetches
        self._is_down = False

    def diffs(self, shas: Sequence[str]) -> dict[str, Diff]:
        kept = self._store.open(registry.DIFFS, Diff)
        diffs = kept.get_many(shas)
        missing = [sha for sha in shas if sha not in diffs]
        for sha in missing[:DIFFS_AT_ONCE]:
            with self._asking() as may_ask:
                if may_ask:
                    diffs[sha] = self._diff(sha)
                    kept.put(sha, diffs[sha])
        self.has_more = len(missing) > DIFFS_AT_ONCE and not self.has_failed
        return diffs

    def workflow(self, path: str, sha: str) -> WorkflowFile | None:
        def fetch() -> str:
            return redact((self._forge.file(path, sha) or b"").decode(errors="replace"))

        text = self._text(f"{sha}#workflow#{path}", fetch) if path else ""
        return parse_workflow(text.encode()) if text else None

    def paths(self, sha: str) -> list[str]:
        return self._text(f"{sha}#tree", lambda: "\n".join(self._forge.paths(sha))).splitlines()

    def owner_rules(self, sha: str) -> list[OwnerRule]:
        """The file is the default branch's. `sha` only decides which incidents share the answer."""
        text = self._text(f"{sha}#owners", lambda: fetch_codeowners(self._forge))
        return parse_codeowners(text.encode())

    def merged_pull(self, sha: str) -> int | None:
        number = self._text(f"{sha}#pull", lambda: str(merged_pull(self._forge, sha) or ""))
        return int(number) if number else None

    def green_versions(self, job_id: int) -> Versions:
        with self._asking() as may_ask:
            if may_ask:
                return read_versions(self._logs.green(job_id) or ())
        return {}

    def _diff(self, sha: str) -> Diff:
        try:
            return diff_of(self._forge.changes(sha))
        except (NotFound, Gone):
            return Diff()

    def _text(self, key: str, fetch: Callable[[], str]) -> str:
        kept = self._store.open(registry.FETCHED, FetchedText)
        if known := kept.get(key):
            return known.text
        with self._asking() as may_ask:
            if may_ask:
                text = fetch()
                if len(text) <= _LONGEST_TEXT_KEPT:
                    kept.put(key, FetchedText(text=text))
                return text
        return ""

    @contextmanager
    def _asking(self) -> Iterator[bool]:
        try:
            yield not self._is_down
        except TryLater:  # each further call could wait for its timeout as well
            self.has_failed = self._is_down = True
        except (NotFound, Gone):
            pass
        except Refused:
            self.has_failed = True


def merged_pull(forge: Forge, sha: str) -> int | None:
    pulls = forge.pulls_for_commit(sha)
    return next((pull.number for pull in pulls if pull.is_merged or pull.merge_commit == sha), None)


def diff_of(commit: CommitChanges) -> Diff:
    files, room = [], _DIFF_CHARACTERS
    # Short patches go first, so that a generated file cannot crowd out a one-line change.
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
