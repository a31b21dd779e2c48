"""What each stage of recording needs: patient calls, parallel work, and files that appear only whole."""

import json
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from io import BufferedWriter
from pathlib import Path
from typing import Any, TypeVar

from whyred.adapters.github.repository import RepositoryApi
from whyred.errors import BadInput, TryLater, WhyredError
from whyred.logs.redaction import redact
from whyred.ports.refusals import RateLimited, Refused
from whyred_cli.recording.folder import read_json

Item = TypeVar("Item")
Answer = TypeVar("Answer")

PROGRESS = ".progress"
WORKERS = 4  # at about 4 calls a second each, under GitHub's 900 a minute on one route
BACKOFF_SECONDS = (1, 2, 4, 8, 16, 32, 60)
REPOSITORY_FIELDS = (
    "id",
    "name",
    "full_name",
    "private",
    "fork",
    "owner",
    "default_branch",
    "html_url",
    "url",
)
USER_FIELDS = ("login", "id", "type")


class _KeepsFailing(WhyredError):
    """GitHub gave no answer, or a server error, for two minutes."""


class Listener:
    """Receives a recording's progress. This base class ignores it."""

    def stage(self, name: str, total: int | None) -> None:
        pass

    def advance(self) -> None:
        pass

    def waiting(self, reason: str, seconds: float) -> None:
        pass

    def skipped(self, what: str) -> None:
        pass


class Session:
    def __init__(
        self,
        repository: RepositoryApi,
        folder: Path,
        listener: Listener,
        sleep: Callable[[float], object] | None,
    ) -> None:
        self.repository, self.folder, self.listener = repository, folder, listener
        self.lock = threading.Lock()  # for a file that two workers may write differently
        self._stopping = threading.Event()
        self._sleep = sleep or self._stopping.wait

    def patiently(self, call: Callable[[], Answer]) -> Answer:
        """Make a call. Wait out rate limits for as long as they last, and other trouble for two minutes."""
        backoff = iter(BACKOFF_SECONDS)
        while not self._stopping.is_set():
            try:
                return call()
            except RateLimited as limit:
                self.listener.waiting("GitHub's rate limit", limit.seconds)
                self._sleep(limit.seconds)
            except TryLater as trouble:
                if (seconds := next(backoff, None)) is None:
                    raise _KeepsFailing(
                        f"{trouble}. Run the same command again to go on from here."
                    ) from trouble
                self._sleep(max(seconds, trouble.seconds or 0))
        raise WhyredError("Recording was stopped")

    def if_allowed(self, what: str, call: Callable[[], Answer]) -> Answer | None:
        """Return None for what is gone, closed to this token, or always fails. The rest is still useful."""
        try:
            return self.patiently(call)
        except _KeepsFailing:
            # Some calls fail for ever, such as a huge comparison. In an outage, the next call fails too.
            self.patiently(self.repository.info)
            self.listener.skipped(what)
            return None
        except Refused as refusal:
            if refusal.status == 401:
                raise
            if refusal.status == 403:
                self.listener.skipped(what)
            return None

    def kept(self, name: str, what: str, call: Callable[[], Any]) -> Any:
        """Return a file's JSON, fetching and writing it if it is not there yet."""
        if (self.folder / name).exists():
            return read_json(self.folder / name, object)
        if (body := self.if_allowed(what, call)) is not None:
            self.write_json(name, body := cleaned(body))
        return body

    def each(self, stage: str, items: Sequence[Item], work: Callable[[Item], Answer]) -> list[Answer]:
        self.listener.stage(stage, len(items))
        answers = []
        with ThreadPoolExecutor(WORKERS) as pool:
            try:
                for answer in pool.map(work, items):
                    answers.append(answer)
                    self.listener.advance()
            except BaseException:
                self._stopping.set()  # wakes workers that wait for a rate limit
                raise
        return answers

    def write_json(self, name: str, body: Any) -> None:
        self.write(name, [json.dumps(body).encode()])

    def write(self, name: str, chunks: Iterable[bytes]) -> None:
        with self.writing(name) as file:
            file.writelines(chunks)

    @contextmanager
    def writing(self, name: str) -> Iterator[BufferedWriter]:
        path, partial = self.folder / name, self.folder / PROGRESS / f"partial-{threading.get_ident()}"
        try:
            for parent in (path.parent, partial.parent):
                parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                yield file
            partial.replace(path)
        except OSError as error:
            raise BadInput(f"Cannot write {path}: {error.strerror}") from error


def cleaned(node: Any) -> Any:
    """Without credentials, and with repositories and users cut down to what identifies them.

    That also drops the `temp_clone_token` that GitHub sends with a private repository.
    """
    if isinstance(node, str):
        return _redacted(node) if len(node) < 200 else redact(node)
    if isinstance(node, list):
        return [cleaned(item) for item in node]
    if not isinstance(node, dict):
        return node
    keys = REPOSITORY_FIELDS if "full_name" in node else USER_FIELDS if "login" in node else node
    return {
        key: node[key] if key.endswith(("sha", "_at")) else cleaned(node[key]) for key in keys if key in node
    }


_redacted = lru_cache(maxsize=4096)(redact)
