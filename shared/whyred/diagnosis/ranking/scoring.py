"""Scores a step's candidates, telling causes from consequences and noise."""

from dataclasses import dataclass
from itertools import islice, pairwise

from whyred.category import Category
from whyred.diagnosis.custom import UserRules
from whyred.diagnosis.passes import passed_test
from whyred.diagnosis.purpose import Purpose, purpose_of, subjects
from whyred.diagnosis.ranking import quiet_checks
from whyred.diagnosis.ranking.candidates import Candidate, general_candidates, rule_candidates
from whyred.diagnosis.ranking.headings import headed_lists
from whyred.diagnosis.ranking.marks import Landmarks
from whyred.diagnosis.ranking.tolerated import reject_passed_sections, weigh_tolerated
from whyred.diagnosis.rule import CERTAIN, LIKELY, SURE, WEAK, MessagePlace, Role
from whyred.diagnosis.scanning import scan
from whyred.diagnosis.tools.failed_tests import failed_tests
from whyred.diagnosis.tools.runner_output import MAX_TESTS, FailedTest, RunnerOutput
from whyred.logs.lines import Lines

_FAILED_TEST = 12.0
_NEARNESS = 4.0  # for the step's last line; half as much _HALF_DISTANCE lines above it
_HALF_DISTANCE = 25
_NEARBY = 100  # lines
_AFTER_OUTAGE = 20  # a file that is missing so soon after a network error was not downloaded
_MAX_DUMPS = 10
_CLOSE_READING = 200
_CASCADE_GAP = 300
_MAX_COMPARED = 100
_NETWORK_RULES = ("name-lookup", "connection", "service-error", "rate-limit", "certificate")
_NOT_DOWNLOADED = (*_NETWORK_RULES, "missing-download")
_SAME_TOOL = {"flake8": "ruff"}  # their concise formats differ only in some messages


@dataclass
class Ranking:
    report: RunnerOutput
    marks: Landmarks
    purpose: Purpose
    candidates: list[Candidate]
    recovered: list[Candidate]
    truncated: bool


def rank(lines: Lines, user_rules: UserRules | None, command: str = "", job: str = "") -> Ranking:
    hits = scan(lines, user_rules)
    report, marks, purpose = RunnerOutput(lines, hits), Landmarks(hits), purpose_of(command, job, hits)
    tests = failed_tests(report)
    failed: list[Candidate] = []
    recovered: list[Candidate] = []
    for test in tests[:MAX_TESTS]:
        (recovered if _passed_later(test, lines, marks) else failed).append(_test_candidate(test))
    spans = sorted(_span_of(test, report, marks) for test in tests[:MAX_TESTS])
    others, unexplained = rule_candidates(report, hits, tests_found=bool(tests))
    _reject_test_output(others, spans, marks)
    reject_passed_sections(others, report)
    others = _merge_cascades(others, marks)
    sure = [one for one in others if one.sure and not one.rejected]
    if not failed and not any(len(lines) - one.last < _NEARBY for one in sure):
        if purpose.is_check and not others:  # a check complains in words of its own: read more closely
            hits = scan(lines, user_rules, closing=_CLOSE_READING)
            unexplained = rule_candidates(report, hits, tests_found=bool(tests))[1]
        general = _weigh_clusters(general_candidates(lines, unexplained))
        general = sorted(general + headed_lists(lines, hits, general), key=lambda one: one.hit.at)
        _reject_test_output(general, spans, marks)
        others += general
        others += quiet_checks.candidates(lines, hits, others, purpose)
    if failed or sure:
        others += quiet_checks.formatters_lists(lines, hits, command)
    if user_rules:  # some candidates are found by their neighbours, not by the scan
        others = [one for one in others if not user_rules.ignores(lines[one.at])]
    _weigh_positions(others, report, marks)
    _weigh_dumps(others, report)
    weigh_tolerated(others, report, marks)
    _prefer_root_causes([one for one in others if one.rule and not one.rejected], lines, marks, purpose)
    return Ranking(report, marks, purpose, failed + others, recovered, len(tests) > MAX_TESTS)


def _test_candidate(test: FailedTest) -> Candidate:
    at = test.header.at if test.message_at is None else test.message_at
    reasons = {"a failed test": _FAILED_TEST, "with its error": 1.0 if test.message else 0.0}
    last = max(at, test.header.at)
    return Candidate(test.header, at, test.header.rule, reasons, last, test, Category.TEST, weight=SURE)


def _passed_later(test: FailedTest, lines: Lines, marks: Landmarks) -> bool:
    """A pass counts only as a retry: under tox, the same test may pass in the next environment."""
    if test.flaky or marks.after(Role.RETRY, test.header.at) is None:
        return test.flaky
    key = test.title or test.name.rpartition("::")[2].partition(" (")[0].rpartition(" › ")[2]
    mentions = [at for at in islice(lines.containing(key), 200) if at > test.header.at]
    passes = [at for at in mentions if passed_test(lines[at].body) == test.name]
    if passes and marks.between(test.header.at, passes[-1] + 1, Role.RETRY):
        since: int | None = passes[-1]
    elif (since := _whole_run_repeated(test, lines, marks)) is None:
        return False
    return not any("FAIL" in lines[at].body for at in mentions if at > (since or 0))


def _whole_run_repeated(test: FailedTest, lines: Lines, marks: Landmarks) -> int | None:
    """Where the last attempt begins, if a retrying action ran the test's command again to its end."""
    retry = marks.before(Role.RETRY, len(lines))
    if retry is None or not lines[retry].body.startswith("Attempt ") or test.header.at > retry:
        return None
    return (
        retry if marks.after(Role.TESTS_END, retry) and test.header.rule_id in ("pytest", "go-test") else None
    )


def _span_of(test: FailedTest, report: RunnerOutput, marks: Landmarks) -> tuple[int, int]:
    first, last = sorted((test.header.at, test.header.at if test.message_at is None else test.message_at))
    end = marks.after(Role.TESTS_END, last)
    return first, end or min(
        report.section_end(last), marks.after(Role.WRAPPER, last) or last + 60, last + 60
    )


def _reject_test_output(candidates: list[Candidate], spans: list[tuple[int, int]], marks: Landmarks) -> None:
    """Tests print errors on purpose, and a failed test's own error is reported with the test."""
    position = 0
    for candidate in candidates:
        at = candidate.hit.at
        if candidate.weight >= CERTAIN or candidate.hit.rule_id == "coverage":
            continue
        while position < len(spans) and spans[position][1] < at:
            position += 1
        if position < len(spans) and spans[position][0] <= at:
            candidate.rejected = "part of a failed test's output"
        elif marks.in_finished_run(at) and (spans or candidate.hit.rule_id != "sanitizer"):
            candidate.reasons["printed while tests ran"] = -LIKELY if candidate.sure else -2.0
            candidate.weight = min(candidate.weight, WEAK)
            candidate.rejected = "printed while tests ran" if spans else ""


def _merge_cascades(candidates: list[Candidate], marks: Landmarks) -> list[Candidate]:
    """A tool's findings up to its verdict are one failure, and the first of them stands for it."""
    merged: list[Candidate] = []
    firsts: dict[str, Candidate] = {}
    for candidate in candidates:
        tool, at = _cascading_tool(candidate), candidate.hit.at
        first = firsts.get(tool) if tool else None
        if first and (
            at - first.last > _CASCADE_GAP or marks.between(first.last, at, Role.WRAPPER, Role.TESTS_END)
        ):
            first = None
        if first and candidate.hit.line.level == "error" and not first.hit.line.level:
            first.rejected, first = "the lines marked as errors come later", None
        if first:
            first.last = candidate.last
            first.followers.append(candidate)
        else:
            firsts[tool] = candidate
            merged.append(candidate)
        if candidate.sure and candidate.rule and candidate.rule.summary:
            del firsts[tool]
    return merged


def _cascading_tool(candidate: Candidate) -> str:
    rule = candidate.rule
    if (
        rule is None
        or candidate.rejected
        or rule.message is MessagePlace.WITHIN
        or candidate.weight >= CERTAIN
    ):
        return ""
    if not candidate.sure:
        return rule.id if rule.cascades else ""
    return _SAME_TOOL.get(rule.id, rule.id) if candidate.category is Category.LINT else candidate.category


def _weigh_dumps(candidates: list[Candidate], report: RunnerOutput) -> None:
    """A script that complains and then prints its servers' logs failed where it complained."""
    doubtful = [one for one in candidates if not one.sure and not one.rejected]
    for dump in report.hits("log-dump")[:_MAX_DUMPS]:
        complaints = [one for one in doubtful if 0 < dump.at - one.last <= 3]
        for candidate in doubtful if complaints else ():
            if candidate in complaints:
                candidate.reasons["near the end"] = _NEARNESS
            elif candidate.at > dump.at and candidate.rule is None:
                candidate.reasons["in logs printed after the failure"] = -2.0
        if complaints:
            return


def _weigh_clusters(candidates: list[Candidate]) -> list[Candidate]:
    """Of adjacent lines that read as errors, the first tends to say why and the rest to elaborate."""
    for later, earlier in pairwise(reversed(candidates)):
        if later.hit.at - earlier.hit.at <= 3:
            earlier.last = later.last
            if later.hit.line.level != "annotated" or earlier.hit.line.level == "annotated":
                later.reasons["follows another error"] = -0.6
    return candidates


def _weigh_positions(candidates: list[Candidate], report: RunnerOutput, marks: Landmarks) -> None:
    lines, traced_exit = report.lines, report.before("traced-exit", len(report.lines))
    exited = traced_exit.at if traced_exit else len(lines)
    for candidate in candidates:
        if candidate.rejected or candidate.hit.rule_id == "interrupted":
            continue
        distance = len(lines) - 1 - candidate.last
        verdict = marks.after(Role.WRAPPER, candidate.last)
        if verdict is not None:  # what follows a tool's verdict is mostly its advice and clean-up
            distance = min(distance, verdict - candidate.last + (len(lines) - verdict) // 4)
        candidate.reasons["near the end"] = _NEARNESS * _HALF_DISTANCE / (_HALF_DISTANCE + distance)
        if candidate.rule and candidate.rule.generic and candidate.weight == LIKELY:
            candidate.reasons["says little"] = -1.5
        if candidate.hit.at > exited and candidate.weight < CERTAIN:
            candidate.reasons["printed after the script's exit"] = -_NEARNESS


def _prefer_root_causes(
    candidates: list[Candidate], lines: Lines, marks: Landmarks, purpose: Purpose
) -> None:
    sure = [one for one in candidates if one.sure][:_MAX_COMPARED]
    network = [one for one in candidates if one.hit.rule_id in _NETWORK_RULES]
    findings = [one for one in candidates if purpose.only_lints and one.hit.rule_id == "finding"]
    _mark_echoes(candidates, sure + findings[-_MAX_COMPARED:])
    hooks = [one for one in sure if one.hit.rule_id == "pre-commit"]
    for candidate in sure:
        if hooks and candidate.at < hooks[0].at and _in_a_hook(candidate, lines):
            candidate.rejected = "printed by a hook that passed"
        elif candidate.rule and candidate.rule.message is MessagePlace.WITHIN:
            _prefer_inner_tool(candidate, sure)
        elif candidate.category is Category.DEPENDENCY:
            _prefer_network_error(candidate, network, lines, marks)
        elif candidate.hit.rule_id == "disk-full":
            candidate.reasons["breaks whatever runs next"] = 2.0
    # Of tools that each failed for sure, the first is read first.
    for later, earlier in pairwise(one for one in reversed(sure) if not one.rejected):
        if later.hit.at - earlier.last < _NEARBY and "near the end" in later.reasons:
            earlier.reasons["near the end"] = later.reasons["near the end"] + 0.01


def _mark_echoes(candidates: list[Candidate], sure: list[Candidate]) -> None:
    """Lines that repeat, in their own words, what another line says better."""
    outages = [one.at for one in candidates if one.hit.rule_id in _NOT_DOWNLOADED and one.weight >= LIKELY][
        -20:
    ]
    for candidate in (one for one in candidates if not one.sure):
        if (
            candidate.rule
            and candidate.rule.summary
            and any(abs(candidate.at - one.last) < 500 for one in sure)
        ):
            candidate.reasons["sums up another line"] = -3.0
        elif candidate.hit.rule_id in ("git", "missing-file") and any(
            0 < candidate.at - at <= _AFTER_OUTAGE for at in outages
        ):
            candidate.rejected = "follows from a network error"


def _in_a_hook(candidate: Candidate, lines: Lines) -> bool:
    return any(
        line.body.startswith("- hook id:") for _, line in lines.filled(candidate.at, candidate.at - 30)
    )


def _prefer_inner_tool(hook: Candidate, sure: list[Candidate]) -> None:
    following = next((one for one in sure if one.hit.at > hook.at), None)
    if following and following.rule is not hook.rule and following.hit.at - hook.at < _CASCADE_GAP:
        hook.rejected = "the tool that it ran says more"


def _prefer_network_error(
    candidate: Candidate, network: list[Candidate], lines: Lines, marks: Landmarks
) -> None:
    # Below, it counts only as an indented reason.
    near = [one for one in network if -8 * bool(one.hit.line.indent) < candidate.at - one.at < 15]
    retry = marks.before(Role.RETRY, candidate.at)
    if near and not marks.between(near[-1].at, candidate.at, Role.WRAPPER):
        near[-1].reasons["explains a failed download"] = candidate.score - near[-1].score + 1
        candidate.rejected = "follows from a network error"
    elif retry is not None and candidate.at - retry < 5 and Category.INFRA in subjects(lines[retry].body):
        # pip says "no matching distribution" when it never reached the index.
        candidate.at, candidate.category = retry, Category.INFRA
