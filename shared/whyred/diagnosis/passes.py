"""Tests that a log shows to have passed, spelled as `Failure.test` spells them."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from whyred.diagnosis.patterns import Matcher, Pattern, compile_set
from whyred.diagnosis.tools.go.reader import package_in_module
from whyred.diagnosis.tools.javascript.reader import node_test_name
from whyred.diagnosis.tools.jvm.reader import junit_name
from whyred.diagnosis.tools.outlines import TickedOutline, rspec_passes
from whyred.diagnosis.tools.python.reader import node_id, unittest_name
from whyred.logs.blocks import read_blocks
from whyred.logs.lines import read_line
from whyred.logs.redaction import plain_text

MAX_PASSED_TESTS = 500_000
MAX_NAME_CHARACTERS = 1000

_CUE = Pattern(r"PASS|[Pp]ass(?:ed|\))|ok\b| OK |✓|✔|elapsed: [\d.,]+ s(?:ec)?\r?$")
_SUITE_CUE = Pattern(r"ok  |PASS|✓|Errors: 0")
# A suite in which a test was skipped, or none was run, says nothing about the test that failed before.
_SUITE_PASSED = Pattern(
    r"^ok\s+(?P<package>\S+)\s+(?:[\d.]+s|\(cached\))(?:\s+coverage: [^\[]*)?$"
    r"|^✓  (?P<package_2>\S+) \((?:[\d.]+m?s|cached)\)"
    r"|^PASS +(?:\S+ +)?(?P<name>\S+\.[cm]?[jt]sx?)(?: \(.*\))?$"
    r"|^✓ +(?:\S+ +)?(?P<name_2>\S+\.[cm]?[jt]sx?) +\(\d+ tests?\)"
    r"|^Tests run: [1-9]\d*, Failures: 0, Errors: 0, Skipped: 0, .* -+ in (?P<name_3>\S+)$"
)
_NODE_ID = r"(?P<node>[^\s:]+\.\w+::[^\s\[]+(?:\[.*\])?)"
_PASSES = (
    r"^whyred: quarantined test passed: (?P<node>.+)",
    rf"^PASSED (?:\[[\d.]+s\] )?{_NODE_ID}$",
    rf"^{_NODE_ID} (?:<- \S+ )?PASSED\b",
    r"^(?P<method>\w+) \((?P<suite>\w+\.[\w.]+)\) \.\.\. ok\b",
    r"^--- PASS: (?P<test>\S+)",
    r"^test (?P<test>.+?)(?: - should panic)? \.\.\. ok$",
    r"^(?:TRY \d+ )?PASS \[ *[\d.]+s\] (?:\([^)]*\) )?\S+ (?P<test>\S+)$",
    r"^(?:\d+: )?\[       OK \] (?P<test>[\w/]+\.[\w/]+)",
    r"^\d+/\d+ Test +#\d+: (?P<test>.+?) \.* +Passed",
    r"^(?P<suite>[\w.$][^>]*) > (?P<junit>.+) PASSED\b",
    r"^(?P<junit>[\w$]+(?:\[.*\])?)\((?P<suite>[\w.$]+)\) +Time elapsed: [\d.,]+ s(?:ec)?$",
    r"^(?P<suite>[\w.$]+)\.(?P<junit>[\w$]+(?:[(\[].*)?) +(?:-- )?Time elapsed: [\d.,]+ s$",
    r"^Passed +(?P<test>[\w.+]+(?:\(.*\))?) \[[<\d]",
    r"^ok \d+(?: -)? (?P<test>[^#]+?)(?: # time=.*| in \d+ms)?$",
    r"^Test Case '(?P<test>.+)' passed",
    r"^(?P<test>@?//\S+) +(?:\(cached\) )?PASSED in ",
    r"^(?:✓|ok) +\d+ (?:\[[^\]]+\] › )?(?P<file>[^\s:]+):\d+:\d+ › (?P<title>.+?)"
    r"(?: \(retry #\d+\))? \([\d.]+m?s\)$",
    r"^✓ (?P<test>\S+\.[cm]?[jt]sx? > .+?)(?: \d+ms)?$",
    r"^(?:✔|\(pass\)) (?P<test>.+) [(\[]\d+\.\d+ms[)\]]$",
)


def passed_tests(chunks: Iterable[bytes], *, with_suites: bool = False) -> set[str]:
    """`with_suites` adds the packages, files and classes that passed whole, spelled as `Failure.suite`."""
    passed: set[str] = set()
    outline = TickedOutline()
    for block in read_blocks(chunks):
        names = [name for line in _cued_lines(block) if (name := passed_test(read_line(line).body))]
        names += [
            *outline.passes(block),
            *rspec_passes(block),
            *(_passed_suites(block) if with_suites else ()),
        ]
        if names and len(passed) < MAX_PASSED_TESTS:
            passed.update(name[:MAX_NAME_CHARACTERS] for name in plain_text("\n".join(names)).split("\n"))
    return passed


def passed_test(body: str) -> str | None:
    found = _matcher()(body.encode())
    # RE2 has shown that the short line matches. `re` then takes it apart several times faster.
    parts = re.match(_PASSES[min(found)], body, re.ASCII) if found else None
    if parts is None:
        return None
    fields = parts.groupdict()
    if "node" in fields:
        return node_id(fields["node"])
    if "method" in fields:
        return unittest_name(fields["method"], fields["suite"])
    if "junit" in fields:
        return junit_name(fields["suite"], fields["junit"])
    if "test" in fields:
        return node_test_name(fields["test"])
    return fields["file"].replace("\\", "/") + " › " + fields["title"]


def _passed_suites(block: bytes) -> Iterator[str]:
    for line in _cued_lines(block, _SUITE_CUE):
        fields = _SUITE_PASSED.fields(read_line(line).body)
        if fields:
            yield suite_name(package_in_module(fields["package"]) if "package" in fields else fields["name"])


def suite_name(name: str) -> str:
    """Mark a suite's name, so that it equals no test's."""
    return "suite " + name.replace("\\", "/").removeprefix("./")


def _cued_lines(block: bytes, cue: Pattern = _CUE) -> Iterator[bytes]:
    for end in cue.line_ends(block):
        yield block[block.rfind(b"\n", 0, end) + 1 : end]


@cache
def _matcher() -> Matcher:
    return compile_set(_PASSES, at_start=True)
