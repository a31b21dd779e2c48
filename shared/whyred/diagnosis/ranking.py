"""Tells causes from consequences and noise among a step's candidates, and puts them in order."""

from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from whyred.category import Category
from whyred.diagnosis.candidates import Candidate, general_candidates, listed_files, rule_candidates
from whyred.diagnosis.custom import UserRules
from whyred.diagnosis.frameworks.readers import failed_tests
from whyred.diagnosis.frameworks.report import MAX_TESTS, FailedTest, Report
from whyred.diagnosis.lines import Lines
from whyred.diagnosis.passes import passed_test
from whyred.diagnosis.rule import CERTAIN, LIKELY, SURE, Message, Role
from whyred.diagnosis.scanning import Hit, scan

_FAILED_TEST = 12.0
_NEARNESS = 4.0  # for the step's last line; it halves _HALF_DISTANCE lines above
_HALF_DISTANCE = 25
_SAME_CAUSE_LINES = 12
_NETWORK_RULES = ("name-lookup", "connection", "service-error", "rate-limit", "certificate")


@dataclass
class Ranking:
    """The candidates of one step. Those that are not `rejected` are its failures, best first."""

    report: Report
    command: str
    candidates: list[Candidate]
    recovered: list[Candidate]
    marks: "Marks"
    truncated: bool

    def settle(self) -> list[Candidate]:
        self.candidates.sort(key=lambda candidate: (bool(candidate.rejected), -candidate.score, candidate.at))
        kept: list[Candidate] = []
        for candidate in self.candidates:
            if not candidate.rejected and kept:
                candidate.rejected = _why_not_also(candidate, kept, self)
            if not candidate.rejected:
                kept.append(candidate)
        return kept


class Marks:
    """Where the lines stand that give a step its structure."""

    def __init__(self, hits: list[Hit]) -> None:
        self._at: dict[Role | None, list[int]] = {role: [] for role in (*Role, None)}
        for hit in hits:
            self._at[hit.role].append(hit.at)

    def after(self, role: Role, at: int) -> int | None:
        position = bisect_right(self._at[role], at)
        return self._at[role][position] if position < len(self._at[role]) else None

    def before(self, role: Role, at: int) -> int | None:
        position = bisect_left(self._at[role], at)
        return self._at[role][position - 1] if position else None

    def between(self, start: int, stop: int, *roles: Role) -> bool:
        start, stop = sorted((start, stop))
        return any((found := self.after(role, start)) is not None and found < stop for role in roles)


def rank(lines: Lines, command: str, user_rules: UserRules | None) -> Ranking:
    hits = scan(lines, user_rules)
    report, marks = Report(lines, hits), Marks(hits)
    tests = failed_tests(report)
    failed: list[Candidate] = []
    recovered: list[Candidate] = []
    for test in tests[:MAX_TESTS]:
        (recovered if _passed_later(test, lines, marks) else failed).append(_test_candidate(test))
    named, rest = rule_candidates(lines, hits)
    _reject_test_output(named, tests, report, marks)
    named = _merge_cascades(named, marks)
    if not failed and not any(one.sure and not one.rejected and len(lines) - one.last < 100 for one in named):
        general = general_candidates(lines, rest) + listed_files(lines, hits)
        _reject_test_output(general, tests, report, marks)
        named += _merge_clusters(general)
    _weigh_positions(named, lines, marks)
    _prefer_root_causes(named)
    return Ranking(report, command, failed + named, recovered, marks, len(tests) > MAX_TESTS)


def _test_candidate(test: FailedTest) -> Candidate:
    at = test.header.at if test.message_at is None else test.message_at
    reasons = {"a failed test": _FAILED_TEST, "with its error": 1.0 if test.message else 0.0}
    return Candidate(test.header, at, test.header.rule, reasons, max(at, test.header.at), test, Category.TEST)


def _passed_later(test: FailedTest, lines: Lines, marks: Marks) -> bool:
    """A pass counts only as a retry: under tox, the same test may pass in the next environment."""
    if test.flaky or marks.before(Role.RETRY, len(lines)) is None:
        return test.flaky
    key = test.title or test.name.rpartition("::")[2].partition(" (")[0].rpartition(" › ")[2]
    mentions = [at for at in islice(lines.containing(key), 200) if at > test.header.at]
    passes = [at for at in mentions if passed_test(lines[at].body) == test.name]
    if not passes or not marks.between(test.header.at, passes[-1] + 1, Role.RETRY):
        return False
    return not any("FAIL" in lines[at].body for at in mentions if at > passes[-1])


def _reject_test_output(
    candidates: list[Candidate], tests: list[FailedTest], report: Report, marks: Marks
) -> None:
    """Tests print errors on purpose, and a failed test's own error is reported with the test."""
    spans = sorted(_span_of(test, report, marks) for test in tests[:MAX_TESTS])
    position = 0
    for candidate in candidates:
        at = candidate.hit.at
        if candidate.weight >= CERTAIN or candidate.hit.rule_id == "coverage":
            continue
        while position < len(spans) and spans[position][1] < at:
            position += 1
        if position < len(spans) and spans[position][0] <= at:
            candidate.rejected = "part of a failed test's output"
        elif (run := _run_around(at, marks)) is not None:
            candidate.reasons["printed while tests ran"] = -LIKELY if candidate.sure else -2.0
            candidate.rejected = "printed while tests ran" if tests else ""


def _run_around(at: int, marks: Marks) -> tuple[int, int] | None:
    start = marks.before(Role.TESTS_START, at)
    end = None if start is None else marks.after(Role.TESTS_END, start)
    return (start, end) if start is not None and end is not None and end > at else None


def _span_of(test: FailedTest, report: Report, marks: Marks) -> tuple[int, int]:
    first, last = sorted((test.header.at, test.header.at if test.message_at is None else test.message_at))
    end = marks.after(Role.TESTS_END, last)
    return first - 8 * (first < test.header.at), min(
        report.section_end(last), last + 60
    ) if end is None else end


def _merge_cascades(candidates: list[Candidate], marks: Marks) -> list[Candidate]:
    """A tool's findings up to its verdict are one failure, and the first of them stands for it."""
    merged: list[Candidate] = []
    open_runs: dict[str, Candidate] = {}
    for candidate in candidates:
        if candidate.rejected or not candidate.sure or candidate.rule is None:
            merged.append(candidate)
            continue
        alone = candidate.rule.message is Message.WITHIN or candidate.weight >= CERTAIN
        key = candidate.rule.id if candidate.category is Category.LINT else candidate.category
        key = "ruff" if key == "flake8" else key
        first = None if alone else open_runs.get(key)
        at = candidate.hit.at
        if (
            first
            and at - first.last < 300
            and not marks.between(first.last, at, Role.WRAPPER, Role.TESTS_END)
        ):
            first.last = at
            first.others.append(candidate.at)
        else:
            open_runs[key] = candidate
            merged.append(candidate)
    return merged


def _merge_clusters(candidates: list[Candidate]) -> list[Candidate]:
    """Of adjacent lines that read as errors, the first tends to say why and the rest to elaborate."""
    shapes = Counter(candidate.hit.line.body for candidate in candidates)
    for earlier, later in zip(candidates[-2::-1], candidates[:0:-1], strict=True):
        if later.hit.at - earlier.hit.at <= 3:
            earlier.last = later.last
            later.reasons["follows another error"] = -0.6
    for candidate in candidates:
        if shapes[candidate.hit.line.body] > 3:
            candidate.reasons["repeats"] = -1.0
    return candidates


def _weigh_positions(candidates: list[Candidate], lines: Lines, marks: Marks) -> None:
    for candidate in candidates:
        if candidate.weight and candidate.weight < 1:
            continue
        distance = len(lines) - 1 - candidate.last
        verdict = marks.after(Role.WRAPPER, candidate.last)
        if verdict is not None:  # what follows a tool's verdict is mostly its advice and clean-up
            distance = min(distance, verdict - candidate.last + (len(lines) - verdict) // 4)
        candidate.reasons["near the end"] = _NEARNESS * _HALF_DISTANCE / (_HALF_DISTANCE + distance)
        retry = marks.after(Role.RETRY, candidate.last)
        if retry is not None and retry - candidate.last <= 3 and candidate.weight < SURE:
            candidate.reasons["was retried"] = -3.0


def _prefer_root_causes(candidates: list[Candidate]) -> None:
    live = [one for one in candidates if not one.rejected and one.rule]
    sure = [one for one in live if one.sure][:100]
    for candidate in sure:
        assert candidate.rule is not None
        if candidate.rule.message is Message.WITHIN:
            end = next(
                (one.hit.at for one in sure if one.rule is candidate.rule and one.at > candidate.at),
                candidate.at + 300,
            )
            if any(candidate.at < one.hit.at < end and one.rule is not candidate.rule for one in sure):
                candidate.rejected = "the tool that it ran says more"
        elif candidate.category is Category.DEPENDENCY:
            near = [
                one for one in live if one.hit.rule_id in _NETWORK_RULES and -8 < candidate.at - one.at < 15
            ]
            if near:
                near[-1].reasons["explains a failed download"] = candidate.score - near[-1].score + 1
                candidate.rejected = "follows from a network error"
        elif candidate.rule.id == "disk-full":
            candidate.reasons["breaks whatever runs next"] = 2.0
    # Of tools that each failed for sure, the first is read first.
    for earlier, later in zip(sure[-2::-1], sure[:0:-1], strict=True):
        if later.hit.at - earlier.last < 100 and not later.rejected and later.weight == earlier.weight:
            earlier.reasons["near the end"] = later.reasons["near the end"] + 0.01


def _why_not_also(candidate: Candidate, kept: list[Candidate], ranking: Ranking) -> str:
    """Why a candidate is no failure of its own beside better ones, or "" if it is."""
    if candidate.test:
        return ""
    if (
        candidate.weight < LIKELY
        or candidate.score < candidate.weight
        or (candidate.rule and candidate.rule.generic)
    ):
        return "a better line was found"
    marks = ranking.marks
    for other in kept[-50:]:
        gap = max(candidate.hit.at - other.last, other.hit.at - candidate.last)
        same_tool = not marks.between(
            candidate.last, other.hit.at, Role.WRAPPER, Role.TESTS_END, Role.TESTS_START
        )
        if (
            not candidate.sure
            and not other.test
            and same_tool
            and gap < 40
            and not _differs(candidate, other)
        ):
            return "tells of the same failure"
    if candidate.sure:
        return ""
    return "" if _ends_a_command(candidate, kept, ranking) else "the step went on after it"


def _differs(candidate: Candidate, other: Candidate) -> bool:
    """A traceback that runs straight into a linter's or compiler's findings is another program's."""
    return (
        other.sure and candidate.hit.rule_id == "import-error" and other.category is not Category.DEPENDENCY
    )


def _ends_a_command(candidate: Candidate, kept: list[Candidate], ranking: Ranking) -> bool:
    if candidate.hit.rule_id in (
        "gradle",
        "maven",
        "docker",
        "bazel",
        "msbuild",
        "diff",
        "out-of-date",
        "bundler-header",
    ):
        return False  # these sum up, or show, what another line reports
    following = ranking.report.lines.next_filled(candidate.last, 2)
    if following is None:
        return True
    ends = ranking.marks.between(following - 1, following + 1, Role.WRAPPER, Role.TESTS_START)
    return ends or any(0 <= other.hit.at - following <= 3 and other.sure for other in kept)
