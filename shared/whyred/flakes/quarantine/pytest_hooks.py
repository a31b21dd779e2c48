"""The hooks that `whyred.pytest_plugin` registers once it has been given a list."""

import dataclasses
import re
from collections.abc import Generator, Sequence
from typing import Any

import pytest

from whyred.errors import BadInput
from whyred.flakes.quarantine import outcomes
from whyred.flakes.quarantine.known_errors import is_known
from whyred.flakes.quarantine.listing import ListedTest, fetch, for_this_platform, parse_list, shown_source
from whyred.flakes.quarantine.names import covers, parse_name

_WORKER_KEY = "whyred_quarantine"
_OUTCOME = "whyred_outcome"  # an attribute of reports, which xdist carries from its workers
_BEST_FIRST = (outcomes.SKIPPED, outcomes.PASSED, outcomes.EXCUSED, outcomes.FAILED)
_XDIST_GROUP = re.compile(r"@[^\]\[:/]+$")


class QuarantinePlugin:
    def __init__(self, entries: Sequence[ListedTest], *, skip: bool, problem: str | None = None) -> None:
        self._entries, self._skip, self._problem = entries, skip, problem
        self._outcomes: dict[str, str] = {}
        self._by_function: dict[str, list[ListedTest]] = {}
        for entry in entries:
            self._by_function.setdefault(parse_name(entry.test).test, []).append(entry)

    @classmethod
    def load(cls, config: pytest.Config, source: str, token: str | None) -> "QuarantinePlugin":
        skip = config.getoption("whyred_skip")
        # Only xdist's controller reads the list, so that all its workers have the same one.
        if (given := getattr(config, "workerinput", {}).get(_WORKER_KEY)) is not None:
            return cls([ListedTest(*fields) for fields in given], skip=skip)
        try:
            entries = parse_list(fetch(source, token))
        except BadInput as error:
            return cls([], skip=skip, problem=f"cannot read {shown_source(source)}: {error}")
        return cls(for_this_platform(entries, config.getoption("whyred_platform")), skip=skip)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[_WORKER_KEY] = [dataclasses.astuple(entry) for entry in self._entries]

    def pytest_report_header(self) -> str:
        return f"whyred: {len(self._entries)} on the quarantine list for this platform"

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        for item in items if self._skip else ():
            for entry in self._entries_for(item)[:1]:
                item.add_marker(pytest.mark.skip(reason=_reason(entry)))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        report = (yield).get_result()
        entries = self._entries_for(item)
        if entries and report.failed:
            spellings = _spellings(report, call)
            output = "\n".join(text for _, text in report.sections)
            excuse = next(
                (each for each in entries if is_known(each, spellings, output, report.longreprtext)), None
            )
            if excuse:
                report.outcome, report.wasxfail = "skipped", _reason(excuse)
            setattr(report, _OUTCOME, outcomes.EXCUSED if excuse else outcomes.FAILED)
        elif entries and (report.skipped or report.when == "call"):
            setattr(report, _OUTCOME, outcomes.SKIPPED if report.skipped else outcomes.PASSED)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if outcome := getattr(report, _OUTCOME, None):
            test = _XDIST_GROUP.sub("", report.nodeid)
            self._outcomes[test] = max(outcome, self._outcomes.get(test, outcome), key=_BEST_FIRST.index)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        # Not a Python warning: with `-W error` that would fail the very run that it is meant to spare.
        if self._problem:
            terminalreporter.write_line(
                f"whyred: warning: nothing is quarantined: {self._problem}", yellow=True
            )
        if self._outcomes:
            terminalreporter.section("quarantine")
        for test, outcome in sorted(self._outcomes.items()):
            terminalreporter.write_line(outcome + test)

    def _entries_for(self, item: pytest.Item) -> list[ListedTest]:
        test = _XDIST_GROUP.sub("", item.nodeid)
        return [
            entry for entry in self._by_function.get(parse_name(test).test, ()) if covers(entry.test, test)
        ]


def _reason(entry: ListedTest) -> str:
    return f"quarantined {''.join(filter(str.isprintable, entry.url))}".rstrip()


def _spellings(report: pytest.TestReport, call: pytest.CallInfo[None]) -> list[str]:
    crash = getattr(report.longrepr, "reprcrash", None)
    spellings = [crash.message] if crash else []
    if call.excinfo is not None:
        spellings.append(call.excinfo.exconly())
    return spellings or [report.longreprtext]
