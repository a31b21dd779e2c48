"""The body of a flaky test's issue, and whyred's comments on it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from whyred import markdown
from whyred.diagnosis.passes import passed_test
from whyred.flakes.quarantine.filing import reason_of, trusted_cause, trusted_evidence
from whyred.flakes.quarantine.platforms import platform_lines
from whyred.flakes.quarantine.reenabling import passes_needed
from whyred.model.flake import Flake, Quarantine, QuarantinedTest, Sighting, Sign
from whyred.model.repository import Repository
from whyred.wording import duration, percent, plural, short

_BEGIN, _END = "<!-- whyred rewrites everything from here -->", "<!-- to here -->"
_MOST_ERRORS = 3
_MOST_RUNS = 10
_MOST_OWNERS = 10
_PROGRESS_STEP = 10  # passes; an edit for every single one would use up GitHub's limit on writes
_HANDLE = re.compile(r"@[\w-]+(?:/[\w.-]+)?")
_SIGNS = {
    Sign.RERUN: "failed, then passed when run again",
    Sign.RETRY: "failed, then passed within the job",
    Sign.LONE: "failed, then passed with no related change",
    Sign.PULL: "failed on an unrelated pull request",
}


class FlakeFindings(NamedTuple):
    flakes: Sequence[Flake]  # the first is the one in the title
    tracebacks: Sequence[Sequence[str]]  # of the first few flakes
    owners: Sequence[str]


def new_body(platforms: Sequence[str], report: str) -> str:
    return f"{_platforms_line(platforms)}\n\n{_BEGIN}\n\n{report}\n\n{_END}"


def with_report(body: str, report: str) -> str:
    """Replace whyred's part of the body. If a person has removed that part, leave the body alone."""
    before, begin, rest = body.partition(_BEGIN)
    old, end, after = rest.partition(_END)
    if not (begin and end) or old.replace("\r\n", "\n").strip() == report:
        return body
    return f"{before}{_BEGIN}\n\n{report}\n\n{_END}{after}"


def with_platforms(body: str, platforms: Sequence[str]) -> str:
    lines = body.split("\n")
    for index, _ in platform_lines(body)[:1]:
        lines[index] = _platforms_line(platforms)
    return "\n".join(lines)


def render_report(tests: Sequence[QuarantinedTest], findings: FlakeFindings, repository: Repository) -> str:
    first = findings.flakes[0]
    subject = f"{markdown.code(tests[0].test)} is" if len(tests) == 1 else f"{len(tests)} tests are"
    blocks = [f"{subject} flaky{'' if len(tests) == 1 else ', all with one error'}. {_figures(first)}"]
    if findings.owners:
        owners = findings.owners[:_MOST_OWNERS]
        blocks.append("Owners: " + " ".join(o if _HANDLE.fullmatch(o) else markdown.code(o) for o in owners))
    for flake, traceback in zip(findings.flakes, findings.tracebacks, strict=False):
        blocks += ["### Error" if flake is first else "### Another error", *_error(flake, traceback)]
    blocks += ["### Recent runs", _runs(findings.flakes, repository)]
    blocks += ["### Quarantine", _rules(tests)]
    if len(tests) > 1:
        rows = [(markdown.code(test.test, 200), _progress(test)) for test in tests]
        blocks.append(markdown.table(("Test", "Passes in a row"), rows))
    return markdown.clamp("\n\n".join(blocks), 45_000)


def requested_report(test: QuarantinedTest, by: str) -> str:
    """Return the body's middle part for a quarantine that a person asked for."""
    blocks = [f"{markdown.code(by, 100)} asked whyred to quarantine {markdown.code(test.test)}."]
    blocks += [markdown.code_block(reason, 1000) for reason in test.reasons]
    return "\n\n".join([*blocks, "### Quarantine", _rules([test])])


def not_flaky_comment() -> str:
    return "A person marked this test as not flaky. whyred is closing this issue, which ends the quarantine."


def distinct_errors(flakes: Sequence[Flake]) -> list[Flake]:
    """Return the flakes whose tracebacks are shown: each way in which the first test fails."""
    return [flake for flake in flakes if flake.cause.test == flakes[0].cause.test][:_MOST_ERRORS]


def recovery_comment(quarantine: Quarantine) -> str:
    test = min(quarantine.tests, key=lambda test: test.passes)
    subject = "The test has" if len(quarantine.tests) == 1 else "Each test has"
    rate = f"its old failure rate of {percent(test.rate)}" if test.rate else "a failure rate of 5%"
    return (
        f"{subject} passed {test.passes} times in a row, which is implausible at {rate}. "
        "whyred is closing this issue, which ends the quarantine, and will reopen it if the flake returns."
    )


def expiry_comment(quarantine: Quarantine) -> str:
    days = duration((quarantine.expires_at or quarantine.opened_at) - quarantine.opened_at)
    return (
        f"This issue has expired after {days}, so failures of {markdown.code(quarantine.job or '')} "
        "are reported again. Reopen it to silence the job for as long again."
    )


def relapse_comment(sighting: Sighting, repository: Repository) -> str:
    return (
        f"{markdown.code(sighting.cause.test or '')} flaked again after this issue was closed: it "
        f"{_SIGNS[sighting.sign]} in {_job(sighting, repository)}. "
        f"whyred is reopening the issue, which quarantines the test again.\n\n"
        f"{markdown.code_block(reason_of(sighting.cause), 1000)}"
    )


def problem_comment(problem: str) -> str:
    return f"{markdown.prose(problem)}\n\nThe platforms are `linux`, `macos` and `windows`, or `all`."


def _platforms_line(platforms: Sequence[str]) -> str:
    return f"Platforms: {', '.join(platforms) or 'all'}"


def _figures(flake: Flake) -> str:
    if not flake.runs:
        return "Its failure rate has not been measured."
    sentence = (
        f"It failed {flake.failures:,} of {plural(flake.runs, 'run')} ({percent(flake.rate)}; 95% interval "
        f"{percent(flake.rate_low)} to {percent(flake.rate_high)})"
    )
    if flake.pulls_hit:
        sentence += f", hit {plural(flake.pulls_hit, 'pull request')}"
    return sentence + (f" and cost {duration(flake.minutes_lost * 60)} of CI." if flake.minutes_lost else ".")


def _error(flake: Flake, traceback: Sequence[str]) -> list[str]:
    blocks = [markdown.code_block(reason_of(trusted_cause(flake)), 1000)]
    if traceback:
        quoted = markdown.code_block("\n".join(line[:300] for line in _without_other_tests(traceback)), 6000)
        blocks.append(f"<details open><summary>Traceback</summary>\n\n{quoted}\n\n</details>")
    return blocks


def _without_other_tests(excerpt: Sequence[str]) -> list[str]:
    """A log's excerpt runs on into the results of the tests that followed."""
    return [line for line in excerpt if not passed_test(line.strip())]


def _runs(flakes: Sequence[Flake], repository: Repository) -> str:
    by_job = {sighting.job.job_id: sighting for flake in flakes for sighting in trusted_evidence(flake)}
    rows = [
        (
            f"{sighting.at:%Y-%m-%d %H:%M}",
            _job(sighting, repository),
            markdown.link(repository.commit_url(sighting.sha), short(sighting.sha)),
            _SIGNS[sighting.sign],
        )
        for sighting in sorted(by_job.values(), key=lambda found: found.at, reverse=True)[:_MOST_RUNS]
    ]
    return markdown.table(("When (UTC)", "Job", "Commit", "What happened"), rows)


def _rules(tests: Sequence[QuarantinedTest]) -> str:
    if len(tests) > 1:
        subject, ending = "each test", "once every test has passed often enough"
    else:
        so_far = f" ({shown_passes(tests[0])} or more so far)" if shown_passes(tests[0]) else ""
        subject, ending = "the test", f"after {passes_needed(tests[0].rate)} passes in a row{so_far}"
    errors = "the errors above but no other" if tests[0].signatures else "every failure"
    return (
        f"While this issue is open, {subject} is on the quarantine list for the platforms in its first line. "
        f"A job that reads the list, with `whyred gate` or the pytest plugin, still runs it "
        f"and excuses {errors}. "
        f"Close the issue to end the quarantine. whyred closes it {ending}, "
        "and reopens it if the flake returns."
    )


def _progress(test: QuarantinedTest) -> str:
    needed = passes_needed(test.rate)
    return "enough" if test.passes >= needed else f"{shown_passes(test)}+ of {needed}"


def shown_passes(test: QuarantinedTest) -> int:
    """Return the passes that the issue shows, which are rounded down."""
    return test.passes - test.passes % _PROGRESS_STEP


def _job(sighting: Sighting, repository: Repository) -> str:
    return markdown.link(repository.job_url(sighting.job.run_id, sighting.job.job_id), sighting.job.job, 100)
