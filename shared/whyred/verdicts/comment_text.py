"""The comment that answers "is it me?" on a pull request."""

from collections.abc import Mapping
from typing import NamedTuple

from whyred import markdown
from whyred.model.repository import Repository
from whyred.model.run import PullState, RunCause, RunSummary, Verdict
from whyred.verdicts.across_runs import distinct_causes
from whyred.wording import listed, plural, short

_MOST_CAUSES = 15  # of one verdict
_MOST_JOBS = 3
_MOST_TESTS = 5


class _Section(NamedTuple):
    verdict: Verdict
    heading: str
    adjective: str


# What the author must look at comes first, so that it is never what gets cut.
_SECTIONS = (
    _Section(Verdict.NEW, "🔴 New", "new"),
    _Section(Verdict.UNKNOWN, "❔ Unknown", "unknown"),
    # The base may be a branch, another pull request or the merge queue. Each entry says which.
    _Section(Verdict.BROKEN_ON_BASE, "🟠 Already broken without this change", "already broken"),
    _Section(Verdict.FLAKY, "🟡 Flaky", "flaky"),
    _Section(Verdict.INFRA, "⚪ Infrastructure", "infrastructure"),
)


def render_comment(
    state: PullState, repository: Repository, *, issues: Mapping[str, int], dashboard_url: str | None = None
) -> str:
    """`issues` gives the number of the flaky test's issue for a signature."""
    causes = distinct_causes(state.summaries)
    commit = markdown.link(repository.commit_url(state.sha), short(state.sha))
    running = listed([markdown.text(name, 80) for name in state.running])
    if not causes:
        if running:
            return f"### ⏳ No failures so far\n\nStill running on {commit}: {running}."
        return f"### ✅ No failures\n\nNothing fails on {commit}."
    sections = [(part, [pair for pair in causes if pair[1].verdict is part.verdict]) for part in _SECTIONS]
    sections = [(part, found) for part, found in sections if found]
    counts = ", ".join(f"{len(found):,} {part.adjective}" for part, found in sections)
    blocks = [
        f"### {_answer([entry for _, entry in causes], bool(running))}",
        f"On {commit}: {counts}." + (f" Still running: {running}." if running else ""),
    ]
    for part, found in sections:
        entries = [_entry(*pair, repository, issues, dashboard_url) for pair in found[:_MOST_CAUSES]]
        if len(found) > _MOST_CAUSES:
            entries.append(f"- and {len(found) - _MOST_CAUSES:,} more")
        blocks += [f"#### {part.heading}", "\n".join(entries)]
    if issues:
        blocks.append(
            "A flaky test's issue keeps it from failing a job only if the job reads the quarantine list "
            "(`whyred gate`, or the pytest plugin) and nothing else fails."
        )
    footer = "<sub>whyred edits this comment as runs finish and commits arrive.</sub>"
    return markdown.clamp("\n\n".join([*blocks, *_side_effects(state), footer]))


def may_be_own(found: RunCause) -> bool:
    """Return whether the pull request may have caused this failure."""
    return found.verdict in (Verdict.NEW, Verdict.UNKNOWN) and not found.not_own


def _answer(causes: list[RunCause], is_running: bool) -> str:
    if new := sum(found.verdict is Verdict.NEW for found in causes):
        return f"{plural(new, 'failure')} {'is' if new == 1 else 'are'} new in this pull request"
    if unknown := sum(map(may_be_own, causes)):
        return f"{plural(unknown, 'failure')} could not be explained, and may come from this pull request"
    return f"No failure{' so far' if is_running else ''} points to this pull request"


def _entry(
    summary: RunSummary,
    entry: RunCause,
    repository: Repository,
    issues: Mapping[str, int],
    dashboard_url: str | None,
) -> str:
    cause = entry.cause
    jobs = [markdown.link(repository.job_url(job.run_id, job.job_id), job.job, 100) for job in entry.jobs]
    place = listed(jobs, _MOST_JOBS) or markdown.link(
        repository.run_url(summary.run.id), summary.run.workflow
    )
    if summary.run.is_queued:
        place += ", in the merge queue"
    if cause.test:
        lines = [
            f"{markdown.code(cause.test, 200)} in {place}",
            markdown.code(cause.message or cause.line or ""),
        ]
    elif cause.line:
        lines = [f"{markdown.code(cause.line)} in {place}"]
    else:
        step = f"The step {markdown.code(entry.step, 100)} failed" if entry.step else "A failure"
        lines = [f"{step} in {place}"]
    if entry.test_count > 1 and (others := [test for test in entry.tests if test != cause.test]):
        names = [markdown.code(test, 120) for test in others[:_MOST_TESTS]]
        lines.append(f"Also {listed(names, _MOST_TESTS, total=entry.test_count - 1)}")
    evidence = f"Why: {markdown.prose(entry.evidence.rstrip('.'), 500)}."
    if number := issues.get(cause.signature or ""):
        evidence += f" Tracked in #{number}."
    if entry.incident_id and dashboard_url:
        address = repository.incident_url(dashboard_url, entry.incident_id)
        evidence += f" See {markdown.link(address, 'the incident')}."
    return "- " + "\n  ".join(filter(None, [*lines, evidence]))


def _side_effects(state: PullState) -> list[str]:
    groups = {
        "Failed only because another job did": [job for s in state.summaries for job in s.consequences],
        "Cancelled, so not tested": [job for summary in state.summaries for job in summary.cancelled],
    }
    return [
        f"{label}: {listed([markdown.text(job, 100) for job in jobs[:_MOST_JOBS]], total=len(jobs))}."
        for label, jobs in groups.items()
        if jobs
    ]
