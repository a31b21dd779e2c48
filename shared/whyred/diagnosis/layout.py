"""Splits a log into steps by the markers of the CI service that wrote it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from whyred.diagnosis.custom import UserRules
from whyred.diagnosis.lines import Passage, read_line
from whyred.diagnosis.patterns import compile_bytes
from whyred.diagnosis.retention import Retained

OMISSION_MARKER = b"[whyred: the middle of this log was left out"

_MAX_COMMAND_BYTES = 4000
_TIME = re.compile(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")
_AFTER_GITHUB_HEADER = (b"[36;1m", b"with:", b"env:", b"shell:", b"##[endgroup]")

# Service -> (how to recognise it, its markers). Each marker's group names what it means:
# `script` opens an echoed script, `command` is a one-line script, `error` is an error that may end the step,
# `failed` and `passed` end it, and `cleanup` starts what the service does afterwards.
_SERVICES = {
    "github": (
        (b"##[", b"Z Current runner version"),
        r"##\[(?:(?P<script>group\]Run )|(?P<error>error\]))|(?P<cleanup>Post job cleanup\.|Cleaning up orphan proc)",
    ),
    "travis": (
        (b"travis_fold:", b"travis_time:", b"Using worker: "),
        r'(?P<command>travis_time:start:\w+\r*(?:\x1b\[0K)?\$ )|" (?:(?P<passed>exited with 0\.)'
        r"|(?P<failed>(?:failed and )?exited with [1-9]))",
    ),
    "gitlab": (
        (b"Running with gitlab-runner",),
        r"(?P<command>32;1m\$ )|(?P<failed>section_end:\d+:(?:step|build)_script"
        r"|ERROR: Job failed(?:: execution took| \(system))",
    ),
    "circleci": (
        (b"#!/bin/bash -eo pipefail", b"#!/bin/sh -eo pipefail", b"Build-agent version"),
        r"(?P<command>#!/bin/(?:ba)?sh (?:--login )?-eo pipefail)|(?P<failed>Exited with code|Too long with no output)",
    ),
    "jenkins": (
        (b"Started by ", b"[Pipeline] "),
        r"(?P<failed>' marked build as failure|\" skipped due to earlier failure|\[Pipeline\] \{ \(Declarative: Post)",
    ),
}


@dataclass(eq=False)
class Step:
    output: Retained
    service: str = ""
    command: str = ""  # the script, or the action and its inputs
    started: str = ""  # ISO 8601 to the second, where the log has times
    last_error: str | None = None  # its time, or "" if the log has none
    exited: bool = False  # the service says that the command failed
    cleanup: bool = False


class Splitter:
    """Yields each step as it ends, so that the caller need hold only those that failed."""

    def __init__(self, user_rules: UserRules | None) -> None:
        self.whole = Step(Retained(user_rules, sift=False))  # for a log that marks no step as failed
        self.has_omission = False
        self._user_rules = user_rules
        self._step = Step(Retained(user_rules))
        self._service = ""
        self._next_line = 1
        self._in_script = False

    def split(self, blocks: Iterable[bytes]) -> Iterator[Step]:
        for block in blocks:
            self.has_omission = self.has_omission or OMISSION_MARKER in block
            if self._next_line == 1:
                self._service = self._step.service = _service_of(block)
            yield from self._split_block(block)
        if not self._service or not self._step.command:
            self.whole = self.whole if self._step.cleanup or self.whole.command else self._step
        yield self._step

    def _split_block(self, block: bytes) -> Iterator[Step]:
        done = self._skip_script(block, 0)
        while self._service and (found := _markers(self._service).search(block, done)):
            start = max(done, block.rfind(b"\n", done, found.start()) + 1)
            end = block.find(b"\n", found.start()) + 1
            meaning, line = found.lastgroup.decode(), block[start:end]
            if meaning == "script" and not _opens_script(block, found.end(), end):
                meaning = ""
            opens = meaning in ("script", "command", "cleanup")
            self._keep(block[done : start if opens else end])
            done = end
            if opens:
                yield self._begin(line, cleanup=meaning == "cleanup")
                self._in_script = meaning == "script"
                done = self._skip_script(block, end)
            elif meaning == "error":
                self._step.last_error = _time_of(line)
                self._step.exited |= b"Process completed with exit code" in line
            elif meaning:
                self._step.exited = meaning == "failed"
                yield self._begin(b"", cleanup=False)
        self._keep(block[done:])

    def _begin(self, header: bytes, *, cleanup: bool) -> Step:
        command = read_line(header).text.removeprefix("##[group]Run ").removeprefix("$ ")
        ended = self._step
        self._step = Step(
            Retained(self._user_rules), self._service, command, _time_of(header), cleanup=cleanup
        )
        self._next_line += bool(header)
        if header and not cleanup:
            self.whole.command = command
        return ended

    def _skip_script(self, block: bytes, start: int) -> int:
        """An echoed script says what might be printed, so it stays out of the output."""
        if not self._in_script:
            return start
        closing = block.find(b"##[endgroup]", start)
        self._in_script = closing < 0 and start > 0  # no script outlasts a whole block
        end = block.find(b"\n", closing) + 1 if closing >= 0 else len(block) if start else 0
        self._step.command += "\n" + block[start : min(end, start + _MAX_COMMAND_BYTES)].decode(
            errors="replace"
        )
        self._next_line += block.count(b"\n", start, end)
        return end

    def _keep(self, data: bytes) -> None:
        if not data:
            return
        passage, count = Passage(self._next_line, data), data.count(b"\n")
        self._next_line += count
        self._step.output.add(passage, count)
        if self._service and not self._step.cleanup:
            self.whole.output.add(passage, count)


def _opens_script(block: bytes, title_start: int, line_end: int) -> bool:
    """Scripts open groups called "Run ..." too. The runner's is followed by the script or the action's inputs."""
    following = block[line_end : block.find(b"\n", line_end) + 1]
    title = block[title_start:line_end].strip()
    return not following or title in following or any(sign in following for sign in _AFTER_GITHUB_HEADER)


def _time_of(line: bytes) -> str:
    found = _TIME.search(line, 0, 400)
    return found[0].decode() if found else ""


def _service_of(block: bytes) -> str:
    for head in (block[:4096], block):
        for name, (signs, _) in _SERVICES.items():
            if any(sign in head for sign in signs):
                return name
    return "github" if _TIME.match(block.removeprefix(b"\xef\xbb\xbf")) else ""


@cache
def _markers(service: str) -> Any:
    return compile_bytes(_SERVICES[service][1])
