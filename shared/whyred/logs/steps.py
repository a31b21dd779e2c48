"""Splits a log into steps by the markers of the CI service that wrote it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from whyred.diagnosis.custom import UserRules
from whyred.diagnosis.patterns import Pattern
from whyred.diagnosis.retention import Retained
from whyred.logs.lines import Passage, count_lines, read_line
from whyred.logs.timestamps import begins_with_timestamp, time_of

OMISSION_MARKER = b"whyred: the middle of this log was left out:"

_OMISSION = Pattern(OMISSION_MARKER.decode())  # RE2 finds it faster than `in`
_MAX_COMMAND_BYTES = 4000
_MAX_SCRIPT_BYTES = 1 << 19
_MAX_ERROR_LINES = 200
_HEAD_BYTES = 1 << 16
_JOB_NAME = b"Complete job name: "
_AFTER_GITHUB_HEADER = (b"[36;1m", b"with:", b"env:", b"shell:", b"##[endgroup]")


class Marker(NamedTuple):
    """Text by which a CI service marks a line, and its meaning:

    - `script` begins a step, and the step's script follows. `command` begins a step and is its script.
    - `failed` and `passed` end a step. `error` reports an error, which may or may not end it.
    - `cleanup` begins what the service does after the job's own steps.
    """

    meaning: str
    text: bytes


class Service(NamedTuple):
    signs: tuple[bytes, ...]  # the start of this service's logs holds one
    needles: tuple[Pattern, ...]  # every marker's line holds one; RE2 skips quickly to a literal
    markers: tuple[Marker, ...]  # the first that a line holds counts


_SERVICES = {
    "github": Service(
        (b"##[", b"Z Current runner version"),
        (
            Pattern(r"##\[(?:group\]Run |error\]|command\]/usr/bin/docker logs)"),
            Pattern("Post job cleanup"),
            Pattern("Cleaning up orphan"),
        ),
        (
            Marker("script", b"##[group]Run "),
            Marker("failed", b"##[error]Process completed with exit code"),
            Marker("failed", b"##[error]The operation was canceled."),
            Marker("error", b"##[error]"),
            Marker("cleanup", b"##[command]/usr/bin/docker logs"),
            Marker("cleanup", b"Post job cleanup."),
            Marker("cleanup", b"Cleaning up orphan processes"),
        ),
    ),
    "travis": Service(
        (b"travis_fold:", b"travis_time:", b"Using worker: "),
        (Pattern("_time:start:"), Pattern("xited with ")),
        (
            Marker("passed", b'" exited with 0.'),
            Marker("failed", b'" exited with '),
            Marker("failed", b'" failed and exited with '),
            Marker("cleanup", b"travis_fold:start:cache.2"),
            Marker("command", b"[0K$ "),
        ),
    ),
    "gitlab": Service(
        (b"Running with gitlab-runner",),
        (Pattern(r"32;1m\$ |section_end:|ERROR: Job failed"),),
        (
            Marker("passed", b'Executing "step_script"'),  # so the preparation passed
            Marker("passed", b" for successful job"),
            Marker("failed", b":step_script"),
            Marker("failed", b":upload_artifacts_on_success"),
            Marker("failed", b":build_script"),
            Marker("failed", b"ERROR: Job failed: execution took"),
            Marker("failed", b"ERROR: Job failed (system"),
            Marker("command", b"32;1m$ "),
        ),
    ),
    "circleci": Service(
        (b" -eo pipefail\n", b" -eo pipefail\r\n", b"Build-agent version"),
        (Pattern(" -eo pipefail|Exited with code|Too long with no output"),),
        (
            Marker("command", b"#!/bin/"),
            Marker("failed", b"Exited with code"),
            Marker("failed", b"Too long with no"),
        ),
    ),
    "buildkite": Service(
        (
            b"~~~ Preparing working directory",
            b"~~~ Running commands",
            b"~~~ Running script",
            b"~~~ Running global",
        ),
        (Pattern("~~~ Running (?:commands|script|batch)"), Pattern("Error: The command (?:exited|was)")),
        (Marker("command", b"~~~ Running "), Marker("failed", b"Error: The command ")),
    ),
    "jenkins": Service(
        (b"Started by ", b"[Pipeline] "),
        (
            Pattern("' marked build as failure"),
            Pattern('" skipped due to earlier'),
            Pattern("Declarative: Post"),
        ),
        (Marker("failed", b""),),
    ),
}


@dataclass(eq=False)
class LogStep:
    output: Retained
    service: str = ""
    job: str = ""  # its job's name, where the log gives it
    header: bytes = b""  # the line that opens it
    script: bytes = b""  # or an action's inputs
    last_error: str | None = None  # its time, or "" if the log has none
    exited: bool = False  # the service says that the command failed
    cleanup: bool = False
    first_line: int = 1
    passes_before: int = 0  # ordinary steps that passed since the first failure

    @property
    def title(self) -> str:
        """The first line of its script, or the name of its action."""
        return read_line(self.header).text.removeprefix("##[group]Run ").removeprefix("$ ")

    @cached_property
    def command(self) -> str:
        return "\n".join([self.title, *(read_line(line).text for line in self.script.split(b"\n"))]).rstrip()

    @property
    def started(self) -> str:
        """ISO 8601 to the second, where the log has times."""
        return time_of(self.header)


class Splitter:
    """Yields each step as it ends, so that the caller need hold only those that failed."""

    def __init__(self, user_rules: UserRules | None) -> None:
        self.whole = LogStep(Retained(user_rules, sift=False))  # for a log that marks no step as failed
        self.has_omission = False
        self.error_lines: list[bytes] = []  # the first of them, from every step
        self._user_rules = user_rules
        self._step = LogStep(Retained(user_rules))
        self._service = self._job = ""
        self._next_line = 1
        self._in_script = False
        self._script_bytes = 0

    def split(self, blocks: Iterable[bytes]) -> Iterator[LogStep]:
        for block in blocks:
            self.has_omission = self.has_omission or any(_OMISSION.line_spans(block))
            if self._next_line == 1:
                self._service = self._step.service = _service_of(block)
                self._job = _job_of(block) if self._service == "github" else ""
            yield from self._split_block(block)
        if not self.whole.header and not self._step.cleanup:
            self.whole = self._step  # the log is one step, whose middle has been sifted
        yield self._step

    def _split_block(self, block: bytes) -> Iterator[LogStep]:
        done = self._skip_script(block, 0)
        for start, end, meaning in _marked_lines(block, self._service):
            if start < done or (meaning == "script" and not _opens_script(block, start, end)):
                continue
            line = block[start:end]
            if meaning == "error" and len(self.error_lines) < _MAX_ERROR_LINES:
                self.error_lines.append(line[:_MAX_COMMAND_BYTES])
            if meaning in ("error", "failed"):
                self._step.last_error = time_of(line) if self._service == "github" else None
            if meaning in ("passed", "failed"):
                self._keep(block[done:end])
                done, self._step.exited = end, meaning == "failed"
                yield self._begin(b"", cleanup=self._service == "github")
            elif meaning != "error":
                self._keep(block[done:start])
                yield self._begin(line, cleanup=meaning == "cleanup")
                self._in_script, self._script_bytes = meaning == "script", 0
                done = self._skip_script(block, end)
        self._keep(block[done:])

    def _begin(self, header: bytes, *, cleanup: bool) -> LogStep:
        ended = self._step
        self._step = LogStep(
            Retained(self._user_rules),
            self._service,
            self._job,
            header,
            cleanup=cleanup,
            first_line=self._next_line,
        )
        self._next_line += bool(header)
        if header and not cleanup:
            self.whole.header = header
        return ended

    def _skip_script(self, block: bytes, start: int) -> int:
        """An echoed script says what might be printed, so it stays out of the output."""
        if not self._in_script:
            return start
        closing = block.find(b"##[endgroup]", start)
        end = block.find(b"\n", closing) + 1 if closing >= 0 else len(block)
        self._script_bytes += end - start
        self._in_script = closing < 0 and self._script_bytes < _MAX_SCRIPT_BYTES
        self._step.script += block[start : min(end, start + _MAX_COMMAND_BYTES - len(self._step.script))]
        self._next_line += block.count(b"\n", start, end)
        return end

    def _keep(self, data: bytes) -> None:
        if not data:
            return
        passage = Passage(self._next_line, count_lines(data), data)
        self._next_line += passage.line_count
        self._step.output.add(passage)
        if self._service and not self._step.cleanup:
            self.whole.output.add(passage)


def _marked_lines(block: bytes, service: str) -> Iterator[tuple[int, int, str]]:
    if not service:
        return
    lines: set[tuple[int, int]] = set()
    _, needles, markers = _SERVICES[service]
    for needle in needles:
        lines.update(needle.line_spans(block))
    for start, end in sorted(lines):
        line = block[start:end]
        for meaning, text in markers:
            if text in line:
                yield start, end, meaning
                break


def _opens_script(block: bytes, line_start: int, line_end: int) -> bool:
    """Tell the runner's "Run ..." group from a script's own: the script or the inputs follow it."""
    following = block[line_end : block.find(b"\n", line_end) + 1]
    title = block[line_start:line_end].partition(b"##[group]Run ")[2].strip()
    return not following or title in following or any(sign in following for sign in _AFTER_GITHUB_HEADER)


def _job_of(block: bytes) -> str:
    start = block.find(_JOB_NAME, 0, _HEAD_BYTES)
    return (
        read_line(block[start + len(_JOB_NAME) : start + 200].partition(b"\n")[0]).text if start >= 0 else ""
    )


def _service_of(block: bytes) -> str:
    for head in (block[:1024], block[:8192], block[:_HEAD_BYTES]):
        for name, service in _SERVICES.items():
            if any(sign in head for sign in service.signs):
                return name
    return "github" if begins_with_timestamp(block) else ""
