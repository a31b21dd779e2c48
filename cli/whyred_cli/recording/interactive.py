"""Recording from a terminal: the user's own login, and a progress bar on standard error."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

from whyred.addresses import check_repository_name, parse_address
from whyred.clock import system_clock
from whyred.errors import WhyredError
from whyred.logs.redaction import plain_text
from whyred_cli.recording.login import sign_in
from whyred_cli.recording.recorder import Recorded, record
from whyred_cli.recording.session import Listener

LONG_WAIT_SECONDS = 10


def record_repository(
    repository: str,
    *,
    days: float = 7,
    output: Path | None = None,
    api_url: str | None = None,
    branch: str | None = None,
    artifacts: Sequence[str] = (),
) -> Recorded:
    """Record OWNER/REPO, or a repository's address, by default into `OWNER-REPO.recording`."""
    address = parse_address(repository)
    name = address.repository if address else repository
    check_repository_name(name)
    github = sign_in(pasted=address.api_url if address else None, api_url=api_url)
    folder, now = output or Path(f"{name.replace('/', '-')}.recording"), system_clock()
    columns = TextColumn("{task.description:<22}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    try:
        with Progress(*columns, console=Console(stderr=True)) as progress:
            return record(
                github,
                name,
                folder,
                since=now - timedelta(days=days),
                until=now,
                branch=branch,
                artifacts=artifacts,
                listener=_ProgressBars(progress),
            )
    except KeyboardInterrupt:
        raise WhyredError("Stopped. Run the same command again to go on from here.") from None
    finally:
        github.close()


class _ProgressBars(Listener):
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._task: TaskID | None = None
        self._said: set[str] = set()

    def stage(self, name: str, total: int | None) -> None:
        if self._task is not None:
            done = self._progress.tasks[self._task].completed
            self._progress.update(self._task, total=done, visible=bool(done))
        self._task = self._progress.add_task(name, total=total, visible=total != 0)

    def advance(self) -> None:
        if self._task is not None:
            self._progress.advance(self._task)

    def waiting(self, reason: str, seconds: float) -> None:
        if seconds >= LONG_WAIT_SECONDS:
            until = (system_clock() + timedelta(seconds=seconds)).astimezone()
            self._say_once(
                f"Waiting for {reason} until {until:%H:%M}. Ctrl-C stops; the same command resumes."
            )

    def skipped(self, what: str) -> None:
        self._say_once(f"Left out, since it cannot be read: {what}.")

    def _say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._progress.console.print(plain_text(text), style="yellow", markup=False, highlight=False)
